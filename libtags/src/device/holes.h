/* Where the file has no data. Reading a hole through the mapping would cost memory and time. */
#ifndef TAGS_HOLES_H
#define TAGS_HOLES_H

#include "device/device.h"

/* The first offset, from `offset` on, that may hold anything but zeroes. */
uint64_t device_skip_hole(const struct device *device, uint64_t offset);

#endif
