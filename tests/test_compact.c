/* Compaction: the same graph in less space. */
#include "support.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

typedef size_t size_rule(uint64_t key);

static size_t tiny(uint64_t key)
{
    return key % 3;
}

static size_t usual(uint64_t key)
{
    (void)key;
    return 100;
}

static size_t mixed(uint64_t key)
{
    uint64_t seed = key;
    return random_below(&seed, (uint64_t)16 << random_below(&seed, 13));
}

static size_t block(uint64_t key)
{
    (void)key;
    return 32 * KIB;
}

static bool is_kept(uint64_t key)
{
    return random_below(&key, 10) == 0;
}

static void fill(tags_id source, uint64_t count, size_rule *size_of, bool kept_only)
{
    tags_group *group = begin();
    for (uint64_t key = 0; key < count; key++) {
        if (!kept_only || is_kept(key)) {
            put(group, source, numbered(key), noise(key, size_of(key)));
        }
    }
    OK(tags_commit(group));
}

static void thin_out(tags_id source, uint64_t count)
{
    tags_group *group = begin();
    for (uint64_t key = 0; key < count; key++) {
        if (!is_kept(key)) {
            OK(tags_delete_edge(group, source, numbered(key)));
        }
    }
    OK(tags_commit(group));
}

static void assert_kept(tags_group *group, tags_id source, uint64_t count, size_rule *size_of)
{
    for (uint64_t key = 0; key < count; key++) {
        if (is_kept(key)) {
            assert_leaf(group, source, numbered(key), noise(key, size_of(key)));
        } else {
            assert_false(follow(group, source, numbered(key)).found);
        }
    }
}

static struct stat closed_file(void)
{
    struct stat file;
    close_store();
    assert_int_equal(stat(STORE_PATH, &file), 0);
    return file;
}

static void assert_shrinks_like_new(uint64_t count, size_rule *size_of, unsigned mode)
{
    reopen(RELAXED);
    tags_group *group = begin();
    OK(tags_set_mode(group, root, mode));
    OK(tags_commit(group));
    fill(root, count, size_of, false);
    thin_out(root, count);
    OK(tags_compact(store));
    struct stat compacted = closed_file();
    reopen(READ_ONLY);
    group = begin_read();
    assert_kept(group, root, count, size_of);
    tags_abort(group);

    assert_int_equal(tear_down(NULL), 0);
    assert_int_equal(set_up(NULL), 0);
    fill(root, count, size_of, true);
    struct stat fresh = closed_file();
    assert_in_range(compacted.st_blocks, 1, fresh.st_blocks * 5 / 4);
    assert_in_range(compacted.st_size, 1, fresh.st_size * 3 / 2);
}

TEST(test_a_tenth_of_usual_pairs_takes_the_space_of_a_new_store)
{
    assert_shrinks_like_new(200000, usual, TAGS_DEFAULT_MODE);
}

TEST(test_so_does_a_small_store)
{
    assert_shrinks_like_new(10000, usual, TAGS_DEFAULT_MODE);
}

TEST(test_so_does_a_store_that_is_mostly_index)
{
    assert_shrinks_like_new(300000, tiny, TAGS_DEFAULT_MODE);
}

TEST(test_so_do_values_of_all_sizes)
{
    assert_shrinks_like_new(10000, mixed, TAGS_DEFAULT_MODE);
}

TEST(test_so_do_blocks_that_were_not_secure)
{
    assert_shrinks_like_new(2000, block, TAGS_READ | TAGS_WRITE);
}

TEST(test_nodes_links_types_and_modes_are_kept)
{
    tags_id nodes[500];
    tags_type late;
    fill(root, 50000, usual, false);
    tags_group *group = begin();
    tags_id locked = new_snode(group, TAGS_DEFAULT_MODE);
    OK(tags_create_edge_type(group, "late", &late));
    for (uint64_t i = 0; i < COUNT(nodes); i++) {
        nodes[i] = new_node(group, locked, "plain");
        OK(tags_create_edge(group, nodes[i], numbered(0), nodes[i / 2]));
        put(group, nodes[i], named("leaf"), noise(i, 100));
    }
    OK(tags_set_mode(group, locked, TAGS_READ));
    OK(tags_commit(group));
    thin_out(root, 50000);
    OK(tags_compact(store));

    reopen(DURABLE);
    group = begin();
    assert_int_equal(info_of(group, locked).mode, TAGS_READ);
    assert_int_equal(info_of(group, locked).nodes, 2 * COUNT(nodes));
    for (uint64_t i = 0; i < COUNT(nodes); i++) {
        assert_true(tags_same_id(follow(group, nodes[i], numbered(0)).dest, nodes[i / 2]));
        assert_leaf(group, nodes[i], named("leaf"), noise(i, 100));
    }
    OK(tags_delete_edge_type(group, late));
    OK(tags_set_mode(group, locked, TAGS_DEFAULT_MODE));
    OK(tags_drop_snode(group, locked));
    OK(tags_commit(group));
}

TEST(test_a_moved_leaf_leaves_no_copy_and_its_old_id_is_stale)
{
    fill(root, 20000, usual, false);
    tags_group *group = begin();
    tags_id old = put(group, root, numbered(20000), repeated("wanderer", 100));
    OK(tags_commit(group));
    thin_out(root, 20000);
    OK(tags_compact(store));

    group = begin();
    EXPECT(TAGS_BAD_ID, tags_read(group, old, 0, &(tags_bytes){0}));
    assert_true(file_contains("wanderer"));
    OK(tags_delete_edge(group, root, numbered(20000)));
    OK(tags_commit(group));
    OK(tags_sync(store));
    assert_false(file_contains("wanderer"));
}

TEST(test_a_compacted_store_grows_again_through_the_same_handle)
{
    reopen(RELAXED);
    for (int round = 0; round < 3; round++) {
        fill(root, 60000, usual, false);
        thin_out(root, 60000);
        OK(tags_compact(store));
    }
    reopen(READ_ONLY);
    tags_group *group = begin_read();
    assert_kept(group, root, 60000, usual);
    tags_abort(group);
    EXPECT(TAGS_DENIED, tags_compact(store));
}

TEST(test_a_reader_keeps_its_version_and_compaction_says_pending)
{
    fill(root, 20000, usual, false);
    thin_out(root, 20000);
    OK(tags_sync(store));
    tags_group *reader = begin_read();
    EXPECT(TAGS_PENDING, tags_compact(store));
    assert_kept(reader, root, 20000, usual);
    tags_abort(reader);
    OK(tags_compact(store));
}

static atomic_bool compacting;

static void *read_and_write(void *argument)
{
    uint64_t *rounds = argument;
    do {
        tags_group *group = begin_read();
        assert_kept(group, root, 2000, usual);
        tags_abort(group);
        commit_leaf(numbered(UINT32_MAX + *rounds), noise(*rounds, mixed(*rounds)));
        ++*rounds;
    } while (compacting);
    return NULL;
}

TEST(test_others_read_and_write_meanwhile)
{
    pthread_t other;
    uint64_t rounds = 0;
    reopen(RELAXED);
    fill(root, 100000, usual, false);
    thin_out(root, 100000);
    compacting = true;
    assert_int_equal(pthread_create(&other, NULL, read_and_write, &rounds), 0);
    tags_status status = TAGS_PENDING;
    while (status == TAGS_PENDING) {
        status = tags_compact(store);
    }
    compacting = false;
    assert_int_equal(pthread_join(other, NULL), 0);
    OK(status);
    tags_group *group = begin_read();
    assert_kept(group, root, 100000, usual);
    for (uint64_t i = 0; i < rounds; i++) {
        assert_leaf(group, root, numbered(UINT32_MAX + i), noise(i, mixed(i)));
    }
    tags_abort(group);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_a_tenth_of_usual_pairs_takes_the_space_of_a_new_store),
        CASE(test_so_does_a_small_store),
        CASE(test_so_does_a_store_that_is_mostly_index),
        CASE(test_so_do_values_of_all_sizes),
        CASE(test_so_do_blocks_that_were_not_secure),
        CASE(test_nodes_links_types_and_modes_are_kept),
        CASE(test_a_moved_leaf_leaves_no_copy_and_its_old_id_is_stale),
        CASE(test_a_compacted_store_grows_again_through_the_same_handle),
        CASE(test_a_reader_keeps_its_version_and_compaction_says_pending),
        CASE(test_others_read_and_write_meanwhile),
    };
    return RUN_CASES(cases, argc, argv);
}
