#include "device/wipe.h"

#include "device/write.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

int wipe_if_nameless(int fd)
{
    struct stat file;
    if (fstat(fd, &file) != 0) {
        return errno;
    }
    if (file.st_nlink > 0) {
        return 0;
    }
    /* Holes are passed over, so this needs no room on the disk. */
    off_t end = 0;
    for (off_t start; (start = lseek(fd, end, SEEK_DATA)) >= 0;) {
        end = lseek(fd, start, SEEK_HOLE);
        int error = end < 0 ? errno : write_zeroes(fd, (uint64_t)start, (uint64_t)(end - start));
        if (error != 0) {
            return error;
        }
    }
    return errno == ENXIO && fdatasync(fd) == 0 ? 0 : errno;
}
