/* The rules of nodes, s-nodes, edge types and edges. */
#include "support.h"

TEST(test_node_keeps_its_bytes_magic_and_id_across_reopening)
{
    tags_id node;
    tags_id owner;
    tags_bytes bytes;
    tags_group *group = begin();
    tags_id snode = new_snode(group, TAGS_DEFAULT_MODE);
    OK(tags_create_node(group, snode, 7, text("hello"), &node));
    OK(tags_commit(group));
    reopen(READ_ONLY);
    group = begin_read();
    OK(tags_read(group, node, 7, &bytes));
    assert_bytes(bytes, text("hello"));
    OK(tags_read(group, node, 0, &bytes));
    EXPECT(TAGS_WRONG_MAGIC, tags_read(group, node, 8, &bytes));
    EXPECT(TAGS_WRONG_MAGIC, tags_read_part(group, node, 8, 0, 1, &bytes));
    tags_info info = info_of(group, node);
    assert_false(info.is_snode);
    assert_int_equal(info.magic, 7);
    assert_int_equal(info.size, 5);
    assert_int_equal(info.mode, TAGS_DEFAULT_MODE);
    assert_true(info_of(group, snode).is_snode);
    OK(tags_snode_of(group, node, &owner));
    assert_true(tags_same_id(owner, snode));
    assert_int_equal(node.address >> 38, snode.address >> 38);
    tags_abort(group);
}

TEST(test_bytes_with_a_magic_are_aligned)
{
    tags_group *group = begin();
    for (size_t size = 1; size < 300; size++) {
        tags_id id;
        tags_bytes bytes;
        OK(tags_create_node(group, root, 1, noise(size, size * 31), &id));
        OK(tags_read(group, id, 1, &bytes));
        assert_int_equal((uintptr_t)bytes.data % 8, 0);
        tags_label label = tags_named(type, noise(0, size).data, size);
        OK(tags_put_leaf(group, root, label, 1, noise(size, size * 31), &id));
        OK(tags_read(group, id, 1, &bytes));
        assert_int_equal((uintptr_t)bytes.data % 8, 0);
    }
    tags_abort(group);
}

TEST(test_part_of_a_node_is_cut_to_its_end)
{
    const tags_bytes whole = noise(1, 300000);
    const size_t parts[][3] = {
        /* offset, size asked for, size returned */
        {0, 0, 0},         {0, 10, 10},           {65530, 70000, 70000},
        {299990, 100, 10}, {1, SIZE_MAX, 299999}, {300000, 5, 0},
    };
    tags_group *group = begin();
    tags_id leaf = put(group, root, named("large"), whole);
    for (size_t i = 0; i < COUNT(parts); i++) {
        tags_bytes bytes;
        OK(tags_read_part(group, leaf, 0, parts[i][0], parts[i][1], &bytes));
        assert_bytes(bytes, (tags_bytes){(const char *)whole.data + parts[i][0], parts[i][2]});
    }
    tags_abort(group);
}

TEST(test_edge_reaches_any_snode_but_only_nodes_of_its_own)
{
    tags_group *group = begin();
    tags_id a = new_snode(group, TAGS_DEFAULT_MODE);
    tags_id b = new_snode(group, TAGS_DEFAULT_MODE);
    const tags_id sources[] = {a, b, new_node(group, a, "from a"), new_node(group, b, "from b")};
    const tags_id dests[] = {a, b, new_node(group, a, "in a"), new_node(group, b, "in b")};
    const bool allowed[4][4] = {{1, 1, 1, 0}, {1, 1, 0, 1}, {1, 1, 1, 0}, {1, 1, 0, 1}};
    for (size_t from = 0; from < 4; from++) {
        OK(tags_create_edge(group, sources[from], named("moving"), root));
        for (size_t to = 0; to < 4; to++) {
            tags_status wanted = allowed[from][to] ? TAGS_OK : TAGS_INVALID;
            EXPECT(wanted, tags_create_edge(group, sources[from], numbered(to), dests[to]));
            EXPECT(wanted, tags_move_edge(group, sources[from], named("moving"), dests[to]));
            assert_int_equal(follow(group, sources[from], numbered(to)).found, allowed[from][to]);
            tags_id moved = follow(group, sources[from], named("moving")).dest;
            assert_int_equal(tags_same_id(moved, dests[to]), allowed[from][to]);
        }
    }
    OK(tags_commit(group));
}

TEST(test_edge_is_created_once_and_must_exist_to_change)
{
    tags_id dest;
    tags_group *group = begin();
    tags_id node = new_node(group, root, "node");
    EXPECT(TAGS_NOT_FOUND, tags_get_dest(group, root, named("a"), &dest));
    EXPECT(TAGS_NOT_FOUND, tags_move_edge(group, root, named("a"), node));
    EXPECT(TAGS_NOT_FOUND, tags_delete_edge(group, root, named("a")));
    OK(tags_create_edge(group, root, named("a"), node));
    EXPECT(TAGS_EXISTS, tags_create_edge(group, root, named("a"), root));
    OK(tags_move_edge(group, root, named("a"), node));
    OK(tags_get_dest(group, root, named("a"), &dest));
    assert_true(tags_same_id(dest, node));
    OK(tags_commit(group));
}

TEST(test_labels_are_matched_exactly)
{
    const uint64_t zero = 0;
    const void *longest = noise(1, TAGS_MAX_NAME_SIZE).data;
    tags_type other;
    tags_group *group = begin();
    OK(tags_create_edge_type(group, "other", &other));
    const tags_label labels[] = {
        numbered(0),
        numbered(UINT64_MAX),
        tags_numbered(other, 0),
        tags_named(type, NULL, 0),
        tags_named(type, &zero, 1),
        tags_named(type, &zero, sizeof zero),
        tags_named(other, &zero, sizeof zero),
        tags_named(type, longest, 255),
        tags_named(type, longest, 256),
        tags_named(type, longest, TAGS_MAX_NAME_SIZE - 1),
        tags_named(type, longest, TAGS_MAX_NAME_SIZE),
    };
    for (size_t i = 0; i < COUNT(labels); i++) {
        put(group, root, labels[i], noise(i, i));
    }
    for (size_t i = 0; i < COUNT(labels); i++) {
        assert_leaf(group, root, labels[i], noise(i, i));
    }
    assert_int_equal(info_of(group, root).edges, COUNT(labels));
    OK(tags_commit(group));
}

TEST(test_node_with_an_edge_cannot_be_deleted)
{
    tags_group *group = begin();
    tags_id source = new_node(group, root, "source");
    tags_id first = new_node(group, root, "first");
    tags_id second = new_node(group, root, "second");
    OK(tags_create_edge(group, source, numbered(1), first));
    EXPECT(TAGS_IN_USE, tags_delete_node(group, source));
    EXPECT(TAGS_IN_USE, tags_delete_node(group, first));
    OK(tags_move_edge(group, source, numbered(1), second));
    OK(tags_delete_node(group, first));
    EXPECT(TAGS_IN_USE, tags_delete_node(group, second));
    put(group, source, numbered(1), text("leaf"));
    OK(tags_delete_node(group, second));
    OK(tags_delete_edge(group, source, numbered(1)));
    OK(tags_delete_node(group, source));
    assert_int_equal(info_of(group, root).nodes, 0);
    OK(tags_commit(group));
}

TEST(test_snode_in_use_cannot_be_deleted)
{
    tags_group *group = begin();
    tags_id snode = new_snode(group, TAGS_DEFAULT_MODE);
    tags_id node = new_node(group, snode, "node");
    EXPECT(TAGS_IN_USE, tags_delete_snode(group, snode));
    OK(tags_delete_node(group, node));
    const tags_id ends[][2] = {{root, snode}, {snode, root}, {snode, snode}};
    for (size_t i = 0; i < COUNT(ends); i++) {
        OK(tags_create_edge(group, ends[i][0], numbered(1), ends[i][1]));
        EXPECT(TAGS_IN_USE, tags_delete_snode(group, snode));
        OK(tags_delete_edge(group, ends[i][0], numbered(1)));
    }
    OK(tags_delete_snode(group, snode));
    assert_int_not_equal(tags_delete_snode(group, root), TAGS_OK);
    assert_int_not_equal(tags_drop_snode(group, root), TAGS_OK);
    OK(tags_commit(group));
}

TEST(test_edge_type_in_use_cannot_be_deleted_and_stays_dead_after)
{
    tags_type found;
    tags_group *group = begin();
    EXPECT(TAGS_EXISTS, tags_create_edge_type(group, "test", &found));
    OK(tags_find_edge_type(group, "test", &found));
    assert_int_equal(found, type);
    put(group, root, numbered(1), text("leaf"));
    put(group, root, numbered(1), text("another"));
    EXPECT(TAGS_IN_USE, tags_delete_edge_type(group, type));
    OK(tags_delete_edge(group, root, numbered(1)));
    OK(tags_delete_edge_type(group, type));
    EXPECT(TAGS_NOT_FOUND, tags_find_edge_type(group, "test", &found));
    OK(tags_create_edge_type(group, "successor", &found));
    assert_int_not_equal(tags_create_edge(group, root, numbered(1), root), TAGS_OK);
    assert_int_not_equal(tags_create_edge(group, root, tags_numbered(0, 1), root), TAGS_OK);
    assert_int_not_equal(tags_delete_edge_type(group, type), TAGS_OK);
    OK(tags_commit(group));
    assert_int_equal(current_stats().edge_types, 1);
}

TEST(test_leaf_lives_and_dies_with_its_one_edge)
{
    tags_bytes bytes;
    tags_group *group = begin();
    tags_id first = put(group, root, named("a"), text("first"));
    EXPECT(TAGS_IN_USE, tags_delete_node(group, first));
    EXPECT(TAGS_INVALID, tags_create_edge(group, root, named("b"), first));
    EXPECT(TAGS_INVALID, tags_create_edge(group, first, named("b"), root));
    tags_id second = put(group, root, named("a"), text("second"));
    EXPECT(TAGS_BAD_ID, tags_read(group, first, 0, &bytes));
    assert_int_equal(info_of(group, root).nodes, 1);
    OK(tags_move_edge(group, root, named("a"), root));
    EXPECT(TAGS_BAD_ID, tags_read(group, second, 0, &bytes));
    assert_int_equal(info_of(group, root).nodes, 0);
    OK(tags_commit(group));
}

TEST(test_drop_takes_all_that_an_snode_holds_and_nothing_else)
{
    tags_id nodes[200];
    tags_info info;
    tags_group *group = begin();
    tags_id doomed = new_snode(group, TAGS_DEFAULT_MODE);
    tags_id neighbour = new_snode(group, TAGS_DEFAULT_MODE);
    for (size_t i = 0; i < COUNT(nodes); i++) {
        nodes[i] = new_node(group, doomed, "node");
        OK(tags_create_edge(group, doomed, numbered(i), nodes[i]));
        OK(tags_create_edge(group, nodes[i], named("back"), nodes[i / 2]));
        OK(tags_create_edge(group, nodes[i / 2], numbered(i), nodes[i]));
        OK(tags_create_edge(group, nodes[i], named("owner"), doomed));
        OK(tags_create_edge(group, nodes[i], named("out"), neighbour));
        put(group, nodes[i], named("leaf"), noise(i, i * 50));
    }
    OK(tags_create_edge(group, neighbour, named("in"), doomed));
    EXPECT(TAGS_IN_USE, tags_drop_snode(group, doomed));
    OK(tags_delete_edge(group, neighbour, named("in")));
    OK(tags_commit(group));

    group = begin();
    OK(tags_drop_snode(group, doomed));
    EXPECT(TAGS_BAD_ID, tags_get_info(group, doomed, &info));
    for (size_t i = 0; i < COUNT(nodes); i++) {
        EXPECT(TAGS_BAD_ID, tags_get_info(group, nodes[i], &info));
    }
    OK(tags_delete_snode(group, neighbour));
    OK(tags_delete_edge_type(group, type));
    OK(tags_commit(group));
}

TEST(test_stale_id_never_names_a_later_node)
{
    tags_id stale[40][3];
    tags_info info;
    for (size_t round = 0; round < COUNT(stale); round++) {
        tags_group *group = begin();
        tags_id snode = new_snode(group, TAGS_DEFAULT_MODE);
        stale[round][0] = snode;
        stale[round][1] = new_node(group, snode, "node");
        stale[round][2] = put(group, snode, numbered(1), text("leaf"));
        for (size_t i = 0; i < round * 3; i++) {
            EXPECT(TAGS_BAD_ID, tags_get_info(group, stale[i / 3][i % 3], &info));
        }
        if (round % 2 == 0) {
            tags_abort(group);
        } else {
            OK(tags_commit(group));
            group = begin();
            OK(tags_drop_snode(group, snode));
            OK(tags_commit(group));
        }
        OK(tags_sync(store));
        if (round % 5 == 0) {
            reopen(DURABLE);
        }
    }
}

static void assert_bad_id(tags_group *group, tags_id id)
{
    tags_bytes bytes;
    tags_info info;
    tags_id result;
    EXPECT(TAGS_BAD_ID, tags_get_info(group, id, &info));
    EXPECT(TAGS_BAD_ID, tags_read(group, id, 0, &bytes));
    EXPECT(TAGS_BAD_ID, tags_snode_of(group, id, &result));
    EXPECT(TAGS_BAD_ID, tags_get_dest(group, id, numbered(1), &result));
    EXPECT(TAGS_BAD_ID, tags_create_edge(group, root, numbered(2), id));
    EXPECT(TAGS_BAD_ID, tags_create_node(group, id, 0, text("x"), &result));
    EXPECT(TAGS_BAD_ID, tags_delete_node(group, id));
    EXPECT(TAGS_BAD_ID, tags_drop_snode(group, id));
}

TEST(test_invented_id_is_refused)
{
    uint64_t seed = first_seed();
    tags_group *group = begin();
    tags_id snode = new_snode(group, TAGS_DEFAULT_MODE);
    const tags_id real[] = {snode, new_node(group, snode, "node"),
                            put(group, snode, numbered(1), noise(1, 50000))};
    assert_bad_id(group, (tags_id){0, 0});
    assert_bad_id(group, (tags_id){UINT64_MAX, UINT64_MAX});
    for (size_t i = 0; i < COUNT(real); i++) {
        for (unsigned bit = 0; bit < 64; bit++) {
            uint64_t flip = UINT64_C(1) << bit;
            assert_bad_id(group, (tags_id){real[i].address, real[i].generation ^ flip});
            assert_bad_id(group, (tags_id){real[i].address ^ flip, real[i].generation});
        }
    }
    for (int i = 0; i < 2000; i++) {
        uint64_t address = snode.address + random_below(&seed, 200000);
        assert_bad_id(group, (tags_id){address, random_below(&seed, UINT32_MAX)});
    }
    OK(tags_commit(group));
}

TEST(test_snode_mode_governs_its_nodes_and_edges)
{
    tags_id id;
    tags_bytes bytes;
    tags_cursor cursor = {0};
    size_t count;
    tags_edge edge = {.label = numbered(1)};
    tags_group *group = begin();
    tags_id snode = new_snode(group, TAGS_DEFAULT_MODE);
    tags_id node = new_node(group, snode, "node");
    tags_id leaf = put(group, node, numbered(1), text("leaf"));

    OK(tags_set_mode(group, snode, TAGS_READ));
    assert_leaf(group, node, numbered(1), text("leaf"));
    EXPECT(TAGS_DENIED, tags_create_node(group, snode, 0, text("x"), &id));
    EXPECT(TAGS_DENIED, tags_delete_node(group, node));
    EXPECT(TAGS_DENIED, tags_create_edge(group, node, numbered(2), root));
    EXPECT(TAGS_DENIED, tags_move_edge(group, node, numbered(1), root));
    EXPECT(TAGS_DENIED, tags_delete_edge(group, node, numbered(1)));
    EXPECT(TAGS_DENIED, tags_put_leaf(group, snode, numbered(1), 0, text("x"), NULL));
    EXPECT(TAGS_DENIED, tags_drop_snode(group, snode));

    OK(tags_set_mode(group, snode, TAGS_WRITE));
    new_node(group, snode, "another");
    EXPECT(TAGS_DENIED, tags_read(group, node, 0, &bytes));
    EXPECT(TAGS_DENIED, tags_read_part(group, leaf, 0, 0, 1, &bytes));
    EXPECT(TAGS_DENIED, tags_get_dest(group, node, numbered(1), &id));
    EXPECT(TAGS_DENIED, tags_follow(group, node, &edge, 1));
    EXPECT(TAGS_DENIED, tags_list_edges(group, node, &cursor, true, &edge, 1, &count));
    EXPECT(TAGS_DENIED, tags_list_nodes(group, snode, &cursor, &id, 1, &count));

    EXPECT(TAGS_INVALID, tags_set_mode(group, snode, 128));
    EXPECT(TAGS_INVALID, tags_create_snode(group, 128, &id));
    OK(tags_commit(group));
}

TEST(test_oversized_node_or_name_is_refused_unread)
{
    tags_id id;
    const tags_bytes huge = {"x", TAGS_MAX_NODE_SIZE + 1};
    const tags_label too_long = tags_named(type, "x", TAGS_MAX_NAME_SIZE + 1);
    tags_group *group = begin();
    EXPECT(TAGS_LIMIT, tags_create_node(group, root, 0, huge, &id));
    EXPECT(TAGS_LIMIT, tags_put_leaf(group, root, numbered(1), 0, huge, NULL));
    EXPECT(TAGS_LIMIT, tags_put_leaf(group, root, too_long, 0, text("x"), NULL));
    EXPECT(TAGS_LIMIT, tags_create_edge(group, root, too_long, root));
    OK(tags_commit(group));
}

TEST(test_edge_types_stop_at_their_limit)
{
    tags_type last = 0;
    tags_group *group = begin();
    for (int i = 1; i < TAGS_MAX_EDGE_TYPES; i++) {
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        OK(tags_create_edge_type(group, name, &last));
    }
    put(group, root, tags_numbered(last, 1), text("last"));
    assert_leaf(group, root, tags_numbered(last, 1), text("last"));
    EXPECT(TAGS_LIMIT, tags_create_edge_type(group, "one more", &last));
    OK(tags_commit(group));
}

TEST(test_changes_in_one_call_apply_in_order)
{
    tags_change changes[] = {
        {.label = named("a"), .remove = true},
        {.label = named("a"), .bytes = text("first")},
        {.label = named("a"), .bytes = text("second"), .magic = 9},
        {.label = named("b"), .bytes = text("brief")},
        {.label = named("b"), .remove = true},
    };
    const bool found[] = {false, false, true, false, true};
    tags_edge edges[] = {{.label = named("b"), .found = true}, {.label = named("a")}};
    tags_group *group = begin();
    OK(tags_apply(group, root, changes, COUNT(changes)));
    for (size_t i = 0; i < COUNT(changes); i++) {
        assert_int_equal(changes[i].found, found[i]);
    }
    OK(tags_follow(group, root, edges, COUNT(edges)));
    assert_false(edges[0].found);
    assert_int_equal(edges[1].magic, 9);
    assert_bytes(edges[1].bytes, text("second"));
    OK(tags_commit(group));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_node_keeps_its_bytes_magic_and_id_across_reopening),
        CASE(test_bytes_with_a_magic_are_aligned),
        CASE(test_part_of_a_node_is_cut_to_its_end),
        CASE(test_edge_reaches_any_snode_but_only_nodes_of_its_own),
        CASE(test_edge_is_created_once_and_must_exist_to_change),
        CASE(test_labels_are_matched_exactly),
        CASE(test_node_with_an_edge_cannot_be_deleted),
        CASE(test_snode_in_use_cannot_be_deleted),
        CASE(test_edge_type_in_use_cannot_be_deleted_and_stays_dead_after),
        CASE(test_leaf_lives_and_dies_with_its_one_edge),
        CASE(test_drop_takes_all_that_an_snode_holds_and_nothing_else),
        CASE(test_stale_id_never_names_a_later_node),
        CASE(test_invented_id_is_refused),
        CASE(test_snode_mode_governs_its_nodes_and_edges),
        CASE(test_oversized_node_or_name_is_refused_unread),
        CASE(test_edge_types_stop_at_their_limit),
        CASE(test_changes_in_one_call_apply_in_order),
    };
    return RUN_CASES(cases, argc, argv);
}
