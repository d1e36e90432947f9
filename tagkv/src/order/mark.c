#include "mark.h"

#include "../records/entry.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    LISTED = 8
};

static uint32_t check_of(tags_bytes key, uint64_t rank)
{
    return (uint32_t)XXH3_64bits_withSeed(key.data, key.size, rank);
}

uint64_t rank_of(const struct order *order, tags_bytes key)
{
    return tags_rank(order->group, tags_named(order->type, key.data, key.size));
}

struct mark mark_of(const struct order *order, tags_bytes key)
{
    uint64_t rank = rank_of(order, key);
    return (struct mark){rank, check_of(key, rank), 0};
}

tags_status pairs_unveil(const struct order *order, tags_edge *pairs, size_t count)
{
    const struct annex annex = {order->group, order->type, order->keys, no_id()};
    for (size_t at = 0; at < count; at++) {
        if (!pairs[at].found || !pairs[at].veiled) {
            continue;
        }
        struct entry entries[MARK_WINDOW];
        size_t width = smaller(count - at, MARK_WINDOW);
        TRY(entries_resolve(&annex, pairs + at, entries, width));
        for (size_t i = 0; i < width; i++) {
            tags_bytes key = entries[i].record.key;
            pairs[at + i].found &= entries[i].state != ENTRY_SHUT;
            pairs[at + i].label = tags_named(order->type, key.data, key.size);
        }
        at += width - 1;
    }
    return TAGS_OK;
}

static bool is_marked(const tags_edge *pair, struct mark mark)
{
    return pair->found && pair->label.name.data != NULL && pair->rank == mark.rank &&
           check_of(pair->label.name, mark.rank) == mark.check;
}

/* Another key has the mark's rank, so look at all that have it. */
static tags_status follow_shared(const struct order *order, struct mark mark, tags_edge *pair)
{
    tags_cursor cursor = tags_cursor_at(mark.rank);
    pair->found = false;
    while (!cursor.done) {
        tags_edge listed[LISTED];
        size_t count = 0;
        TRY(tags_list_edges(order->group, order->keys, &cursor, false, listed, LISTED, &count));
        TRY(pairs_unveil(order, listed, count));
        for (size_t i = 0; i < count; i++) {
            if (is_marked(&listed[i], mark)) {
                *pair = listed[i];
            }
            if (pair->found || listed[i].rank > mark.rank) {
                return TAGS_OK;
            }
        }
    }
    return TAGS_OK;
}

tags_status marks_follow(const struct order *order, const struct mark *marks, size_t count,
                         tags_edge *pairs)
{
    for (size_t i = 0; i < count; i++) {
        pairs[i].rank = marks[i].rank;
    }
    TRY(tags_follow_ranks(order->group, order->keys, pairs, count));
    TRY(pairs_unveil(order, pairs, count));
    for (size_t i = 0; i < count; i++) {
        if (pairs[i].found && !is_marked(&pairs[i], marks[i])) {
            TRY(follow_shared(order, marks[i], &pairs[i]));
        }
    }
    return TAGS_OK;
}

tags_status mark_key(const struct order *order, struct mark mark, tags_bytes *key)
{
    tags_edge pair;
    TRY(marks_follow(order, &mark, 1, &pair));
    *key = pair.found ? pair.label.name : (tags_bytes){NULL, 0};
    return TAGS_OK;
}

tags_status order_damaged(void)
{
    return tags_fail(TAGS_DAMAGED, "the ordered index is damaged; salvage the store to drop it");
}
