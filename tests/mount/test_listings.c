/* Directory listings, also while the directory changes. */
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "fixture.h"

enum {
    FILES = 1500 /* more than one reply to the kernel holds, or one buffer of readdir */
};

#define OLD "a-name-from-before-the-listing-"

static void make_empty(const char *prefix, int number)
{
    ok(mknod(numbered(prefix, number), S_IFREG | 0644, 0));
}

static DIR *open_listing(const char *path)
{
    DIR *directory = opendir(path);
    assert_non_null(directory);
    return directory;
}

static DIR *open_full_listing(void)
{
    for (int i = 0; i < FILES; i++) {
        make_empty(OLD, i);
    }
    return open_listing(".");
}

/* The number of the next name that begins with OLD, or -1 at the end. */
static int next_old(DIR *directory)
{
    errno = 0;
    for (const struct dirent *entry; (entry = readdir(directory)) != NULL;) {
        if (strncmp(entry->d_name, OLD, strlen(OLD)) == 0) {
            return (int)strtol(entry->d_name + strlen(OLD), NULL, 10);
        }
    }
    assert_int_equal(errno, 0);
    return -1;
}

/* Calls `change` after each name. Every name that it leaves alone must come exactly once. */
static void list_while(void (*change)(int number, int step))
{
    DIR *directory = open_full_listing();
    bool seen[FILES] = {0};
    int count = 0;
    for (int number; (number = next_old(directory)) >= 0; count++) {
        assert_false(seen[number]);
        seen[number] = true;
        change(number, count);
    }
    assert_int_equal(count, FILES);
    ok(closedir(directory));
}

static void add_three(int number, int step)
{
    (void)number;
    for (int i = 0; i < 3; i++) {
        make_empty("new", 3 * step + i);
    }
}

static void remove_it(int number, int step)
{
    (void)step;
    ok(unlink(numbered(OLD, number)));
}

static void rename_it(int number, int step)
{
    char renamed[32];
    snprintf(renamed, sizeof renamed, "renamed%d", step);
    ok(rename(numbered(OLD, number), renamed));
}

/* Another listing refills the kernel's cache of the directory under the first one. */
static void change_and_list_again(int number, int step)
{
    rename_it(number, step);
    if (step % 100 == 0) {
        DIR *other = open_listing(".");
        int left = 0;
        while (next_old(other) >= 0) {
            left++;
        }
        assert_int_equal(left, FILES - step - 1);
        ok(closedir(other));
    }
}

PROMISE(test_listing_while_the_directory_grows)
{
    list_while(add_three);
}

PROMISE(test_listing_while_the_directory_empties)
{
    list_while(remove_it);
}

PROMISE(test_listing_while_names_change)
{
    list_while(rename_it);
}

PROMISE(test_listing_beside_another_listing)
{
    list_while(change_and_list_again);
}

PROMISE(test_seekdir_returns_to_the_same_name)
{
    DIR *directory = open_full_listing();
    long places[FILES];
    int numbers[FILES];
    for (int i = 0; i < FILES; i++) {
        places[i] = telldir(directory);
        numbers[i] = next_old(directory);
    }
    remove_it(numbers[0], 0);
    for (int i = FILES - 1; i > 0; i -= 37) {
        seekdir(directory, places[i]);
        assert_int_equal(next_old(directory), numbers[i]);
    }
    ok(closedir(directory));
}

PROMISE(test_rewinddir_shows_what_changed)
{
    make_empty(OLD, 1);
    DIR *directory = open_listing(".");
    assert_int_equal(next_old(directory), 1);
    assert_int_equal(next_old(directory), -1);
    ok(rename(OLD "1", OLD "2"));
    rewinddir(directory);
    assert_int_equal(next_old(directory), 2);
    assert_int_equal(next_old(directory), -1);
    ok(closedir(directory));
}

static void assert_entries_match_stat(const char *path, int expected)
{
    DIR *directory = open_listing(path);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(directory)) != NULL; count++) {
        struct stat file;
        ok(fstatat(dirfd(directory), entry->d_name, &file, AT_SYMLINK_NOFOLLOW));
        if (entry->d_ino != file.st_ino || entry->d_type != IFTODT(file.st_mode)) {
            ok(closedir(directory));
            fail_msg("entry %d of %s disagrees with stat", count, path);
            return;
        }
    }
    ok(closedir(directory));
    assert_int_equal(count, expected);
}

PROMISE(test_entries_give_the_true_inode_and_type)
{
    ok(mkdir("from", 0755));
    ok(mkdir("to", 0755));
    ok(mkdir("from/d", 0755));
    ok(mkdir("from/d/folder", 0755));
    ok(symlink("target", "from/d/link"));
    ok(mkfifo("from/d/pipe", 0644));
    put("from/d/file", "");
    ok(rename("from/d", "to/d"));
    ok(renameat2(AT_FDCWD, "to/d/link", AT_FDCWD, "to/d/folder", RENAME_EXCHANGE));
    assert_entries_match_stat("to/d", 6);
    ok(rename("to/d/pipe", "to/d/file"));
    assert_entries_match_stat("to/d", 5);
    remount();
    assert_entries_match_stat("to/d", 5);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        mounted_test(test_listing_while_the_directory_grows),
        mounted_test(test_listing_while_the_directory_empties),
        mounted_test(test_listing_while_names_change),
        mounted_test(test_listing_beside_another_listing),
        mounted_test(test_seekdir_returns_to_the_same_name),
        mounted_test(test_rewinddir_shows_what_changed),
        mounted_test(test_entries_give_the_true_inode_and_type),
    };
    return run_mounted_tests(tests, argc, argv);
}
