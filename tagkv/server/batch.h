/* Runs of plain GETs or SETs in a pipeline, which the store serves far faster together. */
#ifndef TAGKV_SERVER_BATCH_H
#define TAGKV_SERVER_BATCH_H

#include "verbs/call.h"

enum {
    BATCH_REQUESTS = 64
};

typedef struct batch {
    bool writes;
    size_t count;
    size_t ends[BATCH_REQUESTS]; /* of each request, in the client's input */
    union {
        tagkv_pair gets[BATCH_REQUESTS];
        tagkv_change sets[BATCH_REQUESTS];
    };
    request ahead;
} batch;

/* Collects the client's next request, `first`, and those like it. False unless there are several.
 */
bool batch_gather(batch *run, const client *peer, const request *first);

/*
 * Replies to one or more of them, and moves the client past those. If it fails, none has been
 * served, and each is to be tried on its own.
 */
tags_status batch_serve(batch *run, call *asked);

#endif
