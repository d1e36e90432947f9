/*
 * Giving a new table its final size at once. Entries that come in the order of their hashes, as
 * from another table, would crowd a few buckets of one that had to grow. The segments are made
 * only as the entries reach them, so that each is written once.
 */
#ifndef TAGS_LAYOUT_H
#define TAGS_LAYOUT_H

#include "edges/table.h"

struct table_layout {
    uint64_t end; /* the hashes below this have their segments */
    unsigned depth;
};

/* Returns a table with room for `entries`. */
uint64_t layout_start(struct heap *heap, uint64_t entries, struct table_layout *layout);

/* Makes the next segment. The table is whole once `end` is TABLE_HASH_END. */
void layout_extend(struct heap *heap, uint64_t table, struct table_layout *layout);

#endif
