/*
 * Each piece of work is run once for every system call and allocation that it makes, with that one
 * failing. Every call must then succeed or name the cause, and nothing may leak. Afterwards the
 * store must pass its check, hold just the groups that committed, and no byte of any other value.
 */
#include "inject.h"
#include "support.h"

#include <tags/tagkv.h>

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define NEW_PATH "new.tags"
#define KEYS 400
#define WORD_SIZE 12
#define STEP_LABELS 1000 /* each step leaves an empty leaf, numbered from here */
#define NO_STEP UINT_MAX
#define PATIENCE_S 120

/* The other builds try every call. This one is far slower, and is there to look for races. */
#if defined(TAGS_THREAD_SANITIZER)
#define STRIDE 5
#else
#define STRIDE 1
#endif

/* A group that gives a run of keys values of one size, or with size 0 deletes them. */
static const struct step {
    unsigned first;
    unsigned count;
    size_t size;
} steps[] = {
    {0, 3, 100},  {1, 1, 5000}, {2, 1, 0},   {10, 300, 300},   {4, 1, 1100 * KIB},
    {20, 270, 0}, {4, 1, 0},    {0, 2, 900}, {5, 1, 20 * KIB},
};

/* What is known of the steps, a bit for each. */
static struct outcome {
    uint64_t committed;
    uint64_t unsure; /* its commit gave TAGS_IO */
    unsigned errors;
    bool made_new;
} outcome;

/* ---- Calls that may fail ---- */

static char complaint[1024];
static bool saw_no_memory;

static void forget_message(void)
{
    tags_store *none;
    tags_open("", &(tags_options){0}, &none);
}

/* Complains later, since cmocka allocates. */
static bool works(tags_status status)
{
    const char *message = tags_message();
    bool names_cause =
        status == TAGS_NO_MEMORY ||
        (status == TAGS_FULL && strstr(message, ".tags: ") && strstr(message, "No space")) ||
        (status == TAGS_IO && strstr(message, ".tags: "));
    if (status != TAGS_OK && !names_cause && complaint[0] == '\0') {
        snprintf(complaint, sizeof complaint, "status %d: %s", status, message);
    }
    outcome.errors += status != TAGS_OK;
    saw_no_memory |= status == TAGS_NO_MEMORY;
    forget_message();
    return status == TAGS_OK;
}

/* Repeats a word that names the step and the key, so that any piece of it can be traced. */
static tags_bytes value_of(unsigned step, unsigned key)
{
    static char bytes[2 * MIB];
    size_t size = steps[step].size;
    snprintf(bytes, sizeof bytes, "<value%u:%03u>", step, key);
    for (size_t done = WORD_SIZE; done < size; done *= 2) {
        memcpy(bytes + done, bytes, done < size - done ? done : size - done);
    }
    return (tags_bytes){bytes, size};
}

static bool make_changes(tags_group *group, unsigned step)
{
    tags_id top;
    bool going = works(tags_root(group, &top));
    for (unsigned key = steps[step].first; going && key < steps[step].first + steps[step].count;
         key++) {
        tags_change change = {numbered(key), steps[step].size == 0, .bytes = value_of(step, key)};
        going = works(tags_apply(group, top, &change, 1));
    }
    return going &&
           works(tags_put_leaf(group, top, numbered(STEP_LABELS + step), 0, text(""), NULL));
}

static void finish_step(tags_group *group, unsigned step)
{
    if (!make_changes(group, step)) {
        tags_abort(group);
        return;
    }
    tags_status status = tags_commit(group);
    outcome.committed |= (uint64_t)works(status) << step;
    outcome.unsure |= (uint64_t)(status == TAGS_IO) << step;
}

static void run_steps(unsigned first, unsigned end)
{
    tags_group *group;
    for (unsigned step = first; step < end; step++) {
        if (works(tags_begin(store, &group))) {
            finish_step(group, step);
        }
    }
}

static bool try_open(enum open_mode mode)
{
    tags_options options = options_for(mode);
    options.erase_wait_ms = PATIENCE_S * 1000;
    return works(tags_open(STORE_PATH, &options, &store));
}

static void try_close(void)
{
    works(tags_close(store));
    store = NULL;
}

/* ---- What must hold afterwards ---- */

static void replay_steps(tags_group *group, unsigned *model)
{
    memset(model, 0xff, KEYS * sizeof *model);
    for (unsigned step = 0; step < COUNT(steps); step++) {
        bool found = follow(group, root, numbered(STEP_LABELS + step)).found;
        if ((outcome.unsure >> step & 1) == 0) {
            assert_int_equal(found, outcome.committed >> step & 1);
        }
        for (unsigned i = 0; found && i < steps[step].count; i++) {
            model[steps[step].first + i] = steps[step].size == 0 ? NO_STEP : step;
        }
    }
}

static void assert_no_other_value_in(const char *path, const unsigned *model)
{
    file_image image = read_file(path);
    image.data[image.size] = '\0';
    const char *end = (const char *)image.data + image.size;
    for (const char *at = (const char *)image.data;
         (at = memchr(at, '<', (size_t)(end - at))) != NULL; at++) {
        if (end - at >= WORD_SIZE && memcmp(at, "<value", 6) == 0 && at[WORD_SIZE - 1] == '>') {
            unsigned step = (unsigned)(at[6] - '0');
            unsigned key = (unsigned)strtoul(at + 8, NULL, 10);
            assert_int_equal(model[key], step);
            at += steps[step].size - WORD_SIZE;
        }
    }
    free(image.data);
}

static void verify_store(const char *path)
{
    unsigned model[KEYS];
    OK(tags_open(path, NULL, &store));
    tags_group *group = begin_read();
    replay_steps(group, model);
    for (unsigned key = 0; key < KEYS; key++) {
        tags_edge edge = follow(group, root, numbered(key));
        assert_int_equal(edge.found, model[key] != NO_STEP);
        if (edge.found) {
            assert_bytes(edge.bytes, value_of(model[key], key));
        }
    }
    tags_abort(group);
    close_store();
    assert_no_other_value_in(path, model);
}

static int count_entries(const char *folder)
{
    int count = -2; /* "." and ".." */
    DIR *listing = opendir(folder);
    assert_non_null(listing);
    while (readdir(listing) != NULL) {
        count++;
    }
    closedir(listing);
    return count;
}

/* ---- Trying every call ---- */

struct trial {
    void (*work)(void);
    void (*verify_new)(void); /* of the store at NEW_PATH, if the work made one */
};

static char attempt[128];

static void verify(const struct trial *trial)
{
    assert_int_equal(access(NEW_PATH, F_OK) == 0, outcome.made_new);
    assert_int_equal(count_entries("."), 1 + outcome.made_new);
    inject_start(FAIL_ONCE, 0); /* for its quick syncs */
    verify_store(STORE_PATH);
    if (outcome.made_new) {
        trial->verify_new();
        unlink(NEW_PATH);
    }
    inject_stop();
}

/* Returns whether the work made as many as `nth` calls. */
static bool try_fault(const struct trial *trial, enum fault fault, long nth)
{
    int descriptors = count_entries("/proc/self/fd");
    alarm(PATIENCE_S);
    saw_no_memory = false;
    forget_message();
    inject_start(fault, nth);
    trial->work();
    struct injection injection = inject_stop();
    snprintf(attempt, sizeof attempt, "fault %d at call %ld, %s", fault, nth,
             injection.call == NULL ? "which never came" : injection.call);
    assert_string_equal(complaint, "");
    assert_true(!saw_no_memory || injection.error == ENOMEM);
    assert_true(outcome.errors == 0 || (injection.call != NULL && fault != INTERRUPT));
    assert_int_equal(injection.leaked, 0);
    assert_int_equal(count_entries("/proc/self/fd"), descriptors);
    verify(trial);
    attempt[0] = '\0';
    return injection.call != NULL;
}

/* Each attempt starts from the store as it is now, with the holes that it has. */
static void try_every_fault(struct trial trial)
{
    close_store();
    struct stat file;
    assert_int_equal(stat(STORE_PATH, &file), 0);
    file_image image = read_file(STORE_PATH);
    struct outcome before = outcome;
    unsigned attempts = 0;
    unsigned with_errors = 0;
    for (enum fault fault = FAIL_ONCE; fault <= INTERRUPT; fault++) {
        bool more = true;
        for (long nth = 1; more; nth += STRIDE, attempts++) {
            outcome = before;
            (file.st_blocks * 512 < file.st_size ? write_sparse_file
                                                 : write_file)(STORE_PATH, image.data, image.size);
            more = try_fault(&trial, fault, nth) && fault != INTERRUPT;
            with_errors += outcome.errors > 0;
        }
    }
    free(image.data);
    print_message("%u attempts, %u with errors\n", attempts, with_errors);
    assert_true(with_errors > attempts / 2);
}

static int tear_down_trial(void **state)
{
    inject_stop();
    alarm(0);
    if (attempt[0] != '\0') {
        print_error("after %s\n", attempt);
    }
    attempt[0] = complaint[0] = '\0';
    outcome = (struct outcome){0};
    inject_plain_file_system = false;
    return tear_down(state);
}

#define TRIAL_CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down_trial)

/* ---- The work ---- */

static void create(void)
{
    tags_options options = options_for(DURABLE);
    options.create = true;
    outcome.made_new = works(tags_open(NEW_PATH, &options, &store));
    try_close();
}

static void verify_empty(void)
{
    OK(tags_open(NEW_PATH, NULL, &store));
    assert_int_equal(current_stats().snodes, 1);
    close_store();
}

TEST(test_creation_makes_a_whole_store_or_nothing)
{
    try_every_fault((struct trial){create, verify_empty});
}

TEST(test_creation_without_nameless_files_makes_a_whole_store_or_nothing)
{
    inject_plain_file_system = true;
    try_every_fault((struct trial){create, verify_empty});
}

static void kill_at_every_call(struct trial trial)
{
    for (long nth = 1, status = -1; status != 0; nth++) {
        pid_t child = fork_child();
        if (child == 0) {
            inject_start(KILL, nth);
            trial.work();
            _exit(0);
        }
        int ending;
        assert_int_equal(waitpid(child, &ending, 0), child);
        assert_true(ending == 0 ? nth > 10 : WTERMSIG(ending) == SIGKILL);
        status = ending;
        outcome.made_new = ending == 0 || access(NEW_PATH, F_OK) == 0;
        verify(&trial);
    }
}

TEST(test_killed_creation_leaves_a_whole_store_or_nothing)
{
    kill_at_every_call((struct trial){create, verify_empty});
}

static void abort_a_nested_group(unsigned step)
{
    tags_group *group;
    tags_group *nested;
    if (works(tags_begin(store, &group))) {
        if (works(tags_begin_nested(group, &nested))) {
            make_changes(nested, step + 1);
            tags_abort(nested);
        }
        finish_step(group, step);
    }
}

static void write_in_a_session(unsigned step)
{
    tags_session *session;
    tags_group *group;
    if (works(tags_open_session(store, root, TAGS_READ | TAGS_WRITE, 0, &session))) {
        if (works(tags_session_begin(session, &group))) {
            finish_step(group, step);
        }
        tags_close_session(session);
    }
}

static void write_durably(void)
{
    if (try_open(DURABLE)) {
        run_steps(0, 3);
        works(tags_sync(store));
        abort_a_nested_group(7);
        write_in_a_session(8);
        try_close();
    }
}

TEST(test_small_durable_groups_and_sessions_survive_any_failure)
{
    try_every_fault((struct trial){write_durably, NULL});
}

static void grow_and_shrink(void)
{
    if (try_open(RELAXED)) {
        run_steps(3, 7);
        try_close();
    }
}

TEST(test_growth_and_erasure_survive_any_failure)
{
    try_every_fault((struct trial){grow_and_shrink, NULL});
}

static void write_and_leave_a_group_open(void)
{
    run_steps(0, 4);
    make_changes(begin(), 8);
}

static void recover(void)
{
    for (enum open_mode mode = READ_ONLY; mode != DURABLE; mode--) {
        if (try_open(mode)) {
            works(tags_check(store, NULL, NULL));
            try_close();
        }
    }
}

TEST(test_recovery_and_check_survive_any_failure)
{
    run_and_die(RELAXED, write_and_leave_a_group_open);
    outcome.committed = 0xf;
    try_every_fault((struct trial){recover, NULL});
}

static void write_a_little(void)
{
    if (try_open(RELAXED)) {
        run_steps(7, 9);
        try_close();
    }
}

TEST(test_writes_to_a_sparse_copy_survive_any_failure)
{
    run_steps(0, 3);
    close_store();
    file_image image = read_file(STORE_PATH);
    write_sparse_file(STORE_PATH, image.data, image.size);
    free(image.data);
    try_every_fault((struct trial){write_a_little, NULL});
}

static void compact(void)
{
    if (try_open(RELAXED)) {
        works(tags_compact(store));
        try_close();
    }
}

TEST(test_compaction_survives_any_failure)
{
    run_steps(3, 9);
    try_every_fault((struct trial){compact, NULL});
}

static void back_up(void)
{
    if (try_open(READ_ONLY)) {
        outcome.made_new = works(tags_backup(store, NEW_PATH, 0));
        try_close();
    }
}

static void verify_copy(void)
{
    verify_store(NEW_PATH);
}

TEST(test_backup_is_whole_or_absent_after_any_failure_or_kill)
{
    run_steps(0, 4);
    try_every_fault((struct trial){back_up, verify_copy});
    kill_at_every_call((struct trial){back_up, verify_copy});
}

static uint64_t losses;

static void salvage(void)
{
    outcome.made_new = works(tags_salvage(STORE_PATH, NULL, NEW_PATH, 0, NULL, NULL, &losses));
}

static void verify_salvaged(void)
{
    assert_int_equal(losses, 0);
    verify_copy();
}

TEST(test_salvage_takes_no_failure_for_a_loss)
{
    run_and_die(RELAXED, write_and_leave_a_group_open);
    outcome.committed = 0xf;
    try_every_fault((struct trial){salvage, verify_salvaged});
}

static tags_status pairs_written;

static void use_tagkv(void)
{
    tagkv *db;
    void *value = NULL;
    size_t size;
    tags_options options = options_for(DURABLE);
    options.create = true;
    tagkv_change changes[] = {{text("a"), text("1"), false, false},
                              {text("b"), text("2"), false, false}};
    pairs_written = TAGS_FULL;
    if (works(tagkv_open(NEW_PATH, &options, &db))) {
        pairs_written = tagkv_write(db, changes, COUNT(changes));
        if (works(pairs_written) && works(tagkv_get(db, text("b"), &value, &size))) {
            free(value);
        }
        works(tagkv_close(db));
    }
    outcome.made_new = db != NULL;
}

static void verify_pairs(void)
{
    tagkv *db;
    tagkv_stats stats;
    OK(tagkv_open(NEW_PATH, NULL, &db));
    OK(tagkv_get_stats(db, &stats));
    OK(tagkv_close(db));
    assert_true(stats.keys == 2 ? pairs_written == TAGS_OK || pairs_written == TAGS_IO
                                : stats.keys == 0 && pairs_written != TAGS_OK);
    OK(tags_open(NEW_PATH, NULL, &store));
    close_store();
}

TEST(test_tagkv_survives_any_failure)
{
    try_every_fault((struct trial){use_tagkv, verify_pairs});
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        TRIAL_CASE(test_creation_makes_a_whole_store_or_nothing),
        TRIAL_CASE(test_creation_without_nameless_files_makes_a_whole_store_or_nothing),
        TRIAL_CASE(test_killed_creation_leaves_a_whole_store_or_nothing),
        TRIAL_CASE(test_small_durable_groups_and_sessions_survive_any_failure),
        TRIAL_CASE(test_growth_and_erasure_survive_any_failure),
        TRIAL_CASE(test_recovery_and_check_survive_any_failure),
        TRIAL_CASE(test_writes_to_a_sparse_copy_survive_any_failure),
        TRIAL_CASE(test_compaction_survives_any_failure),
        TRIAL_CASE(test_backup_is_whole_or_absent_after_any_failure_or_kill),
        TRIAL_CASE(test_salvage_takes_no_failure_for_a_loss),
        TRIAL_CASE(test_tagkv_survives_any_failure),
    };
    return RUN_CASES(cases, argc, argv);
}
