/* Who may read what, and for which purpose; and where it may be kept. */
#include "fixture.h"

#define DEFAULT text(TAGKV_DEFAULT_NAMESPACE)
#define ALL (TAGKV_MAY_READ | TAGKV_MAY_WRITE | TAGKV_MAY_MANAGE | TAGKV_MAY_AUDIT)

static void keep_sample(void)
{
    KEEP(db, 'a', .subject = "ann", ADD(PURPOSE("ads"), PURPOSE("billing")));
    KEEP(db, 'b', .subject = "bob", ADD(PURPOSE("ads"), OBJECTION("ads")));
    KEEP(db, 'c', .subject = "bob", ADD(PURPOSE("Billing")));
    KEEP(db, 'd', .subject = "bob");
    KEEP(db, 'e', ADD(OBJECTION("ads")));
    OK(tagkv_put(db, key_of('f'), value_of('f')));
}

static tags_status try_object(tagkv *ns, const char *subject, const char *purpose, bool objects)
{
    tagkv_txn txn;
    tags_status status = tagkv_begin(ns, &txn);
    status = status == TAGS_OK ? tagkv_txn_object(&txn, subject, purpose, objects) : status;
    status = status == TAGS_OK ? tagkv_commit(&txn) : status;
    tagkv_abort(&txn);
    return status;
}

static tags_status try_export(tagkv *ns, const char *subject, const char *region)
{
    tagkv_txn txn;
    tagkv_record record;
    size_t count;
    OK(tagkv_begin_read(ns, &txn));
    tags_status status = tagkv_txn_export(&txn, &(tagkv_query){.subject = subject}, region,
                                          &(tagkv_search){0}, &record, 1, &count);
    tagkv_abort(&txn);
    return status;
}

static void assert_all_reads_refused(tagkv_txn *txn)
{
    tags_bytes value;
    tagkv_pair pair = {.key = key_of('f')};
    tagkv_record record;
    tagkv_subject subject;
    tagkv_cursor *cursor = NULL;
    uint64_t keys;
    size_t count;
    EXPECT(TAGS_DENIED, tagkv_txn_get(txn, key_of('f'), &value));
    EXPECT(TAGS_DENIED, tagkv_txn_get(txn, key_of('z'), &value));
    EXPECT(TAGS_DENIED, tagkv_txn_get_many(txn, &pair, 1));
    EXPECT(TAGS_DENIED, tagkv_txn_get_record(txn, key_of('f'), false, &record));
    EXPECT(TAGS_DENIED, tagkv_txn_get_subject(txn, "bob", &subject));
    EXPECT(TAGS_DENIED, tagkv_txn_count(txn, &keys));
    EXPECT(TAGS_DENIED, tagkv_txn_scan(txn, &(tags_cursor){0}, false, &pair, 1, &count));
    EXPECT(TAGS_DENIED, tagkv_txn_find(txn, &(tagkv_query){.subject = "bob"}, &(tagkv_search){0},
                                       false, &record, 1, &count));
    tags_status status = tagkv_cursor_open(txn, NULL, false, &cursor);
    EXPECT(TAGS_DENIED, status == TAGS_OK ? tagkv_cursor_next(cursor, &pair) : status);
    tagkv_cursor_close(cursor);
}

/* ---- Purposes and objections ---- */

TEST(test_every_read_obeys_its_purpose_and_the_objections)
{
    keep_sample();
    HOLDS(db, "abcdef");
    HOLDS_FOR(db, "ads", "a");
    HOLDS_FOR(db, "BILLING", "ac");
    HOLDS_FOR(db, "unheard of", "");
    tagkv *clerk = admit("clerk", TAGKV_MAY_READ, NULL);
    HOLDS(clerk, "df");
    HOLDS_FOR(clerk, "billing", "ac");
    EXPECT(TAGS_DENIED, try_get(clerk, 'a'));
    assert_int_equal(count_found(clerk, (tagkv_query){.subject = "bob"}), 1);
    assert_int_equal(count_found(clerk, (tagkv_query){.terms = &PURPOSE("ads"), .term_count = 1}),
                     0);
    OK(tagkv_close(clerk));
}

TEST(test_purpose_refuses_plain_pairs_in_a_store_that_has_nothing_else)
{
    OK(tagkv_put(db, key_of('a'), value_of('a')));
    HOLDS_FOR(db, "ads", "");
}

TEST(test_objection_covers_later_records_whatever_their_writer_says)
{
    keep_sample();
    OK(try_object(db, "ann", "ADS", true));
    OK(try_object(db, "cy", "ads", true));
    HOLDS_FOR(db, "ads", "");
    KEEP(db, 'a', .clear = TAGKV_KIND_BIT(TAGKV_OBJECTION));
    KEEP(db, 'a', .remove = &OBJECTION("ads"), .remove_count = 1);
    KEEP(db, 'g', .subject = "cy", ADD(PURPOSE("ads")));
    OK(tagkv_delete(db, key_of('a')));
    open_database(DATABASE, RELAXED);
    KEEP(db, 'h', .subject = "ann", ADD(PURPOSE("ads")));
    HOLDS_FOR(db, "ads", "");
    OK(try_object(db, "ann", "ads", false));
    HOLDS_FOR(db, "ads", "h");
}

/* ---- Grants ---- */

TEST(test_grant_for_a_purpose_serves_no_other)
{
    keep_sample();
    tagkv *marketer = admit("marketer", TAGKV_MAY_READ, "ads");
    HOLDS(marketer, "a");
    const char *const others[] = {"billing", NULL};
    for (size_t i = 0; i < COUNT(others); i++) {
        tagkv_txn txn;
        OK(tagkv_begin_read(marketer, &txn));
        if (tagkv_txn_set_purpose(&txn, others[i]) != TAGS_DENIED) {
            assert_all_reads_refused(&txn);
        }
        tagkv_abort(&txn);
    }
    OK(tagkv_close(marketer));
}

TEST(test_each_operation_needs_its_own_grant)
{
    for (unsigned granted = 1; granted <= ALL; granted++) {
        KEEP(db, 'd', .subject = "bob");
        tagkv *handle = admit("clerk", granted, NULL);
        tags_status read = granted & TAGKV_MAY_READ ? TAGS_OK : TAGS_DENIED;
        tags_status write = granted & TAGKV_MAY_WRITE ? TAGS_OK : TAGS_DENIED;
        tags_status manage = granted & TAGKV_MAY_MANAGE ? TAGS_OK : TAGS_DENIED;
        EXPECT(read, try_get(handle, 'd'));
        EXPECT(write, tagkv_put(handle, key_of('d'), value_of('d')));
        EXPECT(write, TRY_KEEP(handle, 'd', .expires_ms = START_MS + DAY_MS));
        EXPECT(write == TAGS_OK ? manage : write, TRY_KEEP(handle, 'd', .subject = "ann"));
        EXPECT(manage, try_object(handle, "cy", "ads", true));
        EXPECT(manage, try_export(handle, "bob", NULL));
        EXPECT(write, tagkv_delete(handle, key_of('d')));
        EXPECT(manage, tagkv_erase(handle, &(tagkv_query){.subject = "bob"}, &(tagkv_receipt){0}));
        OK(tagkv_close(handle));
    }
}

TEST(test_writer_cannot_read_a_refused_record_by_a_side_door)
{
    keep_sample();
    tagkv *marketer = admit("marketer", TAGKV_MAY_READ | TAGKV_MAY_WRITE, "ads");
    EXPECT(TAGS_DENIED, TRY_KEEP(marketer, 'c', ADD(PURPOSE("ads"))));
    EXPECT(TAGS_DENIED, TRY_KEEP(marketer, 'b', .clear = TAGKV_KIND_BIT(TAGKV_OBJECTION)));
    EXPECT(TAGS_DENIED, tagkv_compare_and_swap(marketer, key_of('c'), text("guess"), text("")));
    tagkv_txn txn;
    tags_bytes value;
    OK(tagkv_begin(marketer, &txn));
    if (tagkv_txn_rename(&txn, key_of('c'), key_of('a')) == TAGS_OK) {
        EXPECT(TAGS_DENIED, tagkv_txn_get(&txn, key_of('a'), &value));
    }
    EXPECT(TAGS_DENIED, tagkv_txn_amend_all(&txn, &(tagkv_query){.subject = "ann"},
                                            &(tagkv_metadata){ADD(PURPOSE("care"))}, NULL));
    tagkv_abort(&txn);
    OK(tagkv_close(marketer));
    tagkv *scribe = admit("scribe", TAGKV_MAY_WRITE, NULL);
    EXPECT(TAGS_DENIED, tagkv_compare_and_swap(scribe, key_of('f'), text("guess"), text("")));
    OK(tagkv_close(scribe));
}

TEST(test_grant_holds_only_for_its_period)
{
    keep_sample();
    tagkv *temp;
    OK(tagkv_add_grant(
        db, "temp",
        &(tagkv_grant){DEFAULT, TAGKV_MAY_READ, NULL, START_MS + DAY_MS, START_MS + 2 * DAY_MS}));
    if (tagkv_open_as(db, "temp", DEFAULT, NULL, &temp) == TAGS_OK) {
        EXPECT(TAGS_DENIED, try_get(temp, 'f'));
        OK(tagkv_close(temp));
    }
    calendar_advance(DAY_MS);
    tagkv_txn txn;
    OK(tagkv_open_as(db, "temp", DEFAULT, NULL, &temp));
    OK(tagkv_begin_read(temp, &txn));
    SEES(&txn, "df");
    calendar_advance(DAY_MS);
    assert_all_reads_refused(&txn);
    tagkv_abort(&txn);
    OK(tagkv_close(temp));
}

TEST(test_revocation_holds_at_once_in_an_open_snapshot_and_cursor)
{
    keep_sample();
    tagkv *clerk = admit("clerk", TAGKV_MAY_READ | TAGKV_MAY_WRITE, NULL);
    tagkv_txn txn;
    tagkv_cursor *cursor;
    tagkv_pair pair;
    OK(tagkv_begin_read(clerk, &txn));
    OK(tagkv_cursor_open(&txn, NULL, true, &cursor));
    OK(tagkv_cursor_next(cursor, &pair));
    OK(tagkv_revoke(db, "clerk", DEFAULT, NULL));
    EXPECT(TAGS_DENIED, tagkv_cursor_next(cursor, &pair));
    tagkv_cursor_close(cursor);
    assert_all_reads_refused(&txn);
    tagkv_abort(&txn);
    EXPECT(TAGS_DENIED, tagkv_put(clerk, key_of('g'), value_of('g')));
    OK(tagkv_close(clerk));
    EXPECT(TAGS_NOT_FOUND, tagkv_revoke(db, "clerk", DEFAULT, NULL));
    open_database(DATABASE, READ_ONLY);
    EXPECT(TAGS_DENIED, tagkv_open_as(db, "clerk", DEFAULT, NULL, &clerk));
}

TEST(test_name_that_is_used_again_inherits_nothing)
{
    keep_sample();
    tagkv *former = admit("clerk", ALL, NULL);
    OK(tagkv_set_secret(db, "clerk", text("sixteen bytes or more")));
    OK(tagkv_remove_principal(db, "clerk"));
    tagkv *present = admit("clerk", ALL, NULL);
    EXPECT(TAGS_DENIED, try_get(former, 'f'));
    EXPECT(TAGS_DENIED, tagkv_authenticate(db, "clerk", text("sixteen bytes or more")));
    OK(try_get(present, 'f'));
    OK(tagkv_close(former));
    OK(tagkv_close(present));

    OK(tagkv_close(new_namespace("shop")));
    OK(tagkv_add_grant(db, "clerk", &(tagkv_grant){.ns = text("shop"), .operations = ALL}));
    OK(tagkv_destroy_namespace(db, text("shop")));
    OK(tagkv_close(new_namespace("shop")));
    EXPECT(TAGS_DENIED, tagkv_open_as(db, "clerk", text("shop"), NULL, &present));
    EXPECT(TAGS_DENIED, tagkv_open_as(db, "clerk", text("nowhere"), NULL, &present));
}

TEST(test_principal_cannot_do_what_is_the_owners)
{
    tagkv *clerk = admit("clerk", ALL, NULL);
    tagkv *other;
    tagkv_verdict verdict;
    EXPECT(TAGS_DENIED, tagkv_add_grant(clerk, "pal", &(tagkv_grant){DEFAULT, ALL, NULL, 0, 0}));
    EXPECT(TAGS_DENIED, tagkv_revoke(clerk, "clerk", DEFAULT, NULL));
    EXPECT(TAGS_DENIED, tagkv_remove_principal(clerk, "clerk"));
    EXPECT(TAGS_DENIED, tagkv_set_secret(clerk, TAGKV_OWNER, text("sixteen bytes or more")));
    EXPECT(TAGS_DENIED, tagkv_open_as(clerk, NULL, DEFAULT, NULL, &other));
    EXPECT(TAGS_DENIED, tagkv_open_namespace(clerk, DEFAULT, &other));
    EXPECT(TAGS_DENIED, tagkv_set_ttl(clerk, DEFAULT, NULL, 1));
    EXPECT(TAGS_DENIED, tagkv_set_regions(clerk, DEFAULT, NULL, 0));
    EXPECT(TAGS_DENIED, tagkv_set_policy(clerk, &(tagkv_policy){.region = "us"}));
    EXPECT(TAGS_DENIED, tagkv_verify_audit(clerk, NULL, &verdict));
    EXPECT(TAGS_DENIED, tagkv_backup(clerk, COPY, 0));
    OK(tagkv_close(clerk));
}

TEST(test_secret_is_checked_and_never_stored)
{
    tags_bytes secret = text("sixteen bytes or more");
    OK(tagkv_close(admit("clerk", ALL, NULL)));
    EXPECT(TAGS_INVALID, tagkv_set_secret(db, "clerk", text("short")));
    OK(tagkv_set_secret(db, "clerk", secret));
    open_database(DATABASE, RELAXED);
    OK(tagkv_authenticate(db, "clerk", secret));
    EXPECT(TAGS_DENIED, tagkv_authenticate(db, "clerk", text("sixteen bytes or less")));
    char *words = strdup(tags_message());
    EXPECT(TAGS_DENIED, tagkv_authenticate(db, "nobody", secret));
    assert_string_equal(tags_message(), words);
    free(words);
    EXPECT(TAGS_DENIED, tagkv_authenticate(db, TAGKV_OWNER, text("")));
    assert_false(any_file_has(secret.data));
}

/* ---- Regions ---- */

TEST(test_record_is_put_exported_and_copied_only_where_it_may_be)
{
    EXPECT(TAGS_DENIED, TRY_KEEP(db, 'a', ADD(REGION("eu"))));
    OK(tagkv_set_policy(db, &(tagkv_policy){.region = "eu"}));
    KEEP(db, 'a', .subject = "ann", ADD(REGION("EU"), REGION("ch")));
    KEEP(db, 'b', .subject = "bob");
    EXPECT(TAGS_DENIED, TRY_KEEP(db, 'c', ADD(REGION("us"))));
    EXPECT(TAGS_DENIED, TRY_KEEP(db, 'a', .remove = &REGION("eu"), .remove_count = 1));
    HOLDS(db, "ab");

    EXPECT(TAGS_DENIED, try_export(db, "ann", "us"));
    EXPECT(TAGS_DENIED, try_export(db, NULL, "us"));
    OK(try_export(db, "ann", "ch"));
    OK(try_export(db, "bob", "us"));
    EXPECT(TAGS_DENIED, tagkv_backup_to(db, COPY, &(tagkv_destination){.region = "us"}));
    assert_null(fopen(COPY, "r"));
    EXPECT(TAGS_DENIED, tagkv_set_policy(db, &(tagkv_policy){.region = "us"}));
    EXPECT(TAGS_DENIED, tagkv_set_policy(db, &(tagkv_policy){.region = ""}));
    OK(tagkv_backup_to(db, COPY, &(tagkv_destination){.region = "ch"}));
    tags_options options = database_options(RELAXED);
    EXPECT(TAGS_DENIED, tagkv_restore(COPY, &options, "restored.tags",
                                      &(tagkv_restoration){.region = "us"}, NULL));
    assert_null(fopen("restored.tags", "r"));

    OK(tagkv_delete(db, key_of('a')));
    OK(tagkv_set_policy(db, &(tagkv_policy){.region = "us"}));
}

TEST(test_regions_of_a_namespace_bind_all_of_it)
{
    OK(tagkv_set_policy(db, &(tagkv_policy){.region = "eu"}));
    tagkv *shop = new_namespace("shop");
    OK(tagkv_put(shop, key_of('a'), value_of('a')));
    EXPECT(TAGS_DENIED, tagkv_set_regions(db, text("shop"), (const char *[]){"us"}, 1));
    OK(tagkv_set_regions(db, text("shop"), (const char *[]){"ch", "eu"}, 2));
    EXPECT(TAGS_DENIED, try_export(shop, NULL, "us"));
    EXPECT(TAGS_DENIED, tagkv_backup_to(db, COPY, &(tagkv_destination){.region = "us"}));
    EXPECT(TAGS_DENIED, tagkv_set_policy(db, &(tagkv_policy){.region = "us"}));
    OK(tagkv_set_regions(db, text("shop"), NULL, 0));
    OK(tagkv_backup_to(db, COPY, &(tagkv_destination){.region = "us"}));
    OK(tagkv_close(shop));
}

/* ---- Bad input ---- */

TEST(test_bad_metadata_is_refused_and_the_transaction_goes_on)
{
    char longest[TAGKV_MAX_TEXT + 2] = "";
    memset(longest, 'x', TAGKV_MAX_TEXT + 1);
    char words[TAGKV_MAX_TERMS + 1][8];
    tagkv_term many[TAGKV_MAX_TERMS + 1];
    for (size_t i = 0; i < COUNT(many); i++) {
        snprintf(words[i], sizeof words[i], "p%zu", i);
        many[i] = PURPOSE(words[i]);
    }
    const tagkv_metadata bad[] = {
        {.subject = " ann"},  {.subject = "a\nb"},
        {.subject = longest}, {ADD(PURPOSE(""))},
        {ADD(PURPOSE(NULL))}, {ADD(PURPOSE("ads "))},
        {ADD({99, "stray"})}, {.add = many, .add_count = COUNT(many)},
    };
    tagkv_txn txn;
    OK(tagkv_begin(db, &txn));
    for (size_t i = 0; i < COUNT(bad); i++) {
        tagkv_change changes[] = {{.key = key_of('a'), .value = value_of('a')},
                                  {.key = key_of('b'), .value = value_of('b')}};
        tags_status status = tagkv_txn_write_records(
            &txn, changes, (tagkv_metadata[]){{.subject = "ann"}, bad[i]}, 2);
        EXPECT(status == TAGS_LIMIT ? TAGS_LIMIT : TAGS_INVALID, status);
    }
    OK(tagkv_txn_put_record(
        &txn, key_of('c'), value_of('c'),
        &(tagkv_metadata){.subject = longest + 1, .add = many, .add_count = TAGKV_MAX_TERMS}));
    EXPECT(TAGS_LIMIT, tagkv_txn_amend(&txn, key_of('c'), &(tagkv_metadata){ADD(PURPOSE("more"))}));
    OK(tagkv_commit(&txn));
    HOLDS(db, "c");
    EXPECT(TAGS_INVALID, tagkv_erase(db, &(tagkv_query){0}, &(tagkv_receipt){0}));
    EXPECT(TAGS_INVALID, tagkv_erase(db, &(tagkv_query){.subject = ""}, &(tagkv_receipt){0}));
    HOLDS(db, "c");
}

TEST(test_longest_key_takes_metadata)
{
    tags_bytes key = noise(1, TAGKV_MAX_KEY_SIZE);
    tagkv_metadata metadata = {.subject = "ann", .expires_ms = START_MS + 1, ADD(PURPOSE("ads"))};
    OK(tagkv_put_record(db, key, text(""), &metadata));
    OK(tagkv_put_record(db, text(""), text(""), &metadata));
    assert_int_equal(count_found(db, (tagkv_query){.terms = &PURPOSE("ads"), .term_count = 1}), 2);
    assert_int_equal(erase_subject(db, "ann").records, 2);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_every_read_obeys_its_purpose_and_the_objections),
        CASE(test_purpose_refuses_plain_pairs_in_a_store_that_has_nothing_else),
        CASE(test_objection_covers_later_records_whatever_their_writer_says),
        CASE(test_grant_for_a_purpose_serves_no_other),
        CASE(test_each_operation_needs_its_own_grant),
        CASE(test_writer_cannot_read_a_refused_record_by_a_side_door),
        CASE(test_grant_holds_only_for_its_period),
        CASE(test_revocation_holds_at_once_in_an_open_snapshot_and_cursor),
        CASE(test_name_that_is_used_again_inherits_nothing),
        CASE(test_principal_cannot_do_what_is_the_owners),
        CASE(test_secret_is_checked_and_never_stored),
        CASE(test_record_is_put_exported_and_copied_only_where_it_may_be),
        CASE(test_regions_of_a_namespace_bind_all_of_it),
        CASE(test_bad_metadata_is_refused_and_the_transaction_goes_on),
        CASE(test_longest_key_takes_metadata),
    };
    return RUN_BOTH_WAYS(cases, argc, argv);
}
