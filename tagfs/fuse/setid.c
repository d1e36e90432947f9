#include "fuse/setid.h"

#include <limits.h>
#include <linux/fuse.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The start of a request, as far as it matters here. */
struct request {
    struct fuse_in_header header;
    union {
        struct fuse_init_in init;
        struct fuse_write_in write;
        struct fuse_setattr_in setattr;
    };
};

/*
 * Two cases carry no mark. For fallocate, the caller's user stands in for its capability. And
 * chown(-1, -1) is a SETATTR of nothing, which the kernel lets anyone send.
 */
static enum setid_duty duty_of(const struct request *request)
{
    switch (request->header.opcode) {
    case FUSE_WRITE:
        return (request->write.write_flags & FUSE_WRITE_KILL_SUIDGID) != 0 ? CLEAR : KEEP;
    case FUSE_SETATTR:
        return (request->setattr.valid & FATTR_KILL_SUIDGID) != 0 ? CLEAR
               : request->setattr.valid == 0                      ? CLEAR_IF_OWNER
                                                                  : KEEP;
    case FUSE_FALLOCATE:
        return request->header.uid != 0 ? CLEAR : KEEP;
    default:
        return KEEP;
    }
}

static ssize_t read_request(int fd, void *buffer, size_t capacity, void *context)
{
    struct setid *setid = &((struct volume *)context)->setid;
    const struct request *request = buffer;
    ssize_t size = read(fd, buffer, capacity);
    if (size < (ssize_t)sizeof request->header) {
        return size;
    }
    if (request->header.opcode == FUSE_INIT) {
        setid->ours = (request->init.flags & FUSE_HANDLE_KILLPRIV_V2) != 0;
        setid->init_id = request->header.unique;
    }
    setid->duty = setid->ours ? duty_of(request) : KEEP;
    return size;
}

static ssize_t write_reply(int fd, struct iovec *parts, int count, void *context)
{
    const struct setid *setid = &((struct volume *)context)->setid;
    const struct fuse_out_header *header = parts[0].iov_base;
    if (setid->ours && header->unique == setid->init_id && header->error == 0 && count == 2) {
        ((struct fuse_init_out *)parts[1].iov_base)->flags |= FUSE_HANDLE_KILLPRIV_V2;
    }
    return writev(fd, parts, count);
}

void setid_take_over(struct fuse_session *session)
{
    static const struct fuse_custom_io hooks = {.read = read_request, .writev = write_reply};
    fuse_session_custom_io(session, &hooks, fuse_session_fd(session));
}

/* False if it cannot be told. */
static bool caller_is_in(fuse_req_t request, gid_t group)
{
    const struct fuse_ctx *caller = fuse_req_ctx(request);
    if (caller->uid == 0 || caller->gid == group) {
        return true;
    }
    gid_t *groups = malloc(NGROUPS_MAX * sizeof *groups);
    int count = groups == NULL ? 0 : fuse_req_getgroups(request, NGROUPS_MAX, groups);
    bool found = false;
    for (int i = 0; i < count && i < NGROUPS_MAX; i++) {
        found = found || groups[i] == group;
    }
    free(groups);
    return found;
}

/* Without the group's execute bit, set-group-ID stays for a caller who could have set it. */
static mode_t bits_to_clear(fuse_req_t request, const struct stat *file)
{
    bool group_too = (file->st_mode & S_ISGID) != 0 &&
                     ((file->st_mode & S_IXGRP) != 0 || !caller_is_in(request, file->st_gid));
    return S_ISUID | (group_too ? S_ISGID : 0);
}

int setid_clear_if_due(fuse_req_t request, fuse_ino_t node)
{
    struct volume *volume = volume_of(request);
    struct fs_file file = {0};
    if (volume->setid.duty == KEEP) {
        return 0;
    }
    int error = fs_stat(volume->fs, id_of(request, node), &file);
    struct stat cleared = file.stat;
    cleared.st_mode &= ~bits_to_clear(request, &file.stat);
    uid_t caller = fuse_req_ctx(request)->uid;
    bool allowed = volume->setid.duty == CLEAR || caller == 0 || caller == file.stat.st_uid;
    if (error != 0 || !allowed || S_ISDIR(cleared.st_mode) ||
        cleared.st_mode == file.stat.st_mode) {
        return error;
    }
    error = fs_change(volume->fs, file.id, FS_SET_MODE, &cleared, &file);
    /* The reply to a write has no mode. With no range, this takes no lock that the caller holds. */
    fuse_lowlevel_notify_inval_inode(volume->session, node, -1, 0);
    return error;
}
