#include "device/target.h"

#include "base/error.h"
#include "device/lock.h"
#include "device/peek.h"
#include "device/wipe.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Such files lie beside a store under names like its own, and no copy of it can stand in for them.
 */
static tags_status spare_other_kinds(int fd, const char *path, const char *application)
{
    char magic[sizeof KEYRING_MAGIC] = "";
    struct header header = {0};
    int error = pread(fd, magic, sizeof magic - 1, 0) < 0 ? errno : peek_header(fd, &header);
    if (error != 0) {
        return fail_system(error, path, "replace");
    }
    if (strcmp(magic, KEYRING_MAGIC) == 0) {
        return fail(TAGS_INVALID, "%s: this is a keyring; a copy needs another name", path);
    }
    if (header.version != 0 &&
        strncmp(header.application, application, sizeof header.application) != 0) {
        return fail(TAGS_INVALID, "%s: this store belongs to '%.15s'; a copy needs another name",
                    path, header.application);
    }
    return TAGS_OK;
}

tags_status target_claim(const struct device *source, const char *application, const char *path,
                         bool replace, int *fd)
{
    struct stat name;
    struct stat file;
    struct stat own;
    *fd = -1;
    if (lstat(path, &name) != 0) {
        return errno == ENOENT ? TAGS_OK : fail_system(errno, path, "create");
    }
    if (stat(path, &file) == 0 && fstat(source->fd, &own) == 0 && file.st_dev == own.st_dev &&
        file.st_ino == own.st_ino) {
        return fail(TAGS_INVALID, "%s: this is the store itself; a copy needs another name", path);
    }
    if (!S_ISREG(name.st_mode)) {
        return fail(TAGS_INVALID, "%s: not a regular file, so a copy cannot take its place", path);
    }
    if (!replace) {
        return fail_system(EEXIST, path, "create");
    }
    *fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (*fd < 0) {
        return fail_system(errno, path, "replace");
    }
    TRY(spare_other_kinds(*fd, path, application));
    return lock_acquire(*fd, path, true, 0);
}

/* The kernel gives a lease on a file only to its sole opener. */
static bool is_open_elsewhere(int fd)
{
    fcntl(fd, F_SETSIG, SIGURG); /* breaking a lease sends a signal; this one is ignored */
    bool refused = fcntl(fd, F_SETLEASE, F_WRLCK) != 0 && errno == EAGAIN;
    fcntl(fd, F_SETLEASE, F_UNLCK);
    return refused;
}

tags_status target_wipe(int fd, const char *path)
{
    int error = fd < 0 || is_open_elsewhere(fd) ? 0 : wipe_if_nameless(fd);
    return error == 0
               ? TAGS_OK
               : fail_system(error, path, "zero the old file, now that the copy is in its place");
}

void target_release(int fd)
{
    if (fd >= 0) {
        lock_release(fd);
        close(fd);
    }
}
