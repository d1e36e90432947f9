/*
 * The disk under every engine: a fresh ext4 on a loop device with direct I/O, so that its host
 * caches none of it, and unmounting it forgets all that was cached without touching other caches.
 *
 * It lives in the private mount namespace of the trial, its image has no name, and its device
 * detaches on the last close. So the kernel cleans up after any exit.
 */
#ifndef BENCH_FS_DISK_H
#define BENCH_FS_DISK_H

/* Relative to the trial's working directory. */
#define DISK "disk"

/* Makes the disk, and moves the trial to the directory where it is to be mounted. */
void disk_create(void);

/* Mounts it with nothing cached. */
void disk_mount(void);

void disk_sync(void);
void disk_unmount(void);

/* The bytes that its files take. */
double disk_used(void);

#endif
