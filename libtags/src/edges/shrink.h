/*
 * For compaction: making a table small again, and moving it. Each call deals with the segments at
 * *hash, moves *hash past them, and returns the table.
 */
#ifndef TAGS_SHRINK_H
#define TAGS_SHRINK_H

#include "heap/shift.h"

uint64_t table_shrink(struct view *view, uint64_t table, uint64_t *hash);
uint64_t table_shift(struct shift *shift, uint64_t table, uint64_t *hash);

#endif
