/* No backup undoes a later erasure, objection or revocation. */
#include "fixture.h"

#include <unistd.h>

#define RESTORED "restored.tags"

static void back_up_and_erase(void)
{
    KEEP(db, 'a', .subject = "ann");
    KEEP(db, 'b', .subject = "bob");
    KEEP(db, 'y', .subject = "zelda");
    KEEP(db, 'z', .subject = "zelda", ADD(PURPOSE("billing")));
    OK(tagkv_backup(db, COPY, 0));
    erase_subject(db, "zelda");
}

static tags_status try_restore(const char *path, tagkv_restoration how, tagkv_restored *later)
{
    tags_options options = database_options(RELAXED);
    close_database();
    return tagkv_restore(COPY, &options, path, &how, later);
}

static void assert_restored(const char *path, const char *letters)
{
    assert_false(file_has(path, "zelda") || file_has(path, "key-z") || file_has(path, "value-z"));
    open_database(path, READ_ONLY);
    HOLDS(db, letters);
}

TEST(test_restore_leaves_out_the_erased_and_does_not_change_the_backup)
{
    tagkv_restored later;
    back_up_and_erase();
    assert_false(file_has(LEDGER, "zelda"));
    file_image backup = read_file(COPY);
    OK(try_restore(RESTORED, (tagkv_restoration){0}, &later));
    assert_int_equal(later.erasures, 1);
    assert_restored(RESTORED, "ab");
    EXPECT(TAGS_EXISTS, try_restore(DATABASE, (tagkv_restoration){0}, NULL));
    OK(try_restore(DATABASE, (tagkv_restoration){.flags = TAGS_REPLACE}, NULL));
    assert_restored(DATABASE, "ab");
    assert_file_holds(COPY, backup.data, backup.size);
    free(backup.data);
}

TEST(test_subject_who_came_back_after_erasure_is_restored)
{
    KEEP(db, 'x', .subject = "ann");
    erase_subject(db, "ann");
    back_up_and_erase();
    OK(try_restore(RESTORED, (tagkv_restoration){0}, NULL));
    assert_restored(RESTORED, "ab");
}

TEST(test_subject_who_came_back_does_not_get_their_erased_records_back)
{
    back_up_and_erase();
    KEEP(db, 'x', .subject = "zelda");
    OK(try_restore(RESTORED, (tagkv_restoration){0}, NULL));
    assert_restored(RESTORED, "ab");
}

TEST(test_erasure_reaches_a_backup_after_the_records_have_left_the_store)
{
    KEEP(db, 'a', .subject = "ann");
    KEEP(db, 'z', .subject = "zelda");
    OK(tagkv_backup(db, COPY, 0));
    OK(tagkv_delete(db, key_of('z')));
    open_database(DATABASE, RELAXED);
    assert_int_equal(erase_subject(db, "zelda").records, 0);
    OK(try_restore(RESTORED, (tagkv_restoration){0}, NULL));
    assert_restored(RESTORED, "a");
}

TEST(test_erasure_is_of_one_namespace_in_a_backup_too)
{
    tagkv *other = new_namespace("other");
    KEEP(other, 'c', .subject = "zelda");
    OK(tagkv_close(other));
    back_up_and_erase();
    OK(try_restore(RESTORED, (tagkv_restoration){0}, NULL));
    open_database(RESTORED, READ_ONLY);
    HOLDS(db, "ab");
    OK(tagkv_open_namespace(db, text("other"), &other));
    HOLDS(other, "c");
    OK(tagkv_close(other));
}

TEST(test_restored_store_carries_the_ledger_on)
{
    back_up_and_erase();
    OK(try_restore(DATABASE, (tagkv_restoration){.flags = TAGS_REPLACE}, NULL));
    open_database(DATABASE, RELAXED);
    assert_int_equal(erase_subject(db, "bob").ledger_entry, 2);
    OK(try_restore(RESTORED, (tagkv_restoration){0}, NULL));
    assert_restored(RESTORED, "a");
}

TEST(test_backup_of_a_store_that_went_its_own_way_brings_nobody_back)
{
    ONLY_IF(!encrypted);
    KEEP(db, 'a', .subject = "ann");
    KEEP(db, 'b', .subject = "bob");
    KEEP(db, 'z', .subject = "zelda");
    OK(tagkv_backup(db, COPY, 0));
    OK(try_restore(RESTORED, (tagkv_restoration){0}, NULL));
    open_database(DATABASE, RELAXED);
    assert_int_equal(erase_subject(db, "zelda").ledger_entry, 1);
    open_database(RESTORED, RELAXED);
    assert_int_equal(erase_subject(db, "bob").ledger_entry, 1);
    OK(tagkv_backup(db, COPY, TAGS_REPLACE));
    for (int times = 0; times < 2; times++) {
        OK(try_restore(DATABASE, (tagkv_restoration){.flags = TAGS_REPLACE}, NULL));
        assert_restored(DATABASE, "a");
    }
}

TEST(test_encrypted_backup_has_lost_the_erased_even_without_the_ledger)
{
    ONLY_IF(encrypted);
    back_up_and_erase();
    assert_int_equal(unlink(LEDGER), 0);
    EXPECT(TAGS_NOT_FOUND, try_restore(RESTORED, (tagkv_restoration){0}, NULL));
    OK(try_restore(RESTORED, (tagkv_restoration){.without_ledger = true}, NULL));
    assert_restored(RESTORED, "ab");
}

TEST(test_restore_without_its_ledger_must_be_asked_for)
{
    ONLY_IF(!encrypted);
    back_up_and_erase();
    close_database();
    assert_int_equal(rename(LEDGER, "elsewhere"), 0);
    assert_int_not_equal(try_restore(RESTORED, (tagkv_restoration){0}, NULL), TAGS_OK);
    assert_said("ledger");
    assert_int_not_equal(access(RESTORED, F_OK), 0);
    OK(try_restore(RESTORED, (tagkv_restoration){.ledger = "elsewhere"}, NULL));
    assert_restored(RESTORED, "ab");
    OK(try_restore("regardless.tags", (tagkv_restoration){.without_ledger = true}, NULL));
    open_database("regardless.tags", READ_ONLY);
    HOLDS(db, "abyz");
}

TEST(test_ledger_that_is_foreign_or_damaged_is_refused)
{
    ONLY_IF(!encrypted);
    back_up_and_erase();
    erase_subject(db, "bob");
    open_database("foreign.tags", RELAXED);
    KEEP(db, 'z', .subject = "zelda");
    erase_subject(db, "zelda");
    assert_int_not_equal(
        try_restore(RESTORED, (tagkv_restoration){.ledger = "foreign.tags.erasures"}, NULL),
        TAGS_OK);
    assert_said("foreign.tags.erasures");

    file_image ledger = read_file(LEDGER);
    for (size_t at = 0; at < ledger.size; at += 1 + ledger.size / 40) {
        ledger.data[at] ^= 1;
        write_file("damaged", ledger.data, ledger.size);
        ledger.data[at] ^= 1;
        tagkv_restoration how = {.flags = TAGS_REPLACE, .ledger = "damaged"};
        if (try_restore(RESTORED, how, NULL) == TAGS_OK) {
            assert_restored(RESTORED, "a");
        }
    }
    free(ledger.data);
}

TEST(test_backup_copied_over_the_store_by_hand_is_erased_before_it_is_read)
{
    back_up_and_erase();
    const enum open_mode modes[] = {RELAXED, READ_ONLY};
    for (size_t i = 0; i < COUNT(modes); i++) {
        close_database();
        copy_file(COPY, DATABASE);
        open_database(DATABASE, modes[i]);
        HOLDS(db, "ab");
        close_database();
        assert_restored(DATABASE, "ab");
    }
}

static tags_status note_copy(void *context, const tagkv_copy *copy)
{
    assert_non_null(strstr(copy->path, "/" COPY));
    assert_string_equal(copy->region, "ch");
    assert_int_equal(copy->time_ms, START_MS);
    assert_int_equal(copy->shares_keys, encrypted);
    ++*(size_t *)context;
    return TAGS_OK;
}

TEST(test_store_knows_where_its_backups_went)
{
    size_t copies = 0;
    OK(tagkv_set_policy(db, &(tagkv_policy){.region = "eu"}));
    OK(tagkv_backup_to(db, COPY, &(tagkv_destination){.region = "ch"}));
    EXPECT(TAGS_EXISTS, tagkv_backup_to(db, COPY, &(tagkv_destination){.region = "us"}));
    open_database(DATABASE, READ_ONLY);
    OK(tagkv_list_backups(db, note_copy, &copies));
    assert_int_equal(copies, 1);
}

TEST(test_plain_store_backs_up_to_an_encrypted_one_that_restores)
{
    ONLY_IF(!encrypted);
    KEEP(db, 'a', .subject = "ann", ADD(PURPOSE("billing")));
    KEEP(db, 'z', .subject = "zelda");
    close_database();
    tags_options options = database_options(RELAXED);
    options.passphrase_cost = 4;
    OK(tagkv_open(DATABASE, &options, &db));
    options.passphrase = text("for the copy alone");
    OK(tagkv_backup_to(db, COPY, &(tagkv_destination){.passphrase = options.passphrase}));
    assert_false(file_has(COPY, "zelda") || file_has(COPY, "billing") || file_has(COPY, "value-"));
    erase_subject(db, "zelda");
    close_database();
    options.keyring = COPY ".keys";
    assert_int_equal(rename(LEDGER, "elsewhere"), 0); /* no key was destroyed, so it is needed */
    EXPECT(TAGS_NOT_FOUND, tagkv_restore(COPY, &options, RESTORED, NULL, NULL));
    assert_int_equal(rename("elsewhere", LEDGER), 0);
    OK(tagkv_restore(COPY, &options, RESTORED, NULL, NULL));
    options.read_only = true;
    OK(tagkv_open(RESTORED, &options, &db));
    HOLDS(db, "a");
    HOLDS_FOR(db, "billing", "a");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_restore_leaves_out_the_erased_and_does_not_change_the_backup),
        CASE(test_subject_who_came_back_after_erasure_is_restored),
        CASE(test_subject_who_came_back_does_not_get_their_erased_records_back),
        CASE(test_erasure_reaches_a_backup_after_the_records_have_left_the_store),
        CASE(test_erasure_is_of_one_namespace_in_a_backup_too),
        CASE(test_restored_store_carries_the_ledger_on),
        CASE(test_backup_of_a_store_that_went_its_own_way_brings_nobody_back),
        CASE(test_encrypted_backup_has_lost_the_erased_even_without_the_ledger),
        CASE(test_restore_without_its_ledger_must_be_asked_for),
        CASE(test_ledger_that_is_foreign_or_damaged_is_refused),
        CASE(test_backup_copied_over_the_store_by_hand_is_erased_before_it_is_read),
        CASE(test_store_knows_where_its_backups_went),
        CASE(test_plain_store_backs_up_to_an_encrypted_one_that_restores),
    };
    return RUN_BOTH_WAYS(cases, argc, argv);
}
