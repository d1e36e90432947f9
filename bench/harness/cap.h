/* A cap on a trial's memory, page cache included: a control group inside the benchmark's own. */
#ifndef BENCH_CAP_H
#define BENCH_CAP_H

#include <stdbool.h>
#include <stdint.h>

/* Returns false if this process may not make one. It is removed at exit. */
bool cap_create(void);

/* Inside a trial. */
void cap_enter(uint64_t bytes);

#endif
