#include "heap/filling.h"

#include "base/bits.h"
#include "base/error.h"
#include "base/prefetch.h"
#include "heap/chunks.h"
#include "heap/pool.h"

#include <string.h>

/* A search gives up after this many chunks in which only others have room. */
#define PATIENCE_CHUNKS 32

struct spot {
    uint64_t offset; /* 0 for none */
    uint64_t line;
};

struct search {
    struct view *view;
    struct slabs *slabs;
    struct open_slab *open;
    unsigned size_class;
    bool any_owner;
    struct spot found;
    struct spot half_empty; /* another's, in case there is nothing better */
};

static struct open_slab *way_of(struct slabs *slabs, unsigned size_class, uint64_t owner)
{
    return &slabs->open[owner == 0 ? 0 : 1 + owner % (OWNER_WAYS - 1)][size_class];
}

static struct open_slab *open_for(struct slabs *slabs, unsigned size_class, uint32_t owner)
{
    struct open_slab *open = way_of(slabs, size_class, owner);
    if (open->epoch != slabs->epochs[size_class] || open->owner != owner) {
        *open = (struct open_slab){.offset = open->offset,
                                   .epoch = slabs->epochs[size_class],
                                   .owner = owner,
                                   .cursor = open->cursor};
    }
    return open;
}

static bool has_room(const struct open_slab *open)
{
    return (open->free[0] | open->free[1]) != 0;
}

/* Returns whether any slab of the class has room there. */
static bool search_chunk(struct search *search, uint64_t number)
{
    struct view *view = search->view;
    struct chunk chunk = chunk_read(view, number);
    for (uint64_t slabs = chunk.slabs; slabs != 0;) {
        prefetch(pager_locate(view, chunk.slab_lines + take_bit(&slabs)));
    }
    bool any_room = false;
    while (chunk.slabs != 0 && search->found.offset == 0) {
        unsigned page = take_bit(&chunk.slabs);
        struct spot spot = {number * CHUNK_BYTES + page * PAGE_BYTES, chunk.slab_lines + page};
        struct slab slab;
        pager_read(view, spot.line, &slab);
        if (slab.size_class != search->size_class ||
            (slab_free_slots(&slab, 0) | slab_free_slots(&slab, 1)) == 0) {
            continue;
        }
        any_room = true;
        if (search->any_owner || slab.owner == search->open->owner) {
            search->found = spot;
        } else if (search->half_empty.offset == 0 &&
                   2 * slab_count_free(&slab) >= slab_slots(slab.size_class)) {
            const struct open_slab *theirs = way_of(search->slabs, search->size_class, slab.owner);
            if (theirs->owner != slab.owner || theirs->offset != spot.offset) {
                search->half_empty = spot;
            }
        }
    }
    return any_room;
}

static struct spot search_hinted(struct search *search)
{
    uint64_t hint = HINT_CLASS(search->size_class);
    uint64_t first_passed = NO_CHUNK;
    uint64_t number = search->open->cursor;
    for (unsigned passed = 0; passed < PATIENCE_CHUNKS;) {
        number = chunks_find_around(search->view, hint, number);
        if (number == NO_CHUNK || number == first_passed) {
            break;
        }
        search->open->cursor = (uint32_t)number;
        if (!search_chunk(search, number)) {
            chunk_unhint(search->view, number, hint);
        } else if (search->found.offset != 0) {
            return search->found;
        } else {
            first_passed = passed++ == 0 ? number : first_passed;
            number++;
        }
    }
    return search->half_empty;
}

/* When the disk is full, any hole will do. */
static struct spot search_sparse(struct search *search)
{
    for (uint64_t at = 0; (at = chunks_find(search->view, HINT_SPARSE, at)) != NO_CHUNK; at++) {
        chunk_hint(search->view, at, HINT_CLASS(search->size_class));
    }
    search->any_owner = true;
    return search_hinted(search);
}

static tags_status make_slab(struct buddy *buddy, const struct search *search, struct spot *spot,
                             struct range *stained)
{
    struct view *view = buddy->view;
    uint64_t pages = slab_pages(search->size_class);
    uint64_t first = 0;
    bool dirty = false;
    TRY(buddy_stock_pool(buddy, 0));
    TRY(buddy_alloc_slab(buddy, pages, search->open->wants_new, &first, &dirty));
    struct chunk *chunk = chunk_edit(view, first / CHUNK_PAGES);
    if (chunk->slab_lines == 0) {
        chunk->slab_lines = pool_alloc(view, PAGE_ORDER);
    }
    chunk->slabs |= bit(first % CHUNK_PAGES);
    *spot = (struct spot){first * PAGE_BYTES, chunk->slab_lines + first % CHUNK_PAGES};
    *(struct slab *)pager_fresh(view, spot->line) =
        (struct slab){.size_class = search->size_class, .owner = search->open->owner};
    chunk_hint(view, first / CHUNK_PAGES, HINT_CLASS(search->size_class));
    if (dirty) {
        *stained = (struct range){spot->offset, spot->offset + pages * PAGE_BYTES};
    }
    return view->status;
}

static void start_filling(const struct search *search, struct spot spot)
{
    struct view *view = search->view;
    struct open_slab *open = search->open;
    struct slab slab;
    pager_read(view, spot.line, &slab);
    if (slab.owner != open->owner) {
        struct open_slab *theirs = way_of(search->slabs, search->size_class, slab.owner);
        memset(theirs->free, 0, sizeof theirs->free); /* they may have it open */
        ((struct slab *)pager_edit(view, spot.line))->owner = open->owner;
    }
    open->offset = spot.offset;
    open->line = spot.line;
    open->slot_bytes = slab_slot_bytes(search->size_class);
    for (unsigned word = 0; word < SLAB_WORDS && view->status == TAGS_OK; word++) {
        open->free[word] = slab_free_slots(&slab, word);
        /* Holes follow no pattern that the processor could see. */
        for (uint64_t holes = open->free[word]; holes != 0;) {
            const uint8_t *hole = view->pager->device->map + open->offset +
                                  (word * 64 + take_bit(&holes)) * open->slot_bytes;
            prefetch(hole);
            prefetch(hole + LINE_BYTES);
        }
    }
}

static void open_another(struct buddy *buddy, struct search *search, struct range *stained)
{
    struct spot spot = search->open->wants_new ? (struct spot){0} : search_hinted(search);
    tags_status status = spot.offset != 0 ? TAGS_OK : make_slab(buddy, search, &spot, stained);
    search->open->wants_new = false;
    if (status != TAGS_OK) {
        spot = search_sparse(search);
    }
    if (spot.offset != 0) {
        start_filling(search, spot);
    } else {
        view_fail(search->view, status);
    }
}

uint64_t slab_alloc(struct slabs *slabs, struct buddy *buddy, unsigned size_class, uint32_t owner,
                    struct range *stained)
{
    struct view *view = buddy->view;
    struct open_slab *open = open_for(slabs, size_class, owner);
    if (!has_room(open)) {
        struct search search = {
            .view = view, .slabs = slabs, .open = open, .size_class = size_class};
        open_another(buddy, &search, stained);
    }
    unsigned word = open->free[0] == 0;
    if (open->free[word] == 0) {
        return 0;
    }
    unsigned slot = take_bit(&open->free[word]);
    ((struct slab *)pager_edit(view, open->line))->live[word] |= bit(slot);
    return open->offset + (word * 64 + slot) * open->slot_bytes;
}

bool slab_aim_below(struct slabs *slabs, struct buddy *buddy, unsigned size_class, uint32_t owner,
                    uint64_t holes_end, uint64_t pages_end)
{
    struct open_slab *open = open_for(slabs, size_class, owner);
    if (has_room(open)) {
        return open->offset < max_u64(holes_end, pages_end);
    }
    struct search search = {.view = buddy->view,
                            .slabs = slabs,
                            .open = open,
                            .size_class = size_class,
                            .any_owner = true};
    struct spot spot = search_hinted(&search);
    if (spot.offset != 0 && spot.offset < holes_end) {
        start_filling(&search, spot);
        return true;
    }
    uint64_t page = pages_end == 0 ? 0 : buddy_find(buddy, slab_pages(size_class));
    open->wants_new = page != 0 && page * PAGE_BYTES < pages_end;
    return open->wants_new;
}

void slab_forget(struct slabs *slabs, unsigned size_class)
{
    slabs->epochs[size_class]++;
}

void slabs_forget(struct slabs *slabs)
{
    for (unsigned size_class = 0; size_class < SLAB_CLASSES; size_class++) {
        slab_forget(slabs, size_class);
    }
}

void slabs_rewind(struct slabs *slabs)
{
    memset(slabs, 0, sizeof *slabs);
}
