/* Readers, writers, erasure, revocation, expiry and the log, all at once. */
#include "fixture.h"

#include <pthread.h>
#include <stdatomic.h>

#define ROUNDS 150
#define RECORDS 8

static atomic_bool stopping;
static atomic_size_t reads;
static atomic_size_t faults; /* cmocka's checks are for the main thread */

static void note(bool as_it_should_be)
{
    if (!as_it_should_be) {
        fprintf(stderr, "a thread met a fault, after: %s\n", tags_message());
        faults++;
    }
}

static tags_bytes numbered_key(char key[2], char kind, size_t number)
{
    key[0] = kind;
    key[1] = (char)number;
    return (tags_bytes){key, 2};
}

static void put_set(char kind, const tagkv_metadata *metadata, uint64_t round)
{
    tagkv_txn txn;
    note(tagkv_begin(db, &txn) == TAGS_OK);
    for (size_t i = 0; i < RECORDS; i++) {
        char key[2];
        note(tagkv_txn_put_record(&txn, numbered_key(key, kind, i),
                                  (tags_bytes){&round, sizeof round}, metadata) == TAGS_OK);
    }
    note(tagkv_commit(&txn) == TAGS_OK);
}

static void *write_what_expires(void *unused)
{
    for (uint64_t round = 0; !stopping; round++) {
        put_set('e', &(tagkv_metadata){.subject = "eve", .expires_ms = calendar_now() + round % 3},
                round);
    }
    return unused;
}

/* Zelda's records come and go together, so a snapshot has all of one round or none. */
static void *read_zelda(void *unused)
{
    while (!stopping) {
        tagkv_txn txn;
        tagkv_record records[2 * RECORDS];
        size_t total = 0;
        note(tagkv_begin_read(db, &txn) == TAGS_OK);
        for (tagkv_search search = {0}; !search.done && total <= RECORDS && faults == 0;) {
            size_t count = 0;
            note(tagkv_txn_find(&txn, &(tagkv_query){.terms = &PURPOSE("care"), .term_count = 1},
                                &search, true, records + total, RECORDS, &count) == TAGS_OK);
            total += count;
        }
        note(total == 0 || total == RECORDS);
        for (size_t i = 1; i < total; i++) {
            note(memcmp(records[i].value.data, records[0].value.data, sizeof(uint64_t)) == 0);
        }
        tagkv_abort(&txn);
    }
    return unused;
}

static void *read_as_clerk(void *clerk)
{
    while (!stopping) {
        void *value = NULL;
        tags_status status = tagkv_get(clerk, text("lasting"), &value, &(size_t){0});
        note(status == TAGS_OK || status == TAGS_DENIED);
        reads += status == TAGS_OK;
        free(value);
    }
    return NULL;
}

static tags_status count_clerks_read(void *count, const tagkv_event *event)
{
    *(size_t *)count += event->action == TAGKV_ACT_READ && event->outcome == TAGKV_DONE;
    return TAGS_OK;
}

static void run_together(tagkv_audit_mode mode)
{
    stopping = false;
    reads = faults = 0;
    set_audit(mode);
    OK(tagkv_put_record(db, text("lasting"), text(""), &(tagkv_metadata){.subject = "ann"}));
    tagkv *clerk = admit("clerk", TAGKV_MAY_READ, NULL);
    calendar_release();
    void *(*const jobs[])(void *) = {write_what_expires, read_zelda, read_as_clerk, read_as_clerk};
    pthread_t threads[COUNT(jobs)];
    for (size_t i = 0; i < COUNT(jobs); i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, jobs[i], clerk), 0);
    }
    tagkv_grant grant = {.ns = text(TAGKV_DEFAULT_NAMESPACE), .operations = TAGKV_MAY_READ};
    for (uint64_t round = 0; round < ROUNDS || (reads == 0 && faults == 0); round++) {
        put_set('z', &(tagkv_metadata){.subject = "zelda", ADD(PURPOSE("care"))}, round);
        if (round % 30 == 0) {
            note(tagkv_erase(db, &(tagkv_query){.subject = "zelda"}, &(tagkv_receipt){0}) ==
                 TAGS_OK);
            note(tagkv_revoke(db, "clerk", grant.ns, NULL) == TAGS_OK);
            note(tagkv_add_grant(db, "clerk", &grant) == TAGS_OK);
        }
    }
    stopping = true;
    for (size_t i = 0; i < COUNT(jobs); i++) {
        pthread_join(threads[i], NULL);
    }
    OK(tagkv_close(clerk));
    assert_int_equal(faults, 0);
    size_t logged = 0;
    OK(tagkv_read_audit(db, &(tagkv_filter){.principal = "clerk"}, count_clerks_read, &logged));
    assert_int_equal(logged, reads);
    OK(tagkv_verify_audit(db, NULL, &(tagkv_verdict){0}));
}

TEST(test_batched_log_has_each_read_of_every_thread_once)
{
    run_together(TAGKV_BATCHED);
}

TEST(test_strict_log_has_each_read_of_every_thread_once)
{
    run_together(TAGKV_STRICT);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_batched_log_has_each_read_of_every_thread_once),
        CASE(test_strict_log_has_each_read_of_every_thread_once),
    };
    return RUN_BOTH_WAYS(cases, argc, argv);
}
