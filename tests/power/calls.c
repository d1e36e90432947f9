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
    STORE,
    SYNCED_STORE, /* opened with O_DSYNC */
};

static enum role roles[MAX_DESCRIPTORS];
static const struct observer *observer;
static bool is_mapped;
static bool starved;
static size_t syncs;
static size_t failing_sync;
static size_t slowest_sync_us;

void calls_start(struct disk *disk, const struct observer *new_observer)
{
    cache_load(disk);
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

static bool names_store_descriptor(const char *path)
{
    static const char prefix[] = "/proc/thread-self/fd/";
    return strncmp(path, prefix, strlen(prefix)) == 0 &&
           role_of((int)strtol(path + strlen(prefix), NULL, 10)) != REAL;
}

static int open_as(enum role role)
{
    int fd = dup(cache_descriptor());
    require(fd >= 0 && fd < MAX_DESCRIPTORS, "dup");
    roles[fd] = role;
    return fd;
}

WRAP(int, open, const char *path, int flags, ...)
{
    bool makes_file = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
    if (!is_simulated(path) && !names_store_descriptor(path)) {
        va_list arguments;
        va_start(arguments, flags);
        mode_t mode = makes_file ? va_arg(arguments, mode_t) : 0;
        va_end(arguments);
        return real_open(path, flags, mode);
    }
    if (makes_file) {
        /* Some file systems lack nameless files. The library must do without a scratch file. */
        return (flags & O_EXCL) != 0 || one_in(2) ? refuse(EOPNOTSUPP) : open_as(STORE);
    }
    if (strcmp(path, STORE_FOLDER) == 0) {
        return open_as(FOLDER);
    }
    if (strcmp(path, STORE_PATH) == 0 && !cache_disk()->named) {
        return refuse(ENOENT);
    }
    return open_as((flags & O_DSYNC) != 0 ? SYNCED_STORE : STORE);
}

WRAP(int, mkostemp, char *pattern, int flags)
{
    return is_simulated(pattern) ? open_as(STORE) : real_mkostemp(pattern, flags);
}

WRAP(int, close, int fd)
{
    if (role_of(fd) != REAL) {
        roles[fd] = REAL;
    }
    return real_close(fd);
}

WRAP(int, renameat2, int from_folder, const char *from, int to_folder, const char *to,
     unsigned flags)
{
    if (!is_simulated(to)) {
        return real_renameat2(from_folder, from, to_folder, to, flags);
    }
    cache_disk()->named = true;
    cache_disk()->link_is_durable = true;
    observer->moment("naming");
    return 0;
}

WRAP(int, linkat, int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    if (!is_simulated(to)) {
        return real_linkat(from_folder, from, to_folder, to, flags);
    }
    cache_disk()->named = true;
    observer->moment("naming");
    return 0;
}

WRAP(int, fstat, int fd, struct stat *file)
{
    int result = real_fstat(fd, file);
    if (role_of(fd) != REAL) {
        file->st_nlink = 1;
        file->st_size = (off_t)disk_size(cache_disk());
        file->st_blocks = (blkcnt_t)(disk_allocated(cache_disk()) * PAGE_BYTES / SECTOR_BYTES);
    }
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
    is_mapped = true;
    return cache_window();
}

WRAP(int, munmap, void *address, size_t size)
{
    if (address != cache_window()) {
        return real_munmap(address, size);
    }
    is_mapped = false;
    cache_protect();
    return 0;
}

WRAP(int, madvise, void *address, size_t size, int advice)
{
    bool in_window = (uintptr_t)address - (uintptr_t)cache_window() < WINDOW_BYTES;
    return in_window ? 0 : real_madvise(address, size, advice);
}

/* ---- Writes and syncs ---- */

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
    cache_write(start, bytes, size);
    if (role_of(fd) != SYNCED_STORE) {
        observer->moment("write");
        threads_sleep(random_below(20));
        return (ssize_t)size;
    }
    uint64_t covered = disk_latest_serial();
    bool worked = await_device("synced write");
    for (size_t page = start / PAGE_BYTES; page * PAGE_BYTES < start + size; page++) {
        history_end_sync(&cache_disk()->pages[page].history, covered, worked);
    }
    return worked ? (ssize_t)size : fail_sync();
}

WRAP(int, fdatasync, int fd)
{
    if (role_of(fd) == REAL) {
        return real_fdatasync(fd);
    }
    cache_protect();
    uint64_t covered = disk_latest_serial();
    bool worked = await_device("sync");
    disk_end_sync(cache_disk(), covered, worked);
    return worked ? 0 : fail_sync();
}

WRAP(int, fsync, int fd)
{
    struct disk *disk = cache_disk();
    if (role_of(fd) == REAL) {
        return real_fsync(fd);
    }
    if (role_of(fd) == FOLDER) {
        disk->name_is_durable = disk->named;
        return 0;
    }
    int result = wrapped_fdatasync(fd);
    disk->link_is_durable |= result == 0 && disk->named;
    return result;
}

WRAP(int, posix_fadvise, int fd, off_t offset, off_t length, int advice)
{
    if (role_of(fd) == REAL) {
        return real_posix_fadvise(fd, offset, length, advice);
    }
    if (advice == POSIX_FADV_DONTNEED && offset == 0 && length == 0 && !is_mapped) {
        disk_evict(cache_disk());
        cache_load(cache_disk());
    }
    return 0;
}

/* ---- Space ---- */

static void resize(size_t size)
{
    require(size % PAGE_BYTES == 0, "a size that is not whole pages");
    cache_observe();
    disk_resize(cache_disk(), size);
    cache_protect();
}

/* Like ext4, it keeps what it got before the disk was full. */
WRAP(int, posix_fallocate, int fd, off_t offset, off_t length)
{
    if (role_of(fd) == REAL) {
        return real_posix_fallocate(fd, offset, length);
    }
    struct disk *disk = cache_disk();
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
        resize(reached * PAGE_BYTES);
    }
    for (size_t page = first; page < reached; page++) {
        disk->pages[page].allocated = true;
    }
    observer->moment(reached == end ? "growth" : "full disk");
    return reached == end ? 0 : ENOSPC;
}

static void give_back(size_t start, size_t end)
{
    cache_protect();
    end = end < disk_size(cache_disk()) ? end : disk_size(cache_disk());
    for (size_t page = start / PAGE_BYTES; page < end / PAGE_BYTES; page++) {
        observer->giving_back(page);
        cache_discard(page);
    }
}

WRAP(int, fallocate, int fd, int mode, off_t offset, off_t length)
{
    if (role_of(fd) == REAL) {
        return real_fallocate(fd, mode, offset, length);
    }
    require(mode == (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE), "fallocate other than to punch");
    give_back((size_t)offset, (size_t)(offset + length));
    observer->moment("punch");
    return 0;
}

WRAP(int, ftruncate, int fd, off_t size)
{
    if (role_of(fd) == REAL) {
        return real_ftruncate(fd, size);
    }
    give_back((size_t)size, SIZE_MAX);
    resize((size_t)size);
    observer->moment("truncation");
    return 0;
}

WRAP(off_t, lseek, int fd, off_t offset, int whence)
{
    if (role_of(fd) == REAL) {
        return real_lseek(fd, offset, whence);
    }
    require(whence == SEEK_DATA, "lseek other than to find data");
    for (size_t at = (size_t)offset; at < disk_size(cache_disk());
         at += PAGE_BYTES - at % PAGE_BYTES) {
        if (cache_disk()->pages[at / PAGE_BYTES].allocated) {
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
