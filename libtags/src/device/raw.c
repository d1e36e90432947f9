#include "device/raw.h"

#include "base/bits.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/format.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* The first thing written, where the first header goes last. No writer has used such a store. */
#define UNFINISHED_MAGIC "TAGSINIT"
#define MAGIC_BYTES (sizeof UNFINISHED_MAGIC - 1)

#define SMALLEST_DEVICE_BYTES MIB
#define SCAN_BYTES (2 * MIB)
#define CLAIM_PATIENCE_MS 100

tags_status raw_measure(struct device *device)
{
    off_t end = lseek(device->fd, 0, SEEK_END);
    if (end < 0) {
        return fail_system(errno, device->path, "open");
    }
    if ((uint64_t)end < SMALLEST_DEVICE_BYTES) {
        return fail(TAGS_WRONG_FORMAT, "%s: the device is too small for a store, which needs 1 MiB",
                    device->path);
    }
    int read_only = 0; /* such a device still opens for writing */
    if (device->writable && ioctl(device->fd, BLKROGET, &read_only) == 0 && read_only != 0) {
        return fail(TAGS_DENIED, "%s: the device is read-only", device->path);
    }
    device->raw = true;
    device->size = min_u64((uint64_t)end - (uint64_t)end % CHUNK_BYTES, TAGS_MAX_STORE_SIZE);
    const char *directory = secure_getenv("TMPDIR"); /* /dev is memory, as /tmp often is */
    free(device->directory);
    device->directory = strdup(directory != NULL && directory[0] != '\0' ? directory : "/var/tmp");
    return device->directory != NULL ? TAGS_OK : fail_system(ENOMEM, device->path, "open");
}

/* A killed writer's claim can outlast its lock by a moment. */
int raw_claim(const char *path, int flags)
{
    for (unsigned waited = 0;; waited++) {
        int fd = open(path, flags | O_EXCL);
        if (fd >= 0 || errno != EBUSY || waited == CLAIM_PATIENCE_MS) {
            return fd;
        }
        clock_sleep(1);
    }
}

static tags_status refuse(const struct device *device, const char *what, uint64_t offset)
{
    return fail(TAGS_EXISTS,
                "%s: holds %s at byte %" PRIu64 ", and a new store needs a device of zeroes; "
                "if nothing on it is wanted, wipe it with `blkdiscard -z`",
                device->path, what, offset);
}

/* Reads by system call, so that a bad sector is an error, and keeps none of it in memory. */
static tags_status expect_zeroes(const struct device *device, uint64_t offset, uint8_t *buffer)
{
    for (;;) {
        ssize_t size = pread(device->fd, buffer, SCAN_BYTES, (off_t)offset);
        if (size == 0) {
            return TAGS_OK;
        }
        if (size < 0 && errno == EINTR) {
            continue;
        }
        if (size < 0) {
            return fail_system(errno, device->path, "read");
        }
        if (!is_zero(buffer, (uint64_t)size)) {
            for (; *buffer == 0; buffer++) {
                offset++;
            }
            return refuse(device, "data", offset);
        }
        posix_fadvise(device->fd, (off_t)offset, size, POSIX_FADV_DONTNEED);
        offset += (uint64_t)size;
    }
}

tags_status raw_prepare(struct device *device, uint64_t size)
{
    char magic[MAGIC_BYTES] = {0};
    if (pread(device->fd, magic, sizeof magic, 0) < 0) {
        return fail_system(errno, device->path, "read");
    }
    if (memcmp(magic, FORMAT_MAGIC, sizeof magic) == 0) {
        return refuse(device, "a Tags store", 0);
    }
    bool unfinished = memcmp(magic, UNFINISHED_MAGIC, sizeof magic) == 0;
    uint8_t *buffer = malloc(SCAN_BYTES);
    if (buffer == NULL) {
        return fail_system(ENOMEM, device->path, "create");
    }
    tags_status status = expect_zeroes(device, unfinished ? size : 0, buffer);
    free(buffer);
    TRY(status);
    TRY(device_write(device, 0, UNFINISHED_MAGIC, MAGIC_BYTES));
    if (unfinished) {
        TRY(device_zero(device, MAGIC_BYTES, size - MAGIC_BYTES, false));
    }
    return device_sync(device);
}

/* The headers go first, so that half a store is never taken for a damaged one. */
tags_status raw_wipe(struct device *device, uint64_t size)
{
    TRY(device_zero(device, 0, ROOTS_OFFSET, false));
    TRY(device_sync(device));
    TRY(device_zero(device, ROOTS_OFFSET, size - ROOTS_OFFSET, false));
    return device_sync(device);
}
