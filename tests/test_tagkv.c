/* What tagkv.h promises. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <tags/tagkv.h>

#define assert_ok(call) assert_int_equal((call), TAGS_OK)

enum {
    MANY = 1000
}; /* several of the slices that tagkv passes to libtags, and part of one */

static char folder[4000];
static char path[4096];
static tagkv *db;
static uint32_t numbers[MANY];

static tags_bytes text(const char *string)
{
    return (tags_bytes){string, strlen(string)};
}

static tags_bytes number(size_t index)
{
    return (tags_bytes){&numbers[index], sizeof *numbers};
}

static void reopen(bool read_only)
{
    assert_ok(tagkv_close(db));
    tags_options options = TAGS_OPTIONS_INIT;
    options.read_only = read_only;
    options.create = !read_only;
    options.relaxed = !read_only;
    assert_ok(tagkv_open(path, &options, &db));
}

static int set_up(void **state)
{
    (void)state;
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/tagkv-XXXXXX", parent != NULL ? parent : "/tmp");
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof path, "%s/store", folder);
    for (uint32_t i = 0; i < MANY; i++) {
        numbers[i] = i;
    }
    db = NULL;
    reopen(false);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    assert_ok(tagkv_close(db));
    unlink(path);
    return rmdir(folder);
}

static void assert_value(tags_bytes key, tags_bytes expected)
{
    void *value;
    size_t size;
    assert_ok(tagkv_get(db, key, &value, &size));
    assert_int_equal(size, expected.size);
    assert_memory_equal(value, expected.data, size);
    assert_int_equal(((char *)value)[size], '\0');
    free(value);
}

static void assert_missing(tags_bytes key)
{
    void *value;
    size_t size;
    assert_int_equal(tagkv_get(db, key, &value, &size), TAGS_NOT_FOUND);
    assert_null(value);
}

static uint64_t count_keys(void)
{
    tagkv_stats stats;
    assert_ok(tagkv_get_stats(db, &stats));
    return stats.keys;
}

static bool file_contains(const char *needle)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    char *bytes = malloc((size_t)status.st_size);
    FILE *file = fopen(path, "rb");
    assert_non_null(bytes);
    assert_non_null(file);
    size_t size = fread(bytes, 1, (size_t)status.st_size, file);
    bool found = memmem(bytes, size, needle, strlen(needle)) != NULL;
    fclose(file);
    free(bytes);
    return found;
}

/* Maps every `step`th number to itself. */
static void put_numbers(size_t step)
{
    tagkv_change changes[MANY];
    size_t count = 0;
    for (size_t i = 0; i < MANY; i += step) {
        changes[count++] = (tagkv_change){.key = number(i), .value = number(i)};
    }
    assert_ok(tagkv_write(db, changes, count));
}

static void test_latest_value_survives_reopening(void **state)
{
    (void)state;
    assert_ok(tagkv_put(db, text("key"), text("first")));
    assert_ok(tagkv_put(db, text("key"), text("second")));
    reopen(true);
    assert_value(text("key"), text("second"));
    assert_int_equal(count_keys(), 1);
}

static void test_deleted_key_is_missing(void **state)
{
    (void)state;
    assert_ok(tagkv_put(db, text("key"), text("value")));
    assert_ok(tagkv_delete(db, text("key")));
    assert_missing(text("key"));
    assert_int_equal(tagkv_delete(db, text("key")), TAGS_NOT_FOUND);
}

static void test_keys_and_values_are_any_bytes(void **state)
{
    (void)state;
    tags_bytes nothing = {NULL, 0};
    tags_bytes binary = {"a\0\xff", 3};
    assert_ok(tagkv_put(db, nothing, binary));
    assert_ok(tagkv_put(db, binary, nothing));
    assert_value(text(""), binary);
    assert_value(binary, text(""));
    assert_missing(text("a"));
}

static void test_key_size_limit_is_exact(void **state)
{
    (void)state;
    static char key[TAGKV_MAX_KEY_SIZE + 1];
    tags_bytes longest = {key, TAGKV_MAX_KEY_SIZE};
    assert_ok(tagkv_put(db, longest, longest));
    assert_value(longest, longest);
    assert_int_equal(tagkv_put(db, (tags_bytes){key, sizeof key}, text("")), TAGS_LIMIT);
}

static void test_batch_applies_in_order(void **state)
{
    (void)state;
    tagkv_change changes[] = {
        {.key = text("key"), .remove = true},
        {.key = text("key"), .value = text("first")},
        {.key = text("key"), .remove = true},
        {.key = text("key"), .value = text("second")},
    };
    assert_ok(tagkv_write(db, changes, 4));
    assert_false(changes[0].found);
    assert_false(changes[1].found);
    assert_true(changes[2].found);
    assert_false(changes[3].found);
    assert_value(text("key"), text("second"));
}

static void test_failed_batch_changes_nothing(void **state)
{
    (void)state;
    static char too_long[TAGKV_MAX_KEY_SIZE + 1];
    tagkv_change changes[MANY];
    for (size_t i = 0; i < MANY; i++) {
        changes[i] = (tagkv_change){.key = number(i), .value = number(i)};
    }
    changes[MANY - 1].key = (tags_bytes){too_long, sizeof too_long};
    assert_int_equal(tagkv_write(db, changes, MANY), TAGS_LIMIT);
    assert_int_equal(count_keys(), 0);
}

static void test_get_many_marks_missing_keys(void **state)
{
    (void)state;
    put_numbers(2);
    tagkv_pair pairs[MANY];
    for (size_t i = 0; i < MANY; i++) {
        pairs[i].key = number(i);
    }
    tagkv_txn txn;
    assert_ok(tagkv_begin_read(db, &txn));
    assert_ok(tagkv_txn_get_many(&txn, pairs, MANY));
    for (size_t i = 0; i < MANY; i++) {
        assert_int_equal(pairs[i].found, i % 2 == 0);
        assert_int_equal(pairs[i].value.size, pairs[i].found ? sizeof *numbers : 0);
        if (pairs[i].found) {
            assert_memory_equal(pairs[i].value.data, &numbers[i], sizeof *numbers);
        }
    }
    tagkv_abort(&txn);
}

static void test_scan_resumes_across_handles_and_deletions(void **state)
{
    (void)state;
    put_numbers(1);
    unsigned seen[MANY] = {0};
    tags_cursor cursor = {0};
    while (!cursor.done) {
        tagkv_pair pairs[300];
        tagkv_change removals[300];
        size_t count;
        tagkv_txn txn;
        assert_ok(tagkv_begin_read(db, &txn));
        assert_ok(tagkv_txn_scan(&txn, &cursor, true, pairs, 300, &count));
        for (size_t i = 0; i < count; i++) {
            uint32_t index;
            memcpy(&index, pairs[i].key.data, sizeof index);
            assert_in_range(index, 0, MANY - 1);
            assert_memory_equal(pairs[i].value.data, &index, sizeof index);
            seen[index]++;
            removals[i] = (tagkv_change){.key = number(index), .remove = true};
        }
        tagkv_abort(&txn);
        assert_ok(tagkv_write(db, removals, count));
        reopen(false);
    }
    for (size_t i = 0; i < MANY; i++) {
        assert_int_equal(seen[i], 1);
    }
}

static void test_only_the_writer_sees_uncommitted_changes(void **state)
{
    (void)state;
    tagkv_txn reader;
    tagkv_txn writer;
    tags_bytes value;
    tagkv_change change = {.key = text("key"), .value = text("value")};
    assert_ok(tagkv_begin_read(db, &reader));
    assert_ok(tagkv_begin(db, &writer));
    assert_ok(tagkv_txn_write(&writer, &change, 1));
    assert_ok(tagkv_txn_get(&writer, change.key, &value));
    assert_missing(change.key);
    assert_ok(tagkv_commit(&writer));
    tagkv_abort(&writer);
    assert_int_equal(tagkv_txn_get(&reader, change.key, &value), TAGS_NOT_FOUND);
    assert_int_equal(tagkv_close(db), TAGS_IN_USE);
    tagkv_abort(&reader);
    assert_value(change.key, change.value);
}

static void test_deleted_overwritten_and_aborted_bytes_leave_the_file(void **state)
{
    (void)state;
    assert_ok(tagkv_put(db, text("SECRET key"), text("SECRET value")));
    assert_ok(tagkv_put(db, text("kept"), text("SECRET old value")));
    assert_ok(tagkv_sync(db));
    assert_true(file_contains("SECRET"));

    assert_ok(tagkv_delete(db, text("SECRET key")));
    assert_ok(tagkv_put(db, text("kept"), text("new")));
    tagkv_txn txn;
    tagkv_change change = {.key = text("SECRET draft"), .value = text("SECRET draft value")};
    assert_ok(tagkv_begin(db, &txn));
    assert_ok(tagkv_txn_write(&txn, &change, 1));
    tagkv_abort(&txn);
    assert_ok(tagkv_sync(db));
    assert_false(file_contains("SECRET"));
}

static void test_read_only_handle_refuses_changes(void **state)
{
    (void)state;
    reopen(true);
    assert_int_equal(tagkv_put(db, text("key"), text("value")), TAGS_DENIED);
    assert_int_equal(tagkv_delete(db, text("key")), TAGS_DENIED);
}

static void test_abandon_removes_only_a_new_store(void **state)
{
    (void)state;
    assert_ok(tagkv_abandon(db));
    db = NULL;
    assert_int_not_equal(access(path, F_OK), 0);
    reopen(false);
    reopen(false);
    assert_ok(tagkv_abandon(db));
    db = NULL;
    assert_int_equal(access(path, F_OK), 0);
}

static void replace_with_bare_store(const char *application)
{
    assert_ok(tagkv_abandon(db));
    db = NULL;
    tags_options options = TAGS_OPTIONS_INIT;
    options.create = true;
    options.application = application;
    tags_store *store;
    assert_ok(tags_open(path, &options, &store));
    assert_ok(tags_close(store));
}

static void test_another_applications_store_is_refused(void **state)
{
    (void)state;
    replace_with_bare_store("other");
    assert_int_equal(tagkv_open(path, NULL, &db), TAGS_WRONG_FORMAT);
    assert_null(db);
}

static void test_store_whose_creator_died_early_is_empty(void **state)
{
    (void)state;
    replace_with_bare_store("tagkv");
    reopen(true);
    assert_missing(text("key"));
    assert_int_equal(count_keys(), 0);

    tagkv_txn txn;
    tags_cursor cursor = {0};
    tagkv_pair pair = {.key = text("key"), .found = true};
    size_t count;
    assert_ok(tagkv_begin_read(db, &txn));
    assert_ok(tagkv_txn_get_many(&txn, &pair, 1));
    assert_false(pair.found);
    assert_ok(tagkv_txn_scan(&txn, &cursor, false, &pair, 1, &count));
    assert_true(cursor.done);
    assert_int_equal(count, 0);
    tagkv_abort(&txn);

    reopen(false);
    assert_ok(tagkv_put(db, text("key"), text("value")));
}

enum {
    THREADS = 4
};

/* Returns NULL on success, because cmocka's assertions work on the main thread only. */
static void *put_share(void *first)
{
    for (size_t i = *(uint32_t *)first; i < MANY; i += THREADS) {
        if (tagkv_put(db, number(i), number(i)) != TAGS_OK) {
            return first;
        }
    }
    return NULL;
}

static void test_threads_share_a_handle(void **state)
{
    (void)state;
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, put_share, &numbers[i]), 0);
    }
    for (size_t i = 0; i < THREADS; i++) {
        void *failure;
        assert_int_equal(pthread_join(threads[i], &failure), 0);
        assert_null(failure);
    }
    for (size_t i = 0; i < MANY; i++) {
        assert_value(number(i), number(i));
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(test_latest_value_survives_reopening),
        TEST(test_deleted_key_is_missing),
        TEST(test_keys_and_values_are_any_bytes),
        TEST(test_key_size_limit_is_exact),
        TEST(test_batch_applies_in_order),
        TEST(test_failed_batch_changes_nothing),
        TEST(test_get_many_marks_missing_keys),
        TEST(test_scan_resumes_across_handles_and_deletions),
        TEST(test_only_the_writer_sees_uncommitted_changes),
        TEST(test_deleted_overwritten_and_aborted_bytes_leave_the_file),
        TEST(test_read_only_handle_refuses_changes),
        TEST(test_abandon_removes_only_a_new_store),
        TEST(test_another_applications_store_is_refused),
        TEST(test_store_whose_creator_died_early_is_empty),
        TEST(test_threads_share_a_handle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
