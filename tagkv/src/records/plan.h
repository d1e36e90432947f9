/*
 * Keeps records and all that refers to them in step. One record is five or more leaves in as many
 * tables, so the changes are gathered, and made together with their cache misses overlapped.
 * Between two flushes, a plan takes each key at most once.
 */
#ifndef TAGKV_RECORDS_PLAN_H
#define TAGKV_RECORDS_PLAN_H

#include "entry.h"

struct plan;

/* There is one plan, which goes with the writer's turn. Any failure leaves `txn` to be aborted. */
tags_status plan_begin(tagkv_txn *txn, const struct annex *annex, struct plan **plan);

/* Flushes, if one more key might not fit. Call it before finding that key's subject. */
tags_status plan_make_room(struct plan *plan);

/* Puts `made` in the place of `old`, either of which may be absent. Neither is shut. */
tags_status plan_replace(struct plan *plan, const struct entry *old, struct entry *made);

/* Makes the references to a record that is there already, and has none. */
tags_status plan_index(struct plan *plan, const struct entry *record);

/* For erasure: leaves alone the subjects that it empties, and takes each key out of the order. */
void plan_for_erasure(struct plan *plan);

tags_status plan_flush(struct plan *plan);

/* Flushes for the last time. */
tags_status plan_end(struct plan *plan);

#endif
