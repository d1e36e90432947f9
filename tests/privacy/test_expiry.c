/* What has expired is invisible at once, and zeroed soon after without being asked for. */
#include "fixture.h"

#define SOON (START_MS + MINUTE_MS)

static void keep_some_that_expire(void)
{
    KEEP(db, 'a', .expires_ms = SOON);
    KEEP(db, 'b', .expires_ms = SOON + 1);
    KEEP(db, 'c', .subject = "ann", .expires_ms = SOON, ADD(PURPOSE("billing")));
    KEEP(db, 'd', .subject = "ann", ADD(PURPOSE("billing")));
    OK(tagkv_put(db, key_of('e'), value_of('e')));
}

static uint64_t expiry_of(char letter)
{
    tagkv_txn txn;
    tagkv_record record;
    OK(tagkv_begin_read(db, &txn));
    OK(tagkv_txn_get_record(&txn, key_of(letter), false, &record));
    tagkv_abort(&txn);
    return record.expires_ms;
}

TEST(test_expired_record_is_invisible_to_every_read_though_nothing_can_delete_it)
{
    keep_some_that_expire();
    OK(tagkv_build_order(db));
    open_database(DATABASE, READ_ONLY);
    calendar_advance(MINUTE_MS - 1);
    HOLDS(db, "abcde");
    calendar_advance(1);
    HOLDS(db, "bde");
    assert_int_equal(count_keys(db), 3);
    assert_int_equal(count_found(db, (tagkv_query){.subject = "ann"}), 1);
    assert_int_equal(count_found(db, (tagkv_query){.terms = &PURPOSE("billing"), .term_count = 1}),
                     1);
    assert_int_equal(count_found(db, (tagkv_query){.expires_before_ms = SOON + DAY_MS}), 1);
    tagkv_stats stats;
    OK(tagkv_get_stats(db, &stats));
    assert_int_equal(stats.keys, 3);
}

TEST(test_record_expires_inside_an_open_snapshot)
{
    keep_some_that_expire();
    tagkv_txn txn;
    OK(tagkv_begin_read(db, &txn));
    SEES(&txn, "abcde");
    calendar_advance(MINUTE_MS);
    SEES(&txn, "bde");
    tagkv_abort(&txn);
}

TEST(test_writes_take_an_expired_key_for_a_missing_one)
{
    for (char letter = 'a'; letter <= (char)'f'; letter++) {
        KEEP(db, letter, .subject = "ann", .expires_ms = SOON);
    }
    calendar_advance(MINUTE_MS);
    assert_int_equal(tagkv_delete(db, key_of('a')), TAGS_NOT_FOUND);
    assert_int_equal(tagkv_compare_and_swap(db, key_of('b'), value_of('b'), text("")),
                     TAGS_NOT_FOUND);
    OK(tagkv_put_if_absent(db, key_of('c'), value_of('c')));
    OK(tagkv_put(db, key_of('d'), value_of('d')));
    tagkv_txn txn;
    OK(tagkv_begin(db, &txn));
    assert_int_equal(
        tagkv_txn_amend(&txn, key_of('e'), &(tagkv_metadata){.expires_ms = TAGKV_NEVER}),
        TAGS_NOT_FOUND);
    assert_int_equal(tagkv_txn_rename(&txn, key_of('f'), key_of('g')), TAGS_NOT_FOUND);
    OK(tagkv_commit(&txn));
    HOLDS(db, "cd");
    assert_int_equal(expiry_of('d'), TAGKV_NEVER);
    assert_int_equal(count_found(db, (tagkv_query){.subject = "ann"}), 0);
}

TEST(test_expiry_that_has_passed_deletes_the_key)
{
    KEEP(db, 'a', .subject = "ann");
    KEEP(db, 'a', .expires_ms = START_MS - 1);
    KEEP(db, 'b', .expires_ms = START_MS - 1);
    OK(tagkv_sync(db));
    HOLDS(db, "");
    assert_false(any_file_has("value-") || any_file_has("key-"));
}

TEST(test_new_record_lives_as_long_as_its_longest_lived_purpose)
{
    tags_bytes ns = text(TAGKV_DEFAULT_NAMESPACE);
    OK(tagkv_put(db, key_of('a'), value_of('a')));
    OK(tagkv_set_ttl(db, ns, NULL, 2 * DAY_MS));
    OK(tagkv_set_ttl(db, ns, "Ads", DAY_MS));
    OK(tagkv_set_ttl(db, ns, "tax", 9 * DAY_MS));
    OK(tagkv_put(db, key_of('b'), value_of('b')));
    KEEP(db, 'c', ADD(PURPOSE("ads")));
    KEEP(db, 'd', ADD(PURPOSE("ads"), PURPOSE("tax")));
    KEEP(db, 'e', ADD(PURPOSE("ads"), PURPOSE("support")));
    KEEP(db, 'f', .expires_ms = TAGKV_NEVER, ADD(PURPOSE("ads")));
    calendar_advance(MINUTE_MS);
    OK(tagkv_put(db, key_of('b'), value_of('b')));
    assert_int_equal(expiry_of('a'), TAGKV_NEVER);
    assert_int_equal(expiry_of('b'), START_MS + 2 * DAY_MS);
    assert_int_equal(expiry_of('c'), START_MS + DAY_MS);
    assert_int_equal(expiry_of('d'), START_MS + 9 * DAY_MS);
    assert_int_equal(expiry_of('e'), START_MS + 2 * DAY_MS);
    assert_int_equal(expiry_of('f'), TAGKV_NEVER);
}

static void keep_brief_and_lasting(void)
{
    tagkv *other = new_namespace("other");
    keep_many(db, "brief", 1500, &(tagkv_metadata){.subject = "ann", .expires_ms = SOON});
    keep_many(other, "brief", 10, &(tagkv_metadata){.expires_ms = SOON});
    keep_many(db, "lasting", 10, &(tagkv_metadata){.subject = "ann", .expires_ms = SOON + DAY_MS});
    OK(tagkv_close(other));
    assert_true(encrypted || any_file_has("brief-value"));
}

static bool brief_ones_are_zero(void)
{
    return !file_has(DATABASE, "brief-");
}

TEST(test_idle_writer_zeroes_what_expires)
{
    ONLY_IF(!encrypted);
    keep_brief_and_lasting();
    calendar_advance(MINUTE_MS - 50);
    calendar_release();
    wait_until(brief_ones_are_zero);
    assert_true(file_has(DATABASE, "lasting-value"));
}

TEST(test_idle_writer_notices_a_clock_that_has_jumped)
{
    ONLY_IF(!encrypted);
    keep_brief_and_lasting();
    open_database(DATABASE, DURABLE);
    calendar_advance(MINUTE_MS);
    wait_until(brief_ones_are_zero);
    assert_int_equal(count_keys(db), 10);
}

/* Turning the calendar back shows that they are deleted, even where bytes cannot be searched. */
TEST(test_next_writer_zeroes_what_expired_while_the_store_was_closed)
{
    keep_brief_and_lasting();
    close_database();
    calendar_advance(MINUTE_MS);
    open_database(DATABASE, DURABLE);
    close_database();
    assert_true(brief_ones_are_zero());
    calendar_advance(0 - MINUTE_MS);
    open_database(DATABASE, READ_ONLY);
    assert_int_equal(count_keys(db), 10);
}

TEST(test_sync_and_backup_leave_nothing_that_has_expired)
{
    keep_brief_and_lasting();
    calendar_advance(MINUTE_MS);
    OK(tagkv_backup(db, COPY, 0));
    assert_false(file_has(COPY, "brief-"));
    OK(tagkv_sync(db));
    assert_true(brief_ones_are_zero());
}

TEST(test_expired_records_do_not_count_against_a_quota)
{
    OK(tagkv_set_namespace(db, text(TAGKV_DEFAULT_NAMESPACE), &(tagkv_settings){.max_keys = 1}));
    KEEP(db, 'a', .subject = "ann", .expires_ms = SOON);
    EXPECT(TAGS_LIMIT, TRY_KEEP(db, 'b', .subject = "bob"));
    calendar_advance(MINUTE_MS);
    KEEP(db, 'b', .subject = "bob");
    HOLDS(db, "b");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_expired_record_is_invisible_to_every_read_though_nothing_can_delete_it),
        CASE(test_record_expires_inside_an_open_snapshot),
        CASE(test_writes_take_an_expired_key_for_a_missing_one),
        CASE(test_expiry_that_has_passed_deletes_the_key),
        CASE(test_new_record_lives_as_long_as_its_longest_lived_purpose),
        CASE(test_idle_writer_zeroes_what_expires),
        CASE(test_idle_writer_notices_a_clock_that_has_jumped),
        CASE(test_next_writer_zeroes_what_expired_while_the_store_was_closed),
        CASE(test_sync_and_backup_leave_nothing_that_has_expired),
        CASE(test_expired_records_do_not_count_against_a_quota),
    };
    return RUN_BOTH_WAYS(cases, argc, argv);
}
