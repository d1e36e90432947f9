/*
 * What the tests of personal data share: a database, a calendar that stands still until a test
 * moves it, and ways to ask every kind of read at once.
 */
#ifndef TESTS_PRIVACY_FIXTURE_H
#define TESTS_PRIVACY_FIXTURE_H

#include "support.h"

#include <tags/privacy.h>

#define DATABASE "people.tags"
#define LEDGER DATABASE ".erasures"
#define COPY "copy.tags"

#define START_MS UINT64_C(1600000000000)
#define MINUTE_MS UINT64_C(60000)
#define DAY_MS (MINUTE_MS * 60 * 24)

/* ---- The fixture ---- */

extern tagkv *db;
extern bool encrypted;

int set_up_database(void **state);
int tear_down_database(void **state);

#undef CASE
#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up_database, tear_down_database)

/* Runs the cases that match argv[1] on plain stores, and then on encrypted ones. */
#define RUN_BOTH_WAYS(cases, argc, argv) run_both_ways(cases, COUNT(cases), argc, argv)
int run_both_ways(const struct CMUnitTest *cases, size_t count, int argc, char **argv);

/* For a case that means something in only one of the two. */
#define ONLY_IF(condition)                                                                         \
    if (!(condition)) {                                                                            \
        skip();                                                                                    \
    }

/* Copies of an encrypted store open with these too, since they name its keyring. */
tags_options database_options(enum open_mode mode);

/* These close `db` first if it is open, after tagkv_check. */
void close_database(void);
void open_database(const char *path, enum open_mode mode);

/* Runs `work` in a child that opens DATABASE, and is killed without closing it. */
void work_and_die(enum open_mode mode, void (*work)(void));

/* ---- The calendar, which is what the library is told for CLOCK_REALTIME ---- */

uint64_t calendar_now(void);
void calendar_advance(uint64_t milliseconds);

/* Lets it run at the true speed, until the next test. */
void calendar_release(void);

/* Polls, and fails only after far longer than anything should take. */
void wait_until(bool (*condition)(void));

/* ---- Records, each known by a letter: 'a' has the key "key-a" and the value "value-a" ---- */

#define LETTERS 26

#define PURPOSE(text) ((tagkv_term){TAGKV_PURPOSE, text})
#define OBJECTION(text) ((tagkv_term){TAGKV_OBJECTION, text})
#define REGION(text) ((tagkv_term){TAGKV_REGION, text})
#define ADD(...)                                                                                   \
    .add = (tagkv_term[]){__VA_ARGS__}, .add_count = COUNT(((tagkv_term[]){__VA_ARGS__}))

tags_bytes key_of(char letter);
tags_bytes value_of(char letter);

#define TRY_KEEP(ns, letter, ...)                                                                  \
    tagkv_put_record(ns, key_of(letter), value_of(letter), &(tagkv_metadata){__VA_ARGS__})
#define KEEP(ns, letter, ...) OK(TRY_KEEP(ns, letter, __VA_ARGS__))

/* Numbered records, whose keys are `word`-key-N and whose values repeat `word`-value. */
void keep_many(tagkv *ns, const char *word, size_t count, const tagkv_metadata *metadata);

tags_status try_get(tagkv *ns, char letter);
uint64_t count_keys(tagkv *ns);
uint64_t count_found(tagkv *ns, tagkv_query query);
tagkv_receipt erase_subject(tagkv *ns, const char *subject);
tagkv *new_namespace(const char *name);
void set_audit(tagkv_audit_mode mode);

/* Grants in the default namespace, for good, and returns a handle that names `purpose`. */
tagkv *admit(const char *principal, unsigned operations, const char *purpose);

/* Gets, batches, scans, searches and cursors both ways must all give just these, in order. */
#define SEES(txn, letters) assert_string_equal(letters_seen(txn), letters)
#define HOLDS(ns, letters) assert_string_equal(letters_held(ns, NULL), letters)
#define HOLDS_FOR(ns, purpose, letters) assert_string_equal(letters_held(ns, purpose), letters)
const char *letters_seen(tagkv_txn *txn);
const char *letters_held(tagkv *ns, const char *purpose);

/* ---- The files ---- */

bool file_has(const char *path, const char *word);
bool any_file_has(const char *word);
void copy_file(const char *from, const char *to);

/* ---- The log ---- */

/*
 * A line for each event: principal, action, outcome, namespace, subject, key and purpose, with "-"
 * for what is absent and "(erased)" for a subject who is. Valid until the next call.
 */
const char *log_of(tagkv *handle, tagkv_filter filter);

/* How often `words` occur in the whole log. */
size_t times_logged(const char *words);

#endif
