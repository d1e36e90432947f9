/* Times, permissions, extended attributes and locks. */
#include <fcntl.h>
#include <linux/limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "fixture.h"

static void assert_same_time(struct timespec found, struct timespec expected)
{
    assert_int_equal(found.tv_sec, expected.tv_sec);
    assert_int_equal(found.tv_nsec, expected.tv_nsec);
}

static void set_times(const char *path, struct timespec access, struct timespec change)
{
    ok(utimensat(AT_FDCWD, path, (struct timespec[]){access, change}, AT_SYMLINK_NOFOLLOW));
}

static mode_t permissions(const char *path)
{
    return stat_of(path).st_mode & 07777;
}

PROMISE(test_times_keep_nanoseconds_before_1970_and_after_2038)
{
    const struct timespec early = {-1000000000, 1};
    const struct timespec late = {8000000000, 999999999};
    const char *names[] = {"file", "folder", "link"};
    put("file", "x");
    ok(mkdir("folder", 0755));
    ok(symlink("file", "link"));
    for (int i = 0; i < 3; i++) {
        set_times(names[i], early, early);
        set_times(names[i], (struct timespec){.tv_nsec = UTIME_OMIT}, late);
    }
    remount();
    for (int i = 0; i < 3; i++) {
        assert_same_time(stat_of(names[i]).st_atim, early);
        assert_same_time(stat_of(names[i]).st_mtim, late);
    }
}

/* As `cp -p` and `tar x` do: a write that reaches the daemon later must not undo the time. */
PROMISE(test_a_time_set_before_the_close_lasts)
{
    const struct timespec then = {1000000000, 123456789};
    int file = ok(open("file", O_WRONLY | O_CREAT, 0644));
    fill(file, 0, 100 * KIB, 'a');
    ok(futimens(file, (struct timespec[]){then, then}));
    remount();
    assert_same_time(stat_of("file").st_mtim, then);
}

/* make and git compare these. */
PROMISE(test_times_are_the_same_after_a_remount)
{
    ok(mkdir("folder", 0755));
    put("folder/file", "x");
    ok(link("folder/file", "folder/other"));
    ok(rename("folder/other", "folder/moved"));
    struct stat file = stat_of("folder/file");
    struct stat folder = stat_of("folder");
    remount();
    assert_same_time(stat_of("folder/file").st_mtim, file.st_mtim);
    assert_same_time(stat_of("folder/file").st_ctim, file.st_ctim);
    assert_same_time(stat_of("folder").st_mtim, folder.st_mtim);
    assert_same_time(stat_of("folder").st_ctim, folder.st_ctim);
}

static void change_content(int way)
{
    int file = ok(open(numbered("file", way), way == 0 ? O_WRONLY | O_TRUNC : O_WRONLY));
    if (way == 1) {
        fill(file, 0, 1, 'y');
    } else if (way == 2) {
        ok(ftruncate(file, 1));
    } else if (way == 3) {
        ok(fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, 1));
    }
    ok(close(file));
}

PROMISE(test_every_change_of_content_moves_mtime)
{
    const struct timespec then = {1000, 0};
    for (int way = 0; way < 4; way++) {
        put(numbered("file", way), "text");
        set_times(numbered("file", way), then, then);
        change_content(way);
        assert_true(stat_of(numbered("file", way)).st_mtime > then.tv_sec);
    }
    remount();
    for (int way = 0; way < 4; way++) {
        assert_true(stat_of(numbered("file", way)).st_mtime > then.tv_sec);
    }
}

PROMISE(test_a_setgid_directory_hands_down_its_group)
{
    const char *names[] = {"shared/folder", "shared/file", "shared/link", "shared/pipe"};
    ok(mkdir("shared", 0777));
    ok(chmod("shared", 02777));
    ok(chown("shared", ALICE, BOB));
    become(ALICE);
    ok(mkdir(names[0], 0755));
    ok(creat(names[1], 02755));
    ok(symlink("file", names[2]));
    ok(mkfifo(names[3], 0644));
    remount();
    assert_int_equal(permissions("shared"), 02777);
    assert_int_equal(permissions("shared/folder"), 02755);
    assert_int_equal(permissions("shared/file"), 0755); /* its maker is not in that group */
    for (int i = 0; i < 4; i++) {
        assert_int_equal(stat_of(names[i]).st_uid, ALICE);
        assert_int_equal(stat_of(names[i]).st_gid, BOB);
    }
}

PROMISE(test_a_change_by_another_user_clears_set_id_bits)
{
    for (int way = 0; way < 5; way++) {
        put(numbered("file", way), "text");
        ok(chmod(numbered("file", way), 06777));
    }
    change_content(1);
    assert_int_equal(permissions("file1"), 06777); /* root keeps them */
    ok(chown("file4", BOB, BOB));
    become(ALICE);
    for (int way = 0; way < 4; way++) {
        change_content(way);
    }
    for (int round = 0; round < 2; round++) {
        for (int way = 0; way < 5; way++) {
            assert_int_equal(permissions(numbered("file", way)), 0777);
        }
        remount();
    }
}

PROMISE(test_a_write_removes_file_capabilities)
{
    const uint32_t bind_low_ports[5] = {0x02000000, 1 << 10};
    put("file1", "text");
    ok(setxattr("file1", "security.capability", bind_low_ports, sizeof bind_low_ports, 0));
    change_content(1);
    remount();
    assert_fails(ENODATA, getxattr("file1", "security.capability", NULL, 0));
}

PROMISE(test_modes_and_the_sticky_bit_keep_others_out)
{
    ok(mkdir("public", 01777));
    become(ALICE);
    put("public/hers", "private");
    ok(chmod("public/hers", 0600));
    assert_holds("public/hers", "private");
    become(BOB);
    put("public/his", "x");
    assert_fails(EACCES, open("public/hers", O_RDONLY));
    assert_fails(EACCES, truncate("public/hers", 0));
    assert_fails(EACCES, setxattr("public/hers", "user.note", "x", 1, 0));
    assert_fails(EPERM, chmod("public/hers", 0666));
    assert_fails(EPERM, unlink("public/hers"));
    assert_fails(EPERM, rename("public/his", "public/hers"));
    ok(unlink("public/his"));
}

PROMISE(test_an_access_control_list_is_enforced_or_refused)
{
    const struct {
        uint32_t version;
        struct {
            uint16_t tag, rights;
            uint32_t id;
        } owner, alice, group, mask, others;
    } all_but_alice = {2, {1, 6, ~0U}, {2, 0, ALICE}, {4, 4, ~0U}, {16, 4, ~0U}, {32, 4, ~0U}};
    put("file", "text");
    if (setxattr("file", "system.posix_acl_access", &all_but_alice, sizeof all_but_alice, 0) != 0) {
        assert_int_equal(errno, EOPNOTSUPP);
        return;
    }
    become(ALICE);
    assert_fails(EACCES, open("file", O_RDONLY));
}

PROMISE(test_extended_attributes_are_set_listed_and_removed)
{
    char found[64];
    put("file", "");
    ok(setxattr("file", "user.a", "first", 5, XATTR_CREATE));
    assert_fails(EEXIST, setxattr("file", "user.a", "x", 1, XATTR_CREATE));
    assert_fails(ENODATA, setxattr("file", "user.b", "x", 1, XATTR_REPLACE));
    ok(setxattr("file", "user.a", "a\0b", 3, XATTR_REPLACE));
    ok(setxattr("file", "user.empty", "", 0, 0));
    remount();
    assert_int_equal(getxattr("file", "user.a", NULL, 0), 3);
    assert_fails(ERANGE, getxattr("file", "user.a", found, 2));
    assert_int_equal(getxattr("file", "user.a", found, sizeof found), 3);
    assert_memory_equal(found, "a\0b", 3);
    assert_int_equal(getxattr("file", "user.empty", found, sizeof found), 0);
    assert_int_equal(listxattr("file", NULL, 0), sizeof "user.a" + sizeof "user.empty");
    assert_fails(ERANGE, listxattr("file", found, 8));
    ok(removexattr("file", "user.a"));
    assert_fails(ENODATA, removexattr("file", "user.a"));
    remount();
    assert_int_equal(listxattr("file", found, sizeof found), sizeof "user.empty");
    assert_string_equal(found, "user.empty");
}

PROMISE(test_attributes_of_a_directory_are_not_its_entries)
{
    ok(mkdir("folder", 0755));
    ok(setxattr("folder", "user.name", "x", 1, 0));
    remount();
    assert_missing("folder/user.name");
    put("folder/user.other", "");
    assert_int_equal(listxattr("folder", NULL, 0), sizeof "user.name");
    ok(unlink("folder/user.other"));
    ok(rmdir("folder"));
}

PROMISE(test_the_largest_attribute_is_kept_or_refused)
{
    static char value[XATTR_SIZE_MAX];
    static char found[XATTR_SIZE_MAX];
    memset(value, 'v', sizeof value);
    put("file", "");
    if (setxattr("file", "user.large", value, sizeof value, 0) != 0) {
        assert_true(errno == ENOSPC || errno == E2BIG);
        return;
    }
    remount();
    assert_int_equal(getxattr("file", "user.large", found, sizeof found), sizeof value);
    assert_memory_equal(found, value, sizeof value);
}

PROMISE(test_trusted_attributes_are_hidden_from_users)
{
    char names[64];
    put("file", "");
    ok(setxattr("file", "trusted.note", "x", 1, 0));
    assert_int_equal(listxattr("file", names, sizeof names), sizeof "trusted.note");
    become(ALICE);
    assert_fails(ENODATA, getxattr("file", "trusted.note", NULL, 0));
    assert_int_equal(listxattr("file", names, sizeof names), 0);
}

PROMISE(test_flock_excludes_through_any_name)
{
    put("file", "");
    ok(link("file", "alias"));
    remount();
    int first = ok(open("file", O_RDONLY));
    int second = ok(open("alias", O_RDONLY));
    ok(flock(first, LOCK_SH));
    ok(flock(second, LOCK_SH | LOCK_NB));
    assert_fails(EWOULDBLOCK, flock(second, LOCK_EX | LOCK_NB));
    ok(close(first));
    ok(flock(second, LOCK_EX | LOCK_NB));
}

static bool another_process_can_lock(int file, off_t start)
{
    pid_t child = ok(fork());
    if (child == 0) {
        struct flock byte = {.l_type = F_WRLCK, .l_start = start, .l_len = 1};
        _exit(fcntl(file, F_SETLK, &byte) == 0 ? 0 : errno);
    }
    int status;
    ok(waitpid(child, &status, 0));
    assert_true(status == 0 || WEXITSTATUS(status) == EAGAIN);
    return status == 0;
}

PROMISE(test_posix_locks_cover_their_range_until_any_close)
{
    int file = ok(open("file", O_RDWR | O_CREAT, 0644));
    struct flock range = {.l_type = F_WRLCK, .l_start = 10, .l_len = 10};
    ok(fcntl(file, F_SETLK, &range));
    assert_false(another_process_can_lock(file, 19));
    assert_true(another_process_can_lock(file, 20));
    assert_fails(EAGAIN, fcntl(file, F_OFD_SETLK, &range));
    ok(close(ok(open("file", O_RDONLY))));
    assert_true(another_process_can_lock(file, 19));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        mounted_test(test_times_keep_nanoseconds_before_1970_and_after_2038),
        mounted_test(test_a_time_set_before_the_close_lasts),
        mounted_test(test_times_are_the_same_after_a_remount),
        mounted_test(test_every_change_of_content_moves_mtime),
        mounted_test(test_a_setgid_directory_hands_down_its_group),
        mounted_test(test_a_change_by_another_user_clears_set_id_bits),
        mounted_test(test_a_write_removes_file_capabilities),
        mounted_test(test_modes_and_the_sticky_bit_keep_others_out),
        mounted_test(test_an_access_control_list_is_enforced_or_refused),
        mounted_test(test_extended_attributes_are_set_listed_and_removed),
        mounted_test(test_attributes_of_a_directory_are_not_its_entries),
        mounted_test(test_the_largest_attribute_is_kept_or_refused),
        mounted_test(test_trusted_attributes_are_hidden_from_users),
        mounted_test(test_flock_excludes_through_any_name),
        mounted_test(test_posix_locks_cover_their_range_until_any_close),
    };
    return run_mounted_tests(tests, argc, argv);
}
