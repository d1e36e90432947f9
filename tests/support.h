/* What the tests of libtags share: a fresh store for each test, and short ways to use it. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <tags/tags.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

#include <cmocka.h>

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* ---- The fixture: each test runs in a folder of its own, with a store open at STORE_PATH ---- */

#define STORE_PATH "store.tags"

extern tags_store *store;
extern tags_id root;
extern tags_type type;

/* The store must pass tags_check when the fixture closes it, unless the test sets this. */
extern bool left_damaged;
void print_finding(void *context, const char *finding);

/* Adds a line to `findings`. */
void note_finding(void *context, const char *finding);
extern char findings[64 * KIB];

int set_up(void **state);
int tear_down(void **state);

/* Sets `root` and `type` for a new store. */
void name_root_and_type(void);

#define TEST(name) static void name(void **state __attribute__((unused)))
#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

/* Runs the cases, or those that match the pattern in argv[1]. */
#define RUN_CASES(cases, argc, argv)                                                               \
    (cmocka_set_test_filter((argc) > 1 ? (argv)[1] : "*"),                                         \
     cmocka_run_group_tests(cases, NULL, NULL) != 0)

#define EXPECT(status, call) expect_status(status, call, #call, __FILE__, __LINE__)
#define OK(call) EXPECT(TAGS_OK, call)

void expect_status(tags_status wanted, tags_status got, const char *call, const char *file,
                   int line);

/* The latest message must contain these words. */
void assert_said(const char *words);

enum open_mode {
    DURABLE,
    RELAXED,
    READ_ONLY,
};

/* If set, options_for gives it. $TAGS_TEST_PASSPHRASE sets it, to run any test encrypted. */
extern const char *passphrase;

/* Options that do not create, and wait only briefly. */
tags_options options_for(enum open_mode mode);
void close_store(void);

/* Closes the store first if it is open. */
void reopen(enum open_mode mode);
tags_stats current_stats(void);

/* ---- Calls that must succeed ---- */

tags_group *begin(void);
tags_group *begin_read(void);
tags_group *begin_nested(tags_group *parent);
tags_id new_snode(tags_group *group, unsigned mode);
tags_id new_node(tags_group *group, tags_id snode, const char *string);
tags_id put(tags_group *group, tags_id source, tags_label label, tags_bytes bytes);
tags_info info_of(tags_group *group, tags_id id);

/* Puts a leaf on the root, in a group of its own. */
void commit_leaf(tags_label label, tags_bytes bytes);

tags_edge follow(tags_group *group, tags_id source, tags_label label);
void assert_bytes(tags_bytes got, tags_bytes wanted);
void assert_leaf(tags_group *group, tags_id source, tags_label label, tags_bytes wanted);

/* Leaves that hold one number, under a numbered label on the root. */
void put_number(tags_group *group, uint64_t key, uint64_t value);
uint64_t get_number(tags_group *group, uint64_t key);

tags_bytes text(const char *string);
tags_label named(const char *name);
tags_label numbered(uint64_t number);

/* ---- Seeded data ---- */

/* $TAGS_TEST_SEED, or 1. */
uint64_t first_seed(void);
uint64_t random_below(uint64_t *seed, uint64_t bound);

/* Up to 16 MiB that depend only on the seed. They stay valid for the whole run. */
tags_bytes noise(uint64_t seed, size_t size);

/* A word, repeated to fill up to 16 MiB. Valid until the next call. */
tags_bytes repeated(const char *word, size_t size);

/* ---- The raw file ---- */

typedef struct file_image {
    uint8_t *data; /* the caller frees it */
    size_t size;
} file_image;

file_image read_file(const char *path);
void write_file(const char *path, const void *data, size_t size);

/* As `cp --sparse=always` would, for a size in whole blocks. */
void write_sparse_file(const char *path, const void *data, size_t size);
void assert_file_holds(const char *path, const void *data, size_t size);
bool file_contains(const char *word);

/* Keeps a file's blocks in sight after it has lost its name, without counting as an opener. */
int watch_file(const char *path);
bool watched_file_is_zero(int watch);

/* ---- Processes ---- */

/* Forks with the store closed. A failed check in the child aborts the child. */
pid_t fork_child(void);

/* Waits for a child, which must have ended by SIGKILL. */
void reap_killed(pid_t child);

/* Runs `work` in a child that opens the store, and is killed without closing it. */
void run_and_die(enum open_mode mode, void (*work)(void));

#endif
