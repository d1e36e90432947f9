/* The eraser: the one path by which anything that was committed is zeroed and reused. */
#ifndef TAGS_ERASE_H
#define TAGS_ERASE_H

#include "commit/flush.h"
#include "heap/heap.h"

struct harvest {
    struct cells *cells;
    size_t count;
    size_t capacity;
    uint64_t bytes;
    uint64_t oldest;     /* all that died before this version, in the chunks visited, is here */
    uint64_t dead_bytes; /* in the whole store, whether a reader holds them or not */
};

/*
 * Gathers dead space that no reader can see, from chunk *from on, up to a bounded amount. Moves
 * *from to where it stopped, or to NO_CHUNK. Nothing may be released while it runs.
 */
tags_status erase_gather(struct flusher *flusher, struct harvest *harvest, uint64_t *from);

/*
 * The deletions must be durable, and marked so in the header. `in_slices` syncs every folio's
 * worth, so that no commit's sync has to write all of the zeroes. The last slice is left unsynced.
 */
tags_status erase_zero(struct flusher *flusher, const struct harvest *harvest, bool in_slices);

/* For recovery: zeroes what a lost group may have written within a lease. */
tags_status erase_strays(struct view *view, struct range lease);

#endif
