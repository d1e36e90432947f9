#include "edges/table.h"

#include "base/error.h"
#include "base/prefetch.h"
#include "edges/segment.h"
#include "heap/pool.h"

#include <string.h>

/* ---- Lookup ---- */

void table_probe(struct view *view, uint64_t table, uint64_t hash, struct probe *probe)
{
    probe->hash = hash;
    probe->segment = segment_of(view, table, hash);
    probe->home = home_of(&probe->segment, hash);
    table_rewind(probe);
}

void table_prefetch(const struct view *view, const struct probe *probe)
{
    const char *bucket = pager_locate(view, probe->segment.line + probe->home);
    prefetch(bucket);
    prefetch(bucket + LINE_BYTES);
}

void table_prefetch_overflow(const struct view *view, const struct probe *probe)
{
    const struct line *first = pager_locate(view, probe->segment.line);
    for (unsigned hop = 1; probe->segment.line != 0 && hop <= BUCKET_REACH / 2; hop++) {
        prefetch(first + hop_from(&probe->segment, probe->home, hop));
    }
}

void table_prefetch_room(const struct view *view, const struct probe *probe)
{
    if (probe->at != probe->home || empty_slots(&probe->bucket) == 0) {
        table_prefetch_overflow(view, probe);
    }
}

void table_rewind(struct probe *probe)
{
    probe->hops = probe->segment.line != 0;
    probe->matches = 0;
}

/* Compares all six tags at once. Byte n of the result is nonzero where tag n may be equal. */
static inline uint64_t matching_tags(const struct bucket *bucket, uint64_t hash)
{
    const uint64_t ones = 0x010101010101;
    uint64_t tags = 0;
    memcpy(&tags, (const uint8_t *)bucket + offsetof(struct bucket, tags), sizeof tags);
    uint64_t difference = tags ^ (uint8_t)hash * ones;
    return (difference - ones) & ~difference & ones << 7;
}

uint64_t table_next(struct view *view, struct probe *probe)
{
    for (;;) {
        while (probe->matches != 0) {
            probe->slot = take_bit(&probe->matches) / 8;
            struct entry entry = entry_at(&probe->bucket, probe->slot);
            if (entry.hash == probe->hash && entry.offset != 0) {
                return entry.offset;
            }
        }
        if (probe->hops == 0) {
            return 0;
        }
        unsigned hop = take_bit(&probe->hops);
        probe->at = hop_from(&probe->segment, probe->home, hop);
        pager_read(view, probe->segment.line + probe->at, &probe->bucket);
        probe->matches = matching_tags(&probe->bucket, probe->hash);
        if (hop == 0 && (probe->bucket.filter & filter_of(probe->hash)) != 0) {
            probe->hops = (uint64_t)probe->bucket.hops << 1;
        }
    }
}

/* Lists the entries that belong to a bucket, and in `hops` how far from it each lies. */
static size_t gather(struct view *view, const struct segment *segment, unsigned home,
                     struct entry *entries, unsigned *hops)
{
    size_t count = 0;
    for (uint64_t pending = 1; pending != 0;) {
        unsigned hop = take_bit(&pending);
        struct bucket bucket;
        pager_read(view, segment->line + hop_from(segment, home, hop), &bucket);
        pending |= hop == 0 ? (uint64_t)bucket.hops << 1 : 0;
        for (unsigned slot = 0; slot < BUCKET_SLOTS; slot++) {
            struct entry entry = entry_at(&bucket, slot);
            if (entry.offset != 0 && home_of(segment, entry.hash) == home) {
                hops[count] = hop;
                entries[count++] = entry;
            }
        }
    }
    return count;
}

size_t table_list(struct view *view, uint64_t table, uint64_t *hash, uint64_t *offsets)
{
    struct segment segment = segment_in_walk(view, table, *hash);
    struct entry entries[TABLE_BUCKET_MAX];
    unsigned hops[TABLE_BUCKET_MAX];
    size_t count = table == 0 ? 0 : gather(view, &segment, home_of(&segment, *hash), entries, hops);
    for (size_t i = 0; i < count; i++) {
        offsets[i] = entries[i].offset;
    }
    *hash = (*hash | low_bits(TABLE_HASH_BITS - segment.depth - segment.order)) + 1;
    return count;
}

/* ---- Change ---- */

void table_replace(struct view *view, const struct probe *probe, uint64_t offset)
{
    struct bucket *bucket = pager_edit(view, probe->segment.line + probe->at);
    set_entry(bucket, probe->slot, (struct entry){probe->hash, offset});
}

void table_remove(struct view *view, const struct probe *probe)
{
    set_entry(pager_edit(view, probe->segment.line + probe->at), probe->slot, (struct entry){0});
    if (probe->at == probe->home) {
        return;
    }
    struct entry entries[TABLE_BUCKET_MAX];
    unsigned hops[TABLE_BUCKET_MAX];
    size_t count = gather(view, &probe->segment, probe->home, entries, hops);
    struct bucket *home = pager_edit(view, probe->segment.line + probe->home);
    home->hops = 0;
    home->filter = 0;
    for (size_t i = 0; i < count; i++) {
        if (hops[i] != 0) {
            note_hop(home, hops[i], entries[i].hash);
        }
    }
}

bool segment_place(struct view *view, const struct segment *segment, struct entry entry)
{
    unsigned home = home_of(segment, entry.hash);
    for (unsigned hop = 0; segment->line != 0 && hop <= reach_of(segment); hop++) {
        uint64_t line = segment->line + hop_from(segment, home, hop);
        struct bucket bucket;
        pager_read(view, line, &bucket);
        uint64_t empty = empty_slots(&bucket);
        if (empty != 0) {
            set_entry(pager_edit(view, line), lowest_bit(empty), entry);
            if (hop != 0) {
                note_hop(pager_edit(view, segment->line + home), hop, entry.hash);
            }
            return true;
        }
    }
    return false;
}

/*
 * Entries that had no room within reach when their segment was dealt out. That is common when they
 * come in the order of their hashes, as from a listing of another table, and so crowd a few
 * buckets.
 */
struct strays {
    size_t count;
    struct entry entries[RUN_LINES * BUCKET_SLOTS];
};

/* Deals the entries of `from` into `to`: into the second of two by the bit that parts them. */
static void deal(struct view *view, const struct segment *from, const struct segment *to,
                 unsigned parts, struct strays *strays)
{
    struct bucket old[RUN_LINES];
    struct bucket *buckets[2][RUN_LINES];
    uint8_t filled[2][RUN_LINES] = {{0}};
    struct entry *spilled = strays->entries;
    size_t spilled_count = 0;
    for (unsigned i = 0; i < bit(from->order); i++) {
        pager_read(view, from->line + i, &old[i]);
    }
    for (unsigned i = 0; i < parts << to->order; i++) {
        unsigned part = i >> to->order;
        buckets[part][wrap(to, i)] = pager_fresh(view, to[part].line + wrap(to, i));
    }
    for (unsigned i = 0; i < bit(from->order); i++) {
        for (uint64_t slots = ~empty_slots(&old[i]) & low_bits(BUCKET_SLOTS); slots != 0;) {
            struct entry entry = entry_at(&old[i], take_bit(&slots));
            uint64_t part = prefix_of(entry.hash, to->depth) & (parts - 1);
            unsigned home = home_of(to, entry.hash);
            if (filled[part][home] < BUCKET_SLOTS) {
                set_entry(buckets[part][home], filled[part][home]++, entry);
            } else {
                spilled[spilled_count++] = entry;
            }
        }
    }
    for (size_t i = 0; i < spilled_count; i++) {
        if (!segment_place(view, &to[prefix_of(spilled[i].hash, to->depth) & (parts - 1)],
                           spilled[i])) {
            strays->entries[strays->count++] = spilled[i];
        }
    }
}

bool directory_extend(struct heap *heap, uint64_t *directory, unsigned depth)
{
    for (uint64_t index = 0; index * LINE_WORDS < bit(depth); index += PAGE_LINES) {
        if (!heap_reserve_lines(heap, 0)) {
            return false;
        }
        array_extend(&heap->view, directory, index);
    }
    return true;
}

/* A table of one segment is taken as a directory of one entry. */
static void double_directory(struct heap *heap, uint64_t *table)
{
    struct view *view = &heap->view;
    unsigned depth = log_of(*table) - RUN_ORDER;
    uint64_t directory = depth == 0 ? 0 : *table >> LOG_BITS;
    if (!directory_extend(heap, &directory, depth + 1)) {
        return;
    }
    for (uint64_t index = bit(depth); index-- > 0;) {
        uint64_t word =
            depth == 0 ? pack(*table >> LOG_BITS, 0) : array_word(view, directory, index);
        *array_edit_word(view, directory, 2 * index) = word;
        *array_edit_word(view, directory, 2 * index + 1) = word;
    }
    *table = pack(directory, log_of(*table) + 1);
}

void segment_enter(struct view *view, uint64_t table, uint64_t hash, const struct segment *segment)
{
    unsigned spare_bits = log_of(table) - RUN_ORDER - segment->depth;
    uint64_t first = prefix_of(hash, segment->depth) << spare_bits;
    for (uint64_t i = 0; i < bit(spare_bits) && view->status == TAGS_OK; i++) {
        *array_edit_word(view, table >> LOG_BITS, first + i) = pack(segment->line, segment->depth);
    }
}

static void split(struct heap *heap, uint64_t *table, const struct segment *full, uint64_t hash,
                  struct strays *strays)
{
    struct view *view = &heap->view;
    if (full->depth == MAX_DEPTH) {
        view_fail(view, view_refuse(view, TAGS_LIMIT, "too many of one node's edges share a hash"));
        return;
    }
    if (full->depth == log_of(*table) - RUN_ORDER) {
        double_directory(heap, table);
    }
    if (view->status != TAGS_OK) {
        return;
    }
    unsigned depth = full->depth + 1;
    if (log_of(*table) < RUN_ORDER + depth) {
        view_damaged(view, "edge table", full->line * LINE_BYTES);
        return;
    }
    struct segment halves[2] = {{full->line, RUN_ORDER, depth},
                                {pool_alloc(view, RUN_ORDER), RUN_ORDER, depth}};
    deal(view, full, halves, 2, strays);
    uint64_t parting_bit = bit(TABLE_HASH_BITS - depth);
    segment_enter(view, *table, hash & ~parting_bit, &halves[0]);
    segment_enter(view, *table, hash | parting_bit, &halves[1]);
}

static void grow(struct heap *heap, uint64_t *table, const struct segment *full, uint64_t hash)
{
    struct view *view = &heap->view;
    struct strays strays;
    strays.count = 0;
    if (*table == 0) {
        *table = pack(pool_alloc(view, 0), 0);
    } else if (full->order < RUN_ORDER) {
        struct segment larger = {pool_alloc(view, full->order + 1), full->order + 1, 0};
        deal(view, full, &larger, 1, &strays);
        pool_free(view, full->line, full->order);
        *table = pack(larger.line, larger.order);
    } else {
        split(heap, table, full, hash, &strays);
    }
    for (size_t i = 0; i < strays.count && view->status == TAGS_OK; i++) {
        struct probe probe;
        table_probe(view, *table, strays.entries[i].hash, &probe);
        table_insert(heap, table, &probe, strays.entries[i].offset);
    }
}

bool table_insert(struct heap *heap, uint64_t *table, struct probe *probe, uint64_t offset)
{
    bool reshaped = false;
    while (!segment_place(&heap->view, &probe->segment, (struct entry){probe->hash, offset}) &&
           heap_reserve_lines(heap, 0)) {
        grow(heap, table, &probe->segment, probe->hash);
        table_probe(&heap->view, *table, probe->hash, probe);
        reshaped = true;
    }
    return reshaped;
}

void table_free(struct view *view, uint64_t table)
{
    for (uint64_t hash = 0; table != 0 && hash < TABLE_HASH_END && view->status == TAGS_OK;) {
        struct segment segment = segment_of(view, table, hash);
        pool_free(view, segment.line, segment.order);
        hash += bit(TABLE_HASH_BITS - segment.depth);
    }
    if (log_of(table) > RUN_ORDER) {
        array_free(view, table >> LOG_BITS);
    }
}
