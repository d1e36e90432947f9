/* Cursors: what exists throughout a listing is returned exactly once. */
#include "support.h"

#define STABLE 3000
#define PAGE 37

TEST(test_empty_listing_ends_at_once)
{
    tags_cursor cursor = {0};
    tags_edge edge;
    tags_id id;
    size_t count = 1;
    tags_group *group = begin_read();
    OK(tags_list_edges(group, root, &cursor, true, &edge, 1, &count));
    assert_true(cursor.done && count == 0);
    cursor = (tags_cursor){0};
    OK(tags_list_nodes(group, root, &cursor, &id, 1, &count));
    assert_true(cursor.done && count == 0);
    tags_abort(group);
}

TEST(test_listed_edge_has_its_label_and_bytes_on_request)
{
    tags_id leaf;
    tags_edge edges[2];
    size_t count;
    tags_group *group = begin();
    OK(tags_put_leaf(group, root, named("name"), 5, text("value"), &leaf));
    for (int with_bytes = 0; with_bytes < 2; with_bytes++) {
        OK(tags_list_edges(group, root, &(tags_cursor){0}, with_bytes, edges, 2, &count));
        assert_int_equal(count, 1);
        assert_int_equal(edges[0].label.type, type);
        assert_bytes(edges[0].label.name, text("name"));
        assert_true(tags_same_id(edges[0].dest, leaf));
        assert_int_equal(edges[0].magic, with_bytes ? 5 : 0);
        assert_bytes(edges[0].bytes, text(with_bytes ? "value" : ""));
    }
    tags_abort(group);
}

TEST(test_listing_resumes_after_any_rank)
{
    tags_edge all[PAGE];
    tags_edge rest[PAGE];
    size_t count;
    tags_group *group = begin();
    for (uint64_t key = 0; key < PAGE; key++) {
        put_number(group, key, key);
    }
    OK(tags_list_edges(group, root, &(tags_cursor){0}, false, all, PAGE, &count));
    for (size_t i = 0; i < PAGE; i++) {
        tags_cursor cursor = tags_cursor_at(all[i].rank + 1);
        OK(tags_list_edges(group, root, &cursor, false, rest, PAGE, &count));
        assert_int_equal(count, PAGE - i - 1);
        assert_true(count == 0 || rest[0].label.number == all[i + 1].label.number);
    }
    tags_abort(group);
}

/* Makes the root's table swell to several times its size and shrink again, as rounds go by. */
static void churn(tags_group *group, uint64_t round)
{
    for (uint64_t i = 0; i < 1000; i++) {
        uint64_t key = STABLE + round % 20 * 1000 + i;
        if (round / 20 % 2 == 0) {
            put_number(group, key, key);
        } else {
            OK(tags_delete_edge(group, root, numbered(key)));
        }
    }
}

TEST(test_edges_are_listed_once_while_others_come_and_go)
{
    unsigned seen[STABLE] = {0};
    uint64_t seed = first_seed();
    tags_group *group = begin();
    for (uint64_t key = 0; key < STABLE; key++) {
        put_number(group, key, key);
    }
    tags_cursor cursor = {0};
    for (uint64_t round = 0; !cursor.done; round++) {
        tags_edge edges[PAGE * 4];
        size_t count;
        size_t capacity = 1 + random_below(&seed, COUNT(edges));
        OK(tags_list_edges(group, root, &cursor, false, edges, capacity, &count));
        assert_true(count == capacity || cursor.done);
        for (size_t i = 0; i < count; i++) {
            uint64_t key = edges[i].label.number;
            if (key < STABLE) {
                seen[key]++;
                put_number(group, key, round);
            }
        }
        churn(group, round);
        OK(tags_commit(group));
        if (round % 32 == 0) {
            reopen(RELAXED);
        }
        group = begin();
    }
    tags_abort(group);
    for (size_t key = 0; key < STABLE; key++) {
        assert_int_equal(seen[key], 1);
    }
}

TEST(test_deleting_each_listed_edge_empties_the_source)
{
    tags_group *group = begin();
    for (uint64_t key = 0; key < 30000; key++) {
        put_number(group, key, key);
    }
    for (tags_cursor cursor = {0}; !cursor.done;) {
        tags_edge edges[PAGE];
        size_t count;
        OK(tags_list_edges(group, root, &cursor, false, edges, PAGE, &count));
        for (size_t i = 0; i < count; i++) {
            OK(tags_delete_edge(group, root, edges[i].label));
        }
    }
    assert_int_equal(info_of(group, root).edges, 0);
    OK(tags_commit(group));
}

/* Makes STABLE nodes and leaves, each of which tells its number by its size. */
static void create_stable_nodes(tags_group *group, tags_id snode, tags_id *passing)
{
    tags_id node = snode;
    for (size_t i = 0; i < STABLE; i++) {
        if (i % 3 == 0) {
            OK(tags_create_node(group, snode, 1, noise(i, i), &node));
        } else {
            OK(tags_put_leaf(group, i % 3 == 1 ? node : snode, numbered(i), 1, noise(i, i), NULL));
        }
        passing[i] = new_node(group, snode, "passing");
        new_node(group, root, "of another s-node");
    }
}

TEST(test_nodes_are_listed_once_while_others_come_and_go)
{
    unsigned seen[STABLE] = {0};
    tags_id passing[STABLE];
    uint64_t seed = first_seed();
    reopen(RELAXED);
    tags_group *group = begin();
    tags_id snode = new_snode(group, TAGS_DEFAULT_MODE);
    create_stable_nodes(group, snode, passing);
    assert_int_equal(info_of(group, snode).nodes, 2 * STABLE);
    for (tags_cursor cursor = {0}; !cursor.done;) {
        tags_id nodes[PAGE];
        size_t count;
        OK(tags_list_nodes(group, snode, &cursor, nodes, PAGE, &count));
        for (size_t i = 0; i < count; i++) {
            tags_id owner;
            OK(tags_snode_of(group, nodes[i], &owner));
            assert_true(tags_same_id(owner, snode));
            tags_info info = info_of(group, nodes[i]);
            seen[info.size] += info.magic;
        }
        /* Replace what the cursor may rest on, and a few nodes elsewhere. */
        for (size_t i = 0; i < STABLE; i++) {
            bool last = count > 0 && tags_same_id(passing[i], nodes[count - 1]);
            if (last || random_below(&seed, 300) == 0) {
                OK(tags_delete_node(group, passing[i]));
                passing[i] = new_node(group, snode, "passing");
            }
        }
        OK(tags_commit(group));
        group = begin();
    }
    tags_abort(group);
    for (size_t i = 0; i < STABLE; i++) {
        assert_int_equal(seen[i], 1);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_empty_listing_ends_at_once),
        CASE(test_listing_resumes_after_any_rank),
        CASE(test_listed_edge_has_its_label_and_bytes_on_request),
        CASE(test_edges_are_listed_once_while_others_come_and_go),
        CASE(test_deleting_each_listed_edge_empties_the_source),
        CASE(test_nodes_are_listed_once_while_others_come_and_go),
    };
    return RUN_CASES(cases, argc, argv);
}
