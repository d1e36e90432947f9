/* Takes requests from the kernel, one at a time. */
#ifndef TAGFS_FUSE_LOOP_H
#define TAGFS_FUSE_LOOP_H

#include "fuse/syncer.h"

/* Runs until the unmount, or until `stop_fd` can be read. Returns 0 or an errno value. */
int loop_run(struct fuse_session *session, struct syncer *syncer, int stop_fd);

#endif
