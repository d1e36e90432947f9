/* Groups within one thread: commit, abort, nesting and snapshots. */
#include "support.h"

TEST(test_only_its_own_group_sees_a_write_before_the_commit)
{
    tags_bytes bytes;
    tags_group *writer = begin();
    tags_id leaf = put(writer, root, named("a"), text("value"));
    assert_leaf(writer, root, named("a"), text("value"));
    tags_group *early = begin_read();
    assert_false(follow(early, root, named("a")).found);
    EXPECT(TAGS_BAD_ID, tags_read(early, leaf, 0, &bytes));
    OK(tags_commit(writer));
    tags_group *late = begin_read();
    assert_false(follow(early, root, named("a")).found);
    assert_leaf(late, root, named("a"), text("value"));
    OK(tags_commit(early));
    OK(tags_commit(late));
}

TEST(test_aborted_group_changes_nothing)
{
    tags_type other;
    commit_leaf(named("kept"), text("old"));
    tags_stats before = current_stats();
    tags_group *group = begin();
    put(group, root, named("kept"), text("new"));
    new_node(group, new_snode(group, TAGS_DEFAULT_MODE), "node");
    OK(tags_create_edge_type(group, "other", &other));
    for (uint64_t i = 0; i < 20000; i++) {
        put_number(group, i, i);
    }
    OK(tags_set_mode(group, root, 0));
    tags_abort(group);
    tags_abort(NULL);

    for (int pass = 0; pass < 2; pass++) {
        group = begin_read();
        assert_leaf(group, root, named("kept"), text("old"));
        assert_int_equal(info_of(group, root).edges, 1);
        EXPECT(TAGS_NOT_FOUND, tags_find_edge_type(group, "other", &other));
        tags_abort(group);
        assert_int_equal(current_stats().snodes, before.snodes);
        assert_int_equal(current_stats().node_bytes, before.node_bytes);
        reopen(DURABLE);
    }
}

TEST(test_nested_group_is_kept_or_undone_as_a_unit)
{
    tags_group *outer = begin();
    put_number(outer, 1, 10);
    tags_group *inner = begin_nested(outer);
    put_number(inner, 1, get_number(inner, 1) + 1);
    put_number(inner, 2, 20);
    tags_abort(inner);
    assert_int_equal(get_number(outer, 1), 10);
    inner = begin_nested(outer);
    put_number(inner, 3, 30);
    OK(tags_commit(inner));
    OK(tags_commit(outer));
    reopen(READ_ONLY);
    outer = begin_read();
    assert_int_equal(get_number(outer, 1), 10);
    assert_false(follow(outer, root, numbered(2)).found);
    assert_int_equal(get_number(outer, 3), 30);
    tags_abort(outer);
}

TEST(test_abort_undoes_committed_and_open_children)
{
    tags_group *outer = begin();
    tags_group *inner = begin_nested(outer);
    put_number(inner, 1, 10);
    OK(tags_commit(inner));
    put_number(begin_nested(begin_nested(outer)), 2, 20);
    tags_abort(outer);
    outer = begin();
    assert_int_equal(info_of(outer, root).edges, 0);
    tags_abort(outer);
}

TEST(test_parent_cannot_be_used_while_its_child_is_open)
{
    tags_id id;
    tags_group *sibling;
    tags_group *outer = begin();
    tags_group *inner = begin_nested(outer);
    EXPECT(TAGS_INVALID, tags_create_node(outer, root, 0, text("x"), &id));
    EXPECT(TAGS_INVALID, tags_get_dest(outer, root, numbered(1), &id));
    EXPECT(TAGS_INVALID, tags_begin_nested(outer, &sibling));
    OK(tags_commit(inner));
    OK(tags_commit(outer));
}

TEST(test_nesting_stops_at_its_limit)
{
    tags_group *groups[TAGS_MAX_NESTING + 2] = {begin()};
    size_t depth = 0;
    tags_status status = TAGS_OK;
    for (; status == TAGS_OK && depth <= TAGS_MAX_NESTING; depth++) {
        put_number(groups[depth], 1, depth);
        status = tags_begin_nested(groups[depth], &groups[depth + 1]);
    }
    EXPECT(TAGS_LIMIT, status);
    assert_true(depth >= TAGS_MAX_NESTING);
    while (depth-- > 0) {
        assert_int_equal(get_number(groups[depth], 1), depth);
        tags_abort(groups[depth]);
    }
}

TEST(test_readers_stop_at_their_limit)
{
    tags_group *readers[TAGS_MAX_READERS];
    tags_group *extra;
    for (size_t i = 0; i < COUNT(readers); i++) {
        readers[i] = begin_read();
    }
    EXPECT(TAGS_LIMIT, tags_begin_read(store, &extra));
    for (size_t i = 0; i < COUNT(readers); i++) {
        tags_abort(readers[i]);
    }
    tags_abort(begin_read());
}

TEST(test_reading_group_cannot_write)
{
    tags_id id;
    tags_type other;
    tags_group *inner;
    tags_group *group = begin_read();
    assert_int_not_equal(tags_create_node(group, root, 0, text("x"), &id), TAGS_OK);
    assert_int_not_equal(tags_create_snode(group, TAGS_DEFAULT_MODE, &id), TAGS_OK);
    assert_int_not_equal(tags_create_edge(group, root, numbered(1), root), TAGS_OK);
    assert_int_not_equal(tags_create_edge_type(group, "other", &other), TAGS_OK);
    assert_int_not_equal(tags_set_mode(group, root, 0), TAGS_OK);
    assert_int_not_equal(tags_begin_nested(group, &inner), TAGS_OK);
    OK(tags_commit(group));
}

TEST(test_second_writing_group_of_a_thread_is_refused_rather_than_stuck)
{
    tags_group *second;
    tags_group *first = begin();
    assert_int_not_equal(tags_begin(store, &second), TAGS_OK);
    OK(tags_commit(first));
}

TEST(test_failed_batch_spoils_only_its_group)
{
    tags_change changes[] = {
        {.label = numbered(1), .bytes = text("fine")},
        {.label = numbered(2), .bytes = {"x", TAGS_MAX_NODE_SIZE + 1}},
    };
    tags_group *outer = begin();
    tags_group *inner = begin_nested(outer);
    EXPECT(TAGS_LIMIT, tags_apply(inner, root, changes, COUNT(changes)));
    EXPECT(TAGS_LIMIT, tags_put_leaf(inner, root, numbered(3), 0, text("x"), NULL));
    EXPECT(TAGS_LIMIT, tags_commit(inner));
    assert_int_equal(info_of(outer, root).edges, 0);
    OK(tags_commit(outer));
}

TEST(test_returned_bytes_stay_valid_until_the_group_ends)
{
    commit_leaf(named("a"), noise(1, 100));
    tags_group *reader = begin_read();
    tags_bytes seen_by_reader = follow(reader, root, named("a")).bytes;
    for (uint64_t round = 2; round < 10; round++) {
        tags_group *writer = begin();
        put(writer, root, named("a"), noise(round, 100));
        tags_bytes seen_by_writer = follow(writer, root, named("a")).bytes;
        for (uint64_t i = 0; i < 300; i++) {
            put(writer, root, named("a"), noise(i, 100));
        }
        put(writer, root, numbered(round), noise(round, 2 * MIB));
        assert_bytes(seen_by_writer, noise(round, 100));
        OK(tags_commit(writer));
    }
    EXPECT(TAGS_PENDING, tags_sync(store));
    assert_bytes(seen_by_reader, noise(1, 100));
    tags_abort(reader);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_only_its_own_group_sees_a_write_before_the_commit),
        CASE(test_aborted_group_changes_nothing),
        CASE(test_nested_group_is_kept_or_undone_as_a_unit),
        CASE(test_abort_undoes_committed_and_open_children),
        CASE(test_parent_cannot_be_used_while_its_child_is_open),
        CASE(test_nesting_stops_at_its_limit),
        CASE(test_readers_stop_at_their_limit),
        CASE(test_reading_group_cannot_write),
        CASE(test_second_writing_group_of_a_thread_is_refused_rather_than_stuck),
        CASE(test_failed_batch_spoils_only_its_group),
        CASE(test_returned_bytes_stay_valid_until_the_group_ends),
    };
    return RUN_CASES(cases, argc, argv);
}
