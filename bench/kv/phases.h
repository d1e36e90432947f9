/* The timed loops of suite kv, which are the same code for every engine. */
#ifndef BENCH_KV_PHASES_H
#define BENCH_KV_PHASES_H

#include "engines/engine.h"
#include "harness/samples.h"

enum {
    MAX_THREADS = 16
};

/* An engine and the records that it should hold. */
struct dataset {
    const struct kv_engine *engine;
    uint32_t records;
    uint32_t version;     /* of every record */
    uint32_t *order;      /* in which the current phase visits the records */
    double slowest_batch; /* of the latest phase that wrote batches, in seconds */
};

/* Opens the store of the current trial. */
struct dataset dataset_open(const struct kv_engine *engine, uint32_t records, bool durable);
void dataset_close(struct dataset *data);

/* Brings every record to `version` in batches, then syncs. */
struct sample phase_write(struct dataset *data, uint32_t version);

/* Inserts every record with a call of its own, then syncs. */
struct sample phase_put(struct dataset *data, unsigned threads);

struct sample phase_get(struct dataset *data, unsigned threads);
struct sample phase_get_missing(struct dataset *data);
struct sample phase_get_batch(struct dataset *data);

#endif
