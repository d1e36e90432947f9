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

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_puts_after_the_last_edge_is_deleted_are_kept),
        CASE(test_random_batches_match_the_model),
    };
    return RUN_CASES(cases, argc, argv);
}
