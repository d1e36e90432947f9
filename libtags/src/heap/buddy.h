/*
 * The allocator of pages. A request gets a free block of the next power of two, aligned to its
 * size, and leaves what it does not need. Blocks are bits in a word, so buddies merge by merely
 * being free. Data of 2^n pages needs one more for its head, and is common enough that such a
 * request gets any run of that length. Pages are numbered from the start of the file.
 */
#ifndef TAGS_BUDDY_H
#define TAGS_BUDDY_H

#include "pager/pager.h"

#define HUGE_PAGE_CHUNKS 8

struct buddy {
    struct view *view;
    uint64_t cursors[16];  /* the chunk where the last search for each hint ended */
    struct range released; /* the chunks in which space was freed since buddy_give_back */
    /*
     * Chunks that are left to slabs. The kernel reads and writes whole folios, so small nodes that
     * lay among large ones would cost as much to reach or erase as all the data around them.
     */
    struct range zone;
    bool has_extents; /* a large node has been made since the zone was */
    bool cramped;     /* the file could not grow as far as we asked */
};

/* These take pages, growing the file if they must. A failure to grow does not spoil the view. */

/* For a large node, which is written over all of its pages, stained or not. */
tags_status buddy_alloc_extent(struct buddy *buddy, uint64_t pages, uint64_t *first);

/* With `lowest`, takes what buddy_find finds. Sets *stained if the pages may not be zero. */
tags_status buddy_alloc_slab(struct buddy *buddy, uint64_t pages, bool lowest, uint64_t *first,
                             bool *stained);

/* Takes whole chunks that are not stained, for a user who will not write over all of them. */
tags_status buddy_alloc_zeroed(struct buddy *buddy, uint64_t chunks, uint64_t *first);

/* The page at or a little below which there is room, or 0 if the heap would have to grow. */
uint64_t buddy_find(struct buddy *buddy, uint64_t pages);

void buddy_mark_free(struct view *view, uint64_t number, uint64_t mask);

/* Hands pages to the eraser, which zeroes them if `secure` and then calls buddy_release. */
void buddy_retire(struct view *view, uint64_t first, uint64_t pages, bool secure);
void buddy_release(struct view *view, uint64_t chunk_number, uint64_t mask);

/* Between groups: gives the next long run of free chunks back to the file system, if any. */
bool buddy_give_back(struct buddy *buddy);

/* The hints that a chunk with these free pages must have. */
uint64_t buddy_hints(uint64_t free);

/* Drops some of the free, zero chunks at the end of the heap. Returns whether there may be more. */
bool buddy_trim(struct view *view);

/* Hands stained pages to the eraser: all of them, or those of chunks that are wholly free. */
void buddy_scrub(struct view *view, bool free_chunks_only);

/* Sees to it that the pool has `pages` pages, and enough besides for any one array or table. */
tags_status buddy_stock_pool(struct buddy *buddy, uint64_t pages);

/* Gives the pool the first free chunk, if that lies below `offset`. */
bool buddy_stock_pool_below(struct view *view, uint64_t offset);

#endif
