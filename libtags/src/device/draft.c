#include "device/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int open_hidden(struct draft_file *draft, const char *directory, int *fd)
{
    char *name = NULL;
    if (asprintf(&name, "%s/.tags-XXXXXX", directory) < 0) {
        return ENOMEM;
    }
    *fd = mkostemp(name, O_CLOEXEC);
    if (*fd < 0) {
        int error = errno;
        free(name);
        return error;
    }
    *draft = (struct draft_file){.name = name, .hidden = true};
    return 0;
}

int draft_open(struct draft_file *draft, const char *directory, int *fd)
{
    /* Without privileges, a nameless file can be opened again or linked only through /proc. */
    if (access("/proc/thread-self/fd", X_OK) != 0) {
        return open_hidden(draft, directory, fd);
    }
    *fd = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (*fd < 0) {
        return errno == EOPNOTSUPP ? open_hidden(draft, directory, fd) : errno;
    }
    char *name = NULL;
    if (asprintf(&name, "/proc/thread-self/fd/%d", *fd) < 0) {
        return ENOMEM;
    }
    *draft = (struct draft_file){.name = name};
    return 0;
}

static int give_name(struct draft_file *draft, const char *path)
{
    if (draft->hidden) {
        if (renameat2(AT_FDCWD, draft->name, AT_FDCWD, path, RENAME_NOREPLACE) == 0) {
            draft->hidden = false;
            return 0;
        }
        if (errno != EINVAL) { /* NFS lacks the flag, as FAT lacks links */
            return errno;
        }
    }
    return linkat(AT_FDCWD, draft->name, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0 ? 0 : errno;
}

/* Only a rename replaces a file at one stroke, and that needs a name to start from. */
static int take_name(struct draft_file *draft, int fd, const char *directory, const char *path)
{
    struct stat file;
    char *hidden = NULL;
    if (fstat(fd, &file) != 0 ||
        asprintf(&hidden, "%s/.tags-%ju", directory, (uintmax_t)file.st_ino) < 0) {
        return errno;
    }
    int error = give_name(draft, hidden);
    if (error == 0 && rename(hidden, path) != 0) {
        error = errno;
        unlink(hidden);
    }
    free(hidden);
    return error;
}

static int sync_directory(const char *directory)
{
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int error = fd >= 0 && fsync(fd) == 0 ? 0 : errno;
    if (fd >= 0) {
        close(fd);
    }
    return error;
}

/* The count of links is the file's own, and a sync of the directory need not cover it. */
int draft_sync_name(int fd, const char *directory)
{
    return fsync(fd) == 0 ? sync_directory(directory) : errno;
}

int draft_publish(struct draft_file *draft, int fd, const char *directory, const char *path)
{
    bool replaces = draft->replaces;
    int error = replaces ? take_name(draft, fd, directory, path) : give_name(draft, path);
    if (error != 0) {
        return error;
    }
    draft_discard(draft);
    error = draft_sync_name(fd, directory);
    if (error != 0 && !replaces) {
        unlink(path);
    }
    return error;
}

void draft_discard(struct draft_file *draft)
{
    if (draft->hidden) {
        unlink(draft->name);
    }
    free(draft->name);
    *draft = (struct draft_file){0};
}
