/*
 * The allocator for nodes of up to a page. A slab is a buddy block cut into at most 128 slots of
 * one size class. Each class sweeps the file in order for slabs with room, so that its writes stay
 * close together.
 */
#ifndef TAGS_SLAB_H
#define TAGS_SLAB_H

#include "heap/buddy.h"

struct open_slab {
    uint64_t offset;
    uint64_t line;
    uint64_t slot_bytes;
    uint64_t free[SLAB_WORDS]; /* none if the class must search before it allocates */
    bool wants_new;            /* skip that search once */
};

struct slabs {
    struct open_slab open[SLAB_CLASSES];
};

unsigned slab_class_of(uint64_t size);
uint64_t slab_slot_bytes(uint64_t size_class);

/* The slots that one word of a slab's bitmaps has neither live nor dead. */
uint64_t slab_free_slots(const struct slab *slab, unsigned word);

/* The bytes after the last slot of a slab that starts at `offset`. */
struct range slab_tail(const struct slab *slab, uint64_t offset);

/* Returns a slot's offset. If it opens a slab on stained pages, it returns those in *stained. */
uint64_t slab_alloc(struct slabs *slabs, struct buddy *buddy, unsigned size_class,
                    struct range *stained);

/*
 * For compaction: returns whether the class's next slot will be in a slab that starts below
 * `holes_end`, or in a new one below `pages_end`.
 */
bool slab_aim_below(struct slabs *slabs, struct buddy *buddy, unsigned size_class,
                    uint64_t holes_end, uint64_t pages_end);

/* Hands a slot to the eraser, which zeroes it and then calls slab_release. */
void slab_retire(struct view *view, uint64_t offset, unsigned size_class);

/* The line that slab_retire would edit, if `offset` is in a slab. For prefetching. */
uint64_t slab_line_of(struct view *view, uint64_t offset);

/* Frees dead slots of the slab that starts at `page`, and its pages if no slot is left. */
void slab_release(struct view *view, uint64_t page, const uint64_t *slots);

/* Whether a live slot starts at an offset, which may be any in `chunk`. */
bool slab_is_live(struct view *view, const struct chunk *chunk, uint64_t offset);

/* To be called after a release in the class, and after a rollback. */
void slab_forget(struct slabs *slabs, unsigned size_class);
void slabs_forget(struct slabs *slabs);

#endif
