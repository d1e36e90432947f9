/*
 * The allocator of lines, in aligned runs of 2^order up to RUN_LINES. Lines are versioned, so a
 * freed run can be used again at once. Only compaction takes pages back from the pool: see shift.h.
 */
#ifndef TAGS_POOL_H
#define TAGS_POOL_H

#include "pager/pager.h"

/* Returns the first of the lines, all zero. The caller has reserved them (buddy_stock_pool). */
uint64_t pool_alloc(struct view *view, unsigned order);
void pool_free(struct view *view, uint64_t line, unsigned order);

/* Whether pool_alloc would find such a run. */
bool pool_has(struct view *view, unsigned order);

/* Takes a free run of just this order, as it is; or returns 0. */
uint64_t pool_take(struct view *view, unsigned order);

void pool_add(struct view *view, struct range extent);

#endif
