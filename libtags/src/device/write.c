#include "device/write.h"

#include "base/bits.h"
#include "base/format.h"

#include <errno.h>
#include <unistd.h>

int write_all(int fd, uint64_t offset, const uint8_t *bytes, size_t size)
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

int write_zeroes(int fd, uint64_t offset, uint64_t size)
{
    static uint8_t zeroes[256 * KIB]; /* not const, to keep it out of the binary */
    int error = 0;
    for (uint64_t done = 0; done < size && error == 0; done += sizeof zeroes) {
        error = write_all(fd, offset + done, zeroes, min_u64(size - done, sizeof zeroes));
    }
    return error;
}
