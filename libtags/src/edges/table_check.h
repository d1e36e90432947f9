/* The validator of edge tables. */
#ifndef TAGS_TABLE_CHECK_H
#define TAGS_TABLE_CHECK_H

#include "heap/census.h"

struct table_visitor {
    /* Takes the entries of one segment. */
    void (*entries)(void *context, const uint64_t *hashes, const uint64_t *offsets, size_t count);
    /* Takes two entries that have the same hash. It may be NULL. */
    void (*twins)(void *context, uint64_t first_offset, uint64_t second_offset);
    void *context;
};

/* Claims a table's lines, and checks that a lookup would find each entry. */
void table_check(struct census *census, uint64_t table, const struct table_visitor *visitor);

/* The most entries that a table could hold, whatever its word says. */
uint64_t table_room(const struct census *census, uint64_t table);

#endif
