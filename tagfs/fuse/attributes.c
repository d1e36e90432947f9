/* Requests about attributes: those of stat, extended ones, and the flags of chattr. */
#include "fuse/setid.h"

#include <errno.h>
#include <linux/fs.h>
#include <string.h>

static void reply_attributes(fuse_req_t request, int error, const struct fs_file *file)
{
    if (!replied_error(request, error)) {
        fuse_reply_attr(request, &file->stat, CACHE_SECONDS);
    }
}

static void on_getattr(fuse_req_t request, fuse_ino_t node, struct fuse_file_info *handle)
{
    (void)handle;
    struct fs_file file;
    reply_attributes(request, fs_stat(fs_of(request), id_of(request, node), &file), &file);
}

static void on_setattr(fuse_req_t request, fuse_ino_t node, struct stat *values, int to_set,
                       struct fuse_file_info *handle)
{
    (void)handle;
    unsigned fields = ((to_set & FUSE_SET_ATTR_MODE) != 0 ? FS_SET_MODE : 0U) |
                      ((to_set & FUSE_SET_ATTR_UID) != 0 ? FS_SET_UID : 0U) |
                      ((to_set & FUSE_SET_ATTR_GID) != 0 ? FS_SET_GID : 0U) |
                      ((to_set & FUSE_SET_ATTR_SIZE) != 0 ? FS_SET_SIZE : 0U) |
                      ((to_set & FUSE_SET_ATTR_ATIME) != 0 ? FS_SET_ATIME : 0U) |
                      ((to_set & FUSE_SET_ATTR_MTIME) != 0 ? FS_SET_MTIME : 0U);
    if ((to_set & FUSE_SET_ATTR_ATIME_NOW) != 0) {
        values->st_atim.tv_nsec = UTIME_NOW;
    }
    if ((to_set & FUSE_SET_ATTR_MTIME_NOW) != 0) {
        values->st_mtim.tv_nsec = UTIME_NOW;
    }
    struct fs_file file;
    int error = setid_clear_if_due(request, node);
    error =
        error != 0 ? error : fs_change(fs_of(request), id_of(request, node), fields, values, &file);
    reply_attributes(request, error, &file);
}

static void on_readlink(fuse_req_t request, fuse_ino_t node)
{
    char target[FS_MAX_TARGET + 1];
    if (!replied_error(request, fs_read_link(fs_of(request), id_of(request, node), target))) {
        fuse_reply_readlink(request, target);
    }
}

/* A caller with no buffer asks only for the size. */
static void reply_xattr(fuse_req_t request, int error, const char *bytes, size_t capacity,
                        size_t size)
{
    if (replied_error(request, error)) {
        return;
    }
    if (capacity == 0) {
        fuse_reply_xattr(request, size);
    } else {
        fuse_reply_buf(request, bytes, size);
    }
}

static void on_getxattr(fuse_req_t request, fuse_ino_t node, const char *name, size_t capacity)
{
    char value[FS_MAX_XATTR_VALUE];
    size_t size = 0;
    int error = fs_get_xattr(fs_of(request), id_of(request, node), name, value,
                             capacity < sizeof value ? capacity : sizeof value, &size);
    reply_xattr(request, error, value, capacity, size);
}

static void on_listxattr(fuse_req_t request, fuse_ino_t node, size_t capacity)
{
    char names[FS_MAX_XATTR_NAMES];
    size_t size = 0;
    int error = fs_list_xattrs(fs_of(request), id_of(request, node),
                               fuse_req_ctx(request)->uid == 0, names, capacity, &size);
    reply_xattr(request, error, names, capacity, size);
}

static void on_setxattr(fuse_req_t request, fuse_ino_t node, const char *name, const char *value,
                        size_t size, int flags)
{
    reply_status(request, fs_set_xattr(fs_of(request), id_of(request, node), name,
                                       (tags_bytes){value, size}, flags));
}

static void on_removexattr(fuse_req_t request, fuse_ino_t node, const char *name)
{
    reply_status(request, fs_remove_xattr(fs_of(request), id_of(request, node), name));
}

/* The flags are 4 bytes, although the commands' numbers say that they are a long. */
static void get_flags(fuse_req_t request, fs_id id)
{
    bool secure = false;
    if (!replied_error(request, fs_get_secure(fs_of(request), id, &secure))) {
        uint32_t flags = secure ? FS_SECRM_FL : 0;
        fuse_reply_ioctl(request, 0, &flags, sizeof flags);
    }
}

static int set_flags(struct fs *fs, fs_id id, tags_bytes input)
{
    uint32_t flags = 0;
    if (input.size < sizeof flags) {
        return EINVAL;
    }
    memcpy(&flags, input.data, sizeof flags);
    return (flags & ~(uint32_t)FS_SECRM_FL) != 0 ? EOPNOTSUPP : fs_set_secure(fs, id, flags != 0);
}

/* The kernel has checked that the caller owns the file. It asks for an fsxattr before any set. */
static void on_ioctl(fuse_req_t request, fuse_ino_t node, unsigned command, void *argument,
                     struct fuse_file_info *handle, unsigned flags, const void *input,
                     size_t input_size, size_t output_size)
{
    (void)argument, (void)handle, (void)flags, (void)output_size;
    static const struct fsxattr none;
    int error = ENOTTY;
    switch (command) {
    case FS_IOC_GETFLAGS:
        get_flags(request, id_of(request, node));
        return;
    case FS_IOC_FSGETXATTR:
        fuse_reply_ioctl(request, 0, &none, sizeof none);
        return;
    case FS_IOC_SETFLAGS:
        error = set_flags(fs_of(request), id_of(request, node), (tags_bytes){input, input_size});
        break;
    case FS_IOC_FSSETXATTR:
        error =
            input_size == sizeof none && memcmp(input, &none, sizeof none) == 0 ? 0 : EOPNOTSUPP;
        break;
    default:
        break;
    }
    if (!replied_error(request, error)) {
        fuse_reply_ioctl(request, 0, NULL, 0);
    }
}

void add_attribute_handlers(struct fuse_lowlevel_ops *handlers)
{
    handlers->getattr = on_getattr;
    handlers->setattr = on_setattr;
    handlers->readlink = on_readlink;
    handlers->getxattr = on_getxattr;
    handlers->listxattr = on_listxattr;
    handlers->setxattr = on_setxattr;
    handlers->removexattr = on_removexattr;
    handlers->ioctl = on_ioctl;
}
