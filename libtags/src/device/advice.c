/*
 * What the kernel should read when the mapping faults. While the store fits in memory, huge pages
 * make lookups half as fast again. Once it does not, reading 2 MiB to reach one node would push out
 * all that is worth keeping: then a fault reads one page, and callers ask for more when they know.
 */
#include "device/device.h"

#include "base/bits.h"
#include "device/memory.h"

#include <sys/mman.h>
#include <unistd.h>

/* No process has so little memory that it matters below this. */
#define ASK_LIMIT_FROM (16 * MIB)

#define POPULATE_STEP_BYTES (4 * MIB) /* each call holds the lock on the address space */

static void advise(const struct device *device, uint64_t start, uint64_t end, int advice)
{
    start -= start % (uint64_t)sysconf(_SC_PAGESIZE);
    end = min_u64(end, device->map_size);
    if (start < end) {
        madvise(device->map + start, end - start, advice);
    }
}

void device_advise_start(struct device *device)
{
    advise(device, HUGE_PAGES_FROM, UINT64_MAX, MADV_HUGEPAGE);
    advise(device, 0, UINT64_MAX, MADV_DONTDUMP);
}

void device_advise(struct device *device, uint64_t used)
{
    if (device->memory == 0 && used >= ASK_LIMIT_FROM) {
        device->memory = memory_limit();
    }
    if (device->memory == 0 || used < device->memory - device->memory / 8) {
        return;
    }
    /* What lies past the end is still to be written, in order, so it keeps its huge pages. */
    uint64_t end = used - used % FOLIO_BYTES;
    if (end > device->random_end) {
        advise(device, 0, end, MADV_NOHUGEPAGE);
        advise(device, 0, end, MADV_RANDOM);
        device->random_end = end;
    }
}

void device_read_ahead(const struct device *device, uint64_t offset, uint64_t size)
{
    const uint64_t step = 128 * KIB; /* the kernel cuts a request down to the device's window */
    for (uint64_t at = offset; at < offset + size; at += step) {
        advise(device, at, min_u64(at + step, offset + size), MADV_WILLNEED);
    }
}

void device_make_writable(const struct device *device, struct range range)
{
    advise(device, range.start, range.end, MADV_POPULATE_WRITE);
}

void device_populate_new(const struct device *device, struct range range)
{
    /* Or read-ahead would bring in the rest as smaller folios, which fault a page at a time. */
    advise(device, range.start, range.end, MADV_RANDOM);
    for (uint64_t at = range.start; at < range.end; at += POPULATE_STEP_BYTES) {
        advise(device, at, min_u64(at + POPULATE_STEP_BYTES, range.end), MADV_POPULATE_READ);
    }
    advise(device, range.start, range.end, MADV_NORMAL);
}
