/* The log of measurements. Trials append to it from their own processes, one trial at a time. */
#ifndef BENCH_SAMPLES_H
#define BENCH_SAMPLES_H

#include <stddef.h>

/* Its strings are literals, which have the same address on both sides of a fork. */
struct sample {
    const char *workload;
    const char *engine;
    double ops_per_s;
    double bytes_per_op; /* 0 unless the row is also a bandwidth */
    double seconds;
    double cpu_seconds;
    double memory_bytes; /* the peak of anonymous memory */
    double disk_bytes;
    const char *unit; /* of `value`; NULL in a row that reports only a rate */
    double value;
};

void samples_create(void);
void samples_clear(void);
const struct sample *samples_all(size_t *count);

void record_rate(const char *workload, struct sample sample);

/* Records a figure other than a rate, with the sample of the work during which it was taken. */
void record_figure(const char *workload, struct sample sample, double value, const char *unit);

struct sample latest_sample(const char *workload, const char *engine);

/* From the shortest up, for percentiles. */
void sort_times(float *times, size_t count);

#endif
