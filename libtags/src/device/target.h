/* The name that a copy of a store is to have. */
#ifndef TAGS_TARGET_H
#define TAGS_TARGET_H

#include "device/device.h"

/*
 * Refuses a name that is taken, unless `replace`; and always the source's own file, anything but a
 * regular file, a keyring, and a store that is open or is not `application`'s. A file to be
 * replaced stays locked through *fd, which is otherwise -1, until target_release.
 */
tags_status target_claim(const struct device *source, const char *application, const char *path,
                         bool replace, int *fd);

/*
 * Once the copy has taken its name, zeroes the old file. One that has another name, or that some
 * program has open, is still someone's: zeroes would spoil what they are reading.
 */
tags_status target_wipe(int fd, const char *path);

void target_release(int fd);

#endif
