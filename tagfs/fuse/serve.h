/* Mounts a file system and serves it. Messages go to libfuse's log. */
#ifndef TAGFS_FUSE_SERVE_H
#define TAGFS_FUSE_SERVE_H

#include "model/fs.h"

#include <fuse_lowlevel.h>

struct service {
    struct fs *fs;
    tags_store *store;
    const char *store_path;
    const char *mountpoint;    /* absolute */
    struct fuse_args *options; /* for libfuse */
    int stop_fd;               /* unmounts when this can be read */
    void (*on_mounted)(void);
};

/* Returns once it is unmounted, or false if that was for a failure. */
bool serve(const struct service *service);

#endif
