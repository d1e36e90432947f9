#include "fs/phase.h"

#include "fs/disk.h"

static const struct fs_engine *current;
static uint64_t cached_bytes;

void phases_prepare(const struct fs_engine *engine, uint64_t bytes)
{
    current = engine;
    cached_bytes = 2 * bytes; /* once above the daemon, and once below */
    disk_create();
    disk_mount();
    engine_format(engine);
}

void phases_remount(void)
{
    phases_finish();
    disk_mount();
    engine_mount(current);
}

struct stopwatch phase_begin(void)
{
    phases_remount();
    trial_warm_memory(cached_bytes);
    return stopwatch_start();
}

void phase_make_durable(void)
{
    engine_unmount();
    disk_sync();
}

void phase_end(const char *workload, struct stopwatch start, uint64_t operations, size_t bytes_each)
{
    struct sample sample = stopwatch_stop(start, operations);
    sample.bytes_per_op = (double)bytes_each;
    sample.disk_bytes = disk_used();
    record_rate(workload, sample);
}

void phases_finish(void)
{
    engine_unmount();
    disk_unmount();
}
