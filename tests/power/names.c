#include "names.h"

#include "cache.h"
#include "calls.h"
#include "wrap.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_DESCRIPTORS 1024

static enum role roles[MAX_DESCRIPTORS];
static size_t files[MAX_DESCRIPTORS];
static size_t open_counts[MAX_FILES];

enum role role_of(int fd)
{
    return fd >= 0 && fd < MAX_DESCRIPTORS ? roles[fd] : REAL;
}

size_t file_of(int fd)
{
    return files[fd];
}

static bool is_simulated(const char *path)
{
    return strncmp(path, STORE_FOLDER, strlen(STORE_FOLDER)) == 0;
}

/* The descriptor of a simulated file that a path in /proc stands for, or -1. */
static int descriptor_named(const char *path)
{
    static const char prefix[] = "/proc/thread-self/fd/";
    int fd = strncmp(path, prefix, strlen(prefix)) == 0
                 ? (int)strtol(path + strlen(prefix), NULL, 10)
                 : -1;
    return role_of(fd) != REAL ? fd : -1;
}

size_t names_find(const char *path)
{
    for (size_t file = 0; file < MAX_FILES; file++) {
        const struct disk *disk = cache_disk(file);
        if (disk != NULL && disk->named && strcmp(disk->path, path) == 0) {
            return file;
        }
    }
    return MAX_FILES;
}

/* A draft's hidden name ends in its number, in place of the last X. */
static size_t file_named(const char *path)
{
    if (descriptor_named(path) >= 0) {
        return files[descriptor_named(path)];
    }
    return strstr(path, "/.tags-") != NULL ? (size_t)(path[strlen(path) - 1] - '0')
                                           : names_find(path);
}

static int open_as(enum role role, size_t file)
{
    int fd = dup(cache_descriptor(file));
    require(fd >= 0 && fd < MAX_DESCRIPTORS, "dup");
    roles[fd] = role;
    files[fd] = file;
    open_counts[file] += role != FOLDER;
    return fd;
}

static int open_new(void)
{
    size_t file = 0;
    while (cache_disk(file) != NULL && (cache_disk(file)->named || open_counts[file] > 0)) {
        require(++file < MAX_FILES, "too many files");
    }
    cache_load(file, disk_new());
    return open_as(PLAIN_FILE, file);
}

WRAP(int, open, const char *path, int flags, ...)
{
    bool makes_file = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
    if (!is_simulated(path) && descriptor_named(path) < 0) {
        va_list arguments;
        va_start(arguments, flags);
        mode_t mode = makes_file ? va_arg(arguments, mode_t) : 0;
        va_end(arguments);
        return real_open(path, flags, mode);
    }
    if (makes_file) {
        /* Some file systems lack nameless files. The library must do without a scratch file. */
        return (flags & O_EXCL) != 0 || one_in(2) ? refuse(EOPNOTSUPP) : open_new();
    }
    if (strcmp(path, STORE_FOLDER) == 0) {
        return open_as(FOLDER, STORE_FILE);
    }
    size_t file = file_named(path);
    return file == MAX_FILES ? refuse(ENOENT)
                             : open_as((flags & O_DSYNC) != 0 ? SYNCED_FILE : PLAIN_FILE, file);
}

WRAP(int, mkostemp, char *pattern, int flags)
{
    if (!is_simulated(pattern)) {
        return real_mkostemp(pattern, flags);
    }
    int fd = open_new();
    pattern[strlen(pattern) - 1] = (char)('0' + files[fd]);
    return fd;
}

WRAP(int, close, int fd)
{
    if (role_of(fd) != REAL) {
        open_counts[files[fd]] -= roles[fd] != FOLDER;
        roles[fd] = REAL;
    }
    return real_close(fd);
}

static int give_name(const char *from, const char *to, bool link_is_durable)
{
    struct disk *disk = cache_disk(file_named(from));
    if (names_find(to) != MAX_FILES) {
        return refuse(EEXIST);
    }
    require(strlen(to) < sizeof disk->path, "a path that is too long");
    memcpy(disk->path, to, strlen(to) + 1);
    disk->named = true;
    disk->link_is_durable = link_is_durable;
    calls_moment("naming");
    return 0;
}

WRAP(int, renameat2, int from_folder, const char *from, int to_folder, const char *to,
     unsigned flags)
{
    return is_simulated(to) ? give_name(from, to, true)
                            : real_renameat2(from_folder, from, to_folder, to, flags);
}

WRAP(int, linkat, int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    return is_simulated(to) ? give_name(from, to, false)
                            : real_linkat(from_folder, from, to_folder, to, flags);
}

/* It is durable at once, which is the worst for a file that is still needed. */
WRAP(int, unlink, const char *path)
{
    if (!is_simulated(path)) {
        return real_unlink(path);
    }
    if (names_find(path) == MAX_FILES) {
        return refuse(ENOENT);
    }
    cache_disk(names_find(path))->named = false;
    return 0;
}

WRAP(char *, realpath, const char *path, char *whole)
{
    if (!is_simulated(path)) {
        return real_realpath(path, whole);
    }
    if (names_find(path) == MAX_FILES && strcmp(path, STORE_FOLDER) != 0) {
        refuse(ENOENT);
        return NULL;
    }
    return whole == NULL ? strdup(path) : memcpy(whole, path, strlen(path) + 1);
}

static void describe(size_t file, struct stat *status)
{
    status->st_nlink = 1;
    status->st_size = (off_t)disk_size(cache_disk(file));
    status->st_blocks = (blkcnt_t)(disk_allocated(cache_disk(file)) * PAGE_BYTES / SECTOR_BYTES);
}

WRAP(int, fstat, int fd, struct stat *status)
{
    int result = real_fstat(fd, status);
    if (role_of(fd) != REAL) {
        describe(files[fd], status);
    }
    return result;
}

WRAP(int, stat, const char *path, struct stat *status)
{
    size_t file = names_find(path);
    if (file == MAX_FILES) {
        return real_stat(path, status);
    }
    int result = real_fstat(cache_descriptor(file), status);
    describe(file, status);
    return result;
}

WRAP(int, access, const char *path, int mode)
{
    if (!is_simulated(path)) {
        return real_access(path, mode);
    }
    return names_find(path) != MAX_FILES ? 0 : refuse(ENOENT);
}
