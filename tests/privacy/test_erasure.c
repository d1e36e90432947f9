/* An erased subject is gone from every file, whatever gets in the way. */
#include "fixture.h"

#include <signal.h>
#include <unistd.h>

#define MANY 3000

/* All that is Zelda's has "zelda" in it. */
static void keep_zelda(tagkv *ns, size_t count)
{
    tagkv_txn txn;
    OK(tagkv_begin(ns, &txn));
    OK(tagkv_txn_object(&txn, "zelda-name", "ads", true));
    OK(tagkv_commit(&txn));
    keep_many(ns, "zelda", count,
              &(tagkv_metadata){.subject = "zelda-name",
                                .expires_ms = START_MS + DAY_MS,
                                ADD(PURPOSE("billing"), PURPOSE("zelda-purpose"),
                                    {TAGKV_ORIGIN, "zelda-origin"})});
    OK(tagkv_begin(ns, &txn));
    OK(tagkv_txn_rename(&txn, text("zelda-key-0"), text("zelda-renamed")));
    OK(tagkv_commit(&txn));
}

static void keep_everyone(size_t count)
{
    KEEP(db, 'a', .subject = "ann", ADD(PURPOSE("billing")));
    OK(tagkv_put(db, key_of('b'), value_of('b')));
    keep_zelda(db, count);
    OK(tagkv_build_order(db));
    assert_int_equal(any_file_has("zelda"), !encrypted);
}

static void assert_zelda_unknown(void)
{
    HOLDS(db, "ab");
    assert_int_equal(count_keys(db), 2);
    assert_int_equal(count_found(db, (tagkv_query){.subject = "zelda-name"}), 0);
    assert_int_equal(count_found(db, (tagkv_query){.terms = &PURPOSE("billing"), .term_count = 1}),
                     1);
    tagkv_txn txn;
    OK(tagkv_begin_read(db, &txn));
    assert_int_equal(tagkv_txn_get_subject(&txn, "zelda-name", &(tagkv_subject){0}),
                     TAGS_NOT_FOUND);
    tagkv_abort(&txn);
}

TEST(test_receipt_means_that_no_file_has_a_byte_of_the_subject)
{
    const size_t counts[] = {1, 40, MANY};
    set_audit(TAGKV_BATCHED);
    for (size_t i = 0; i < COUNT(counts); i++) {
        keep_everyone(counts[i]);
        assert_int_equal(count_found(db, (tagkv_query){.subject = "zelda-name"}), counts[i]);
        tagkv_receipt receipt = erase_subject(db, "zelda-name");
        assert_false(any_file_has("zelda"));
        assert_int_equal(receipt.records, counts[i]);
        assert_int_equal(receipt.time_ms, START_MS);
        assert_int_equal(receipt.ledger_entry, 2 * (i + 1)); /* each after an objection */
        assert_int_equal(receipt.key_destroyed, encrypted);
        assert_zelda_unknown();
    }
    close_database();
    assert_false(any_file_has("zelda"));
}

TEST(test_erasure_reaches_what_the_subject_had_before_it_was_theirs)
{
    OK(tagkv_set_namespace(db, text(TAGKV_DEFAULT_NAMESPACE), &(tagkv_settings){.insecure = true}));
    keep_many(db, "zelda", 5, &(tagkv_metadata){.subject = "bob"});
    tagkv_txn txn;
    OK(tagkv_begin(db, &txn));
    OK(tagkv_txn_amend_all(&txn, &(tagkv_query){.subject = "bob"},
                           &(tagkv_metadata){.subject = "zelda-name"}, NULL));
    OK(tagkv_commit(&txn));
    keep_many(db, "zelda", 5, &(tagkv_metadata){0});
    assert_int_equal(erase_subject(db, "zelda-name").records, 5);
    assert_false(any_file_has("zelda"));
}

TEST(test_erasure_by_purpose_zeroes_its_results_and_no_others)
{
    keep_everyone(700);
    tagkv_receipt receipt;
    OK(tagkv_erase(db, &(tagkv_query){.terms = &PURPOSE("zelda-purpose"), .term_count = 1},
                   &receipt));
    assert_true(receipt.records == 700 && receipt.ledger_entry == 0 && !receipt.key_destroyed);
    assert_false(any_file_has("zelda-key") || any_file_has("zelda-value"));
    HOLDS(db, "ab");
}

TEST(test_subject_of_another_namespace_is_another_subject)
{
    tagkv *other = new_namespace("other");
    KEEP(db, 'a', .subject = "ann");
    KEEP(other, 'a', .subject = "ann");
    assert_int_equal(erase_subject(db, "ann").records, 1);
    assert_int_equal(erase_subject(db, "ann").records, 0);
    HOLDS(other, "a");
    OK(tagkv_close(other));
}

TEST(test_reader_that_holds_on_gets_no_receipt_printed)
{
    keep_everyone(40);
    close_database();
    tags_options options = database_options(RELAXED);
    options.erase_wait_ms = 20;
    OK(tagkv_open(DATABASE, &options, &db));
    tagkv_txn txn;
    OK(tagkv_begin_read(db, &txn));
    EXPECT(TAGS_PENDING,
           tagkv_erase(db, &(tagkv_query){.subject = "zelda-name"}, &(tagkv_receipt){0}));
    EXPECT(TAGS_PENDING,
           tagkv_erase(db, &(tagkv_query){.subject = "zelda-name"}, &(tagkv_receipt){0}));
    assert_zelda_unknown();
    tagkv_abort(&txn);
    erase_subject(db, "zelda-name");
    assert_false(any_file_has("zelda"));
}

/* ---- Interruption ---- */

static _Atomic long commits_left;

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
tags_status __real_tags_commit(tags_group *group);
tags_status __wrap_tags_commit(tags_group *group);

tags_status __wrap_tags_commit(tags_group *group)
{
    tags_status status = __real_tags_commit(group);
    if (commits_left > 0 && --commits_left == 0) {
        raise(SIGKILL);
    }
    return status;
}
// NOLINTEND(bugprone-reserved-identifier)

static long commits_allowed;

static void erase_until_killed(void)
{
    commits_left = commits_allowed;
    erase_subject(db, "zelda-name");
    write_file("finished", "", 0);
}

TEST(test_erasure_that_is_killed_hides_all_or_none_and_the_next_writer_finishes_it)
{
    size_t interrupted = 0;
    for (commits_allowed = 1; access("finished", F_OK) != 0; commits_allowed *= 2) {
        open_database(DATABASE, RELAXED);
        keep_everyone(MANY);
        work_and_die(RELAXED, erase_until_killed);
        tags_options options = database_options(READ_ONLY);
        OK(tagkv_open_unaudited(DATABASE, &options, &db));
        if (count_keys(db) == MANY + 2) {
            assert_int_equal(count_found(db, (tagkv_query){.subject = "zelda-name"}), MANY);
            open_database(DATABASE, RELAXED);
            erase_subject(db, "zelda-name");
        } else {
            assert_zelda_unknown();
            interrupted++;
        }
        open_database(DATABASE, RELAXED);
        assert_zelda_unknown();
        close_database();
        assert_false(any_file_has("zelda"));
    }
    assert_true(interrupted >= 3);
}

/* ---- Namespaces ---- */

TEST(test_destroyed_namespace_takes_its_subjects_rules_and_indexes_with_it)
{
    tagkv_stats before;
    tagkv_stats after;
    set_audit(TAGKV_BATCHED);
    KEEP(db, 'a', .subject = "ann", .expires_ms = START_MS + 9 * DAY_MS);
    OK(tagkv_close(new_namespace("other")));
    OK(tagkv_get_stats(db, &before));
    tagkv *shop = new_namespace("zelda-shop");
    OK(tagkv_set_ttl(db, text("zelda-shop"), NULL, DAY_MS));
    keep_zelda(shop, 1200);
    keep_many(shop, "zelda-too", 10, &(tagkv_metadata){ADD(PURPOSE("zelda-purpose"))});
    KEEP(shop, 'b', .subject = "zelda-friend");
    OK(tagkv_destroy_namespace(db, text("zelda-shop")));
    EXPECT(TAGS_BAD_ID, TRY_KEEP(shop, 'c', .subject = "zelda-name"));
    OK(tagkv_close(shop));
    OK(tagkv_sync(db));
    assert_false(any_file_has("zelda"));
    assert_int_equal(times_logged("zelda"), 0);
    OK(tagkv_get_stats(db, &after));
    assert_int_equal(after.store.snodes, before.store.snodes);
    calendar_advance(DAY_MS);
    OK(tagkv_sync(db));
    HOLDS(db, "a");
}

/* ---- Copies of an encrypted store ---- */

TEST(test_old_copy_with_todays_keyring_has_everyone_but_the_subject)
{
    ONLY_IF(encrypted);
    keep_everyone(600);
    OK(tagkv_backup(db, "backup.tags", 0));
    close_database();
    copy_file(DATABASE, COPY);
    open_database(DATABASE, RELAXED);
    assert_true(erase_subject(db, "zelda-name").key_destroyed);
    close_database();
    assert_int_equal(unlink(LEDGER), 0); /* so that only the key's loss can account for it */

    const char *const copies[] = {COPY, "backup.tags"};
    for (size_t i = 0; i < COUNT(copies); i++) {
        open_database(copies[i], READ_ONLY);
        assert_zelda_unknown();
    }
    close_database();
    assert_int_equal(rename(COPY, DATABASE), 0);
    open_database(DATABASE, RELAXED);
    assert_zelda_unknown();
    keep_zelda(db, 3);
    assert_int_equal(count_keys(db), 5);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_receipt_means_that_no_file_has_a_byte_of_the_subject),
        CASE(test_erasure_reaches_what_the_subject_had_before_it_was_theirs),
        CASE(test_erasure_by_purpose_zeroes_its_results_and_no_others),
        CASE(test_subject_of_another_namespace_is_another_subject),
        CASE(test_reader_that_holds_on_gets_no_receipt_printed),
        CASE(test_erasure_that_is_killed_hides_all_or_none_and_the_next_writer_finishes_it),
        CASE(test_destroyed_namespace_takes_its_subjects_rules_and_indexes_with_it),
        CASE(test_old_copy_with_todays_keyring_has_everyone_but_the_subject),
    };
    return RUN_BOTH_WAYS(cases, argc, argv);
}
