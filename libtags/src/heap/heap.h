/*
 * Space for nodes: slabs up to a page, buddy pages above. Space goes round from free to live, to
 * dead when its node is deleted, and back to free once the eraser has been there. Free space is
 * zero unless it is stained.
 */
#ifndef TAGS_HEAP_H
#define TAGS_HEAP_H

#include "heap/filling.h"

struct heap {
    struct view view; /* the writer's */
    struct buddy buddy;
    struct slabs slabs;
};

/* Some equal cells of the heap: the pages of a chunk, or the slots of a slab. */
struct cells {
    uint64_t offset;
    uint64_t cell_bytes;
    uint64_t mask[SLAB_WORDS];
    bool in_slab;
    bool stained;
};

/* A chunk yields at most this many sets of cells: two for each slab, and two of pages. */
#define CELLS_PER_CHUNK (2 * CHUNK_PAGES + 2)

/* `heap` must be zeroed. */
void heap_init(struct heap *heap, struct pager *pager);
void heap_format(struct heap *heap);

/* The space that a node of `size` bytes takes. */
uint64_t heap_footprint(uint64_t size);

/* Returns an offset. The caller must zero any range returned in *stained. */
uint64_t heap_alloc(struct heap *heap, uint64_t size, uint32_t slab_owner, struct range *stained);

/* A slot will be zeroed whole; pages, as far as they hold the first `secret_size` bytes. */
void heap_free(struct view *view, uint64_t offset, uint64_t size, uint64_t secret_size);

/* Whether a live node starts at `offset`, which may be any number. */
bool heap_is_live(struct view *view, uint64_t offset);

/* Readies the pool for `pages` pages and any one array or table. Spoils the view if it cannot. */
bool heap_reserve_lines(struct heap *heap, uint64_t pages);

/* Lists what has been dead in a chunk in every version from `oldest` to the view's. */
size_t heap_list_dead(struct view *view, uint64_t number, uint64_t oldest, struct cells *cells);
size_t heap_list_free(struct view *view, uint64_t number, struct cells *cells);

/* Frees cells from heap_list_dead, which are now zero on the device unless stained. */
void heap_release(struct heap *heap, const struct cells *cells);

/* Takes the next run of adjacent cells out of `cells`. Returns false if there is none. */
bool cells_take_run(struct cells *cells, struct range *run);
uint64_t cells_bytes(const struct cells *cells);

#endif
