#include "order_support.h"

#include <unistd.h>

enum {
    RANK_BITS = 62
};

tagkv *db;
unsigned rank_bits;
atomic_size_t edges_visited;

void reopen_db(enum open_mode mode)
{
    tags_options options = options_for(mode);
    options.create = mode != READ_ONLY;
    OK(tagkv_close(db));
    OK(tagkv_open(STORE_PATH, &options, &db));
}

int set_up_db(void **state)
{
    set_up(state);
    close_store();
    assert_int_equal(unlink(STORE_PATH), 0);
    rank_bits = RANK_BITS;
    edges_visited = 0;
    reopen_db(RELAXED);
    return 0;
}

int tear_down_db(void **state)
{
    if (!left_damaged) {
        OK(tagkv_check(db, print_finding, NULL));
    }
    OK(tagkv_close(db));
    db = NULL;
    left_damaged = true; /* there is no plain store for the fixture to check */
    return tear_down(state);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap chooses these names */
__typeof__(tags_rank) __real_tags_rank, __wrap_tags_rank;
__typeof__(tags_list_edges) __real_tags_list_edges, __wrap_tags_list_edges;
__typeof__(tags_follow_ranks) __real_tags_follow_ranks, __wrap_tags_follow_ranks;

static uint64_t narrowed(uint64_t rank)
{
    return rank >> (RANK_BITS - rank_bits) << (RANK_BITS - rank_bits);
}

uint64_t __wrap_tags_rank(const tags_group *group, tags_label label)
{
    return narrowed(__real_tags_rank(group, label));
}

tags_status __wrap_tags_list_edges(tags_group *group, tags_id source, tags_cursor *cursor,
                                   bool with_bytes, tags_edge *edges, size_t capacity,
                                   size_t *count)
{
    tags_status status =
        __real_tags_list_edges(group, source, cursor, with_bytes, edges, capacity, count);
    edges_visited += *count;
    for (size_t i = 0; i < *count; i++) {
        edges[i].rank = narrowed(edges[i].rank);
    }
    return status;
}

tags_status __wrap_tags_follow_ranks(tags_group *group, tags_id source, tags_edge *edges,
                                     size_t count)
{
    edges_visited += count;
    if (rank_bits == RANK_BITS) {
        return __real_tags_follow_ranks(group, source, edges, count);
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t rank = edges[i].rank;
        tags_cursor cursor = tags_cursor_at(rank);
        size_t listed = 0;
        OK(__wrap_tags_list_edges(group, source, &cursor, true, &edges[i], 1, &listed));
        edges[i].found = listed == 1 && edges[i].rank == rank;
        edges[i].rank = rank;
    }
    return TAGS_OK;
}
/* NOLINTEND(bugprone-reserved-identifier) */
