/* A fresh file system for each test, which must pass both checks when the test ends. */
#ifndef TESTS_FS_FIXTURE_H
#define TESTS_FS_FIXTURE_H

#include "model/fs.h"
#include "support.h"

#include <errno.h>
#include <unistd.h>

extern struct fs *fs;
extern fs_id top;

int fs_set_up(void **state);
int fs_tear_down(void **state);

#define FS_CASE(name) cmocka_unit_test_setup_teardown(name, fs_set_up, fs_tear_down)

#define FAILS(error, call) assert_int_equal(call, error)
#define WORKS(call) FAILS(0, call)

/* Closes the store and opens it again, without tidying. */
void remount(struct fs_options options);

struct fs_name name_in(fs_id directory, const char *text);

/* ---- Calls that must succeed ---- */

fs_id make(fs_id directory, const char *name, mode_t mode);
fs_id make_file(const char *name, tags_bytes bytes); /* in the top directory */
fs_id find(fs_id directory, const char *name);       /* or 0 */
struct stat stat_of(fs_id id);
void resize(fs_id id, uint64_t size);
bool is_secure(fs_id id);
int64_t seek(fs_id id, uint64_t offset, int whence); /* or -1 for ENXIO */

/* Unlinks a file's last name in the top directory, and reclaims it. */
void delete_file(const char *name);

/* Up to FS_MAX_READ bytes. Valid until the next call. */
tags_bytes read_at(fs_id id, uint64_t offset, size_t size);

/* Writes a word at the start of each of `count` blocks, `stride` bytes apart. */
void scatter(fs_id id, const char *word, size_t count, uint64_t stride);

#endif
