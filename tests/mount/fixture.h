/*
 * For tests of system calls on a real mount. They run under isolate.sh. Each starts in the root of
 * an empty TagFS, and passes only if the daemon then exits cleanly and `tagfs check` agrees.
 */
#ifndef TESTS_MOUNT_FIXTURE_H
#define TESTS_MOUNT_FIXTURE_H

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#include <cmocka.h>

#define KIB ((off_t)1 << 10)
#define MIB ((off_t)1 << 20)
#define GIB ((off_t)1 << 30)

enum {
    ROOT = 0,
    ALICE = 1001, /* each is a user and a group */
    BOB = 1002
};

#define mounted_test(test) cmocka_unit_test_setup_teardown(test, mount_empty, unmount_and_check)
#define PROMISE(name) static void name(__attribute__((unused)) void **state)

/* The result of a system call that must succeed. */
#define ok(call) succeeded((call), #call, __FILE__, __LINE__)
#define assert_fails(error, call) failed_with(error, (call), #call, __FILE__, __LINE__)

int succeeded(long result, const char *call, const char *file, int line);
void failed_with(int error, long result, const char *call, const char *file, int line);

/* Runs the tests, or those that match the pattern in the first argument. */
#define run_mounted_tests(tests, argc, argv)                                                       \
    (cmocka_set_test_filter((argc) > 1 ? (argv)[1] : "*"),                                         \
     cmocka_run_group_tests(tests, NULL, NULL))

int mount_empty(void **state);
int unmount_and_check(void **state);

/* Empties the kernel's caches, so that the next answers are the store's. Close all files first. */
void remount(void);

/* Kills the daemon and mounts again. Files that were open are closed. */
void crash_and_remount(void);

void become(uid_t user);

/* Like the shell's `>`. */
void put(const char *path, const char *text);

void assert_holds(const char *path, const char *text);
void assert_reads(int file, const char *text);
void assert_missing(const char *path);
struct stat stat_of(const char *path);
struct stat stat_of_open(int file);

void fill(int file, off_t offset, off_t size, char byte);
void assert_filled(int file, off_t offset, off_t size, char byte);

/* A name for each number, valid until the next call. */
const char *numbered(const char *prefix, int number);

#endif
