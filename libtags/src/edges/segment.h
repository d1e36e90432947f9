/* Inside an edge table: directory words, segments and buckets. Only for the files of edges/. */
#ifndef TAGS_SEGMENT_H
#define TAGS_SEGMENT_H

#include "base/bits.h"
#include "edges/table.h"
#include "heap/array.h"

#define TAG_BITS 8
#define LOG_BITS 6 /* a table's log of buckets, and a directory entry's depth */
#define MAX_DEPTH (TABLE_HASH_BITS - RUN_ORDER)

/* Four fifths full: a table that grows splits a little later. */
#define ROOM(order) ((BUCKET_SLOTS * UINT64_C(4) << (order)) / 5 + 1)

struct entry {
    uint64_t hash;
    uint64_t offset;
};

static inline uint64_t pack(uint64_t high, unsigned log)
{
    return high << LOG_BITS | log;
}

static inline unsigned log_of(uint64_t word)
{
    return (unsigned)min_u64(word & low_bits(LOG_BITS), TABLE_HASH_BITS);
}

static inline uint64_t prefix_of(uint64_t hash, unsigned bits)
{
    return hash >> (TABLE_HASH_BITS - bits);
}

static inline struct segment segment_of(struct view *view, uint64_t table, uint64_t hash)
{
    unsigned log = log_of(table);
    if (log <= RUN_ORDER) {
        return (struct segment){table >> LOG_BITS, log, 0};
    }
    uint64_t word = array_word(view, table >> LOG_BITS, prefix_of(hash, log - RUN_ORDER));
    return (struct segment){word >> LOG_BITS, RUN_ORDER,
                            (unsigned)min_u64(log_of(word), log - RUN_ORDER)};
}

/* The same for a walk over the whole table, whose length the size of the file must bound. */
static inline struct segment segment_in_walk(struct view *view, uint64_t table, uint64_t hash)
{
    struct segment segment = segment_of(view, table, hash);
    if (bit(log_of(table)) / RUN_LINES > device_size(view->pager->device) / sizeof(uint64_t)) {
        view_damaged(view, "edge table", segment.line * LINE_BYTES);
    }
    return segment;
}

static inline unsigned wrap(const struct segment *segment, uint64_t index)
{
    return (unsigned)(index & (bit(segment->order) - 1));
}

static inline unsigned home_of(const struct segment *segment, uint64_t hash)
{
    return wrap(segment, prefix_of(hash, segment->depth + segment->order));
}

/* Steps of 1, 2, 3 and so on keep full buckets from clustering, and never meet one twice. */
static inline unsigned hop_from(const struct segment *segment, unsigned home, unsigned hop)
{
    return wrap(segment, home + hop * (hop + 1) / 2);
}

static inline unsigned reach_of(const struct segment *segment)
{
    return (unsigned)min_u64(BUCKET_REACH, bit(segment->order) - 1);
}

static inline uint8_t filter_of(uint64_t hash)
{
    return (uint8_t)bit(hash % 8);
}

static inline struct entry entry_at(const struct bucket *bucket, unsigned slot)
{
    return (struct entry){bucket->slots[slot] >> GRANULE_BITS << TAG_BITS | bucket->tags[slot],
                          (bucket->slots[slot] & GRANULE_MASK) * GRANULE_BYTES};
}

static inline void set_entry(struct bucket *bucket, unsigned slot, struct entry entry)
{
    bucket->slots[slot] = entry.hash >> TAG_BITS << GRANULE_BITS | entry.offset / GRANULE_BYTES;
    bucket->tags[slot] = (uint8_t)entry.hash;
}

static inline uint64_t empty_slots(const struct bucket *bucket)
{
    uint64_t empty = 0;
    for (unsigned slot = 0; slot < BUCKET_SLOTS; slot++) {
        empty |= (uint64_t)(bucket->slots[slot] == 0) << slot;
    }
    return empty;
}

static inline void note_hop(struct bucket *home, unsigned hop, uint64_t hash)
{
    home->hops |= (uint8_t)bit(hop - 1);
    home->filter |= filter_of(hash);
}

/* Returns false if neither the entry's bucket nor any within reach has room. */
bool segment_place(struct view *view, const struct segment *segment, struct entry entry);

/* Points the table's directory at the segment, for all hashes that begin as `hash` does. */
void segment_enter(struct view *view, uint64_t table, uint64_t hash, const struct segment *segment);

/* Gives a directory the pages for 2^depth words. Returns false if there is no room. */
bool directory_extend(struct heap *heap, uint64_t *directory, unsigned depth);

#endif
