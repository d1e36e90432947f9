/* A mounted file system, and what the handlers of its requests share. */
#ifndef TAGFS_FUSE_VOLUME_H
#define TAGFS_FUSE_VOLUME_H

#include "fuse/references.h"
#include "fuse/syncer.h"
#include "fuse/vacancies.h"

/* Every change comes through the kernel, so what it has cached never goes stale. */
#define CACHE_SECONDS 86400.0

/* For setid.h. */
struct setid {
    bool ours; /* the kernel has left the clearing to us */
    enum setid_duty {
        KEEP,
        CLEAR,
        CLEAR_IF_OWNER
    } duty; /* of the request being served */
    uint64_t init_id;
};

struct volume {
    struct fuse_session *session;
    struct fs *fs;
    tags_store *store;
    int store_fd; /* O_PATH, to ask about the file system beneath */
    struct references references;
    struct syncer syncer;
    struct setid setid;
    struct vacancies vacancies;
};

/* Each of these fills in its file's handlers. */
void add_name_handlers(struct fuse_lowlevel_ops *handlers);
void add_attribute_handlers(struct fuse_lowlevel_ops *handlers);
void add_data_handlers(struct fuse_lowlevel_ops *handlers);

static inline struct volume *volume_of(fuse_req_t request)
{
    return fuse_req_userdata(request);
}

static inline struct fs *fs_of(fuse_req_t request)
{
    return volume_of(request)->fs;
}

/* A FUSE node ID is the file's ID, but for the root's. */
static inline fs_id id_of(fuse_req_t request, fuse_ino_t node)
{
    return node == FUSE_ROOT_ID ? fs_root(fs_of(request)) : node;
}

/* Logs the cause of an EIO, which the number alone does not tell. */
void log_failure(int error);

/* Replies with 0 or an error. */
void reply_status(fuse_req_t request, int error);

/* Replies and returns true if there is an error. */
bool replied_error(fuse_req_t request, int error);

#endif
