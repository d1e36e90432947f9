#include "device/prefault.h"

#include "base/thread.h"
#include "device/device.h"

static void *run(void *argument)
{
    const struct prefault *prefault = argument;
    device_populate_new(prefault->device, prefault->range);
    return NULL;
}

void prefault_start(struct prefault *prefault, const struct device *device, struct range range)
{
    prefault_finish(prefault);
    prefault->device = device;
    prefault->range = range;
    prefault->running = thread_start(&prefault->thread, run, prefault) == 0;
}

void prefault_finish(struct prefault *prefault)
{
    if (prefault->running) {
        pthread_join(prefault->thread, NULL);
        prefault->running = false;
    }
}
