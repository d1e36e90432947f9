/*
 * The timed loops of suite wide, which are the same code for every engine. A phase is planned as a
 * list of steps and then run, so that the timing holds neither the drawing nor the model.
 */
#ifndef BENCH_WIDE_STEPS_H
#define BENCH_WIDE_STEPS_H

#include "harness/samples.h"
#include "wide/shapes.h"

struct step {
    uint32_t record;
    uint32_t version; /* to write, or to expect */
};

/* An engine, the records that it should hold, and the plan of its next phase. */
struct subject {
    const struct kv_engine *engine;
    const struct shape *shape;
    struct setup setup;
    uint32_t *versions; /* of each record, once the plan has run */
    struct step *steps;
    size_t planned;
};

/* `records` is how many it holds at a time. Record numbers and plans stay below `capacity`. */
struct subject subject_open(const struct kv_engine *engine, const struct shape *shape,
                            uint32_t records, size_t capacity);
void subject_close(struct subject *subject);

/* Closes the store, drops it from the page cache, and opens it again. */
void subject_chill(struct subject *subject);

void plan_get(struct subject *subject, uint32_t record);
void plan_put(struct subject *subject, uint32_t record);
void plan_delete(struct subject *subject, uint32_t record);

/* Each runs the plan, and empties it. Writes go in batches, and end with a sync. */
struct sample run_gets(struct subject *subject);
struct sample run_writes(struct subject *subject);

#endif
