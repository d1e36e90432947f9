#include "device/device.h"

#include "base/bits.h"
#include "base/error.h"
#include "base/format.h"
#include "device/lock.h"
#include "device/raw.h"
#include "device/wipe.h"
#include "device/write.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

static tags_status start(struct device *device, const char *path, bool writable)
{
    *device = (struct device){
        .fd = -1, .synced_fd = -1, .writable = writable, .hollow_lock = PTHREAD_MUTEX_INITIALIZER};
    device->path = strdup(path);
    char *copy = strdup(path);
    device->directory = copy == NULL ? NULL : strdup(dirname(copy));
    free(copy);
    if (device->path == NULL || device->directory == NULL) {
        return fail_system(ENOMEM, path, "open");
    }
    return TAGS_OK;
}

/* A writer maps all that the file could become, so that pointers into it stay valid. */
static uint64_t wanted_map_size(const struct device *device)
{
    struct statvfs volume;
    if (!device->writable || device->raw) {
        return device->size;
    }
    if (fstatvfs(device->fd, &volume) != 0 || volume.f_blocks == 0) {
        return TAGS_MAX_STORE_SIZE;
    }
    uint64_t volume_size = max_u64(volume.f_blocks * volume.f_frsize, device->size);
    return min_u64(bit(order_of(volume_size) + 1), TAGS_MAX_STORE_SIZE);
}

static tags_status track_holes(struct device *device)
{
    struct stat file;
    if (!device->writable || device->raw) {
        return TAGS_OK;
    }
    device->hollow = calloc(divide_up(device->map_size, 64 * CHUNK_BYTES), sizeof *device->hollow);
    if (device->hollow == NULL) {
        return fail_system(ENOMEM, device->path, "open");
    }
    if (fstat(device->fd, &file) != 0 || file.st_blocks * 512 < file.st_size) {
        device_note_holes(device, 0, device->size);
    }
    return TAGS_OK;
}

/* Under `ulimit -v` or a debugger: how much address space, less than `size`, is to be had. */
static uint64_t room_below(uint64_t size)
{
    for (size /= 2; size >= CHUNK_BYTES; size /= 2) {
        void *probe = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (probe != MAP_FAILED) {
            munmap(probe, size);
            return size;
        }
    }
    return 0;
}

static tags_status map_file(struct device *device)
{
    int protection = PROT_READ | (device->writable ? PROT_WRITE : 0);
    uint64_t size = max_u64(wanted_map_size(device), device->size);
    for (;;) {
        void *map = mmap(NULL, size, protection, MAP_SHARED | MAP_NORESERVE, device->fd, 0);
        if (map != MAP_FAILED) {
            device->map = map;
            device->map_size = size;
            device_advise_start(device);
            return track_holes(device);
        }
        if (size == device->size) {
            return fail_system(errno, device->path, "map the file into the address space");
        }
        size = max_u64(room_below(size) / 2, device->size); /* half is left for all else */
    }
}

static tags_status fail_claimed(const struct device *device)
{
    return fail(TAGS_BUSY, "%s: the device is mounted, or claimed by another program or driver",
                device->path);
}

static tags_status open_synced(struct device *device, const char *name)
{
    struct stat first;
    struct stat second;
    int flags = O_WRONLY | O_DSYNC | O_CLOEXEC;
    device->synced_fd = device->raw ? raw_claim(name, flags) : open(name, flags);
    if (device->synced_fd < 0 && errno == EBUSY) {
        return fail_claimed(device);
    }
    if (device->synced_fd < 0 || fstat(device->fd, &first) != 0 ||
        fstat(device->synced_fd, &second) != 0) {
        return fail_system(errno, device->path, "open");
    }
    if (first.st_dev != second.st_dev || first.st_ino != second.st_ino) {
        return fail(TAGS_BUSY, "%s: replaced while it was being opened; try again", device->path);
    }
    return TAGS_OK;
}

static tags_status read_size(struct device *device)
{
    struct stat file;
    if (fstat(device->fd, &file) != 0) {
        return fail_system(errno, device->path, "open");
    }
    if (S_ISBLK(file.st_mode)) {
        return raw_measure(device);
    }
    if (!S_ISREG(file.st_mode)) {
        return fail(TAGS_WRONG_FORMAT, "%s: not a Tags store: not a regular file or block device",
                    device->path);
    }
    if (file.st_nlink == 0) {
        return fail_system(ENOENT, device->path, "open");
    }
    if (file.st_size == 0) {
        return fail(TAGS_WRONG_FORMAT,
                    "%s: not a Tags store: the file is empty; a new store needs an unused name",
                    device->path);
    }
    device->size = (uint64_t)file.st_size;
    return TAGS_OK;
}

tags_status device_open(struct device *device, const char *path, bool writable, uint32_t wait_ms)
{
    TRY(start(device, path, writable));
    /* O_NONBLOCK, so that a FIFO is refused instead of waited for. */
    device->fd = open(path, (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (device->fd < 0) {
        return errno == EBUSY ? fail_claimed(device) : fail_system(errno, path, "open");
    }
    TRY(lock_acquire(device->fd, path, writable, wait_ms));
    TRY(read_size(device));
    if (writable) {
        TRY(open_synced(device, path));
    }
    return map_file(device);
}

static tags_status create_file(struct device *device, const char *path, uint64_t size)
{
    TRY(start(device, path, true));
    int error = draft_open(&device->draft, device->directory, &device->fd);
    if (error != 0) {
        return fail_system(error, path, "create");
    }
    TRY(lock_acquire(device->fd, path, true, 0));
    TRY(open_synced(device, device->draft.name));
    TRY(device_grow(device, size));
    return map_file(device);
}

tags_status device_create(struct device *device, const char *path, uint64_t size, bool allow_raw)
{
    struct stat file;
    if (!allow_raw || stat(path, &file) != 0) {
        return create_file(device, path, size);
    }
    if (!S_ISBLK(file.st_mode)) {
        TRY(start(device, path, true));
        return fail_system(EEXIST, path, "create");
    }
    TRY(device_open(device, path, true, 0));
    return device->raw ? raw_prepare(device, size) : fail_system(EEXIST, path, "create");
}

tags_status device_publish(struct device *device)
{
    if (device->raw) {
        return TAGS_OK;
    }
    int error = draft_publish(&device->draft, device->fd, device->directory, device->path);
    return error == 0 ? TAGS_OK : fail_system(error, device->path, "create");
}

static tags_status break_down(struct device *device, int error)
{
    int none = 0;
    atomic_compare_exchange_strong(&device->error, &none, error);
    return device_health(device);
}

tags_status device_sync_name(struct device *device)
{
    int error = device->raw ? 0 : draft_sync_name(device->fd, device->directory);
    /* No store can have been created in a folder that may not be read. */
    return error == 0 || error == EACCES ? TAGS_OK : break_down(device, error);
}

tags_status device_remove(struct device *device, uint64_t used)
{
    if (device->raw) {
        return raw_wipe(device, used);
    }
    /* The name goes first, and durably, so that a crash leaves no half-zeroed store. */
    int error = unlink(device->path) == 0 ? draft_sync_name(device->fd, device->directory) : errno;
    error = error != 0 ? error : wipe_if_nameless(device->fd);
    return error == 0 ? TAGS_OK : fail_system(error, device->path, "remove");
}

void device_close(struct device *device)
{
    /* Never opened, and perhaps still zeroed: 0 is not its descriptor. */
    if (device->path == NULL) {
        free(device->directory);
        return;
    }
    prefault_finish(&device->prefault);
    stream_stop(&device->stream);
    if (device->map != NULL) {
        munmap(device->map, device->map_size);
    }
    draft_discard(&device->draft);
    if (device->synced_fd >= 0) {
        close(device->synced_fd);
    }
    if (device->error != 0) {
        /* The cache may hold zeroes that the disk never got. Recovery must see what it did get. */
        posix_fadvise(device->fd, 0, 0, POSIX_FADV_DONTNEED);
    }
    if (device->fd >= 0) {
        lock_release(device->fd);
        close(device->fd);
    }
    free(device->hollow);
    free(device->directory);
    free(device->path);
}

tags_status device_map_privately(struct device *device)
{
    if (mmap(device->map, device->map_size, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, device->fd, 0) == MAP_FAILED) {
        return fail_system(errno, device->path, "map the file into the address space");
    }
    madvise(device->map, device->map_size, MADV_DONTDUMP);
    return TAGS_OK;
}

tags_status device_health(const struct device *device)
{
    int error = atomic_load_explicit(&device->error, memory_order_relaxed);
    return error == 0 ? TAGS_OK : fail_broken(error, device->path);
}

static tags_status write_fully(struct device *device, int fd, uint64_t offset, const uint8_t *bytes,
                               size_t size)
{
    TRY(device_health(device));
    int error = write_all(fd, offset, bytes, size);
    return error == 0 ? TAGS_OK : break_down(device, error);
}

static tags_status zero_fully(struct device *device, int fd, uint64_t offset, uint64_t size)
{
    TRY(device_health(device));
    int error = write_zeroes(fd, offset, size);
    return error == 0 ? TAGS_OK : break_down(device, error);
}

tags_status device_write(struct device *device, uint64_t offset, const void *bytes, size_t size)
{
    return write_fully(device, device->fd, offset, bytes, size);
}

tags_status device_write_synced(struct device *device, uint64_t offset, const void *bytes,
                                size_t size)
{
    return write_fully(device, device->synced_fd, offset, bytes, size);
}

/* For when holes cannot be filled: writes only to pages that are not zero, and so have blocks. */
static tags_status write_around_holes(struct device *device, uint64_t offset, uint64_t size,
                                      bool keep)
{
    uint8_t bytes[PAGE_BYTES] = {0};
    for (uint64_t end = offset + size; offset < end; offset += size) {
        size = min_u64(end, round_up(offset + 1, PAGE_BYTES)) - offset;
        if (is_zero(device->map + offset, size)) {
            continue;
        }
        if (keep) {
            memcpy(bytes, device->map + offset, size);
        }
        TRY(device_write(device, offset, bytes, size));
    }
    return TAGS_OK;
}

tags_status device_zero(struct device *device, uint64_t offset, uint64_t size, bool through_map)
{
    bool by_call = !through_map;
    if (device_choose_way(device, offset, size, true, &by_call) != TAGS_OK) {
        return write_around_holes(device, offset, size, false);
    }
    if (!by_call) {
        memset(device->map + offset, 0, size);
        return TAGS_OK;
    }
    return zero_fully(device, device->fd, offset, size);
}

tags_status device_zero_synced(struct device *device, uint64_t offset, uint64_t size)
{
    return zero_fully(device, device->synced_fd, offset, size);
}

void device_rewrite(struct device *device, uint64_t offset, uint64_t size)
{
    if (device_fill_folios(device, offset, size) != TAGS_OK) {
        write_around_holes(device, offset, size, true); /* a failure fails that sync */
        return;
    }
    volatile uint8_t *map = device->map;
    for (uint64_t at = offset; at < offset + size; at = round_up(at + 1, PAGE_BYTES)) {
        map[at] = map[at];
    }
}

tags_status device_sync(struct device *device)
{
    TRY(device_health(device));
    return fdatasync(device->fd) == 0 ? TAGS_OK : break_down(device, errno);
}

tags_status device_random(const struct device *device, void *bytes, size_t size)
{
    return getentropy(bytes, size) == 0 ? TAGS_OK
                                        : fail_system(errno, device->path, "get random bytes");
}
