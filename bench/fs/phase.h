/* How a timed phase begins and ends, which is the same for every engine. */
#ifndef BENCH_FS_PHASE_H
#define BENCH_FS_PHASE_H

#include <stddef.h>
#include <stdint.h>

#include "fs/engine.h"
#include "harness/trial.h"

/* Gives the engine an empty disk. A phase will put about `bytes` on it. */
void phases_prepare(const struct fs_engine *engine, uint64_t bytes);

/* Mounts the disk and the engine anew, so that nothing is cached, and then starts the clock. */
struct stopwatch phase_begin(void);

/* Unmounts the engine, waits for its daemon, and syncs the disk. No engine can defer work past it.
 */
void phase_make_durable(void);

/* Records the row. `bytes_each` is 0 unless it is also a bandwidth. */
void phase_end(const char *workload, struct stopwatch start, uint64_t operations,
               size_t bytes_each);

/* Mounts the disk and the engine anew, for work that is not timed. */
void phases_remount(void);

void phases_finish(void);

#endif
