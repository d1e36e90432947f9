#include "heap/slab.h"

#include "base/bits.h"
#include "base/prefetch.h"
#include "heap/chunks.h"
#include "heap/pool.h"

#define MAX_SLOTS (SLAB_WORDS * UINT64_C(64))
#define MAX_SLAB_PAGES 8
#define EVEN_CLASSES 15 /* 32 to 256 bytes in steps of 16; then eight to each doubling */

/* Filling fewer holes than this would scatter writes over the file to gain little room. */
#define WORTH_REUSING(slots) divide_up(slots, 8)

unsigned slab_class_of(uint64_t size)
{
    if (size <= 256) {
        return size <= 32 ? 0 : (unsigned)((size - 1) / 16 - 1);
    }
    unsigned power = highest_bit(size - 1);
    return EVEN_CLASSES + (power - 8) * 8 + (unsigned)((size - 1) >> (power - 3) & 7);
}

uint64_t slab_slot_bytes(uint64_t size_class)
{
    if (size_class < EVEN_CLASSES) {
        return (size_class + 2) * 16;
    }
    uint64_t step = min_u64(size_class, SLAB_CLASSES - 1) - EVEN_CLASSES;
    return (9 + step % 8) << (5 + step / 8);
}

static uint64_t pages_of(uint64_t size_class)
{
    uint64_t pages = slab_slot_bytes(size_class) * MAX_SLOTS / PAGE_BYTES;
    return min_u64(bit(highest_bit(pages)), MAX_SLAB_PAGES);
}

static uint64_t slots_of(uint64_t size_class)
{
    return (uint32_t)(pages_of(size_class) * PAGE_BYTES) / (uint32_t)slab_slot_bytes(size_class);
}

uint64_t slab_free_slots(const struct slab *slab, unsigned word)
{
    uint64_t slots = slots_of(slab->size_class);
    uint64_t before = word * UINT64_C(64);
    return ~(slab->live[word] | slab->dead[word]) & low_bits(slots - min_u64(slots, before));
}

struct range slab_tail(const struct slab *slab, uint64_t offset)
{
    return (struct range){offset + slots_of(slab->size_class) * slab_slot_bytes(slab->size_class),
                          offset + pages_of(slab->size_class) * PAGE_BYTES};
}

static uint64_t count_free(const struct slab *slab)
{
    return count_bits(slab_free_slots(slab, 0)) + count_bits(slab_free_slots(slab, 1));
}

static bool open_in_chunk(struct view *view, uint64_t number, unsigned size_class,
                          struct open_slab *open)
{
    struct chunk chunk = chunk_read(view, number);
    for (uint64_t slabs = chunk.slabs; slabs != 0;) {
        prefetch(pager_locate(view, chunk.slab_lines + take_bit(&slabs)));
    }
    while (chunk.slabs != 0) {
        unsigned page = take_bit(&chunk.slabs);
        struct slab slab;
        pager_read(view, chunk.slab_lines + page, &slab);
        if (slab.size_class == size_class &&
            (slab_free_slots(&slab, 0) | slab_free_slots(&slab, 1)) != 0) {
            open->offset = number * CHUNK_BYTES + page * PAGE_BYTES;
            open->line = chunk.slab_lines + page;
            return true;
        }
    }
    return false;
}

static bool open_hinted(struct view *view, unsigned size_class, struct open_slab *open)
{
    uint64_t number = open->offset / CHUNK_BYTES;
    while ((number = chunks_find_around(view, HINT_CLASS(size_class), number)) != NO_CHUNK) {
        if (open_in_chunk(view, number, size_class, open)) {
            return true;
        }
        chunk_unhint(view, number, HINT_CLASS(size_class));
    }
    return false;
}

/* When the disk is full, any hole will do. */
static bool open_sparse(struct view *view, unsigned size_class, struct open_slab *open)
{
    for (uint64_t at = 0; (at = chunks_find(view, HINT_SPARSE, at)) != NO_CHUNK; at++) {
        chunk_hint(view, at, HINT_CLASS(size_class));
    }
    return open_hinted(view, size_class, open);
}

static tags_status open_new(struct buddy *buddy, unsigned size_class, struct open_slab *open,
                            struct range *stained)
{
    struct view *view = buddy->view;
    uint64_t first = 0;
    bool dirty = false;
    tags_status status = buddy_stock_pool(buddy, 0);
    if (status == TAGS_OK) {
        status = buddy_alloc(buddy, pages_of(size_class), false, &first, &dirty);
    }
    if (status != TAGS_OK) {
        return status;
    }
    struct chunk *chunk = chunk_edit(view, first / CHUNK_PAGES);
    if (chunk->slab_lines == 0) {
        chunk->slab_lines = pool_alloc(view, PAGE_ORDER);
    }
    chunk->slabs |= bit(first % CHUNK_PAGES);
    open->offset = first * PAGE_BYTES;
    open->line = chunk->slab_lines + first % CHUNK_PAGES;
    ((struct slab *)pager_fresh(view, open->line))->size_class = size_class;
    chunk_hint(view, first / CHUNK_PAGES, HINT_CLASS(size_class));
    if (dirty) {
        *stained = (struct range){open->offset, open->offset + pages_of(size_class) * PAGE_BYTES};
    }
    return view->status;
}

static void load_free_slots(struct view *view, unsigned size_class, struct open_slab *open)
{
    struct slab slab;
    pager_read(view, open->line, &slab);
    open->slot_bytes = slab_slot_bytes(size_class);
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

static void open_another(struct buddy *buddy, unsigned size_class, struct open_slab *open,
                         struct range *stained)
{
    struct view *view = buddy->view;
    if (open->wants_new || !open_hinted(view, size_class, open)) {
        open->wants_new = false;
        tags_status status = open_new(buddy, size_class, open, stained);
        if (status != TAGS_OK && !open_sparse(view, size_class, open)) {
            view_fail(view, status);
            return;
        }
    }
    load_free_slots(view, size_class, open);
}

bool slab_aim_below(struct slabs *slabs, struct buddy *buddy, unsigned size_class,
                    uint64_t holes_end, uint64_t pages_end)
{
    struct open_slab *open = &slabs->open[size_class];
    if ((open->free[0] | open->free[1]) != 0) {
        return open->offset < max_u64(holes_end, pages_end);
    }
    if (open_hinted(buddy->view, size_class, open) && open->offset < holes_end) {
        load_free_slots(buddy->view, size_class, open);
        return true;
    }
    uint64_t page = pages_end == 0 ? 0 : buddy_find(buddy, pages_of(size_class));
    open->wants_new = page != 0 && page * PAGE_BYTES < pages_end;
    return open->wants_new;
}

uint64_t slab_alloc(struct slabs *slabs, struct buddy *buddy, unsigned size_class,
                    struct range *stained)
{
    struct view *view = buddy->view;
    struct open_slab *open = &slabs->open[size_class];
    if ((open->free[0] | open->free[1]) == 0) {
        open_another(buddy, size_class, open, stained);
    }
    unsigned word = open->free[0] == 0;
    if (open->free[word] == 0) {
        return 0;
    }
    unsigned slot = take_bit(&open->free[word]);
    ((struct slab *)pager_edit(view, open->line))->live[word] |= bit(slot);
    return open->offset + (word * 64 + slot) * open->slot_bytes;
}

/* The first page of the last slab that starts at or before `offset`, as a bit; or 0. */
static uint64_t slab_before(const struct chunk *chunk, uint64_t offset)
{
    uint64_t starts = chunk->slabs & low_bits(offset / PAGE_BYTES % CHUNK_PAGES + 1);
    return starts == 0 ? 0 : bit(highest_bit(starts));
}

uint64_t slab_line_of(struct view *view, uint64_t offset)
{
    struct chunk chunk = chunk_read(view, offset / CHUNK_BYTES);
    uint64_t start = slab_before(&chunk, offset);
    return start == 0 ? 0 : chunk.slab_lines + lowest_bit(start);
}

void slab_retire(struct view *view, uint64_t offset, unsigned size_class)
{
    uint64_t start = offset & ~(pages_of(size_class) * PAGE_BYTES - 1);
    uint64_t page = start / PAGE_BYTES % CHUNK_PAGES;
    uint64_t slot = (uint32_t)(offset - start) / (uint32_t)slab_slot_bytes(size_class);
    uint64_t number = offset / CHUNK_BYTES;
    struct chunk chunk = chunk_read(view, number);
    struct slab *slab = pager_edit(view, chunk.slab_lines + page);
    if (slab->size_class != size_class || (slab->live[slot / 64] & bit(slot % 64)) == 0) {
        view_damaged(view, "map of the node", offset);
        return;
    }
    slab->live[slot / 64] &= ~bit(slot % 64);
    slab->dead[slot / 64] |= bit(slot % 64);
    if ((chunk.dying & bit(page)) == 0) {
        chunk_edit(view, number)->dying |= bit(page);
    }
    if (chunk.dying == 0) {
        chunk_hint(view, number, HINT_DEAD);
    }
}

void slab_release(struct view *view, uint64_t page, const uint64_t *slots)
{
    uint64_t number = page / CHUNK_PAGES;
    uint64_t index = page % CHUNK_PAGES;
    struct chunk *chunk = chunk_edit(view, number);
    struct slab *slab = pager_edit(view, chunk->slab_lines + index);
    slab->dead[0] &= ~slots[0];
    slab->dead[1] &= ~slots[1];
    if ((slab->dead[0] | slab->dead[1]) == 0) {
        chunk->dying &= ~bit(index);
    }
    uint64_t free = count_free(slab);
    if (free < slots_of(slab->size_class)) {
        bool worth = free >= WORTH_REUSING(slots_of(slab->size_class));
        chunk_hint(view, number, worth ? HINT_CLASS(slab->size_class) : HINT_SPARSE);
        return;
    }
    chunk->slabs &= ~bit(index);
    buddy_release(view, number, low_bits(pages_of(slab->size_class)) << index);
    if (chunk->slabs == 0) {
        pool_free(view, chunk->slab_lines, PAGE_ORDER);
        chunk->slab_lines = 0;
        chunk_unhint(view, number, HINT_SPARSE);
    }
}

bool slab_is_live(struct view *view, const struct chunk *chunk, uint64_t offset)
{
    uint64_t start = slab_before(chunk, offset);
    if (start == 0) {
        return false;
    }
    struct slab slab;
    pager_read(view, chunk->slab_lines + lowest_bit(start), &slab);
    uint64_t within = offset % CHUNK_BYTES - lowest_bit(start) * PAGE_BYTES;
    uint64_t slot = within / slab_slot_bytes(slab.size_class);
    return within % slab_slot_bytes(slab.size_class) == 0 && slot < MAX_SLOTS &&
           (slab.live[slot / 64] & bit(slot % 64)) != 0;
}

void slab_forget(struct slabs *slabs, unsigned size_class)
{
    slabs->open[size_class].free[0] = 0;
    slabs->open[size_class].free[1] = 0;
    slabs->open[size_class].wants_new = false;
}

void slabs_forget(struct slabs *slabs)
{
    for (unsigned size_class = 0; size_class < SLAB_CLASSES; size_class++) {
        slab_forget(slabs, size_class);
    }
}
