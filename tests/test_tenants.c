/* What tagkv.h promises of namespaces, quotas, snapshots and conditional puts. */
#include "tenants.h"

#include <pthread.h>

TEST(test_handle_reaches_and_reveals_no_other_namespace)
{
    tagkv *acme = new_tenant("acme", NULL);
    tagkv *other = NULL;
    OK(tagkv_put(owner, text("key"), text("the owner's")));
    assert_value(acme, "key", NULL);
    OK(tagkv_put(acme, text("key"), text("acme's")));
    assert_value(owner, "key", "the owner's");
    EXPECT(TAGS_DENIED, tagkv_open_namespace(acme, text("default"), &other));
    EXPECT(TAGS_DENIED, tagkv_open_namespace(acme, text("missing"), &other));
    EXPECT(TAGS_DENIED, tagkv_create_namespace(acme, text("new"), NULL));
    EXPECT(TAGS_DENIED, tagkv_set_namespace(acme, text("acme"), NULL));
    EXPECT(TAGS_DENIED, tagkv_destroy_namespace(acme, text("acme")));
    EXPECT(TAGS_DENIED, tagkv_list_namespaces(acme, NULL, NULL));
    EXPECT(TAGS_DENIED, tagkv_check(acme, NULL, NULL));
    EXPECT(TAGS_DENIED, tagkv_backup(acme, "copy", 0));
    EXPECT(TAGS_DENIED, tagkv_compact(acme));
    tagkv_stats stats = stats_of(acme);
    assert_true(stats.keys == 1 && stats.bytes == 9 && stats.namespaces == 0);
    assert_true(stats.store.file_bytes == 0 && stats.store.snodes == 0);
    assert_int_equal(stats_of(owner).namespaces, 2);
    EXPECT(TAGS_IN_USE, tagkv_close(owner));
    OK(tagkv_abandon(acme));
    reopen_owner(READ_ONLY);
    assert_value(owner, "key", "the owner's");
}

TEST(test_names_are_1_to_255_bytes_of_any_kind)
{
    tags_bytes longest = noise(1, TAGKV_MAX_NAMESPACE_NAME);
    EXPECT(TAGS_INVALID, tagkv_create_namespace(owner, text(""), NULL));
    EXPECT(TAGS_LIMIT, tagkv_create_namespace(owner, noise(1, longest.size + 1), NULL));
    OK(tagkv_create_namespace(owner, longest, NULL));
    OK(tagkv_create_namespace(owner, (tags_bytes){"", 1}, NULL));
    EXPECT(TAGS_EXISTS, tagkv_create_namespace(owner, longest, NULL));
    EXPECT(TAGS_EXISTS, tagkv_create_namespace(owner, text("default"), NULL));
    EXPECT(TAGS_INVALID, tagkv_destroy_namespace(owner, text("default")));
    EXPECT(TAGS_NOT_FOUND, tagkv_destroy_namespace(owner, text("missing")));
    assert_int_equal(stats_of(owner).namespaces, 3);
}

TEST(test_handle_stays_dead_when_its_name_is_used_again)
{
    tagkv *old = new_tenant("acme", NULL);
    OK(tagkv_put(old, text("key"), text("old")));
    OK(tagkv_destroy_namespace(owner, text("acme")));
    tagkv *renewed = new_tenant("acme", NULL);
    OK(tagkv_put(renewed, text("key"), text("new")));
    void *value = NULL;
    size_t size = 0;
    tagkv_stats stats;
    EXPECT(TAGS_BAD_ID, tagkv_get(old, text("key"), &value, &size));
    assert_said("has been destroyed");
    EXPECT(TAGS_BAD_ID, tagkv_put(old, text("key"), text("stale")));
    assert_said("has been destroyed");
    EXPECT(TAGS_BAD_ID, tagkv_delete(old, text("key")));
    EXPECT(TAGS_BAD_ID, tagkv_get_stats(old, &stats));
    assert_value(renewed, "key", "new");
    OK(tagkv_close(old));
    OK(tagkv_close(renewed));
}

TEST(test_handle_is_dead_if_the_transaction_that_made_it_aborts)
{
    tagkv_txn txn;
    tagkv_txn view;
    tagkv *ghost = NULL;
    OK(tagkv_begin(owner, &txn));
    OK(tagkv_txn_open_namespace(&txn, text("acme"), true, &ghost));
    OK(tagkv_txn_join(&txn, ghost, &view));
    OK(tagkv_txn_put(&view, text("key"), text("aborted")));
    tagkv_abort(&txn);
    tagkv *acme = new_tenant("acme", NULL);
    EXPECT(TAGS_BAD_ID, tagkv_put(ghost, text("key"), text("stale")));
    assert_said("has been destroyed");
    assert_value(acme, "key", NULL);
    OK(tagkv_close(ghost));
    OK(tagkv_close(acme));
}

TEST(test_tenant_over_its_quota_is_told_and_can_shrink)
{
    tagkv *acme = new_tenant("acme", NULL);
    OK(tagkv_put(acme, text("a"), text("123456789")));
    OK(tagkv_put(acme, text("b"), text("123456789")));
    OK(tagkv_set_namespace(owner, text("acme"), &(tagkv_settings){.max_keys = 1, .max_bytes = 8}));
    EXPECT(TAGS_LIMIT, tagkv_put(acme, text("c"), text("")));
    assert_said("quota of 1 keys: it holds 2, and this write would make that 3");
    EXPECT(TAGS_LIMIT, tagkv_put(acme, text("a"), text("1234567890")));
    assert_said("quota of 8 bytes: it holds 20");
    OK(tagkv_put(acme, text("a"), text("1234")));
    OK(tagkv_delete(acme, text("b")));
    OK(tagkv_put(acme, text("a"), text("1234567")));
    OK(tagkv_close(acme));
}

TEST(test_write_over_a_quota_takes_no_space)
{
    tagkv *acme = new_tenant("acme", &(tagkv_settings){.max_bytes = KIB});
    uint64_t before = stats_of(owner).store.file_bytes;
    EXPECT(TAGS_LIMIT, tagkv_put(acme, text("key"), noise(1, 16 * MIB)));
    assert_int_equal(stats_of(owner).store.file_bytes, before);
    OK(tagkv_close(acme));
}

TEST(test_view_ends_with_its_transaction_and_keeps_to_its_store)
{
    tagkv *acme = new_tenant("acme", NULL);
    tagkv *stranger = NULL;
    tags_options options = options_for(RELAXED);
    options.create = true;
    OK(tagkv_open("other.tags", &options, &stranger));
    tagkv_txn txn;
    tagkv_txn later;
    tagkv_txn view;
    OK(tagkv_begin(owner, &txn));
    EXPECT(TAGS_INVALID, tagkv_txn_join(&txn, stranger, &view));
    OK(tagkv_txn_join(&txn, acme, &view));
    OK(tagkv_txn_put(&view, text("key"), text("kept")));
    OK(tagkv_commit(&view));
    OK(tagkv_begin(owner, &later));
    EXPECT(TAGS_INVALID, tagkv_txn_put(&view, text("key"), text("stray")));
    EXPECT(TAGS_INVALID, tagkv_txn_put(&txn, text("key"), text("stray")));
    tagkv_abort(&view);
    OK(tagkv_commit(&later));
    assert_value(acme, "key", "kept");
    OK(tagkv_close(acme));
    OK(tagkv_abandon(stranger));
}

TEST(test_snapshot_outlasts_destruction_and_holds_up_its_erasure)
{
    tagkv *acme = new_tenant("acme", NULL);
    OK(tagkv_put(acme, text("key"), text("SECRET")));
    tagkv_txn snapshot;
    tags_bytes value;
    OK(tagkv_begin_read(acme, &snapshot));
    EXPECT(TAGS_DENIED, tagkv_txn_put(&snapshot, text("key"), text("new")));
    OK(tagkv_destroy_namespace(owner, text("acme")));
    EXPECT(TAGS_PENDING, tagkv_sync(owner));
    OK(tagkv_txn_get(&snapshot, text("key"), &value));
    assert_bytes(value, text("SECRET"));
    tagkv_abort(&snapshot);
    OK(tagkv_close(acme));
    assert_false(file_contains("SECRET"));
}

TEST(test_conditional_puts_tell_missing_from_empty_and_different)
{
    EXPECT(TAGS_NOT_FOUND, tagkv_compare_and_swap(owner, text("key"), text(""), text("no")));
    OK(tagkv_put_if_absent(owner, text("key"), text("")));
    EXPECT(TAGS_EXISTS, tagkv_put_if_absent(owner, text("key"), text("no")));
    OK(tagkv_compare_and_swap(owner, text("key"), (tags_bytes){0}, text("one")));
    EXPECT(TAGS_EXISTS, tagkv_compare_and_swap(owner, text("key"), text("on"), text("no")));
    EXPECT(TAGS_EXISTS, tagkv_compare_and_swap(owner, text("key"), text("onE"), text("no")));
    assert_value(owner, "key", "one");
}

enum {
    RACERS = 4,
    LAPS = 500
};

struct racer {
    tagkv *db;
    uint64_t claims; /* of keys that every racer tries to be the first to put */
    tags_status status;
};

static tags_status increment(tagkv *db)
{
    tags_status status = TAGS_EXISTS;
    while (status == TAGS_EXISTS) {
        void *seen = NULL;
        size_t size = 0;
        status = tagkv_get(db, text("counter"), &seen, &size);
        if (status == TAGS_OK) {
            char next[24];
            snprintf(next, sizeof next, "%ld", strtol(seen, NULL, 10) + 1);
            status = tagkv_compare_and_swap(db, text("counter"), text(seen), text(next));
        }
        free(seen);
    }
    return status;
}

static void *race(void *argument)
{
    struct racer *racer = argument;
    for (int lap = 0; lap < LAPS && racer->status == TAGS_OK; lap++) {
        tags_bytes key = {&lap, sizeof lap};
        racer->claims += tagkv_put_if_absent(racer->db, key, key) == TAGS_OK;
        racer->status = increment(racer->db);
    }
    return NULL;
}

TEST(test_racing_threads_lose_no_update_while_the_quota_changes)
{
    tagkv *acme = new_tenant("acme", NULL);
    OK(tagkv_put(acme, text("counter"), text("0")));
    pthread_t threads[RACERS];
    struct racer racers[RACERS];
    for (size_t i = 0; i < RACERS; i++) {
        racers[i] = (struct racer){.db = acme};
        assert_int_equal(pthread_create(&threads[i], NULL, race, &racers[i]), 0);
    }
    for (uint64_t i = 0; i < LAPS; i++) {
        OK(tagkv_set_namespace(owner, text("acme"), &(tagkv_settings){.max_bytes = i % 2 * MIB}));
    }
    uint64_t claims = 0;
    for (size_t i = 0; i < RACERS; i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
        OK(racers[i].status);
        claims += racers[i].claims;
    }
    assert_int_equal(claims, LAPS);
    assert_value(acme, "counter", "2000");
    OK(tagkv_close(acme));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        OWNER_CASE(test_handle_reaches_and_reveals_no_other_namespace),
        OWNER_CASE(test_names_are_1_to_255_bytes_of_any_kind),
        OWNER_CASE(test_handle_stays_dead_when_its_name_is_used_again),
        OWNER_CASE(test_handle_is_dead_if_the_transaction_that_made_it_aborts),
        OWNER_CASE(test_tenant_over_its_quota_is_told_and_can_shrink),
        OWNER_CASE(test_write_over_a_quota_takes_no_space),
        OWNER_CASE(test_view_ends_with_its_transaction_and_keeps_to_its_store),
        OWNER_CASE(test_snapshot_outlasts_destruction_and_holds_up_its_erasure),
        OWNER_CASE(test_conditional_puts_tell_missing_from_empty_and_different),
        OWNER_CASE(test_racing_threads_lose_no_update_while_the_quota_changes),
    };
    return RUN_CASES(cases, argc, argv);
}
