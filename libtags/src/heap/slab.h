/*
 * The allocator for nodes of up to a page. A slab is a buddy block cut into at most 128 slots of
 * one size class. filling.h chooses the slots.
 */
#ifndef TAGS_SLAB_H
#define TAGS_SLAB_H

#include "heap/buddy.h"

unsigned slab_class_of(uint64_t size);
uint64_t slab_slot_bytes(uint64_t size_class);
uint64_t slab_slots(uint64_t size_class);
uint64_t slab_pages(uint64_t size_class);

/* The slots that one word of a slab's bitmaps has neither live nor dead. */
uint64_t slab_free_slots(const struct slab *slab, unsigned word);
uint64_t slab_count_free(const struct slab *slab);

/* The bytes after the last slot of a slab that starts at `offset`. */
struct range slab_tail(const struct slab *slab, uint64_t offset);

/* Hands a slot to the eraser, which zeroes it and then calls slab_release. */
void slab_retire(struct view *view, uint64_t offset, unsigned size_class);

/* The line that slab_retire would edit, if `offset` is in a slab. For prefetching. */
uint64_t slab_line_of(struct view *view, uint64_t offset);

/* Frees dead slots of the slab that starts at `page`, and its pages if no slot is left. */
void slab_release(struct view *view, uint64_t page, const uint64_t *slots);

/* Whether a live slot starts at an offset, which may be any in `chunk`. */
bool slab_is_live(struct view *view, const struct chunk *chunk, uint64_t offset);

#endif
