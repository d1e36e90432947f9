/* The workloads alloc and alloc-leaf: replacing random objects with new ones of mixed sizes. */
#ifndef BENCH_GRAPH_ALLOC_H
#define BENCH_GRAPH_ALLOC_H

#include <stdint.h>

/* "jemalloc", or "malloc" in a build that does not link it. */
const char *malloc_name(void);

/* Runs a trial for each workload and engine that is wanted. */
void run_alloc_trials(uint32_t steps);

#endif
