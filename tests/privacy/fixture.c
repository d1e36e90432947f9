#include "fixture.h"

#include <dirent.h>
#include <signal.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

#define PATIENCE_MS 30000

tagkv *db;
bool encrypted;

/* ---- The calendar ---- */

static _Atomic uint64_t calendar_ms = START_MS;
static _Atomic uint64_t released_at_ms; /* by the monotonic clock; 0 while it stands still */

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names
int __real_clock_gettime(clockid_t clock, struct timespec *time);
int __wrap_clock_gettime(clockid_t clock, struct timespec *time);

static uint64_t monotonic_ms(void)
{
    struct timespec now;
    __real_clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
    if (clock != CLOCK_REALTIME && clock != CLOCK_REALTIME_COARSE) {
        return __real_clock_gettime(clock, time);
    }
    uint64_t now = calendar_now();
    *time = (struct timespec){(time_t)(now / 1000), (long)(now % 1000) * 1000000};
    return 0;
}
// NOLINTEND(bugprone-reserved-identifier)

uint64_t calendar_now(void)
{
    uint64_t released = released_at_ms;
    return calendar_ms + (released == 0 ? 0 : monotonic_ms() - released);
}

void calendar_advance(uint64_t milliseconds)
{
    calendar_ms += milliseconds;
}

void calendar_release(void)
{
    released_at_ms = monotonic_ms();
}

void wait_until(bool (*condition)(void))
{
    for (uint64_t start = monotonic_ms(); !condition(); usleep(20000)) {
        assert_true(monotonic_ms() - start < PATIENCE_MS);
    }
}

/* ---- The database ---- */

tags_options database_options(enum open_mode mode)
{
    tags_options options = options_for(mode);
    options.erase_wait_ms = 5000; /* the library's own thread may be reading */
    if (encrypted) {
        options.passphrase = text("known only to these tests");
        options.keyring = DATABASE ".keys";
        options.passphrase_cost = 4;
    }
    return options;
}

void close_database(void)
{
    if (db != NULL) {
        tags_status checked = tagkv_check(db, print_finding, NULL);
        tags_status closed = tagkv_close(db);
        db = NULL;
        OK(checked);
        OK(closed);
    }
}

void open_database(const char *path, enum open_mode mode)
{
    close_database();
    tags_options options = database_options(mode);
    options.create = mode != READ_ONLY;
    OK(tagkv_open(path, &options, &db));
}

int set_up_database(void **state)
{
    calendar_ms = START_MS;
    released_at_ms = 0;
    if (set_up(state) != 0) {
        return -1;
    }
    close_store();
    unlink(STORE_PATH);
    open_database(DATABASE, RELAXED);
    return 0;
}

int tear_down_database(void **state)
{
    close_database();
    return tear_down(state);
}

int run_both_ways(const struct CMUnitTest *cases, size_t count, int argc, char **argv)
{
    cmocka_set_test_filter(argc > 1 ? argv[1] : "*");
    int failures = _cmocka_run_group_tests("plain", cases, count, NULL, NULL);
    encrypted = true;
    failures += _cmocka_run_group_tests("encrypted", cases, count, NULL, NULL);
    return failures != 0;
}

void work_and_die(enum open_mode mode, void (*work)(void))
{
    close_database();
    pid_t child = fork_child();
    if (child == 0) {
        open_database(DATABASE, mode);
        work();
        raise(SIGKILL);
    }
    reap_killed(child);
}

/* ---- Records ---- */

static tags_bytes spell(char words[LETTERS][8], const char *stem, char letter)
{
    snprintf(words[letter - 'a'], sizeof words[0], "%s-%c", stem, letter);
    return text(words[letter - 'a']);
}

tags_bytes key_of(char letter)
{
    static char keys[LETTERS][8];
    return spell(keys, "key", letter);
}

tags_bytes value_of(char letter)
{
    static char values[LETTERS][8];
    return spell(values, "value", letter);
}

void keep_many(tagkv *ns, const char *word, size_t count, const tagkv_metadata *metadata)
{
    char key[64];
    char value[64];
    snprintf(value, sizeof value, "%s-value", word);
    tagkv_txn txn;
    OK(tagkv_begin(ns, &txn));
    for (size_t i = 0; i < count; i++) {
        snprintf(key, sizeof key, "%s-key-%zu", word, i);
        OK(tagkv_txn_put_record(&txn, text(key), repeated(value, i % 500 == 1 ? 20 * KIB : 60),
                                metadata));
    }
    OK(tagkv_commit(&txn));
}

tags_status try_get(tagkv *ns, char letter)
{
    void *value = NULL;
    size_t size;
    tags_status status = tagkv_get(ns, key_of(letter), &value, &size);
    if (status == TAGS_OK) {
        assert_bytes((tags_bytes){value, size}, value_of(letter));
        free(value);
    }
    return status;
}

uint64_t count_keys(tagkv *ns)
{
    tagkv_txn txn;
    uint64_t keys;
    OK(tagkv_begin_read(ns, &txn));
    OK(tagkv_txn_count(&txn, &keys));
    tagkv_abort(&txn);
    return keys;
}

uint64_t count_found(tagkv *ns, tagkv_query query)
{
    tagkv_txn txn;
    uint64_t total = 0;
    OK(tagkv_begin_read(ns, &txn));
    for (tagkv_search search = {0}; !search.done;) {
        tagkv_record records[100];
        size_t count;
        OK(tagkv_txn_find(&txn, &query, &search, true, records, COUNT(records), &count));
        total += count;
    }
    tagkv_abort(&txn);
    return total;
}

tagkv_receipt erase_subject(tagkv *ns, const char *subject)
{
    tagkv_receipt receipt;
    OK(tagkv_erase(ns, &(tagkv_query){.subject = subject}, &receipt));
    return receipt;
}

tagkv *new_namespace(const char *name)
{
    tagkv *ns;
    OK(tagkv_create_namespace(db, text(name), NULL));
    OK(tagkv_open_namespace(db, text(name), &ns));
    return ns;
}

void set_audit(tagkv_audit_mode mode)
{
    tagkv_policy policy;
    OK(tagkv_get_policy(db, &policy));
    policy.audit = mode;
    OK(tagkv_set_policy(db, &policy));
}

tagkv *admit(const char *principal, unsigned operations, const char *purpose)
{
    tagkv *handle;
    tags_bytes ns = text(TAGKV_DEFAULT_NAMESPACE);
    OK(tagkv_add_grant(db, principal,
                       &(tagkv_grant){.ns = ns, .operations = operations, .purpose = purpose}));
    OK(tagkv_open_as(db, principal, ns, purpose, &handle));
    return handle;
}

/* ---- Files ---- */

bool file_has(const char *path, const char *word)
{
    file_image image = read_file(path);
    bool found = memmem(image.data, image.size, word, strlen(word)) != NULL;
    free(image.data);
    return found;
}

bool any_file_has(const char *word)
{
    bool found = false;
    DIR *listing = opendir(".");
    assert_non_null(listing);
    for (struct dirent *entry; (entry = readdir(listing)) != NULL;) {
        found |= entry->d_type == DT_REG && file_has(entry->d_name, word);
    }
    closedir(listing);
    return found;
}

void copy_file(const char *from, const char *to)
{
    file_image image = read_file(from);
    write_file(to, image.data, image.size);
    free(image.data);
}

/* ---- The log ---- */

static const char *or_dash(const char *words)
{
    return words == NULL ? "-" : words;
}

static tags_status print_event(void *stream, const tagkv_event *event)
{
    tags_bytes ns = event->ns.data == NULL ? text("-") : event->ns;
    tags_bytes key = event->key.data == NULL ? text("-") : event->key;
    assert_true(!event->erased || (event->subject == NULL && event->key.data == NULL));
    fprintf(stream, "%s %s %s %.*s %s %.*s %s\n", event->principal,
            tagkv_action_name(event->action), tagkv_outcome_name(event->outcome), (int)ns.size,
            (const char *)ns.data, event->erased ? "(erased)" : or_dash(event->subject),
            (int)key.size, (const char *)key.data, or_dash(event->purpose));
    return TAGS_OK;
}

const char *log_of(tagkv *handle, tagkv_filter filter)
{
    static char *lines;
    size_t size;
    free(lines);
    FILE *stream = open_memstream(&lines, &size);
    tags_status status = tagkv_read_audit(handle, &filter, print_event, stream);
    fclose(stream);
    OK(status);
    return lines;
}

size_t times_logged(const char *words)
{
    size_t times = 0;
    for (const char *at = log_of(db, (tagkv_filter){0}); (at = strstr(at, words)) != NULL; at++) {
        times++;
    }
    return times;
}
