/* The log has every action and refusal, and names nobody who has been erased. */
#include "fixture.h"

#include <unistd.h>

#define DEFAULT text(TAGKV_DEFAULT_NAMESPACE)

static tagkv_verdict verify(void)
{
    tagkv_verdict verdict;
    OK(tagkv_verify_audit(db, NULL, &verdict));
    return verdict;
}

/* Each call has a minute of its own, so that the log can be asked for just what it did. */
#define LOGS(call, lines)                                                                          \
    do {                                                                                           \
        calendar_advance(MINUTE_MS);                                                               \
        call;                                                                                      \
        assert_string_equal(log_of_the_minute(), lines);                                           \
    } while (false)

static const char *log_of_the_minute(void)
{
    uint64_t start = calendar_now();
    calendar_advance(MINUTE_MS);
    return log_of(db, (tagkv_filter){.since_ms = start, .until_ms = start + MINUTE_MS});
}

static void scan_first(bool with_values)
{
    tagkv_txn txn;
    tagkv_pair pairs[4];
    size_t count;
    OK(tagkv_begin_read(db, &txn));
    OK(tagkv_txn_scan(&txn, &(tags_cursor){0}, with_values, pairs, COUNT(pairs), &count));
    tagkv_abort(&txn);
}

static void get_in_batch(void)
{
    tagkv_txn txn;
    OK(tagkv_begin_read(db, &txn));
    OK(tagkv_txn_get_many(&txn, &(tagkv_pair){.key = key_of('a')}, 1));
    tagkv_abort(&txn);
}

static void walk_first(void)
{
    tagkv_txn txn;
    tagkv_cursor *cursor;
    OK(tagkv_begin_read(db, &txn));
    OK(tagkv_cursor_open(&txn, NULL, true, &cursor));
    OK(tagkv_cursor_first(cursor, &(tagkv_pair){0}));
    tagkv_cursor_close(cursor);
    tagkv_abort(&txn);
}

static void export_all(void)
{
    tagkv_txn txn;
    OK(tagkv_begin_read(db, &txn));
    for (tagkv_search search = {0}; !search.done;) {
        OK(tagkv_txn_export(&txn, &(tagkv_query){0}, NULL, &search, &(tagkv_record){0}, 1,
                            &(size_t){0}));
    }
    tagkv_abort(&txn);
}

TEST(test_every_kind_of_read_is_logged)
{
    set_audit(TAGKV_BATCHED);
    for (int with_subject = 0; with_subject < 2; with_subject++) {
        KEEP(db, 'a', .subject = with_subject ? "ann" : NULL);
        const char *read = with_subject ? "owner read done default ann key-a -\n"
                                        : "owner read done default - key-a -\n";
        LOGS(OK(try_get(db, 'a')), read);
        LOGS(get_in_batch(), read);
        LOGS(scan_first(true), read);
        LOGS(walk_first(), read);
        LOGS(count_found(db, (tagkv_query){0}), read);
    }
    LOGS(scan_first(false), "owner list done default ann key-a -\n");
    LOGS(export_all(), "owner export done default ann key-a -\n");
}

TEST(test_every_kind_of_change_is_logged)
{
    tagkv_txn txn;
    set_audit(TAGKV_BATCHED);
    LOGS(KEEP(db, 'a', .subject = "ann"), "owner write done default ann key-a -\n");
    LOGS(OK(tagkv_put(db, key_of('b'), text(""))), "owner write done default - key-b -\n");
    LOGS(OK(tagkv_begin(db, &txn));
         OK(tagkv_txn_amend(&txn, key_of('a'), &(tagkv_metadata){ADD(PURPOSE("ads"))}));
         OK(tagkv_commit(&txn)), "owner amend done default ann key-a -\n");
    LOGS(OK(tagkv_delete(db, key_of('a'))), "owner delete done default ann - -\n");
    LOGS(OK(tagkv_delete_range(db, NULL, NULL)),
         "owner list done default - - -\nowner delete done default - - -\n");

    KEEP(db, 'c', .subject = "ann", .expires_ms = calendar_now() + 1);
    calendar_advance(1);
    OK(tagkv_sync(db));
    assert_int_equal(times_logged(" expire done default ann - "), 1);
    OK(tagkv_begin(db, &txn));
    OK(tagkv_txn_object(&txn, "ann", "ads", true));
    OK(tagkv_commit(&txn));
    assert_int_equal(times_logged("owner object done default ann "), 1);
    OK(tagkv_backup(db, COPY, 0));
    assert_int_equal(times_logged("owner backup done "), 1);
    assert_true(times_logged("owner audit done ") > 0);
}

#define LOGS_A_RULE(call)                                                                          \
    calendar_advance(MINUTE_MS);                                                                   \
    OK(call);                                                                                      \
    assert_non_null(strstr(log_of_the_minute(), "owner rule done "))

TEST(test_every_change_of_rules_is_logged)
{
    LOGS_A_RULE(tagkv_set_policy(db, &(tagkv_policy){.audit = TAGKV_BATCHED, .region = "eu"}));
    LOGS_A_RULE(tagkv_create_namespace(db, text("shop"), NULL));
    LOGS_A_RULE(tagkv_set_namespace(db, text("shop"), &(tagkv_settings){.max_keys = 1}));
    LOGS_A_RULE(tagkv_set_ttl(db, text("shop"), NULL, DAY_MS));
    LOGS_A_RULE(tagkv_set_regions(db, text("shop"), (const char *[]){"eu"}, 1));
    LOGS_A_RULE(tagkv_add_grant(db, "clerk", &(tagkv_grant){DEFAULT, TAGKV_MAY_READ, NULL, 0, 0}));
    LOGS_A_RULE(tagkv_set_secret(db, "clerk", text("sixteen bytes or more")));
    LOGS_A_RULE(tagkv_revoke(db, "clerk", DEFAULT, NULL));
    LOGS_A_RULE(tagkv_remove_principal(db, "clerk"));
    LOGS_A_RULE(tagkv_destroy_namespace(db, text("shop")));
    assert_int_not_equal(tagkv_set_policy(db, &(tagkv_policy){.region = "eu"}), TAGS_OK);
    verify();
}

TEST(test_refusals_are_logged_with_who_and_why)
{
    set_audit(TAGKV_BATCHED);
    KEEP(db, 'a', .subject = "ann", ADD(PURPOSE("ads")));
    KEEP(db, 'b', .subject = "bob", ADD(PURPOSE("billing")));
    tagkv *marketer = admit("marketer", TAGKV_MAY_READ, "ads");
    LOGS(OK(try_get(marketer, 'a')), "marketer read done default ann key-a ads\n");
    LOGS(EXPECT(TAGS_DENIED, try_get(marketer, 'b')),
         "marketer read refused default bob key-b ads\n");
    EXPECT(TAGS_DENIED, tagkv_put(marketer, key_of('a'), text("")));
    assert_int_equal(times_logged("marketer write refused default "), 1);
    EXPECT(TAGS_DENIED,
           tagkv_erase(marketer, &(tagkv_query){.subject = "bob"}, &(tagkv_receipt){0}));
    assert_int_equal(times_logged("marketer erase refused default "), 1);
    EXPECT(TAGS_DENIED, tagkv_read_audit(marketer, &(tagkv_filter){0}, NULL, NULL));
    assert_int_equal(times_logged("marketer audit refused "), 1);
    EXPECT(TAGS_DENIED, TRY_KEEP(db, 'c', ADD(REGION("us"))));
    assert_int_equal(times_logged("owner write refused default "), 1);
    EXPECT(TAGS_DENIED, tagkv_authenticate(db, "marketer", text("sixteen bytes or more")));
    assert_int_equal(times_logged("marketer login refused "), 1);
    OK(tagkv_close(marketer));
}

TEST(test_abort_keeps_its_reads_in_the_log_and_marks_its_writes)
{
    set_audit(TAGKV_BATCHED);
    KEEP(db, 'a', .subject = "ann");
    tagkv_txn txn;
    tagkv_txn nested;
    calendar_advance(MINUTE_MS);
    OK(tagkv_begin(db, &txn));
    OK(tagkv_txn_put(&txn, key_of('a'), value_of('a')));
    OK(tagkv_txn_nest(&txn, &nested));
    OK(tagkv_txn_get(&nested, key_of('a'), &(tags_bytes){0}));
    OK(tagkv_txn_delete(&nested, key_of('a')));
    tagkv_abort(&nested);
    OK(tagkv_commit(&txn));
    assert_string_equal(log_of_the_minute(), "owner write done default ann key-a -\n"
                                             "owner read done default ann key-a -\n"
                                             "owner delete undone default ann key-a -\n");
}

TEST(test_log_holds_no_values_and_stops_naming_the_erased)
{
    set_audit(TAGKV_BATCHED);
    KEEP(db, 'a', .subject = "zelda");
    OK(try_get(db, 'a'));
    assert_int_equal(times_logged(" zelda key-a "), 2);
    erase_subject(db, "zelda");
    assert_false(any_file_has("zelda") || any_file_has("key-a") || any_file_has("value-a"));
    KEEP(db, 'a', .subject = "zelda");
    assert_int_equal(times_logged("owner read done default (erased) - -\n"), 1);
    assert_int_equal(times_logged("owner erase done default (erased) - -\n"), 1);
    assert_string_equal(log_of(db, (tagkv_filter){.subject = "zelda"}),
                        "owner write done default zelda key-a -\n");
    verify();
}

static bool store_has(const tags_veil *veil)
{
    file_image image = read_file(DATABASE);
    bool found = memmem(image.data, image.size, veil, sizeof *veil) != NULL;
    free(image.data);
    return found;
}

TEST(test_log_keeps_no_hash_that_would_confirm_an_erased_key)
{
    ONLY_IF(!encrypted);
    set_audit(TAGKV_STRICT);
    KEEP(db, 'a', .subject = "zelda");
    OK(try_get(db, 'a'));
    tags_group *group = NULL;
    OK(tags_begin_read(tagkv_store_of(db), &group));
    tags_veil veil = tags_veil_of(group, tags_named(0, key_of('a').data, key_of('a').size));
    tags_abort(group);
    assert_true(store_has(&veil));
    erase_subject(db, "zelda");
    assert_false(store_has(&veil));
}

TEST(test_filters_tell_whose_data_a_principal_read_and_when)
{
    set_audit(TAGKV_BATCHED);
    KEEP(db, 'a', .subject = "ann");
    KEEP(db, 'b', .subject = "bob");
    tagkv *clerk = admit("clerk", TAGKV_MAY_READ, NULL);
    for (const char *letter = "abab"; *letter != '\0'; letter++) {
        calendar_advance(DAY_MS);
        OK(try_get(clerk, *letter));
        OK(try_get(db, *letter));
        OK(*letter == 'b' ? tagkv_sync(db) : TAGS_OK);
    }
    OK(tagkv_close(clerk));
    OK(tagkv_remove_principal(db, "clerk"));
    assert_string_equal(log_of(db, (tagkv_filter){.principal = "clerk",
                                                  .since_ms = START_MS + 2 * DAY_MS,
                                                  .until_ms = START_MS + 4 * DAY_MS}),
                        "clerk read done default bob key-b -\n"
                        "clerk read done default ann key-a -\n");
    assert_string_equal(log_of(db, (tagkv_filter){.subject = "ann", .last = 3}),
                        "owner read done default ann key-a -\n"
                        "clerk read done default ann key-a -\n"
                        "owner read done default ann key-a -\n");
    assert_string_equal(log_of(db, (tagkv_filter){.subject = "nobody"}), "");
}

TEST(test_auditor_of_a_namespace_sees_no_other)
{
    set_audit(TAGKV_BATCHED);
    tagkv *other = new_namespace("other");
    KEEP(db, 'a', .subject = "ann");
    KEEP(other, 'b', .subject = "ann");
    tagkv *auditor = admit("auditor", TAGKV_MAY_AUDIT, NULL);
    assert_string_equal(log_of(auditor, (tagkv_filter){.subject = "ann"}),
                        "owner write done default ann key-a -\n");
    assert_null(strstr(log_of(auditor, (tagkv_filter){0}), "other"));
    assert_non_null(strstr(log_of(db, (tagkv_filter){.subject = "ann"}), "other ann key-b"));
    OK(tagkv_close(auditor));
    OK(tagkv_close(other));
}

TEST(test_read_only_handle_is_audited_unless_it_asks_not_to_be)
{
    set_audit(TAGKV_BATCHED);
    KEEP(db, 'a', .subject = "ann");
    open_database(DATABASE, READ_ONLY);
    OK(try_get(db, 'a'));
    EXPECT(TAGS_DENIED, tagkv_put(db, key_of('b'), value_of('b')));
    close_database();
    file_image before = read_file(DATABASE);
    tags_options options = database_options(READ_ONLY);
    OK(tagkv_open_unaudited(DATABASE, &options, &db));
    OK(try_get(db, 'a'));
    assert_int_equal(times_logged(" read done "), 1);
    close_database();
    assert_file_holds(DATABASE, before.data, before.size);
    free(before.data);
}

static void read_in_an_open_snapshot(void)
{
    tagkv_txn txn;
    OK(tagkv_put(db, key_of('b'), value_of('b')));
    OK(tagkv_begin_read(db, &txn));
    OK(tagkv_txn_get(&txn, key_of('a'), &(tags_bytes){0}));
}

TEST(test_strict_log_has_what_was_answered_before_a_kill)
{
    set_audit(TAGKV_STRICT);
    KEEP(db, 'a', .subject = "ann");
    work_and_die(RELAXED, read_in_an_open_snapshot);
    open_database(DATABASE, RELAXED);
    assert_int_equal(times_logged("owner write done default - key-b -\n"), 1);
    assert_int_equal(times_logged("owner read done default ann key-a -\n"), 1);
    verify();
}

static void read_and_idle(void)
{
    read_in_an_open_snapshot();
    sleep(2);
}

TEST(test_batched_log_is_written_without_being_asked)
{
    ONLY_IF(!encrypted);
    set_audit(TAGKV_BATCHED);
    KEEP(db, 'a', .subject = "ann");
    work_and_die(RELAXED, read_and_idle);
    open_database(DATABASE, RELAXED);
    assert_int_equal(times_logged("owner read done default ann key-a -\n"), 1);
}

TEST(test_events_go_after_the_retention_period_and_the_chain_holds)
{
    OK(tagkv_set_policy(db, &(tagkv_policy){.audit = TAGKV_BATCHED, .retention_ms = 10 * DAY_MS}));
    KEEP(db, 'a', .subject = "ann");
    tagkv_verdict old = verify();
    calendar_advance(6 * DAY_MS);
    OK(try_get(db, 'a'));
    tagkv_verdict recent = verify();
    assert_true(recent.events > old.events);
    calendar_advance(6 * DAY_MS);
    open_database(DATABASE, RELAXED);
    OK(tagkv_sync(db));
    assert_string_equal(log_of(db, (tagkv_filter){.subject = "ann"}),
                        "owner read done default ann key-a -\n");
    OK(tagkv_verify_audit(db, recent.anchor, &(tagkv_verdict){0}));
    calendar_advance(20 * DAY_MS);
    OK(tagkv_sync(db));
    assert_string_equal(log_of(db, (tagkv_filter){.subject = "ann"}), "");
    EXPECT(TAGS_NOT_FOUND, tagkv_verify_audit(db, old.anchor, &(tagkv_verdict){0}));
    verify();
}

TEST(test_anchor_reveals_a_rollback_even_once_the_log_has_grown_again)
{
    set_audit(TAGKV_STRICT);
    KEEP(db, 'a', .subject = "ann");
    close_database();
    copy_file(DATABASE, COPY);
    open_database(DATABASE, RELAXED);
    OK(try_get(db, 'a'));
    tagkv_verdict kept = verify();
    OK(tagkv_compact(db));
    OK(tagkv_verify_audit(db, kept.anchor, &(tagkv_verdict){0}));
    EXPECT(TAGS_INVALID, tagkv_verify_audit(db, "no anchor", &(tagkv_verdict){0}));
    close_database();
    copy_file(COPY, DATABASE);
    open_database(DATABASE, RELAXED);
    for (int round = 0; round < 5; round++) {
        EXPECT(TAGS_DAMAGED, tagkv_verify_audit(db, kept.anchor, &(tagkv_verdict){0}));
        KEEP(db, 'b', .subject = "bob");
    }
    verify();
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_every_kind_of_read_is_logged),
        CASE(test_every_kind_of_change_is_logged),
        CASE(test_every_change_of_rules_is_logged),
        CASE(test_refusals_are_logged_with_who_and_why),
        CASE(test_abort_keeps_its_reads_in_the_log_and_marks_its_writes),
        CASE(test_log_holds_no_values_and_stops_naming_the_erased),
        CASE(test_log_keeps_no_hash_that_would_confirm_an_erased_key),
        CASE(test_filters_tell_whose_data_a_principal_read_and_when),
        CASE(test_auditor_of_a_namespace_sees_no_other),
        CASE(test_read_only_handle_is_audited_unless_it_asks_not_to_be),
        CASE(test_strict_log_has_what_was_answered_before_a_kill),
        CASE(test_batched_log_is_written_without_being_asked),
        CASE(test_events_go_after_the_retention_period_and_the_chain_holds),
        CASE(test_anchor_reveals_a_rollback_even_once_the_log_has_grown_again),
    };
    return RUN_BOTH_WAYS(cases, argc, argv);
}
