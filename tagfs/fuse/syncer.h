/* Answers fsync from a thread of its own, so that other requests go on and callers share syncs. */
#ifndef TAGFS_FUSE_SYNCER_H
#define TAGFS_FUSE_SYNCER_H

#include "model/fs.h"

#include <fuse_lowlevel.h>
#include <pthread.h>

struct syncer {
    struct fs *fs;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    struct waiter *waiters;
    bool stopping;
};

/* Returns 0 or an errno value. */
int syncer_start(struct syncer *syncer, struct fs *fs);

/* Replies to `request` once everything before it is durable. */
void syncer_add(struct syncer *syncer, fuse_req_t request);

/* Answers those that wait first. */
void syncer_stop(struct syncer *syncer);

#endif
