/*
 * These are locks on an open file description, so closing another descriptor of the file does not
 * drop them. Such locks do not report their owner; a holder therefore also locks the byte whose
 * offset encodes its process ID.
 */
#include "device/lock.h"

#include "base/bits.h"
#include "base/clock.h"
#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    STORE_BYTE,
    QUEUE_BYTE, /* held while waiting, so that a stream of readers cannot starve a writer */
    HOLDER_BYTES,
};

#define LONGEST_PAUSE_MS 8

static int set_lock(int fd, int type, off_t start, off_t length)
{
    struct flock lock = {.l_type = (short)type, .l_start = start, .l_len = length};
    return fcntl(fd, F_OFD_SETLK, &lock) == 0 ? 0 : errno;
}

static int wait_for_byte(int fd, int type, off_t byte, uint64_t deadline)
{
    for (uint64_t pause = 1;; pause = min_u64(pause * 2, LONGEST_PAUSE_MS)) {
        int error = set_lock(fd, type, byte, 1);
        if (error != EAGAIN || clock_ms() >= deadline) {
            return error;
        }
        clock_sleep(pause);
    }
}

static void read_process_name(long pid, char *name, int size)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/comm", pid);
    FILE *file = fopen(path, "re");
    if (file == NULL) {
        return;
    }
    if (fgets(name, size, file) != NULL) {
        name[strcspn(name, "\n")] = '\0';
    }
    fclose(file);
}

static tags_status fail_busy(int fd, const char *path)
{
    struct flock holder = {.l_type = F_WRLCK, .l_start = HOLDER_BYTES};
    if (fcntl(fd, F_OFD_GETLK, &holder) != 0 || holder.l_type == F_UNLCK) {
        return fail(TAGS_BUSY, "%s: in use by another process; try again", path);
    }
    long pid = holder.l_start - HOLDER_BYTES;
    char name[32] = "name unknown";
    read_process_name(pid, name, sizeof name);
    return fail(TAGS_BUSY, "%s: open for %s in process %ld (%s); try again when it has finished",
                path, holder.l_type == F_WRLCK ? "writing" : "reading", pid, name);
}

tags_status lock_acquire(int fd, const char *path, bool exclusive, uint32_t wait_ms)
{
    int type = exclusive ? F_WRLCK : F_RDLCK;
    uint64_t deadline = clock_ms() + wait_ms;
    int error = wait_for_byte(fd, type, QUEUE_BYTE, deadline);
    if (error == 0 || error == EAGAIN) {
        error = wait_for_byte(fd, type, STORE_BYTE, deadline);
        set_lock(fd, F_UNLCK, QUEUE_BYTE, 1);
    }
    if (error == 0) {
        error = set_lock(fd, type, HOLDER_BYTES + getpid(), 1);
    }
    if (error == EAGAIN) {
        return fail_busy(fd, path);
    }
    return error == 0 ? TAGS_OK : fail_system(error, path, "lock");
}

void lock_release(int fd)
{
    set_lock(fd, F_UNLCK, 0, 0);
}
