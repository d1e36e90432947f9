/* Loop devices and file systems of a test's own, which vanish with its process. They need root. */
#ifndef TESTS_VOLUME_H
#define TESTS_VOLUME_H

#include "support.h"

typedef struct volume {
    int fd; /* keeps the device attached */
    int backing_fd;
    char path[32];
} volume;

/* Gives the process mounts of its own, or says why it cannot and exits as skipped. */
void volumes_require(void);

/* A device of zeroes, kept in a nameless file in the current folder. */
volume volume_attach(uint64_t size);
void volume_detach(volume *device);

/* Makes an ext4 file system on the device, and mounts it on a new folder. */
void volume_mount_ext4(const volume *device, const char *folder);

/* Mounts the one that the device holds already, which replays its journal if need be. */
void volume_mount(const volume *device, const char *folder);
void volume_unmount(const char *folder);

/* Has the file "ballast" take all but `spare` bytes of what is free in the current folder. */
void volume_add_ballast(size_t spare);

#endif
