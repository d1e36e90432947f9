/* Requests about the contents of files, and about space. */
#include "fuse/setid.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>

#define STATFS_UNIT 4096

/* After this answer the kernel sends no more opens or releases, and keeps its caches. */
static void on_open(fuse_req_t request, fuse_ino_t node, struct fuse_file_info *handle)
{
    (void)node, (void)handle;
    fuse_reply_err(request, ENOSYS);
}

static void send_pieces(void *request, const struct iovec *pieces, int count)
{
    fuse_reply_iov(request, pieces, count);
}

static void on_read(fuse_req_t request, fuse_ino_t node, size_t size, off_t offset,
                    struct fuse_file_info *handle)
{
    (void)handle;
    replied_error(request, fs_read(fs_of(request), id_of(request, node), (uint64_t)offset, size,
                                   send_pieces, request));
}

static void on_write(fuse_req_t request, fuse_ino_t node, const char *data, size_t size,
                     off_t offset, struct fuse_file_info *handle)
{
    (void)handle;
    if (!replied_error(request, setid_clear_if_due(request, node)) &&
        !replied_error(request, fs_write(fs_of(request), id_of(request, node), (uint64_t)offset,
                                         (tags_bytes){data, size}))) {
        fuse_reply_write(request, size);
    }
}

static void on_fsync(fuse_req_t request, fuse_ino_t node, int data_only,
                     struct fuse_file_info *handle)
{
    (void)node, (void)data_only, (void)handle;
    syncer_add(&volume_of(request)->syncer, request);
}

static void on_lseek(fuse_req_t request, fuse_ino_t node, off_t offset, int whence,
                     struct fuse_file_info *handle)
{
    (void)handle;
    uint64_t found = 0;
    if (!replied_error(request, fs_seek(fs_of(request), id_of(request, node), (uint64_t)offset,
                                        whence, &found))) {
        fuse_reply_lseek(request, (off_t)found);
    }
}

/* Room is what the store has free inside it, and what the file system beneath would let it add. */
static int measure(const struct volume *volume, struct statvfs *space)
{
    tags_stats stats;
    struct statvfs host;
    struct stat file;
    if (tags_get_stats(volume->store, &stats) != TAGS_OK ||
        fstatvfs(volume->store_fd, &host) != 0 || fstat(volume->store_fd, &file) != 0) {
        return ENOTCONN;
    }
    uint64_t used = stats.node_bytes + stats.index_bytes;
    uint64_t total = S_ISREG(file.st_mode)
                         ? (uint64_t)file.st_blocks * 512 + host.f_bavail * host.f_frsize
                         : stats.file_bytes;
    total = total > TAGS_MAX_STORE_SIZE ? TAGS_MAX_STORE_SIZE : total;
    uint64_t free_units = total > used ? (total - used) / STATFS_UNIT : 0;
    *space = (struct statvfs){.f_bsize = STATFS_UNIT,
                              .f_frsize = STATFS_UNIT,
                              .f_blocks = free_units + used / STATFS_UNIT,
                              .f_bfree = free_units,
                              .f_bavail = free_units,
                              .f_files = TAGS_MAX_SNODES,
                              .f_ffree = TAGS_MAX_SNODES - stats.snodes,
                              .f_namemax = FS_MAX_NAME};
    return 0;
}

static void on_statfs(fuse_req_t request, fuse_ino_t node)
{
    (void)node;
    struct statvfs space;
    if (!replied_error(request, measure(volume_of(request), &space))) {
        fuse_reply_statfs(request, &space);
    }
}

/* Nothing is stored past the end of a file, so a request for that is refused. */
static int allocate(struct volume *volume, fs_id id, int mode, uint64_t offset, uint64_t size)
{
    struct fs_file file;
    struct statvfs space;
    int error = fs_stat(volume->fs, id, &file);
    if (error != 0 || (error = measure(volume, &space)) != 0) {
        return error;
    }
    if ((mode & ~(FALLOC_FL_KEEP_SIZE | FALLOC_FL_ZERO_RANGE)) != 0 ||
        ((mode & FALLOC_FL_KEEP_SIZE) != 0 && offset + size > (uint64_t)file.stat.st_size)) {
        return EOPNOTSUPP;
    }
    if (size > space.f_bavail * space.f_frsize + (uint64_t)file.stat.st_blocks * 512) {
        return ENOSPC; /* without filling the disk to find out */
    }
    error = (mode & FALLOC_FL_ZERO_RANGE) != 0 ? fs_punch(volume->fs, id, offset, size) : 0;
    return error != 0 ? error : fs_allocate(volume->fs, id, offset, size);
}

static void on_fallocate(fuse_req_t request, fuse_ino_t node, int mode, off_t offset, off_t size,
                         struct fuse_file_info *handle)
{
    (void)handle;
    fs_id id = id_of(request, node);
    if (replied_error(request, setid_clear_if_due(request, node))) {
        return;
    }
    reply_status(request,
                 mode == (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE)
                     ? fs_punch(fs_of(request), id, (uint64_t)offset, (uint64_t)size)
                     : allocate(volume_of(request), id, mode, (uint64_t)offset, (uint64_t)size));
}

void add_data_handlers(struct fuse_lowlevel_ops *handlers)
{
    handlers->open = on_open;
    handlers->opendir = on_open;
    handlers->read = on_read;
    handlers->write = on_write;
    handlers->fsync = on_fsync;
    handlers->fsyncdir = on_fsync;
    handlers->lseek = on_lseek;
    handlers->statfs = on_statfs;
    handlers->fallocate = on_fallocate;
}
