/* How long a full store takes to open and answer one get. */
#ifndef BENCH_KV_REOPEN_H
#define BENCH_KV_REOPEN_H

#include "engines/engine.h"

/* Records open-after-close and open-after-kill, inside a trial. */
void measure_reopening(const struct kv_engine *engine, uint32_t records);

#endif
