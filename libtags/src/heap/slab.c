#include "heap/slab.h"

#include "base/bits.h"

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

uint64_t slab_pages(uint64_t size_class)
{
    uint64_t pages = slab_slot_bytes(size_class) * MAX_SLOTS / PAGE_BYTES;
    return min_u64(bit(highest_bit(pages)), MAX_SLAB_PAGES);
}

uint64_t slab_slots(uint64_t size_class)
{
    return (uint32_t)(slab_pages(size_class) * PAGE_BYTES) / (uint32_t)slab_slot_bytes(size_class);
}

uint64_t slab_free_slots(const struct slab *slab, unsigned word)
{
    uint64_t slots = slab_slots(slab->size_class);
    uint64_t before = word * UINT64_C(64);
    return ~(slab->live[word] | slab->dead[word]) & low_bits(slots - min_u64(slots, before));
}

struct range slab_tail(const struct slab *slab, uint64_t offset)
{
    return (struct range){offset + slab_slots(slab->size_class) * slab_slot_bytes(slab->size_class),
                          offset + slab_pages(slab->size_class) * PAGE_BYTES};
}

uint64_t slab_count_free(const struct slab *slab)
{
    return count_bits(slab_free_slots(slab, 0)) + count_bits(slab_free_slots(slab, 1));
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
    uint64_t start = offset & ~(slab_pages(size_class) * PAGE_BYTES - 1);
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
    uint64_t free = slab_count_free(slab);
    if (free < slab_slots(slab->size_class)) {
        bool worth = free >= WORTH_REUSING(slab_slots(slab->size_class));
        chunk_hint(view, number, worth ? HINT_CLASS(slab->size_class) : HINT_SPARSE);
        return;
    }
    chunk->slabs &= ~bit(index);
    buddy_release(view, number, low_bits(slab_pages(slab->size_class)) << index);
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
