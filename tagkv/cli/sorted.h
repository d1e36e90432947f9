/*
 * A listing in order, for `tagkv list` and the shell. It pauses when its output is due for a write
 * that can block, and goes on from the last key, in the same transaction or a later one.
 */
#ifndef TAGKV_CLI_SORTED_H
#define TAGKV_CLI_SORTED_H

#include "output.h"
#include "workspace.h"

typedef struct sorted_listing {
    tagkv_range range; /* of the keys that are yet to come */
    uint64_t limit;    /* on those */
    bool reverse;
    output *out;
    void (*add_key)(void *context, tags_bytes key); /* to `out` */
    void *context;

    bool done;
    buffer resume; /* holds the bound of `range` that moves; the caller frees it */
    size_t piped;  /* bytes gathered before the latest pause */
} sorted_listing;

/* Lists from the workspace's transaction until `done`, or a pause. Every failure is reported. */
bool sorted_gather(sorted_listing *list, workspace *work);

#endif
