/* For compaction: which nodes should move towards the start of the file, and whether they can. */
#ifndef TAGS_PLAN_H
#define TAGS_PLAN_H

#include "heap/heap.h"

/* What starts at or past its end should move. */
struct plan {
    uint64_t slab_ends[SLAB_CLASSES];
    uint64_t end;     /* for large nodes and for lines */
    bool takes_pages; /* rather than only holes in slabs */
};

/*
 * Keeps the first slabs of each class that have room for all its nodes. Emptying the rest into
 * them takes no new space, so this works on a full disk.
 */
void plan_full_slabs(struct view *view, struct plan *plan);

/* Keeps as much of the start of the file as all that is in use would fill. */
void plan_short_file(struct view *view, struct plan *plan);

/* At the start of each group that moves nodes: has the allocators search from the start. */
void plan_rewind(struct heap *heap);

/* Whether a node should move, and heap_alloc would now give it a better place. */
bool plan_moves(struct heap *heap, const struct plan *plan, uint64_t offset, uint64_t size,
                uint32_t slab_owner);

#endif
