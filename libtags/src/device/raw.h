/* A block device in place of the file: its size is fixed, and it may hold someone else's data. */
#ifndef TAGS_RAW_H
#define TAGS_RAW_H

#include "device/device.h"

/* Sets the size, and a directory for scratch files. */
tags_status raw_measure(struct device *device);

/*
 * Opens the device again and claims it, which fails while it is mounted or otherwise claimed, and
 * keeps it from being so. Returns the descriptor, or -1 with errno set.
 */
int raw_claim(const char *path, int flags);

/*
 * Readies the device for a new store, whose making writes only the first `size` bytes. TAGS_EXISTS,
 * with nothing changed, unless it holds only zeroes or what an interrupted attempt left.
 */
tags_status raw_prepare(struct device *device, uint64_t size);

/* Zeroes a store of `size` bytes, so that the device can be prepared again. */
tags_status raw_wipe(struct device *device, uint64_t size);

#endif
