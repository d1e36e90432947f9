/* Objections and revocations reach the ledger, and so hold in whatever is restored. */
#include "fixture.h"

#include <sys/stat.h>
#include <unistd.h>

#define RESTORED "restored.tags"
#define OLD_SECRET "the secret that leaked"
#define NEW_SECRET "the secret in its place"

static void object(tagkv *ns, const char *subject, const char *purpose, bool commits)
{
    tagkv_txn txn;
    OK(tagkv_begin(ns, &txn));
    OK(tagkv_txn_object(&txn, subject, purpose, true));
    OK(commits ? tagkv_commit(&txn) : TAGS_OK);
    tagkv_abort(&txn);
}

static void grant(const char *principal, unsigned operations)
{
    OK(tagkv_add_grant(db, principal,
                       &(tagkv_grant){.ns = text("default"), .operations = operations}));
}

static bool may_read(const char *principal)
{
    tagkv *handle = NULL;
    bool may = tagkv_open_as(db, principal, text("default"), NULL, &handle) == TAGS_OK &&
               try_get(handle, 'x') == TAGS_NOT_FOUND;
    tagkv_detach(handle);
    return may;
}

static void back_up(void)
{
    KEEP(db, 'a', .subject = "ann", ADD(PURPOSE("marketing"), PURPOSE("billing")));
    KEEP(db, 'z', .subject = "zelda", ADD(PURPOSE("marketing"), PURPOSE("billing")));
    OK(tagkv_backup(db, COPY, 0));
}

/* Leaves the restored store open. */
static tagkv_restored restore(void)
{
    tags_options options = database_options(RELAXED);
    tagkv_restored later;
    close_database();
    OK(tagkv_restore(COPY, &options, DATABASE, &(tagkv_restoration){.flags = TAGS_REPLACE},
                     &later));
    open_database(DATABASE, RELAXED);
    return later;
}

/* ---- Objections ---- */

TEST(test_objection_holds_after_every_restore_and_the_ledger_does_not_spell_it)
{
    set_audit(TAGKV_BATCHED);
    back_up();
    object(db, "zelda", "marketing", true);
    for (int times = 0; times < 2; times++) {
        assert_int_equal(restore().objections, 1);
        KEEP(db, 'y', .subject = "zelda", ADD(PURPOSE("marketing")));
        HOLDS_FOR(db, "marketing", "a");
        HOLDS_FOR(db, "billing", "az");
        assert_int_equal(times_logged("owner object done default zelda"), 1);
    }
    assert_false(file_has(LEDGER, "zelda") || file_has(LEDGER, "marketing"));
}

TEST(test_objection_awaits_a_subject_and_a_purpose_that_the_backup_lacks)
{
    back_up();
    object(db, "bob", "profiling", true);
    object(db, "ann", "profiling", true);
    assert_int_equal(restore().objections, 2);
    open_database(DATABASE, RELAXED);
    KEEP(db, 'b', .subject = "bob", ADD(PURPOSE("profiling")));
    KEEP(db, 'c', .subject = "ann", ADD(PURPOSE("profiling")));
    KEEP(db, 'y', .subject = "zelda", ADD(PURPOSE("profiling")));
    HOLDS_FOR(db, "profiling", "y");
}

TEST(test_objection_is_of_one_namespace_which_the_backup_may_lack)
{
    tagkv *older = new_namespace("older");
    KEEP(older, 'c', .subject = "zelda", ADD(PURPOSE("marketing")));
    back_up();
    tagkv *newer = new_namespace("newer");
    object(older, "zelda", "marketing", true);
    object(newer, "zelda", "marketing", true);
    tagkv_detach(older);
    tagkv_detach(newer);
    assert_int_equal(restore().objections, 1);
    HOLDS_FOR(db, "marketing", "az");
    OK(tagkv_open_namespace(db, text("older"), &older));
    HOLDS_FOR(older, "marketing", "");
    tagkv_detach(older);
}

TEST(test_aborted_objection_is_not_repeated)
{
    back_up();
    object(db, "zelda", "marketing", false);
    assert_int_equal(restore().objections, 0);
    HOLDS_FOR(db, "marketing", "az");
}

TEST(test_erasure_takes_along_the_objections_before_it_and_not_those_after)
{
    back_up();
    object(db, "zelda", "marketing", true);
    erase_subject(db, "zelda");
    object(db, "zelda", "billing", true);
    tagkv_restored later = restore();
    assert_int_equal(later.erasures, 1);
    assert_int_equal(later.objections, 1);
    KEEP(db, 'y', .subject = "zelda", ADD(PURPOSE("marketing"), PURPOSE("billing")));
    HOLDS_FOR(db, "marketing", "ay");
    HOLDS_FOR(db, "billing", "a");
}

/* ---- Revocations ---- */

TEST(test_grant_that_was_revoked_or_narrowed_is_gone_and_others_stay)
{
    const char *const all[] = {"revoked", "removed", "narrowed", "widened", "renewed", "untouched"};
    for (size_t i = 0; i < COUNT(all); i++) {
        grant(all[i], TAGKV_MAY_READ | TAGKV_MAY_WRITE);
    }
    OK(tagkv_backup(db, COPY, 0));
    grant("revoked", TAGKV_MAY_READ | TAGKV_MAY_WRITE | TAGKV_MAY_AUDIT);
    OK(tagkv_revoke(db, "revoked", (tags_bytes){0}, NULL));
    OK(tagkv_remove_principal(db, "removed"));
    grant("narrowed", TAGKV_MAY_WRITE);
    grant("widened", TAGKV_MAY_READ | TAGKV_MAY_WRITE | TAGKV_MAY_MANAGE);
    grant("renewed", TAGKV_MAY_READ | TAGKV_MAY_WRITE);
    assert_int_equal(restore().revocations, 3);
    for (size_t i = 0; i < COUNT(all); i++) {
        assert_int_equal(may_read(all[i]), i >= 3);
        assert_false(file_has(LEDGER, all[i]));
    }
}

TEST(test_secret_that_was_replaced_or_removed_does_not_work_again)
{
    const char *const all[] = {TAGKV_OWNER, "unset", "removed", "repeated"};
    for (size_t i = 0; i < COUNT(all); i++) {
        OK(tagkv_set_secret(db, all[i], text(OLD_SECRET)));
    }
    OK(tagkv_backup(db, COPY, 0));
    OK(tagkv_set_secret(db, TAGKV_OWNER, text(NEW_SECRET)));
    OK(tagkv_set_secret(db, "unset", (tags_bytes){0}));
    OK(tagkv_remove_principal(db, "removed"));
    OK(tagkv_set_secret(db, "repeated", text(OLD_SECRET)));
    assert_int_equal(restore().revocations, 3);
    for (size_t i = 0; i < COUNT(all); i++) {
        EXPECT(i < 3 ? TAGS_DENIED : TAGS_OK, tagkv_authenticate(db, all[i], text(OLD_SECRET)));
    }
}

TEST(test_backup_copied_over_the_store_by_hand_catches_up_before_it_is_read)
{
    grant("clerk", TAGKV_MAY_READ);
    OK(tagkv_backup(db, COPY, 0));
    OK(tagkv_revoke(db, "clerk", (tags_bytes){0}, NULL));
    close_database();
    copy_file(COPY, DATABASE);
    open_database(DATABASE, READ_ONLY);
    assert_false(may_read("clerk"));
}

/* ---- The outbox ---- */

/* Leaves a notice in the outbox of the closed store, which has narrowed a grant. */
static void narrow_while_the_ledger_is_away(void)
{
    grant("clerk", TAGKV_MAY_READ | TAGKV_MAY_WRITE);
    OK(tagkv_backup(db, COPY, 0));
    assert_int_equal(rename(LEDGER, "away"), 0);
    assert_int_equal(mkdir(LEDGER, 0700), 0);
    grant("clerk", TAGKV_MAY_READ);
    assert_int_not_equal(tagkv_close(db), TAGS_OK);
    db = NULL;
    assert_said("ledger");
    open_database(DATABASE, RELAXED);
    close_database();
    assert_int_equal(rmdir(LEDGER), 0);
    assert_int_equal(rename("away", LEDGER), 0);
}

TEST(test_ledger_that_cannot_be_written_is_reported_and_the_next_writer_posts)
{
    narrow_while_the_ledger_is_away();
    open_database(DATABASE, RELAXED);
    assert_int_equal(restore().revocations, 1);
}

TEST(test_crash_between_the_ledger_and_the_store_takes_no_more_away)
{
    narrow_while_the_ledger_is_away();
    copy_file(DATABASE, "unposted.tags");
    open_database(DATABASE, RELAXED);
    close_database();
    copy_file("unposted.tags", DATABASE);
    open_database(DATABASE, RELAXED);
    assert_true(may_read("clerk"));
}

TEST(test_notice_that_was_posted_twice_takes_no_more_away)
{
    narrow_while_the_ledger_is_away();
    copy_file(DATABASE, "unposted.tags");
    open_database(DATABASE, RELAXED);
    close_database();
    copy_file("unposted.tags", DATABASE);
    assert_int_equal(rename(LEDGER, "away"), 0);
    assert_int_equal(mkdir(LEDGER, 0700), 0);
    open_database(DATABASE, RELAXED);
    assert_int_equal(rmdir(LEDGER), 0);
    assert_int_equal(rename("away", LEDGER), 0);
    OK(tagkv_set_secret(db, "porter", text("of sixteen bytes or more")));
    OK(tagkv_set_secret(db, "porter", text("and another, as long")));
    OK(tagkv_sync(db));
    assert_true(may_read("clerk"));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_objection_holds_after_every_restore_and_the_ledger_does_not_spell_it),
        CASE(test_objection_awaits_a_subject_and_a_purpose_that_the_backup_lacks),
        CASE(test_objection_is_of_one_namespace_which_the_backup_may_lack),
        CASE(test_aborted_objection_is_not_repeated),
        CASE(test_erasure_takes_along_the_objections_before_it_and_not_those_after),
        CASE(test_grant_that_was_revoked_or_narrowed_is_gone_and_others_stay),
        CASE(test_secret_that_was_replaced_or_removed_does_not_work_again),
        CASE(test_backup_copied_over_the_store_by_hand_catches_up_before_it_is_read),
        CASE(test_ledger_that_cannot_be_written_is_reported_and_the_next_writer_posts),
        CASE(test_crash_between_the_ledger_and_the_store_takes_no_more_away),
        CASE(test_notice_that_was_posted_twice_takes_no_more_away),
    };
    return RUN_BOTH_WAYS(cases, argc, argv);
}
