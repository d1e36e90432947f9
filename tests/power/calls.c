#include "calls.h"

#include "cache.h"
#include "threads.h"
#include "wrap.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define MAX_DESCRIPTORS 1024

enum role {
    REAL,
    FOLDER,
    PLAIN_FILE,
    SYNCED_FILE, /* opened with O_DSYNC */
};

static enum role roles[MAX_DESCRIPTORS];
static const struct observer *observer;
static size_t files[MAX_DESCRIPTORS];
static size_t open_counts[MAX_FILES];
static bool is_mapped[MAX_FILES];
static bool starved;
static size_t syncs;
static size_t failing_sync;
static size_t slowest_sync_us;

void calls_start(const struct folder_image *folder, const struct observer *new_observer)
{
    for (size_t file = 0; file < MAX_FILES; file++) {
        cache_load(file, folder->files[file]);
    }
    observer = new_observer;
    syncs = 0;
    failing_sync = 0;
    starved = false;
    slowest_sync_us = one_in(2) ? 200 : 20000;
}

void calls_fail_sync(size_t nth)
{
    failing_sync = syncs + nth;
}

bool calls_sync_will_fail(void)
{
    return failing_sync != 0;
}

bool calls_sync_has_failed(void)
{
    return failing_sync != 0 && syncs >= failing_sync;
}

void calls_starve(void)
{
    starved = true;
}

bool calls_are_starved(void)
{
    return starved;
}

static enum role role_of(int fd)
{
    return fd >= 0 && fd < MAX_DESCRIPTORS ? roles[fd] : REAL;
}

static int refuse(int error)
{
    errno = error;
    return -1;
}

/* ---- Names ---- */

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

size_t calls_find(const char *path)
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
                                           : calls_find(path);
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
    if (calls_find(to) != MAX_FILES) {
        return refuse(EEXIST);
    }
    require(strlen(to) < sizeof disk->path, "a path that is too long");
    memcpy(disk->path, to, strlen(to) + 1);
    disk->named = true;
    disk->link_is_durable = link_is_durable;
    observer->moment("naming");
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
    if (calls_find(path) == MAX_FILES) {
        return refuse(ENOENT);
    }
    cache_disk(calls_find(path))->named = false;
    return 0;
}

WRAP(char *, realpath, const char *path, char *whole)
{
    if (!is_simulated(path)) {
        return real_realpath(path, whole);
    }
    if (calls_find(path) == MAX_FILES && strcmp(path, STORE_FOLDER) != 0) {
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
    size_t file = calls_find(path);
    if (file == MAX_FILES) {
        return real_stat(path, status);
    }
    int result = real_fstat(cache_descriptor(file), status);
    describe(file, status);
    return result;
}

WRAP(int, fstatvfs, int fd, struct statvfs *volume)
{
    if (role_of(fd) == REAL) {
        return real_fstatvfs(fd, volume);
    }
    *volume = (struct statvfs){.f_frsize = PAGE_BYTES, .f_blocks = DISK_PAGES};
    return 0;
}

/* ---- Mappings. A reader's is real: it cannot change the file. ---- */

WRAP(void *, mmap, void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    if (role_of(fd) == REAL || (flags & MAP_SHARED) == 0 || (protection & PROT_WRITE) == 0) {
        return real_mmap(address, size, protection, flags, fd, offset);
    }
    require(offset == 0 && size <= WINDOW_BYTES, "a mapping outside the window");
    is_mapped[files[fd]] = true;
    return cache_window(files[fd]);
}

WRAP(int, munmap, void *address, size_t size)
{
    size_t file = cache_file_at(address);
    if (file == MAX_FILES) {
        return real_munmap(address, size);
    }
    is_mapped[file] = false;
    cache_protect(file);
    return 0;
}

WRAP(int, madvise, void *address, size_t size, int advice)
{
    return cache_file_at(address) != MAX_FILES ? 0 : real_madvise(address, size, advice);
}

/* ---- Reads, writes and syncs ---- */

WRAP(ssize_t, pread, int fd, void *bytes, size_t size, off_t offset)
{
    if (role_of(fd) != REAL) {
        size_t end = disk_size(cache_disk(files[fd]));
        size_t left = (size_t)offset < end ? end - (size_t)offset : 0;
        size = size < left ? size : left;
    }
    return real_pread(fd, bytes, size, offset);
}

/* Only a file that is not mapped may be written where it has no blocks yet. */
static void make_room(size_t file, size_t start, size_t end)
{
    struct disk *disk = cache_disk(file);
    require(end <= DISK_BYTES, "a file that is too large");
    if (end > disk_size(disk)) {
        disk_resize(disk, end);
    }
    for (size_t page = start / PAGE_BYTES; page * PAGE_BYTES < end; page++) {
        disk->pages[page].allocated = true;
    }
}

/* Other threads run while the device works. Returns whether the sync succeeds. */
static bool await_device(const char *event)
{
    threads_sleep(random_below(slowest_sync_us));
    observer->moment(event);
    return ++syncs != failing_sync;
}

static int fail_sync(void)
{
    observer->sync_failed();
    return refuse(EIO);
}

WRAP(ssize_t, pwrite, int fd, const void *bytes, size_t size, off_t offset)
{
    if (role_of(fd) == REAL) {
        return real_pwrite(fd, bytes, size, offset);
    }
    size_t start = (size_t)offset;
    if (!is_mapped[files[fd]]) {
        make_room(files[fd], start, start + size);
    }
    cache_write(files[fd], start, bytes, size);
    if (role_of(fd) != SYNCED_FILE) {
        observer->moment("write");
        threads_sleep(random_below(20));
        return (ssize_t)size;
    }
    uint64_t covered = disk_latest_serial();
    bool worked = await_device("synced write");
    for (size_t page = start / PAGE_BYTES; page * PAGE_BYTES < start + size; page++) {
        history_end_sync(&cache_disk(files[fd])->pages[page].history, covered, worked);
    }
    return worked ? (ssize_t)size : fail_sync();
}

WRAP(int, fdatasync, int fd)
{
    if (role_of(fd) == REAL) {
        return real_fdatasync(fd);
    }
    cache_protect(files[fd]);
    uint64_t covered = disk_latest_serial();
    bool worked = await_device("sync");
    disk_end_sync(cache_disk(files[fd]), covered, worked);
    return worked ? 0 : fail_sync();
}

WRAP(int, fsync, int fd)
{
    if (role_of(fd) == REAL) {
        return real_fsync(fd);
    }
    if (role_of(fd) == FOLDER) {
        for (size_t file = 0; file < MAX_FILES && cache_disk(file) != NULL; file++) {
            cache_disk(file)->name_is_durable = cache_disk(file)->named;
        }
        return 0;
    }
    struct disk *disk = cache_disk(files[fd]);
    int result = wrapped_fdatasync(fd);
    disk->link_is_durable |= result == 0 && disk->named;
    return result;
}

WRAP(int, posix_fadvise, int fd, off_t offset, off_t length, int advice)
{
    if (role_of(fd) == REAL) {
        return real_posix_fadvise(fd, offset, length, advice);
    }
    if (advice == POSIX_FADV_DONTNEED && offset == 0 && length == 0 && !is_mapped[files[fd]]) {
        disk_evict(cache_disk(files[fd]));
        cache_load(files[fd], cache_disk(files[fd]));
    }
    return 0;
}

/* ---- Space ---- */

static void resize(size_t file, size_t size)
{
    require(size % PAGE_BYTES == 0, "a size that is not whole pages");
    cache_observe();
    disk_resize(cache_disk(file), size);
    cache_protect(file);
}

/* Like ext4, it keeps what it got before the disk was full. */
WRAP(int, posix_fallocate, int fd, off_t offset, off_t length)
{
    if (role_of(fd) == REAL) {
        return real_posix_fallocate(fd, offset, length);
    }
    struct disk *disk = cache_disk(files[fd]);
    size_t used = disk_allocated(disk);
    size_t end = (size_t)(offset + length) / PAGE_BYTES;
    size_t first = (size_t)offset / PAGE_BYTES;
    size_t reached = first;
    for (; reached < end && reached < DISK_PAGES; reached++) {
        bool is_hole = reached >= disk->page_count || !disk->pages[reached].allocated;
        if (is_hole && ++used > disk->capacity) {
            break;
        }
    }
    if (reached > first && reached * PAGE_BYTES > disk_size(disk)) {
        resize(files[fd], reached * PAGE_BYTES);
    }
    for (size_t page = first; page < reached; page++) {
        disk->pages[page].allocated = true;
    }
    observer->moment(reached == end ? "growth" : "full disk");
    return reached == end ? 0 : ENOSPC;
}

static void give_back(size_t file, size_t start, size_t end)
{
    cache_protect(file);
    end = end < disk_size(cache_disk(file)) ? end : disk_size(cache_disk(file));
    for (size_t page = start / PAGE_BYTES; page < end / PAGE_BYTES; page++) {
        observer->giving_back(file, page);
        cache_discard(file, page);
    }
}

WRAP(int, fallocate, int fd, int mode, off_t offset, off_t length)
{
    if (role_of(fd) == REAL) {
        return real_fallocate(fd, mode, offset, length);
    }
    require(mode == (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE), "fallocate other than to punch");
    give_back(files[fd], (size_t)offset, (size_t)(offset + length));
    observer->moment("punch");
    return 0;
}

WRAP(int, ftruncate, int fd, off_t size)
{
    if (role_of(fd) == REAL) {
        return real_ftruncate(fd, size);
    }
    give_back(files[fd], (size_t)size, SIZE_MAX);
    resize(files[fd], (size_t)size);
    observer->moment("truncation");
    return 0;
}

WRAP(off_t, lseek, int fd, off_t offset, int whence)
{
    if (role_of(fd) == REAL) {
        return real_lseek(fd, offset, whence);
    }
    require(whence == SEEK_DATA, "lseek other than to find data");
    const struct disk *disk = cache_disk(files[fd]);
    for (size_t at = (size_t)offset; at < disk_size(disk); at += PAGE_BYTES - at % PAGE_BYTES) {
        if (disk->pages[at / PAGE_BYTES].allocated) {
            return (off_t)at;
        }
    }
    return refuse(ENXIO);
}

/* ---- Memory and chance ---- */

WRAP(void *, realloc, void *memory, size_t size)
{
    return starved && size > PAGE_BYTES ? NULL : real_realloc(memory, size);
}

WRAP(int, getentropy, void *buffer, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        ((uint8_t *)buffer)[i] = (uint8_t)random_word();
    }
    return 0;
}
