/*
 * The allocator of lines, in aligned runs of 2^order up to RUN_LINES. Lines are versioned, so a
 * freed run can be used again at once. Pages never leave the pool: replaying the journal over a
 * page that had since become a node would destroy the node.
 */
#ifndef TAGS_POOL_H
#define TAGS_POOL_H

#include "pager/pager.h"

/* Returns the first of the lines, all zero. The caller has reserved them (buddy_stock_pool). */
uint64_t pool_alloc(struct view *view, unsigned order);
void pool_free(struct view *view, uint64_t line, unsigned order);

void pool_add(struct view *view, struct range extent);

#endif
