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
    /* The server's own. */
    struct waiter *held;
    unsigned held_for; /* requests since the last of them */
};

/* Returns 0 or an errno value. */
int syncer_start(struct syncer *syncer, struct fs *fs);

/* Replies to `request` once everything before it is durable. */
void syncer_add(struct syncer *syncer, fuse_req_t request);

/*
 * The kernel may deliver an fsync ahead of the FORGET that ends a file deleted before it, whose
 * erasure the sync must cover. So a sync starts only once the kernel has nothing queued, or has
 * sent more requests than it lets pass a FORGET. Call this after each request, and when `drained`.
 */
void syncer_tick(struct syncer *syncer, bool drained);

/* Answers those that wait first. */
void syncer_stop(struct syncer *syncer);

#endif
