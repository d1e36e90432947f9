/*
 * Marks. The index holds no byte of any key, only a mark for each: 94 bits of hash, by which the
 * pair can be found. Overwriting a value or moving a pair leaves its mark true. Deleting the key
 * leaves the mark *dead*: it finds nothing, until the same key is put again.
 */
#ifndef TAGKV_ORDER_MARK_H
#define TAGKV_ORDER_MARK_H

#include "../database.h"

#include <string.h>

enum {
    MARK_WINDOW = 32 /* marks whose cache misses libtags overlaps */
};

/* One namespace and its index, as one group sees them. */
struct order {
    tags_group *group;
    tags_type type;
    tags_id keys;
    tags_id index; /* zeroes if there is none */
};

/* As it is stored. */
struct mark {
    uint64_t rank;  /* of the key's edge */
    uint32_t check; /* tells apart keys that share a rank */
    uint32_t child; /* in an upper page of the tree, the page that this mark is the first under */
};

_Static_assert(sizeof(struct mark) == 16, "the format of a mark");

static inline bool same_mark(struct mark a, struct mark b)
{
    return a.rank == b.rank && a.check == b.check;
}

static inline size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline int key_compare(tags_bytes a, tags_bytes b)
{
    size_t common = smaller(a.size, b.size);
    int order = common == 0 ? 0 : memcmp(a.data, b.data, common);
    return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

uint64_t rank_of(const struct order *order, tags_bytes key);
struct mark mark_of(const struct order *order, tags_bytes key);

/* Gives references their records' keys for labels, or takes them for missing if those are shut. */
tags_status pairs_unveil(const struct order *order, tags_edge *pairs, size_t count);

/* Finds each mark's pair, as tags_follow_ranks does. That of a dead mark is not `found`. */
tags_status marks_follow(const struct order *order, const struct mark *marks, size_t count,
                         tags_edge *pairs);

/* Finds a mark's key, whose `data` is NULL if the mark is dead. */
tags_status mark_key(const struct order *order, struct mark mark, tags_bytes *key);

/* The failure for an index whose checksums hold, but whose contents make no sense. */
tags_status order_damaged(void);

#endif
