/* Changes in one call must come out as if they had been made one by one. */
#include "support.h"

#define KEYS 3000

TEST(test_puts_after_the_last_edge_is_deleted_are_kept)
{
    tags_group *group = begin();
    for (uint64_t key = 0; key < KEYS; key++) {
        put_number(group, key, key);
    }
    for (uint64_t key = 1; key < KEYS; key++) {
        OK(tags_delete_edge(group, root, numbered(key)));
    }
    tags_change changes[100] = {{.label = numbered(0), .remove = true}};
    for (uint64_t key = 1; key < COUNT(changes); key++) {
        changes[key] = (tags_change){.label = numbered(key), .bytes = noise(key, 20)};
    }
    OK(tags_apply(group, root, changes, COUNT(changes)));
    assert_int_equal(info_of(group, root).edges, COUNT(changes) - 1);
    for (uint64_t key = 1; key < COUNT(changes); key++) {
        assert_leaf(group, root, numbered(key), noise(key, 20));
    }
    OK(tags_commit(group));
}

/* Few keys make a batch meet its own changes; many make the table split under it. */
TEST(test_random_batches_match_the_model)
{
    static uint64_t model[20 * KEYS]; /* the seed of each key's value, or 0 */
    static tags_change changes[KEYS];
    static bool expected[KEYS];
    uint64_t seed = first_seed();
    tags_group *group = begin();
    for (uint64_t keys = 1; keys <= COUNT(model); keys += keys / 4 + 1) {
        for (size_t i = 0; i < KEYS; i++) {
            uint64_t key = random_below(&seed, keys);
            uint64_t value = random_below(&seed, 3) == 0 ? 0 : 1 + random_below(&seed, 1000);
            changes[i] = (tags_change){
                .label = numbered(key), .remove = value == 0, .bytes = noise(value, 20)};
            expected[i] = model[key] != 0;
            model[key] = value;
        }
        OK(tags_apply(group, root, changes, KEYS));
        for (size_t i = 0; i < KEYS; i++) {
            assert_int_equal(changes[i].found, expected[i]);
        }
    }
    for (uint64_t key = 0; key < COUNT(model); key++) {
        tags_edge edge = follow(group, root, numbered(key));
        assert_int_equal(edge.found, model[key] != 0);
        assert_bytes(edge.bytes, noise(model[key], edge.found ? 20 : 0));
    }
    OK(tags_commit(group));
}

TEST(test_batches_over_many_sources_match_the_model)
{
    enum {
        SOURCES = 40,
        EACH = 300
    };
    static uint64_t model[SOURCES][EACH];
    static tags_change changes[KEYS];
    static tags_edge edges[KEYS];
    static tags_id sources[KEYS];
    static uint64_t *touched[KEYS];
    tags_id snodes[SOURCES];
    uint64_t seed = first_seed();
    tags_group *group = begin();
    for (size_t i = 0; i < SOURCES; i++) {
        snodes[i] = new_snode(group, TAGS_DEFAULT_MODE);
    }
    for (uint64_t keys = 1; keys <= EACH; keys += keys / 2 + 1) {
        for (size_t i = 0; i < KEYS; i++) {
            uint64_t source = random_below(&seed, SOURCES);
            uint64_t key = random_below(&seed, keys);
            uint64_t value = random_below(&seed, 2) == 0 ? 0 : 1 + random_below(&seed, 1000);
            sources[i] = snodes[source];
            edges[i].label = numbered(key);
            changes[i] = (tags_change){
                .label = numbered(key), .remove = value == 0, .bytes = noise(value, 20)};
            touched[i] = &model[source][key];
            *touched[i] = value;
        }
        OK(tags_apply_each(group, sources, changes, KEYS));
        OK(tags_follow_each(group, sources, edges, KEYS));
        for (size_t i = 0; i < KEYS; i++) {
            assert_int_equal(edges[i].found, *touched[i] != 0);
            assert_bytes(edges[i].bytes, noise(*touched[i], edges[i].found ? 20 : 0));
        }
    }
    OK(tags_commit(group));
}

TEST(test_a_veil_is_the_same_label_as_its_name_and_holds_none_of_it)
{
    tags_group *group = begin();
    tags_veil veil = tags_veil_of(group, named("a-telling-name"));
    tags_label veiled = tags_veiled(type, &veil);
    assert_int_equal(tags_rank(group, veiled), tags_rank(group, named("a-telling-name")));
    put(group, root, named("a-telling-name"), text("one"));
    assert_leaf(group, root, veiled, text("one"));
    assert_false(follow(group, root, veiled).veiled);
    put(group, root, veiled, text("two"));
    assert_int_equal(info_of(group, root).edges, 1);
    assert_leaf(group, root, named("a-telling-name"), text("two"));
    assert_true(follow(group, root, named("a-telling-name")).veiled);
    assert_false(follow(group, root, tags_named(type, &veil, sizeof veil)).found);
    veil.bytes[sizeof veil - 1] ^= 1;
    assert_false(follow(group, root, veiled).found);
    OK(tags_commit(group));
    OK(tags_sync(store));
    assert_false(file_contains("a-telling-name"));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_puts_after_the_last_edge_is_deleted_are_kept),
        CASE(test_random_batches_match_the_model),
        CASE(test_batches_over_many_sources_match_the_model),
        CASE(test_a_veil_is_the_same_label_as_its_name_and_holds_none_of_it),
    };
    return RUN_CASES(cases, argc, argv);
}
