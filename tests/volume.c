#include "volume.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/loop.h>
#include <sched.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOOP_CONTROL "/dev/loop-control"
#define EXIT_SKIPPED 77

void volumes_require(void)
{
    if (access(LOOP_CONTROL, W_OK) != 0 || unshare(CLONE_NEWNS) != 0 ||
        mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0) {
        perror("SKIPPED: these tests need root, loop devices and mounts");
        exit(EXIT_SKIPPED);
    }
}

volume volume_attach(uint64_t size)
{
    int control = open(LOOP_CONTROL, O_RDWR | O_CLOEXEC);
    int backing = open(".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    assert_true(control >= 0 && backing >= 0);
    assert_int_equal(ftruncate(backing, (off_t)size), 0);
    struct loop_config config = {.fd = (uint32_t)backing, .info.lo_flags = LO_FLAGS_AUTOCLEAR};
    volume device = {.backing_fd = backing};
    for (;;) {
        snprintf(device.path, sizeof device.path, "/dev/loop%d", ioctl(control, LOOP_CTL_GET_FREE));
        device.fd = open(device.path, O_RDWR | O_CLOEXEC);
        assert_return_code(device.fd, errno);
        if (ioctl(device.fd, LOOP_CONFIGURE, &config) == 0) {
            break;
        }
        assert_int_equal(errno, EBUSY); /* another process was quicker */
        close(device.fd);
    }
    close(control);
    return device;
}

void volume_detach(volume *device)
{
    close(device->fd);
    close(device->backing_fd);
    device->fd = -1;
    device->backing_fd = -1;
}

void volume_mount_ext4(const volume *device, const char *folder)
{
    const char *command[] = {"mkfs.ext4", "-q", "-b", "4096", "-m", "0", device->path, NULL};
    pid_t child;
    int status;
    assert_int_equal(posix_spawn(&child, "/sbin/mkfs.ext4", NULL, NULL, (void *)command, environ),
                     0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    volume_mount(device, folder);
}

void volume_mount(const volume *device, const char *folder)
{
    assert_int_equal(mkdir(folder, 0700), 0);
    assert_return_code(mount(device->path, folder, "ext4", 0, NULL), errno);
}

void volume_unmount(const char *folder)
{
    assert_return_code(umount2(folder, MNT_DETACH), errno);
    assert_int_equal(rmdir(folder), 0);
}

void volume_add_ballast(size_t spare)
{
    int fd = open("ballast", O_WRONLY | O_CREAT, 0600);
    assert_int_equal(syncfs(fd), 0); /* freed blocks come back only with a commit */
    off_t size = lseek(fd, 0, SEEK_END);
    for (off_t step = MIB; step >= (off_t)(4 * KIB); step /= 16) {
        while (fallocate(fd, 0, size, step) == 0) {
            size += step;
        }
        assert_int_equal(errno, ENOSPC);
    }
    assert_int_equal(ftruncate(fd, size - (off_t)spare), 0);
    assert_int_equal(syncfs(fd), 0);
    close(fd);
}
