#include "inject.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

bool inject_plain_file_system;

static atomic_bool armed;
static atomic_long held;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the rest */
static enum fault chosen;
static long calls_left;
static struct injection first;

void inject_start(enum fault fault, long nth)
{
    chosen = fault;
    calls_left = nth;
    first = (struct injection){0};
    held = 0;
    armed = true;
}

struct injection inject_stop(void)
{
    armed = false;
    first.leaked = held;
    return first;
}

static bool is_turn_of(const char *call, int error)
{
    pthread_mutex_lock(&lock);
    bool now = --calls_left == 0;
    if (now) {
        first = (struct injection){call, error, 0};
    }
    bool alike = first.call != NULL && (first.error == ENOMEM) == (error == ENOMEM);
    pthread_mutex_unlock(&lock);
    if (now && chosen == KILL) {
        raise(SIGKILL);
    }
    return now || (chosen == FAIL_FROM_THEN_ON && alike);
}

static bool fails(const char *call, int error)
{
    if (!armed || chosen == INTERRUPT || !is_turn_of(call, error)) {
        return false;
    }
    errno = error;
    return true;
}

/* Every other time, so that a caller that tries again gets on. */
static bool is_interrupted(const char *call)
{
    static _Thread_local bool last;
    if (!armed || chosen != INTERRUPT) {
        return false;
    }
    is_turn_of(call, EINTR);
    errno = EINTR;
    last = !last;
    return last;
}

static void *count(void *made, const void *none)
{
    held += made != none;
    return made;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker's names. */
#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

/* ---- Memory ---- */

WRAP(void *, malloc, size_t size)
{
    return fails("malloc", ENOMEM) ? NULL : count(__real_malloc(size), NULL);
}

WRAP(void *, calloc, size_t items, size_t size)
{
    return fails("calloc", ENOMEM) ? NULL : count(__real_calloc(items, size), NULL);
}

WRAP(void *, realloc, void *old, size_t size)
{
    if (fails("realloc", ENOMEM)) {
        return NULL;
    }
    held += old == NULL;
    return __real_realloc(old, size);
}

WRAP(char *, strdup, const char *text)
{
    return fails("strdup", ENOMEM) ? NULL : count(__real_strdup(text), NULL);
}

__attribute__((format(printf, 2, 3))) int __wrap_asprintf(char **text, const char *format, ...);

int __wrap_asprintf(char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int size = fails("asprintf", ENOMEM) ? -1 : vasprintf(text, format, arguments);
    va_end(arguments);
    held += size >= 0;
    return size;
}

WRAP(void, free, void *memory)
{
    held -= memory != NULL;
    __real_free(memory);
}

WRAP(void *, mmap, void *place, size_t size, int protection, int flags, int fd, off_t offset)
{
    if (fails("mmap", ENOMEM)) {
        return MAP_FAILED;
    }
    void *map = __real_mmap(place, size, protection, flags, fd, offset);
    return (flags & MAP_FIXED) != 0 ? map : count(map, MAP_FAILED);
}

WRAP(int, munmap, void *map, size_t size)
{
    held--;
    return __real_munmap(map, size);
}

WRAP(int, pthread_create, pthread_t *thread, const pthread_attr_t *how, void *(*run)(void *),
     void *argument)
{
    return fails("pthread_create", ENOMEM) ? EAGAIN
                                           : __real_pthread_create(thread, how, run, argument);
}

WRAP(EVP_CIPHER_CTX *, EVP_CIPHER_CTX_new, void)
{
    return fails("EVP_CIPHER_CTX_new", ENOMEM) ? NULL : __real_EVP_CIPHER_CTX_new();
}

WRAP(int, RAND_priv_bytes, unsigned char *bytes, int size)
{
    return fails("RAND_priv_bytes", ENOMEM) ? 0 : __real_RAND_priv_bytes(bytes, size);
}

/* ---- Names ---- */

WRAP(int, open, const char *path, int flags, ...)
{
    bool nameless = (flags & O_TMPFILE) == O_TMPFILE;
    va_list arguments;
    va_start(arguments, flags);
    mode_t mode = nameless || (flags & O_CREAT) != 0 ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    if (nameless && inject_plain_file_system) {
        errno = EOPNOTSUPP;
        return -1;
    }
    return fails("open", EMFILE) ? -1 : __real_open(path, armed ? flags & ~O_DSYNC : flags, mode);
}

WRAP(int, mkostemp, char *name, int flags)
{
    return fails("mkostemp", ENOSPC) ? -1 : __real_mkostemp(name, flags);
}

WRAP(int, linkat, int from_fd, const char *from, int to_fd, const char *to, int flags)
{
    return fails("linkat", ENOSPC) ? -1 : __real_linkat(from_fd, from, to_fd, to, flags);
}

WRAP(int, renameat2, int from_fd, const char *from, int to_fd, const char *to, unsigned flags)
{
    if (inject_plain_file_system && flags != 0) {
        errno = EINVAL;
        return -1;
    }
    return fails("renameat2", ENOSPC) ? -1 : __real_renameat2(from_fd, from, to_fd, to, flags);
}

/* ---- Open files ---- */

WRAP(int, fcntl, int fd, int command, ...)
{
    va_list arguments;
    va_start(arguments, command);
    struct flock *range = va_arg(arguments, struct flock *); /* the library only locks */
    va_end(arguments);
    return fails("fcntl", ENOLCK) ? -1 : __real_fcntl(fd, command, range);
}

WRAP(int, fstat, int fd, struct stat *file)
{
    return fails("fstat", EIO) ? -1 : __real_fstat(fd, file);
}

WRAP(int, fstatvfs, int fd, struct statvfs *volume)
{
    return fails("fstatvfs", EIO) ? -1 : __real_fstatvfs(fd, volume);
}

WRAP(off_t, lseek, int fd, off_t offset, int whence)
{
    return fails("lseek", EIO) ? -1 : __real_lseek(fd, offset, whence);
}

/* One that fails has written half. */
WRAP(ssize_t, pwrite, int fd, const void *bytes, size_t size, off_t offset)
{
    if (is_interrupted("pwrite")) {
        return -1;
    }
    if (fails("pwrite", EIO)) {
        __real_pwrite(fd, bytes, size / 2, offset);
        errno = EIO;
        return -1;
    }
    return __real_pwrite(fd, bytes, armed && chosen == INTERRUPT ? size / 2 + 1 : size, offset);
}

WRAP(int, posix_fallocate, int fd, off_t offset, off_t size)
{
    if (is_interrupted("posix_fallocate")) {
        return EINTR;
    }
    if (fails("posix_fallocate", ENOSPC)) {
        __real_posix_fallocate(fd, offset, size / 2);
        return ENOSPC;
    }
    return __real_posix_fallocate(fd, offset, size);
}

WRAP(int, fallocate, int fd, int mode, off_t offset, off_t size)
{
    return fails("fallocate", ENOSPC) ? -1 : __real_fallocate(fd, mode, offset, size);
}

WRAP(int, ftruncate, int fd, off_t size)
{
    return is_interrupted("ftruncate") || fails("ftruncate", EIO) ? -1 : __real_ftruncate(fd, size);
}

WRAP(int, fdatasync, int fd)
{
    return fails("fdatasync", EIO) ? -1 : armed ? 0 : __real_fdatasync(fd);
}

WRAP(int, fsync, int fd)
{
    return fails("fsync", EIO) ? -1 : armed ? 0 : __real_fsync(fd);
}

WRAP(int, getentropy, void *bytes, size_t size)
{
    return fails("getentropy", EIO) ? -1 : __real_getentropy(bytes, size);
}
/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */
