/* What ordered cursors promise besides the right answer, which test_order_model.c checks. */
#include "order_support.h"

#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MANY = 20000,
    FEW_VISITS = 1000 /* far fewer than a sort of MANY keys makes */
};

/* Valid until the thread's next call. Keys are in the order of their numbers. */
static tags_bytes key_of(size_t number)
{
    static _Thread_local char key[32];
    snprintf(key, sizeof key, "key-%08zu", number);
    return text(key);
}

static void put_keys(tagkv *ns, size_t first, size_t end, size_t step)
{
    tagkv_txn txn;
    OK(tagkv_begin(ns, &txn));
    for (size_t number = first; number < end; number += step) {
        OK(tagkv_txn_put(&txn, key_of(number), text("value")));
    }
    OK(tagkv_commit(&txn));
}

/* In a snapshot of its own, seeks to `from`, which must lead to key `wanted`. */
static void expect_seek(tagkv *ns, size_t from, size_t wanted)
{
    tagkv_txn txn;
    tagkv_cursor *cursor = NULL;
    tagkv_pair pair;
    OK(tagkv_begin_read(ns, &txn));
    OK(tagkv_cursor_open(&txn, NULL, false, &cursor));
    OK(tagkv_cursor_seek(cursor, key_of(from), &pair));
    assert_bytes(pair.key, key_of(wanted));
    tagkv_cursor_close(cursor);
    tagkv_abort(&txn);
}

static size_t visits_to_seek(size_t from, size_t wanted)
{
    edges_visited = 0;
    expect_seek(db, from, wanted);
    return edges_visited;
}

/* Counts the keys in order, and checks that order. */
static uint64_t count_in_order(tagkv_txn *txn)
{
    tagkv_cursor *cursor = NULL;
    tagkv_pair pair;
    tags_bytes last = {0};
    uint64_t count = 0;
    tags_status status = tagkv_cursor_open(txn, NULL, false, &cursor);
    while (status == TAGS_OK && (status = tagkv_cursor_next(cursor, &pair)) == TAGS_OK) {
        assert_true(count++ == 0 || memcmp(last.data, pair.key.data, last.size) < 0);
        last = pair.key;
    }
    tagkv_cursor_close(cursor);
    assert_int_equal(status, TAGS_NOT_FOUND);
    return count;
}

static uint64_t unordered(tagkv *ns)
{
    uint64_t count = 0;
    OK(tagkv_count_unordered(ns, &count));
    return count;
}

static tagkv_stats stats_of(tagkv *ns)
{
    tagkv_stats stats;
    OK(tagkv_get_stats(ns, &stats));
    return stats;
}

/* A snapshot gives up if even the store's own upkeep has the writer's turn. */
static void seek_until_indexed(size_t key)
{
    for (int tries = 0; unordered(db) > 0; tries++) {
        assert_in_range(tries, 0, 10000);
        expect_seek(db, key, key);
        usleep(1000);
    }
}

/* Leaves the database closed. */
static void spoil_key(size_t number)
{
    OK(tagkv_close(db));
    db = NULL;
    tags_bytes key = key_of(number);
    file_image image = read_file(STORE_PATH);
    uint8_t *found = memmem(image.data, image.size, key.data, key.size);
    assert_non_null(found);
    *found ^= 1;
    write_file(STORE_PATH, image.data, image.size);
    free(image.data);
}

TEST(test_a_store_that_never_asks_for_order_has_no_index)
{
    put_keys(db, 0, 1000, 1);
    OK(tagkv_delete(db, key_of(1)));
    assert_int_equal(edges_visited, 0);
    tagkv_stats before = stats_of(db);
    OK(tagkv_build_order(db));
    assert_true(stats_of(db).store.snodes > before.store.snodes);
    OK(tagkv_drop_order(db));
    assert_int_equal(unordered(db), 999);
}

TEST(test_a_few_writes_never_lead_to_another_sort)
{
    put_keys(db, 0, 2 * MANY, 2);
    assert_true(visits_to_seek(1, 2) >= MANY);
    seek_until_indexed(0);
    for (size_t round = 0; round < 6; round++) {
        size_t key = 1 + round * 6000;
        edges_visited = 0;
        put_keys(db, key, key + 6, 2);
        OK(tagkv_delete(db, key_of(key + 1)));
        OK(tagkv_put(db, key_of(key + 100), text("new")));
        assert_in_range(edges_visited, 0, FEW_VISITS);
        reopen_db(round % 2 == 0 ? READ_ONLY : RELAXED);
        assert_in_range(visits_to_seek(key + 1, key + 2), 1, FEW_VISITS);
        reopen_db(RELAXED);
    }
    OK(tagkv_compact(db));
    assert_in_range(visits_to_seek(2, 3), 1, FEW_VISITS);
}

TEST(test_a_read_only_handle_sorts_once_and_changes_nothing)
{
    put_keys(db, 0, MANY, 1);
    reopen_db(READ_ONLY);
    file_image before = read_file(STORE_PATH);
    assert_true(visits_to_seek(7, 7) >= MANY);
    assert_in_range(visits_to_seek(9000, 9000), 1, FEW_VISITS);
    EXPECT(TAGS_DENIED, tagkv_delete_range(db, NULL, NULL));
    assert_file_holds(STORE_PATH, before.data, before.size);
    free(before.data);
}

TEST(test_a_snapshot_does_not_wait_for_a_writer_who_then_makes_the_index)
{
    tagkv_txn writer;
    put_keys(db, 0, 1000, 1);
    OK(tagkv_begin(db, &writer));
    OK(tagkv_txn_delete(&writer, key_of(5)));
    expect_seek(db, 5, 5);
    OK(tagkv_txn_put(&writer, key_of(1000), text("value")));
    OK(tagkv_commit(&writer));
    assert_int_equal(unordered(db), 0);
    expect_seek(db, 5, 6);
}

TEST(test_an_old_snapshot_sorts_once_for_all_its_cursors)
{
    tagkv_txn old;
    put_keys(db, 0, MANY, 1);
    OK(tagkv_begin_read(db, &old));
    OK(tagkv_delete(db, key_of(5)));
    assert_int_equal(count_in_order(&old), MANY);
    expect_seek(db, 5, 6);
    edges_visited = 0;
    assert_int_equal(count_in_order(&old), MANY);
    assert_in_range(edges_visited, MANY, MANY + FEW_VISITS);
    tagkv_abort(&old);
}

TEST(test_a_backup_keeps_the_index_and_salvage_drops_it)
{
    put_keys(db, 0, MANY, 1);
    OK(tagkv_build_order(db));
    put_keys(db, MANY, MANY + 20, 1);
    OK(tagkv_backup(db, "copy", 0));
    assert_int_equal(rename("copy", STORE_PATH), 0);
    reopen_db(READ_ONLY);
    assert_in_range(visits_to_seek(MANY + 7, MANY + 7), 1, FEW_VISITS);
    OK(tagkv_check(db, print_finding, NULL));
    spoil_key(77);
    uint64_t losses = 0;
    OK(tags_salvage(STORE_PATH, NULL, "copy", 0, NULL, NULL, &losses));
    assert_int_equal(rename("copy", STORE_PATH), 0);
    reopen(RELAXED);
    OK(tagkv_mend_graph(store, NULL, NULL));
    close_store();
    reopen_db(RELAXED);
    assert_int_equal(unordered(db), MANY + 19);
    expect_seek(db, 77, 78);
}

TEST(test_a_queue_stays_fast_and_small)
{
    const size_t length = 2000;
    put_keys(db, 0, length, 1);
    OK(tagkv_build_order(db));
    uint64_t node_bytes = stats_of(db).store.node_bytes;
    for (size_t front = 0; front < MANY; front++) {
        OK(tagkv_put(db, key_of(front + length), text("value")));
        OK(tagkv_delete(db, key_of(front)));
        if (front % 50 == 0) {
            assert_in_range(visits_to_seek(0, front + 1), 1, 3 * FEW_VISITS);
        }
    }
    assert_in_range(stats_of(db).store.node_bytes, 0, 2 * node_bytes);
}

TEST(test_deleted_keys_leave_the_index_without_any_cursor)
{
    put_keys(db, 0, MANY, 1);
    OK(tagkv_build_order(db));
    tagkv_txn txn;
    OK(tagkv_begin(db, &txn));
    for (size_t i = 1; i < MANY; i++) {
        OK(tagkv_txn_delete(&txn, key_of(i * 7919 % MANY)));
    }
    for (size_t i = 0; i < MANY; i++) {
        OK(tagkv_txn_put(&txn, key_of(MANY + i), text("")));
        OK(tagkv_txn_delete(&txn, key_of(MANY + i)));
    }
    OK(tagkv_commit(&txn));
    assert_in_range(stats_of(db).store.node_bytes, 0, 64 * KIB);
}

TEST(test_no_byte_of_a_deleted_key_stays)
{
    tagkv_txn txn;
    OK(tagkv_begin(db, &txn));
    for (int i = 0; i < 3000; i++) {
        char key[32];
        snprintf(key, sizeof key, "%s%d", i % 2 == 0 ? "SECRET" : "public", i);
        OK(tagkv_txn_put(&txn, text(key), text("")));
    }
    OK(tagkv_commit(&txn));
    OK(tagkv_build_order(db));
    OK(tagkv_put(db, text("SECRET in the backlog"), text("")));
    OK(tagkv_put(db, text("HIDDEN in the backlog"), text("")));
    OK(tagkv_delete(db, text("HIDDEN in the backlog")));
    OK(tagkv_sync(db));
    assert_true(file_contains("SECRET"));
    assert_false(file_contains("HIDDE"));
    uint64_t deleted = 0;
    OK(tagkv_delete_range(db, &(tagkv_range){.prefix = text("SEC")}, &deleted));
    assert_int_equal(deleted, 1501);
    OK(tagkv_sync(db));
    assert_false(file_contains("SECRE"));
}

TEST(test_the_index_is_outside_a_quota_and_goes_with_its_namespace)
{
    tagkv *ns = NULL;
    OK(tagkv_put(db, key_of(1), text("")));
    OK(tagkv_create_namespace(db, text("tenant"), &(tagkv_settings){.max_keys = 500}));
    OK(tagkv_open_namespace(db, text("tenant"), &ns));
    put_keys(ns, 0, 1000, 2);
    tagkv_stats before = stats_of(ns);
    OK(tagkv_build_order(ns));
    expect_seek(ns, 1, 2);
    assert_int_equal(stats_of(ns).keys, before.keys);
    assert_int_equal(stats_of(ns).bytes, before.bytes);
    EXPECT(TAGS_LIMIT, tagkv_put(ns, key_of(1), text("")));
    expect_seek(ns, 1, 2);
    OK(tagkv_destroy_namespace(db, text("tenant")));
    EXPECT(TAGS_BAD_ID, tagkv_delete_range(ns, NULL, NULL));
    OK(tagkv_close(ns));
    assert_in_range(stats_of(db).store.node_bytes, 0, KIB);
}

TEST(test_large_values_and_the_longest_keys_come_back_in_order)
{
    static uint8_t key[TAGKV_MAX_KEY_SIZE];
    for (size_t i = 0; i < 100; i++) {
        key[sizeof key - 1] = (uint8_t)(i * 37 % 100);
        OK(tagkv_put(db, (tags_bytes){key, sizeof key}, noise(i * 37 % 100, 5000)));
    }
    tagkv_txn txn;
    tagkv_cursor *cursor = NULL;
    tagkv_pair pair;
    OK(tagkv_begin_read(db, &txn));
    OK(tagkv_cursor_open(&txn, NULL, true, &cursor));
    for (size_t i = 0; i < 100; i++) {
        OK(tagkv_cursor_next(cursor, &pair));
        assert_bytes(pair.value, noise(i, 5000));
    }
    tagkv_abort(&txn);
    EXPECT(TAGS_INVALID, tagkv_cursor_previous(cursor, &pair));
    tagkv_cursor_close(cursor);
}

TEST(test_a_range_that_meets_damage_is_not_deleted_at_all)
{
    put_keys(db, 0, 2000, 1);
    OK(tagkv_build_order(db));
    spoil_key(1999);
    left_damaged = true;
    reopen_db(RELAXED);
    tagkv_txn txn;
    uint64_t deleted = 1;
    OK(tagkv_begin(db, &txn));
    EXPECT(TAGS_DAMAGED, tagkv_txn_delete_range(&txn, NULL, &deleted));
    OK(tagkv_commit(&txn));
    assert_int_equal(deleted, 0);
    assert_int_equal(stats_of(db).keys, 2000);
}

/* Writes behind tagkv's back, as a bug or a forger might. */
TEST(test_check_finds_a_key_that_the_index_lacks)
{
    put_keys(db, 0, 1000, 1);
    OK(tagkv_build_order(db));
    OK(tagkv_close(db));
    db = NULL;
    reopen(RELAXED);
    tags_group *group = begin();
    tags_id keys;
    OK(tags_root(group, &root));
    OK(tags_find_edge_type(group, "key", &type));
    OK(tags_get_dest(group, root, named(TAGKV_DEFAULT_NAMESPACE), &keys));
    put(group, keys, named("stranger"), text(""));
    OK(tags_commit(group));
    close_store();
    reopen_db(RELAXED);
    EXPECT(TAGS_DAMAGED, tagkv_check(db, NULL, NULL));
    OK(tagkv_drop_order(db));
}

TEST(test_a_killed_writer_leaves_a_sound_index)
{
    OK(tagkv_close(db));
    db = NULL;
    pid_t child = fork_child();
    if (child == 0) {
        tagkv_txn txn;
        reopen_db(RELAXED);
        put_keys(db, 0, MANY, 2);
        OK(tagkv_build_order(db));
        put_keys(db, 1, 100, 2);
        OK(tagkv_begin(db, &txn));
        OK(tagkv_txn_delete_range(&txn, NULL, NULL));
        raise(SIGKILL);
    }
    reap_killed(child);
    reopen_db(READ_ONLY);
    assert_in_range(visits_to_seek(99, 99), 1, FEW_VISITS);
    reopen_db(RELAXED);
    assert_int_equal(stats_of(db).keys, MANY / 2 + 50);
}

TEST(test_deletes_and_cursors_work_in_a_store_that_cannot_grow)
{
    put_keys(db, 0, 4000, 1);
    OK(tagkv_build_order(db));
    reopen_db(RELAXED);
    struct stat file;
    struct rlimit limit;
    assert_int_equal(stat(STORE_PATH, &file), 0);
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)file.st_size, limit.rlim_max});
    size_t end = 4000;
    for (size_t size = 4000; size > 0; size -= size / 16 + 1) {
        while (tagkv_put(db, key_of(end), noise(1, size)) == TAGS_OK) {
            end++;
        }
    }
    EXPECT(TAGS_FULL, tagkv_put(db, key_of(end), noise(1, 2000)));
    expect_seek(db, end - 1, end - 1);
    tagkv_txn txn;
    OK(tagkv_begin(db, &txn));
    OK(tagkv_txn_delete_range(&txn, &(tagkv_range){.to = key_of(1000)}, NULL));
    assert_int_equal(count_in_order(&txn), end - 1000);
    OK(tagkv_commit(&txn));
    expect_seek(db, 0, 1000);
    OK(tagkv_check(db, print_finding, NULL));
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
    OK(tagkv_put(db, key_of(0), text("")));
    seek_until_indexed(0);
}

static atomic_bool writer_done;

static void *scan_repeatedly(void *unused)
{
    do {
        tagkv_txn txn;
        OK(tagkv_begin_read(db, &txn));
        assert_int_equal(count_in_order(&txn), 500);
        tagkv_abort(&txn);
    } while (!writer_done);
    return unused;
}

TEST(test_threads_scan_whole_versions_while_keys_move)
{
    pthread_t readers[2];
    put_keys(db, 0, 500, 1);
    writer_done = false;
    for (size_t i = 0; i < COUNT(readers); i++) {
        assert_int_equal(pthread_create(&readers[i], NULL, scan_repeatedly, NULL), 0);
    }
    for (size_t i = 0; i < 3000; i++) {
        tagkv_txn txn;
        OK(tagkv_begin(db, &txn));
        OK(tagkv_txn_delete(&txn, key_of(i)));
        OK(tagkv_txn_put(&txn, key_of(i + 500), text("value")));
        OK(tagkv_commit(&txn));
        if (i % 500 == 0) {
            OK(tagkv_drop_order(db));
        }
    }
    writer_done = true;
    for (size_t i = 0; i < COUNT(readers); i++) {
        assert_int_equal(pthread_join(readers[i], NULL), 0);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        ORDER_CASE(test_a_store_that_never_asks_for_order_has_no_index),
        ORDER_CASE(test_a_few_writes_never_lead_to_another_sort),
        ORDER_CASE(test_a_read_only_handle_sorts_once_and_changes_nothing),
        ORDER_CASE(test_a_snapshot_does_not_wait_for_a_writer_who_then_makes_the_index),
        ORDER_CASE(test_an_old_snapshot_sorts_once_for_all_its_cursors),
        ORDER_CASE(test_a_backup_keeps_the_index_and_salvage_drops_it),
        ORDER_CASE(test_a_queue_stays_fast_and_small),
        ORDER_CASE(test_deleted_keys_leave_the_index_without_any_cursor),
        ORDER_CASE(test_no_byte_of_a_deleted_key_stays),
        ORDER_CASE(test_the_index_is_outside_a_quota_and_goes_with_its_namespace),
        ORDER_CASE(test_large_values_and_the_longest_keys_come_back_in_order),
        ORDER_CASE(test_a_range_that_meets_damage_is_not_deleted_at_all),
        ORDER_CASE(test_check_finds_a_key_that_the_index_lacks),
        ORDER_CASE(test_a_killed_writer_leaves_a_sound_index),
        ORDER_CASE(test_deletes_and_cursors_work_in_a_store_that_cannot_grow),
        ORDER_CASE(test_threads_scan_whole_versions_while_keys_move),
    };
    return RUN_CASES(cases, argc, argv);
}
