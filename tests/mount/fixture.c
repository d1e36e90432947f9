#include "fixture.h"

#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOUNT_LIMIT_MS = 60000,
    CHUNK = 64 * 1024
};

static char home[PATH_MAX];
static pid_t daemon_process;

int succeeded(long result, const char *call, const char *file, int line)
{
    if (result < 0) {
        print_error("%s: %s\n", call, strerror(errno));
        _fail(file, line);
        abort(); /* not reached */
    }
    return (int)result;
}

void failed_with(int error, long result, const char *call, const char *file, int line)
{
    if (result >= 0 || errno != error) {
        print_error("%s gave %s, not %s\n", call, result >= 0 ? "success" : strerrorname_np(errno),
                    strerrorname_np(error));
        _fail(file, line);
    }
}

static pid_t spawn(char *const arguments[])
{
    pid_t process;
    assert_int_equal(posix_spawnp(&process, arguments[0], NULL, NULL, arguments, environ), 0);
    return process;
}

static int status_of(pid_t process)
{
    int status;
    ok(waitpid(process, &status, 0));
    return status;
}

static void start_daemon(void)
{
    daemon_process = spawn((char *[]){
        "sh", "-c",
        "exec tagfs store mount -f -o allow_other,suid,dev${TAGFS_OPTIONS:+,$TAGFS_OPTIONS}",
        NULL});
    for (int waited = 0; stat_of("mount").st_dev == stat_of(".").st_dev; waited++) {
        if (waited == MOUNT_LIMIT_MS || waitpid(daemon_process, NULL, WNOHANG) != 0) {
            fail_msg("tagfs did not mount");
        }
        usleep(1000);
    }
    ok(chdir("mount"));
}

static void leave_mount(void)
{
    become(ROOT);
    ok(chdir(home));
    closefrom(STDERR_FILENO + 1);
}

static void kill_daemon(void)
{
    ok(kill(daemon_process, SIGKILL));
    status_of(daemon_process);
    leave_mount();
    ok(umount2("mount", MNT_DETACH));
}

static void stop_daemon(void)
{
    leave_mount();
    if (umount("mount") != 0) {
        kill_daemon();
        fail_msg("the mount was still in use");
    }
    assert_int_equal(status_of(daemon_process), 0);
}

int mount_empty(void **state)
{
    (void)state;
    if (home[0] == '\0') {
        assert_non_null(getcwd(home, sizeof home));
        ok(mkdir("mount", 0755));
        ok(setgroups(0, NULL));
    }
    umask(0);
    unlink("store");
    start_daemon();
    return 0;
}

int unmount_and_check(void **state)
{
    (void)state;
    stop_daemon();
    return status_of(
        spawn((char *[]){"sh", "-c", "tagfs check store >out || { cat out; exit 1; }", NULL}));
}

void remount(void)
{
    stop_daemon();
    start_daemon();
}

void crash_and_remount(void)
{
    kill_daemon();
    start_daemon();
}

void become(uid_t user)
{
    ok(seteuid(ROOT));
    ok(setegid(user));
    ok(seteuid(user));
}

void put(const char *path, const char *text)
{
    int file = ok(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644));
    assert_int_equal(ok(write(file, text, strlen(text))), strlen(text));
    ok(close(file));
}

void assert_reads(int file, const char *text)
{
    char found[256] = "";
    assert_int_equal(ok(pread(file, found, sizeof found - 1, 0)), strlen(text));
    assert_string_equal(found, text);
}

void assert_holds(const char *path, const char *text)
{
    int file = ok(open(path, O_RDONLY));
    assert_reads(file, text);
    ok(close(file));
}

void assert_missing(const char *path)
{
    struct stat status;
    assert_fails(ENOENT, lstat(path, &status));
}

struct stat stat_of(const char *path)
{
    struct stat status;
    ok(lstat(path, &status));
    return status;
}

struct stat stat_of_open(int file)
{
    struct stat status;
    ok(fstat(file, &status));
    return status;
}

static size_t next_chunk(off_t left)
{
    return left < CHUNK ? (size_t)left : CHUNK;
}

void fill(int file, off_t offset, off_t size, char byte)
{
    static char bytes[CHUNK];
    memset(bytes, byte, sizeof bytes);
    for (off_t done = 0; done < size; done += CHUNK) {
        size_t part = next_chunk(size - done);
        assert_int_equal(ok(pwrite(file, bytes, part, offset + done)), part);
    }
}

void assert_filled(int file, off_t offset, off_t size, char byte)
{
    static char bytes[CHUNK];
    for (off_t done = 0; done < size; done += CHUNK) {
        size_t part = next_chunk(size - done);
        assert_int_equal(ok(pread(file, bytes, part, offset + done)), part);
        if (bytes[0] != byte || memcmp(bytes, bytes + 1, part - 1) != 0) {
            fail_msg("not all of the %zu bytes at %jd are %d", part, (intmax_t)(offset + done),
                     byte);
        }
    }
}

const char *numbered(const char *prefix, int number)
{
    static char name[PATH_MAX];
    snprintf(name, sizeof name, "%s%d", prefix, number);
    return name;
}
