#include "device/prefault.h"

#include "base/bits.h"
#include "base/format.h"
#include "base/thread.h"

#include <sys/mman.h>

#define STEP_BYTES (4 * MIB) /* each call holds the lock on the address space */

static void *run(void *argument)
{
    const struct prefault *prefault = argument;
    /* Or read-ahead would bring in the rest as smaller folios, which fault a page at a time. */
    madvise(prefault->start, prefault->size, MADV_RANDOM);
    for (uint64_t done = 0; done < prefault->size; done += STEP_BYTES) {
        madvise(prefault->start + done, min_u64(STEP_BYTES, prefault->size - done),
                MADV_POPULATE_READ);
    }
    madvise(prefault->start, prefault->size, MADV_NORMAL);
    return NULL;
}

void prefault_start(struct prefault *prefault, uint8_t *start, uint64_t size)
{
    prefault_finish(prefault);
    prefault->start = start;
    prefault->size = size;
    prefault->running = thread_start(&prefault->thread, run, prefault) == 0;
}

void prefault_finish(struct prefault *prefault)
{
    if (prefault->running) {
        pthread_join(prefault->thread, NULL);
        prefault->running = false;
    }
}
