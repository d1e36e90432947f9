#include "fs/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/loop.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "fs/process.h"
#include "harness/fail.h"
#include "harness/options.h"
#include "harness/trial.h"

#define IMAGE_BYTES ((off_t)32 << 30) /* sparse */

static char device_path[32];
static int device;
static double used_when_empty = -1;

/* Returns false if another process took the free device first. */
static bool try_to_attach(int control, int image)
{
    int number = must(ioctl(control, LOOP_CTL_GET_FREE), "find", "a free loop device");
    snprintf(device_path, sizeof device_path, "/dev/loop%d", number);
    device = must(open(device_path, O_RDWR | O_CLOEXEC), "open", device_path);
    struct loop_config config = {
        .fd = (unsigned)image,
        .block_size = 4096,
        .info.lo_flags = LO_FLAGS_AUTOCLEAR | LO_FLAGS_DIRECT_IO,
    };
    int result = ioctl(device, LOOP_CONFIGURE, &config);
    if (result < 0 && errno == EBUSY) {
        close(device);
        return false;
    }
    must(result, "set up", device_path);
    return true;
}

static void attach_image(void)
{
    int image = must(open(".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600), "make an image in",
                     options.directory);
    must(ftruncate(image, IMAGE_BYTES), "size an image in", options.directory);
    int control = must(open("/dev/loop-control", O_RDWR | O_CLOEXEC), "open", "/dev/loop-control");
    while (!try_to_attach(control, image)) {
        sleep_ms(1);
    }
    close(control);
    close(image);

    struct loop_info64 state;
    must(ioctl(device, LOOP_GET_STATUS64, &state), "query", device_path);
    if ((state.lo_flags & LO_FLAGS_DIRECT_IO) == 0) {
        fail("%s has no direct I/O, so no read would be cold; choose another --dir",
             options.directory);
    }
}

void disk_create(void)
{
    must(unshare(CLONE_NEWNS), "make", "a mount namespace");
    must(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL), "detach", "the mount namespace");
    must(mkdir(trial_path(), 0700), "make", trial_path());
    must(chdir(trial_path()), "enter", trial_path());
    must(mkdir(DISK, 0700), "make", DISK);
    attach_image();
    /* The image is all zeroes, so ext4 need not clear its tables in the background. */
    shell("mkfs.ext4 -q -E nodiscard,assume_storage_prezeroed=1 \"$1\"", device_path, -1);
}

static double used_bytes(void)
{
    struct statvfs space;
    must(statvfs(DISK, &space), "measure", device_path);
    return (double)(space.f_blocks - space.f_bfree) * (double)space.f_frsize;
}

void disk_mount(void)
{
    /* ext4 keeps its metadata in the device's cache, which outlives a mount. */
    must(ioctl(device, BLKFLSBUF, 0), "empty the cache of", device_path);
    must(mount(device_path, DISK, "ext4", 0, NULL), "mount", device_path);
    if (used_when_empty < 0) {
        used_when_empty = used_bytes();
    }
}

void disk_sync(void)
{
    int root = must(open(DISK, O_RDONLY | O_CLOEXEC), "open", DISK);
    must(syncfs(root), "sync", device_path);
    close(root);
}

void disk_unmount(void)
{
    must(umount(DISK), "unmount", device_path);
}

double disk_used(void)
{
    return used_bytes() - used_when_empty;
}
