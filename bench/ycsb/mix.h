/* The timed loops of suite ycsb, which are the same code for every engine. */
#ifndef BENCH_YCSB_MIX_H
#define BENCH_YCSB_MIX_H

#include "engines/engine.h"
#include "harness/samples.h"

/* Shares are in percent, and reads take the rest. */
struct mix {
    unsigned updates;
    unsigned inserts;
    unsigned scans;
    bool reads_before_update;
    enum {
        ZIPFIAN,
        LATEST,
        UNIFORM
    } choice;
};

/* An engine and the records that it should hold. */
struct table {
    const struct kv_engine *engine;
    struct setup setup;
    uint32_t records;
    uint32_t *versions;
};

struct table table_open(const struct kv_engine *engine, struct setup setup);
void table_close(struct table *table);

/* Inserts the records, `batch` to a call, and syncs. */
struct sample table_load(struct table *table, size_t batch);

/* Scans expect that nothing has been updated. */
struct sample table_run(struct table *table, struct mix mix, uint32_t operations);
struct sample table_scan(const struct table *table);

#endif
