/*
 * Which slab to fill. An s-node with many nodes has slabs of its own, so that its nodes lie
 * together whatever its neighbours write; the small ones share theirs, and so cost no page each.
 * Each owner's class sweeps the file in order for its slabs with room, so that writes stay close
 * together. It takes over another's slab only if that is half empty, or the disk is full.
 */
#ifndef TAGS_FILLING_H
#define TAGS_FILLING_H

#include "heap/slab.h"

#define OWN_SLABS_FROM 4096 /* nodes */
#define OWNER_WAYS 64

struct open_slab {
    uint64_t offset;
    uint64_t line;
    uint64_t slot_bytes;
    uint64_t free[SLAB_WORDS]; /* none if it must search before it allocates */
    uint64_t epoch;            /* `free` holds only while this is its class's */
    uint32_t owner;
    uint32_t cursor; /* the chunk where its last search ended */
    bool wants_new;  /* skip the search once */
};

struct slabs {
    uint64_t epochs[SLAB_CLASSES];
    struct open_slab open[OWNER_WAYS][SLAB_CLASSES];
};

static inline uint32_t slab_owner_for(uint32_t snode, uint64_t nodes)
{
    return nodes >= OWN_SLABS_FROM ? snode : 0;
}

/* Returns a slot's offset. If it opens a slab on stained pages, it returns those in *stained. */
uint64_t slab_alloc(struct slabs *slabs, struct buddy *buddy, unsigned size_class, uint32_t owner,
                    struct range *stained);

/*
 * For compaction: returns whether the next such slot will be in a slab that starts below
 * `holes_end`, whoever has owned it, or in a new one below `pages_end`.
 */
bool slab_aim_below(struct slabs *slabs, struct buddy *buddy, unsigned size_class, uint32_t owner,
                    uint64_t holes_end, uint64_t pages_end);

/* To be called after a release in the class, and after a rollback. */
void slab_forget(struct slabs *slabs, unsigned size_class);
void slabs_forget(struct slabs *slabs);

/* Has every search start again from the start of the file. */
void slabs_rewind(struct slabs *slabs);

#endif
