/* pwrite, to the end. */
#ifndef TAGS_WRITE_H
#define TAGS_WRITE_H

#include <errno.h>
#include <stdint.h>
#include <unistd.h>

/* Returns 0 or an errno. */
static inline int write_all(int fd, uint64_t offset, const uint8_t *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(fd, bytes + done, size - done, (off_t)(offset + done));
        if (written > 0) {
            done += (size_t)written;
        } else if (written == 0 || errno != EINTR) {
            return written == 0 ? EIO : errno;
        }
    }
    return 0;
}

#endif
