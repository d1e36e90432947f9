/*
 * Large nodes that follow one another through the mapping form a run. A thread walks beside it: it
 * makes the next folios writable, which costs the kernel more than copying to them costs us, and
 * starts to write those that are full, so that the next sync finds little left to do.
 *
 * Neither changes a byte, and the kernel may write any page back at any time, so the crash argument
 * does not involve this. An error in such a write is reported by the next sync.
 */
#ifndef TAGS_STREAM_H
#define TAGS_STREAM_H

#include "base/format.h"

#include <pthread.h>
#include <stdbool.h>

struct device;

struct stream_work {
    struct range to_dirty;
    struct range to_write;
};

/* Starts zeroed. */
struct stream {
    struct range run;
    bool running;
    pthread_t thread;
    pthread_mutex_t lock; /* guards what follows; what precedes is the writer's */
    pthread_cond_t wake;
    bool stopping;
    struct stream_work work; /* not yet begun */
};

/* By the writer, for a large node that it has stored. Only a hint: it does nothing if it cannot. */
void stream_add(struct device *device, struct range node);

/* A sync writes what was made writable ahead, for nothing. So each has the run start again. */
static inline void stream_restart(struct stream *stream)
{
    stream->run = (struct range){0};
}

void stream_stop(struct stream *stream);

#endif
