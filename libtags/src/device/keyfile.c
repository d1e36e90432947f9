#include "device/keyfile.h"

#include "base/error.h"
#include "device/draft.h"
#include "device/lock.h"
#include "device/write.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_WAIT_MS 60000 /* only a rekey holds the lock for longer than a few syncs */

static tags_status start(struct keyfile *file, const char *path)
{
    *file = (struct keyfile){.path = strdup(path), .fd = -1};
    return file->path != NULL ? TAGS_OK : fail_system(ENOMEM, path, "open the keyring");
}

tags_status keyfile_open(struct keyfile *file, const char *path, bool writable)
{
    struct stat kind;
    TRY(start(file, path));
    file->fd = open(path, (writable ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (file->fd < 0 || fstat(file->fd, &kind) != 0) {
        return fail_system(errno, path, "open the keyring");
    }
    return S_ISREG(kind.st_mode) ? TAGS_OK
                                 : fail(TAGS_LOCKED, "%s: not a keyring: not a regular file", path);
}

static tags_status fill_draft(struct keyfile *file, struct draft_file *draft, const char *directory,
                              const void *bytes, size_t size)
{
    int error = draft_open(draft, directory, &file->fd);
    if (error == 0) {
        TRY(lock_acquire(file->fd, file->path, true, 0));
        TRY(keyfile_write(file, 0, bytes, size));
        TRY(keyfile_sync(file));
        error = draft_publish(draft, file->fd, directory, file->path);
    }
    return error == 0 ? TAGS_OK : fail_system(error, file->path, "create the keyring");
}

tags_status keyfile_create(struct keyfile *file, const char *path, const void *bytes, size_t size)
{
    TRY(start(file, path));
    char *copy = strdup(path);
    if (copy == NULL) {
        return fail_system(ENOMEM, path, "create the keyring");
    }
    struct draft_file draft = {0};
    tags_status status = fill_draft(file, &draft, dirname(copy), bytes, size);
    draft_discard(&draft);
    free(copy);
    return status;
}

void keyfile_close(struct keyfile *file)
{
    if (file->path != NULL && file->fd >= 0) {
        if (file->error != 0) { /* the cache may hold what the disk never got */
            posix_fadvise(file->fd, 0, 0, POSIX_FADV_DONTNEED);
        }
        lock_release(file->fd);
        close(file->fd);
    }
    free(file->path);
    *file = (struct keyfile){0};
}

static tags_status health(const struct keyfile *file)
{
    return file->error == 0 ? TAGS_OK : fail_broken(file->error, file->path);
}

/* Keys that went to a file without a name would be lost with the descriptor. */
tags_status keyfile_lock(struct keyfile *file)
{
    struct stat now;
    TRY(health(file));
    TRY(lock_acquire(file->fd, file->path, true, LOCK_WAIT_MS));
    int error = fstat(file->fd, &now) != 0 ? errno : now.st_nlink == 0 ? ENOENT : 0;
    if (error != 0) {
        keyfile_unlock(file);
        return fail_system(error, file->path, "change the keyring");
    }
    return TAGS_OK;
}

void keyfile_unlock(struct keyfile *file)
{
    lock_release(file->fd);
}

tags_status keyfile_read(const struct keyfile *file, uint64_t offset, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(file->fd, (char *)bytes + done, size - done, (off_t)(offset + done));
        if (got > 0) {
            done += (size_t)got;
        } else if (got == 0) {
            memset((char *)bytes + done, 0, size - done);
            break;
        } else if (errno != EINTR) {
            return fail_system(errno, file->path, "read the keyring");
        }
    }
    return TAGS_OK;
}

tags_status keyfile_size(const struct keyfile *file, uint64_t *size)
{
    struct stat now;
    if (fstat(file->fd, &now) != 0) {
        return fail_system(errno, file->path, "read the keyring");
    }
    *size = (uint64_t)now.st_size;
    return TAGS_OK;
}

tags_status keyfile_write(struct keyfile *file, uint64_t offset, const void *bytes, size_t size)
{
    TRY(health(file));
    int error = write_all(file->fd, offset, bytes, size);
    if (error == ENOSPC || error == EDQUOT || error == EFBIG) {
        return fail_system(error, file->path, "write the keyring");
    }
    file->error = error;
    return health(file);
}

tags_status keyfile_sync(struct keyfile *file)
{
    TRY(health(file));
    file->error = fdatasync(file->fd) == 0 ? 0 : errno;
    return health(file);
}

tags_status keyfile_remove(const struct keyfile *file)
{
    return unlink(file->path) == 0 ? TAGS_OK : fail_system(errno, file->path, "remove");
}
