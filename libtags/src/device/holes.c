#include "device/holes.h"

#include <errno.h>
#include <unistd.h>

uint64_t device_skip_hole(const struct device *device, uint64_t offset)
{
    off_t data = lseek(device->fd, (off_t)offset, SEEK_DATA);
    if (data >= 0) {
        return (uint64_t)data;
    }
    return errno == ENXIO ? UINT64_MAX : offset;
}
