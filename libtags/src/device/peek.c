#include "device/peek.h"

#include "base/checksum.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int peek_header(int fd, struct header *header)
{
    int error = 0;
    *header = (struct header){0};
    for (uint64_t copy = 0; copy < HEADER_COPIES; copy++) {
        struct header read = {0};
        error = pread(fd, &read, sizeof read, (off_t)(copy * PAGE_BYTES)) < 0 ? errno : error;
        if (read.version == FORMAT_VERSION && read.checksum == header_checksum(&read)) {
            *header = read;
        }
    }
    return error;
}

int peek_keyring(const char *path, struct keyring_identity *identity)
{
    struct stat file;
    *identity = (struct keyring_identity){{0}};
    if (stat(path, &file) != 0) {
        return errno;
    }
    if (!S_ISREG(file.st_mode) && !S_ISBLK(file.st_mode)) {
        return 0; /* merely opening a FIFO would disturb its writer */
    }
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0) {
        return errno;
    }
    struct header header;
    int error = peek_header(fd, &header);
    *identity = header.keyring;
    close(fd);
    return error;
}

bool is_same_file(const char *path, const char *other)
{
    struct stat one;
    struct stat two;
    return stat(path, &one) == 0 && stat(other, &two) == 0 && one.st_dev == two.st_dev &&
           one.st_ino == two.st_ino;
}
