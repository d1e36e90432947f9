/*
 * A checkpoint replays the durable journal onto the lines in the file. It needs no lock that a
 * reader or writer takes, and no space. If it is torn, recovery replays the same records again.
 */
#ifndef TAGS_CHECKPOINT_H
#define TAGS_CHECKPOINT_H

#include "commit/flush.h"
#include "commit/header.h"

struct checkpointer {
    struct header_file *header;
    struct flusher *flusher;
    pthread_mutex_t lock;
    struct journal_mark mark;
    _Atomic uint64_t sequence; /* the file's lines hold the records up to this, */
    _Atomic uint64_t version;  /* which is this version */
};

void checkpointer_init(struct checkpointer *checkpointer, struct header_file *header,
                       struct flusher *flusher);

tags_status checkpoint_run(struct checkpointer *checkpointer);

/* For the writer: checkpoints everything, and starts the journal anew in its home segment. */
tags_status checkpoint_restart(struct checkpointer *checkpointer, bool end_leases);

#endif
