/* Links, renames, and files that have lost their names. */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "fixture.h"

static int rename_with(unsigned flags, const char *from, const char *to)
{
    return renameat2(AT_FDCWD, from, AT_FDCWD, to, flags);
}

static int count_names(const char *path)
{
    DIR *directory = opendir(path);
    assert_non_null(directory);
    int count = 0;
    while (readdir(directory) != NULL) {
        count++;
    }
    ok(closedir(directory));
    return count - 2;
}

PROMISE(test_hard_links_share_one_file)
{
    put("first", "old");
    ok(mkdir("folder", 0755));
    ok(link("first", "folder/second"));
    put("folder/second", "new");
    remount();
    assert_int_equal(stat_of("first").st_ino, stat_of("folder/second").st_ino);
    assert_int_equal(stat_of("first").st_nlink, 2);
    assert_holds("first", "new");
    ok(unlink("first"));
    assert_int_equal(stat_of("folder/second").st_nlink, 1);
    remount();
    assert_holds("folder/second", "new");
}

PROMISE(test_the_longest_link_target_is_kept)
{
    char target[PATH_MAX] = "";
    char found[PATH_MAX] = "";
    memset(target, 't', sizeof target - 1);
    ok(symlink(target, "link"));
    remount();
    assert_int_equal(stat_of("link").st_size, sizeof target - 1);
    ok(readlink("link", found, sizeof found - 1));
    assert_string_equal(found, target);
}

PROMISE(test_names_are_any_bytes_up_to_the_limit)
{
    char name[NAME_MAX + 2] = "";
    for (int i = 0; i < NAME_MAX; i++) {
        name[i] = (char)(i + 1 == '/' ? '_' : i + 1);
    }
    put(name, "long");
    put("case", "lower");
    put("CASE", "upper");
    remount();
    assert_holds(name, "long");
    assert_holds("case", "lower");
    assert_int_equal(pathconf(".", _PC_NAME_MAX), NAME_MAX);
    name[NAME_MAX] = 'x';
    assert_fails(ENAMETOOLONG, creat(name, 0644));
    assert_fails(ENAMETOOLONG, rename("case", name));
    assert_int_equal(count_names("."), 3);
}

PROMISE(test_special_files_keep_their_type_and_numbers)
{
    const mode_t types[] = {S_IFCHR, S_IFBLK, S_IFIFO, S_IFSOCK};
    const dev_t widest = makedev(4095, 1048575);
    for (int i = 0; i < 4; i++) {
        ok(mknod(numbered("node", i), types[i] | 0640, widest));
    }
    remount();
    for (int i = 0; i < 4; i++) {
        struct stat node = stat_of(numbered("node", i));
        assert_int_equal(node.st_mode, types[i] | 0640);
        assert_int_equal(node.st_rdev, i < 2 ? widest : 0);
    }
}

PROMISE(test_noreplace_never_replaces)
{
    put("a", "A");
    put("b", "B");
    remount();
    assert_fails(EEXIST, rename_with(RENAME_NOREPLACE, "a", "b"));
    ok(rename_with(RENAME_NOREPLACE, "a", "c"));
    remount();
    assert_missing("a");
    assert_holds("b", "B");
    assert_holds("c", "A");
}

PROMISE(test_exchange_swaps_a_file_and_a_directory)
{
    ok(mkdir("left", 0755));
    ok(mkdir("right", 0755));
    ok(mkdir("left/x", 0755));
    put("left/x/inner", "inner");
    put("right/y", "file");
    assert_fails(ENOENT, rename_with(RENAME_EXCHANGE, "left/x", "right/none"));
    ok(rename_with(RENAME_EXCHANGE, "left/x", "right/y"));
    for (int round = 0; round < 2; round++) {
        assert_holds("left/x", "file");
        assert_holds("right/y/inner", "inner");
        assert_int_equal(stat_of("left").st_nlink, 2);
        assert_int_equal(stat_of("right").st_nlink, 3);
        remount();
    }
}

PROMISE(test_whiteout_is_made_or_refused)
{
    put("a", "A");
    if (rename_with(RENAME_WHITEOUT, "a", "b") == 0) {
        remount();
        assert_true(S_ISCHR(stat_of("a").st_mode));
    } else {
        assert_int_equal(errno, EINVAL);
        assert_holds("a", "A");
    }
}

PROMISE(test_a_directory_replaces_only_an_empty_one)
{
    ok(mkdir("a", 0755));
    ok(mkdir("b", 0755));
    put("a/file", "A");
    put("b/file", "B");
    assert_fails(ENOTEMPTY, rename("a", "b"));
    ok(unlink("b/file"));
    nlink_t before = stat_of(".").st_nlink;
    ok(rename("a", "b"));
    remount();
    assert_holds("b/file", "A");
    assert_int_equal(stat_of(".").st_nlink, before - 1);
}

PROMISE(test_a_file_that_was_renamed_over_stays_open)
{
    put("file", "old");
    put("draft", "new");
    int old = ok(open("file", O_RDONLY));
    ok(rename("draft", "file"));
    assert_int_equal(posix_fadvise(old, 0, 0, POSIX_FADV_DONTNEED), 0);
    assert_reads(old, "old");
    assert_int_equal(stat_of_open(old).st_nlink, 0);
    assert_holds("file", "new");
    assert_int_equal(count_names("."), 1);
}

PROMISE(test_an_unlinked_file_works_until_it_is_closed)
{
    int file = ok(open("file", O_RDWR | O_CREAT, 0644));
    fill(file, 0, MIB, 'a');
    ok(unlink("file"));
    assert_int_equal(count_names("."), 0);
    put("file", "another");

    fill(file, MIB, MIB, 'b');
    ok(ftruncate(file, MIB + 5));
    ok(fchmod(file, 0600));
    ok(fsetxattr(file, "user.note", "x", 1, 0));
    ok(fsync(file));
    assert_int_equal(posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED), 0);
    assert_filled(file, 0, MIB, 'a');
    assert_filled(file, MIB, 5, 'b');
    assert_int_equal(stat_of_open(file).st_nlink, 0);
    assert_int_not_equal(stat_of_open(file).st_ino, stat_of("file").st_ino);

    int again = ok(open(numbered("/proc/self/fd/", file), O_RDONLY));
    ok(close(file));
    assert_int_equal(posix_fadvise(again, 0, 0, POSIX_FADV_DONTNEED), 0);
    assert_filled(again, 0, MIB, 'a');
    assert_holds("file", "another");
}

PROMISE(test_a_removed_directory_takes_no_new_names)
{
    ok(mkdir("folder", 0755));
    int folder = ok(open("folder", O_RDONLY));
    ok(rmdir("folder"));
    assert_int_equal(stat_of_open(folder).st_nlink, 0);
    assert_fails(ENOENT, mkdirat(folder, "inner", 0755));
}

PROMISE(test_a_file_without_a_name_is_made_or_refused)
{
    int file = open(".", O_TMPFILE | O_RDWR, 0644);
    if (file < 0) {
        assert_int_equal(errno, EOPNOTSUPP);
        return;
    }
    fill(file, 0, 3, 't');
    assert_int_equal(count_names("."), 0);
    ok(linkat(file, "", AT_FDCWD, "named", AT_EMPTY_PATH));
    remount();
    assert_holds("named", "ttt");
}

PROMISE(test_inode_numbers_are_distinct_and_stable)
{
    enum {
        FILES = 200
    };
    ino_t numbers[FILES];
    for (int i = 0; i < FILES; i++) {
        const char *name = numbered("f", i);
        ok(i % 2 == 0 ? mkdir(name, 0755) : mknod(name, S_IFREG | 0644, 0));
        numbers[i] = stat_of(name).st_ino;
        for (int other = 0; other < i; other++) {
            assert_int_not_equal(numbers[i], numbers[other]);
        }
    }
    put("f1", "rewritten");
    ok(rename("f1", "f0/moved"));
    ok(rename("f0/moved", "f1"));
    remount();
    for (int i = FILES - 1; i >= 0; i--) {
        assert_int_equal(stat_of(numbered("f", i)).st_ino, numbers[i]);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        mounted_test(test_hard_links_share_one_file),
        mounted_test(test_the_longest_link_target_is_kept),
        mounted_test(test_names_are_any_bytes_up_to_the_limit),
        mounted_test(test_special_files_keep_their_type_and_numbers),
        mounted_test(test_noreplace_never_replaces),
        mounted_test(test_exchange_swaps_a_file_and_a_directory),
        mounted_test(test_whiteout_is_made_or_refused),
        mounted_test(test_a_directory_replaces_only_an_empty_one),
        mounted_test(test_a_file_that_was_renamed_over_stays_open),
        mounted_test(test_an_unlinked_file_works_until_it_is_closed),
        mounted_test(test_a_removed_directory_takes_no_new_names),
        mounted_test(test_a_file_without_a_name_is_made_or_refused),
        mounted_test(test_inode_numbers_are_distinct_and_stable),
    };
    return run_mounted_tests(tests, argc, argv);
}
