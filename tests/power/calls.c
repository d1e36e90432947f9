#include "calls.h"

#include "cache.h"
#include "names.h"
#include "threads.h"
#include "wrap.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

static const struct observer *observer;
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

void calls_moment(const char *event)
{
    observer->moment(event);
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
    is_mapped[file_of(fd)] = true;
    return cache_window(file_of(fd));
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
        size_t end = disk_size(cache_disk(file_of(fd)));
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
    if (!is_mapped[file_of(fd)]) {
        make_room(file_of(fd), start, start + size);
    }
    cache_write(file_of(fd), start, bytes, size);
    if (role_of(fd) != SYNCED_FILE) {
        observer->moment("write");
        threads_sleep(random_below(20));
        return (ssize_t)size;
    }
    uint64_t covered = disk_latest_serial();
    bool worked = await_device("synced write");
    for (size_t page = start / PAGE_BYTES; page * PAGE_BYTES < start + size; page++) {
        history_end_sync(&cache_disk(file_of(fd))->pages[page].history, covered, worked);
    }
    return worked ? (ssize_t)size : fail_sync();
}

WRAP(int, fdatasync, int fd)
{
    if (role_of(fd) == REAL) {
        return real_fdatasync(fd);
    }
    cache_protect(file_of(fd));
    uint64_t covered = disk_latest_serial();
    bool worked = await_device("sync");
    disk_end_sync(cache_disk(file_of(fd)), covered, worked);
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
    struct disk *disk = cache_disk(file_of(fd));
    int result = wrapped_fdatasync(fd);
    disk->link_is_durable |= result == 0 && disk->named;
    return result;
}

WRAP(int, posix_fadvise, int fd, off_t offset, off_t length, int advice)
{
    if (role_of(fd) == REAL) {
        return real_posix_fadvise(fd, offset, length, advice);
    }
    if (advice == POSIX_FADV_DONTNEED && offset == 0 && length == 0 && !is_mapped[file_of(fd)]) {
        disk_evict(cache_disk(file_of(fd)));
        cache_load(file_of(fd), cache_disk(file_of(fd)));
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
    struct disk *disk = cache_disk(file_of(fd));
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
        resize(file_of(fd), reached * PAGE_BYTES);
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
    give_back(file_of(fd), (size_t)offset, (size_t)(offset + length));
    observer->moment("punch");
    return 0;
}

WRAP(int, ftruncate, int fd, off_t size)
{
    if (role_of(fd) == REAL) {
        return real_ftruncate(fd, size);
    }
    give_back(file_of(fd), (size_t)size, SIZE_MAX);
    resize(file_of(fd), (size_t)size);
    observer->moment("truncation");
    return 0;
}

WRAP(off_t, lseek, int fd, off_t offset, int whence)
{
    if (role_of(fd) == REAL) {
        return real_lseek(fd, offset, whence);
    }
    require(whence == SEEK_DATA, "lseek other than to find data");
    const struct disk *disk = cache_disk(file_of(fd));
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

WRAP(int, RAND_priv_bytes, unsigned char *buffer, int size)
{
    return wrapped_getentropy(buffer, (size_t)size) == 0;
}
