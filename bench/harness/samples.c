#include "harness/samples.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "harness/fail.h"
#include "harness/options.h"

enum {
    CAPACITY = 256 * MAX_RUNS
};

static struct {
    size_t count;
    struct sample samples[CAPACITY];
} * shared;

void samples_create(void)
{
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED) {
        fail("out of memory");
    }
}

void samples_clear(void)
{
    shared->count = 0;
}

const struct sample *samples_all(size_t *count)
{
    *count = shared->count;
    return shared->samples;
}

void record_rate(const char *workload, struct sample sample)
{
    record_figure(workload, sample, 0, NULL);
}

void record_figure(const char *workload, struct sample sample, double value, const char *unit)
{
    if (shared->count == CAPACITY) {
        fail("too many samples");
    }
    sample.workload = workload;
    sample.value = value;
    sample.unit = unit;
    shared->samples[shared->count++] = sample;
}

struct sample latest_sample(const char *workload, const char *engine)
{
    for (size_t i = shared->count; i-- > 0;) {
        const struct sample *sample = &shared->samples[i];
        if (strcmp(sample->workload, workload) == 0 && strcmp(sample->engine, engine) == 0) {
            return *sample;
        }
    }
    fail("%s has not run %s", engine, workload);
}

static int by_time(const void *a, const void *b)
{
    float left = *(const float *)a;
    float right = *(const float *)b;
    return (left > right) - (left < right);
}

void sort_times(float *times, size_t count)
{
    qsort(times, count, sizeof *times, by_time);
}
