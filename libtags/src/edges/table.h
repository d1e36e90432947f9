/*
 * One source's edges: an extendible hash table from 34 bits of hash to the offsets of nodes. The
 * node holds the label, so a lookup yields candidates for the caller to compare.
 *
 * A table starts as one bucket and doubles up to a segment of 256. From then on a directory maps
 * the first bits of a hash to a segment, and a segment that fills is split in two. The next bits
 * choose the bucket, so buckets lie in the order of their hashes however the table has grown: that
 * is why a hash serves as a cursor. An entry whose bucket is full goes to one of eight nearby.
 *
 * A table is one word, 0 when empty: a line or a directory, above the log of its bucket count.
 */
#ifndef TAGS_TABLE_H
#define TAGS_TABLE_H

#include "heap/heap.h"

#define TABLE_HASH_BITS 34
#define TABLE_HASH_END (UINT64_C(1) << TABLE_HASH_BITS)

/* The most entries that can belong to one bucket. */
#define TABLE_BUCKET_MAX ((size_t)BUCKET_SLOTS * (BUCKET_REACH + 1))

struct segment {
    uint64_t line;
    unsigned order; /* it has 2^order buckets */
    unsigned depth; /* its hashes share their first `depth` bits */
};

/* A lookup in progress. Any insertion into the table ends its validity. */
struct probe {
    uint64_t hash;
    struct segment segment;
    unsigned home;
    unsigned at;      /* the bucket in `bucket` */
    unsigned slot;    /* of the latest candidate */
    uint64_t hops;    /* the buckets yet to be read: bit n is n hops from `home` */
    uint64_t matches; /* the slots yet to be tried */
    struct bucket bucket;
};

/* Finds the hash's bucket, without reading it yet. */
void table_probe(struct view *view, uint64_t table, uint64_t hash, struct probe *probe);

/* For a lookup on its own: starts to fetch its bucket, and the likeliest other one. */
void table_prefetch(const struct view *view, const struct probe *probe);

/* Starts to fetch the buckets that an insertion is likeliest to overflow to. */
void table_prefetch_overflow(const struct view *view, const struct probe *probe);

/* The same after a lookup that found nothing, unless it has seen that there is room. */
void table_prefetch_room(const struct view *view, const struct probe *probe);

/* The offset of the next candidate, or 0. */
uint64_t table_next(struct view *view, struct probe *probe);

/* Starts the probe's candidates again, from what the table holds now. */
void table_rewind(struct probe *probe);

/* These change the latest candidate. */
void table_replace(struct view *view, const struct probe *probe, uint64_t offset);
void table_remove(struct view *view, const struct probe *probe);

/* Returns whether the table changed shape, which moves other probes' buckets. */
bool table_insert(struct heap *heap, uint64_t *table, struct probe *probe, uint64_t offset);

/* Lists the entries that belong to the bucket of *hash, and moves *hash to the next bucket. */
size_t table_list(struct view *view, uint64_t table, uint64_t *hash, uint64_t *offsets);

void table_free(struct view *view, uint64_t table);

#endif
