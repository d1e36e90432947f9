/* How far the journal is written and how far it is durable; and syncs, shared among waiters. */
#ifndef TAGS_FLUSH_H
#define TAGS_FLUSH_H

#include "pager/pager.h"

/* A place in the journal, and the version of the lines there. */
struct point {
    struct journal_mark mark;
    uint64_t version;
};

struct flusher {
    struct pager *pager;
    bool relaxed; /* readers see a commit at once, instead of once it is durable */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool leading;     /* a thread is running a sync, or about to */
    unsigned waiting; /* threads in flusher_wait */
    unsigned queued;  /* those of them that need the next sync */
    unsigned crowd;   /* how many were waiting when the last one ended */
    struct point appended;
    struct point durable;
    _Atomic uint64_t started; /* counts of syncs */
    _Atomic uint64_t finished;
    _Atomic uint64_t owed; /* a sync that must come even if no group ends */
};

void flusher_init(struct flusher *flusher, struct pager *pager, bool relaxed,
                  const struct journal_mark *mark);

/* For the writer, after each group. Returns the number of the sync that will cover it. */
uint64_t flusher_advance(struct flusher *flusher, const struct point *point);

/* Returns once that sync has finished, running it if no other thread does. */
tags_status flusher_wait(struct flusher *flusher, uint64_t ticket);

/* Makes durable everything written before the call. */
tags_status flusher_sync(struct flusher *flusher);

/* The same, but does nothing if no group has ended since the last sync began. */
tags_status flusher_catch_up(struct flusher *flusher);

struct point flusher_appended(struct flusher *flusher);
struct point flusher_durable(struct flusher *flusher);

#endif
