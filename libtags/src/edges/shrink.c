#include "edges/shrink.h"

#include "edges/segment.h"
#include "heap/pool.h"

/* The entries of the hashes that share their first `depth` bits with `start`. */
struct stretch {
    uint64_t start;
    unsigned depth;
    size_t count;
    struct entry entries[ROOM(RUN_ORDER) + RUN_LINES * BUCKET_SLOTS];
};

static uint64_t width_of(unsigned depth)
{
    return bit(TABLE_HASH_BITS - depth);
}

/* Adds the entries of the segments from `hash` to `end`, until they are too many for one. */
static bool collect(struct view *view, uint64_t table, uint64_t hash, uint64_t end,
                    struct stretch *stretch)
{
    while (hash < end && stretch->count <= ROOM(RUN_ORDER) && view->status == TAGS_OK) {
        struct segment segment = segment_of(view, table, hash);
        for (uint64_t i = 0; i < bit(segment.order); i++) {
            struct bucket bucket;
            pager_read(view, segment.line + i, &bucket);
            for (uint64_t slots = ~empty_slots(&bucket) & low_bits(BUCKET_SLOTS); slots != 0;) {
                stretch->entries[stretch->count++] = entry_at(&bucket, take_bit(&slots));
            }
        }
        hash += width_of(segment.depth);
    }
    return stretch->count <= ROOM(RUN_ORDER) && view->status == TAGS_OK;
}

/* Doubles the stretch for as long as one segment would hold it. */
static void widen(struct view *view, uint64_t table, struct stretch *stretch)
{
    while (stretch->depth > 0 && stretch->start % width_of(stretch->depth - 1) == 0) {
        uint64_t middle = stretch->start + width_of(stretch->depth);
        size_t count = stretch->count;
        if (!collect(view, table, middle, middle + width_of(stretch->depth), stretch)) {
            stretch->count = count;
            return;
        }
        stretch->depth--;
    }
}

/* Returns false, having changed nothing, if the entries happen to crowd one place. */
static bool fill(struct view *view, const struct stretch *stretch, struct segment *segment)
{
    segment->line = pool_alloc(view, segment->order);
    for (size_t i = 0; i < stretch->count; i++) {
        if (!segment_place(view, segment, stretch->entries[i])) {
            pool_free(view, segment->line, segment->order);
            return false;
        }
    }
    return true;
}

uint64_t table_shrink(struct view *view, uint64_t table, uint64_t *hash)
{
    struct segment first = segment_in_walk(view, table, *hash);
    struct stretch stretch;
    stretch.start = *hash & ~(width_of(first.depth) - 1);
    stretch.depth = first.depth;
    stretch.count = 0;
    if (collect(view, table, stretch.start, stretch.start + 1, &stretch)) {
        widen(view, table, &stretch);
    }
    *hash = stretch.start + width_of(stretch.depth);
    struct segment merged = {0, RUN_ORDER, stretch.depth};
    while (merged.depth == 0 && merged.order > 0 && stretch.count <= ROOM(merged.order - 1)) {
        merged.order--;
    }
    if ((merged.depth == first.depth && merged.order >= first.order) ||
        !pool_has(view, merged.order) || !fill(view, &stretch, &merged)) {
        return table;
    }
    if (merged.depth == 0) {
        table_free(view, table);
        return pack(merged.line, merged.order);
    }
    for (uint64_t at = stretch.start; at < *hash && view->status == TAGS_OK;) {
        struct segment old = segment_of(view, table, at);
        pool_free(view, old.line, old.order);
        at += width_of(old.depth);
    }
    segment_enter(view, table, stretch.start, &merged);
    return table;
}

uint64_t table_shift(struct shift *shift, uint64_t table, uint64_t *hash)
{
    struct segment segment = segment_in_walk(shift->view, table, *hash);
    uint64_t start = *hash;
    uint64_t line = segment.line;
    *hash = (start | (width_of(segment.depth) - 1)) + 1;
    segment.line = shift_run(shift, line, segment.order);
    if (log_of(table) <= RUN_ORDER) {
        return pack(segment.line, segment.order);
    }
    if (segment.line != line) {
        segment_enter(shift->view, table, start, &segment);
    }
    return start == 0 ? pack(array_shift(shift, table >> LOG_BITS), log_of(table)) : table;
}
