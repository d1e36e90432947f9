#include "heap/heap.h"

#include "base/bits.h"
#include "heap/chunks.h"
#include "heap/pool.h"

void heap_init(struct heap *heap, struct pager *pager)
{
    heap->view = (struct view){.pager = pager, .version = VERSION_WRITER};
    heap->buddy.view = &heap->view;
}

void heap_format(struct heap *heap)
{
    for (uint64_t line = ROOT_HEAP; line < ROOT_END; line++) {
        pager_fresh(&heap->view, line);
    }
    pool_add(&heap->view, (struct range){POOL_OFFSET, HOME_OFFSET});
    chunks_extend(&heap->view, FIXED_CHUNKS);
}

uint64_t heap_footprint(uint64_t size)
{
    return size <= PAGE_BYTES ? slab_slot_bytes(slab_class_of(size)) : round_up(size, PAGE_BYTES);
}

uint64_t heap_alloc(struct heap *heap, uint64_t size, uint32_t slab_owner, struct range *stained)
{
    struct view *view = &heap->view;
    ((struct heap_usage *)pager_edit(view, ROOT_USAGE))->live_bytes += heap_footprint(size);
    if (size <= PAGE_BYTES) {
        return slab_alloc(&heap->slabs, &heap->buddy, slab_class_of(size), slab_owner, stained);
    }
    uint64_t first = 0;
    view_fail(view, buddy_alloc_extent(&heap->buddy, divide_up(size, PAGE_BYTES), &first));
    chunk_edit(view, first / CHUNK_PAGES)->extents |= bit(first % CHUNK_PAGES);
    return first * PAGE_BYTES;
}

void heap_free(struct view *view, uint64_t offset, uint64_t size, uint64_t secret_size)
{
    struct heap_usage *usage = pager_edit(view, ROOT_USAGE);
    uint64_t footprint = heap_footprint(size);
    usage->live_bytes -= footprint;
    if (size <= PAGE_BYTES) {
        usage->dead_bytes += footprint;
        slab_retire(view, offset, slab_class_of(size));
        return;
    }
    uint64_t first = offset / PAGE_BYTES;
    chunk_edit(view, first / CHUNK_PAGES)->extents &= ~bit(first % CHUNK_PAGES);
    uint64_t secret_pages = divide_up(secret_size, PAGE_BYTES);
    buddy_retire(view, first, secret_pages, true);
    buddy_retire(view, first + secret_pages, footprint / PAGE_BYTES - secret_pages, false);
}

bool heap_is_live(struct view *view, uint64_t offset)
{
    if (offset / CHUNK_BYTES >= chunks_count(view)) {
        return false;
    }
    struct chunk chunk = chunk_read(view, offset / CHUNK_BYTES);
    if (offset % PAGE_BYTES == 0 && (chunk.extents & bit(offset / PAGE_BYTES % CHUNK_PAGES)) != 0) {
        return true;
    }
    return slab_is_live(view, &chunk, offset);
}

bool heap_reserve_lines(struct heap *heap, uint64_t pages)
{
    return view_fail(&heap->view, buddy_stock_pool(&heap->buddy, pages)) == TAGS_OK;
}

static size_t list_pages(uint64_t number, uint64_t mask, bool stained, struct cells *cells)
{
    *cells = (struct cells){number * CHUNK_BYTES, PAGE_BYTES, {mask, 0}, false, stained};
    return mask != 0;
}

static size_t list_slots(uint64_t page, const struct slab *slab, uint64_t low, uint64_t high,
                         struct cells *cells)
{
    *cells = (struct cells){
        page * PAGE_BYTES, slab_slot_bytes(slab->size_class), {low, high}, true, false};
    return (low | high) != 0;
}

size_t heap_list_dead(struct view *view, uint64_t number, uint64_t oldest, struct cells *cells)
{
    /* The history of a line that compaction has moved meanwhile is that of some other line. */
    struct view then = {.pager = view->pager, .version = oldest};
    if (chunk_line(&then, number) != chunk_line(view, number)) {
        return 0;
    }
    struct chunk now = chunk_read(view, number);
    struct chunk lasting;
    pager_read_lasting(view, chunk_line(view, number), oldest, &lasting);
    size_t count = list_pages(number, lasting.dead & ~now.stained, false, cells);
    count += list_pages(number, lasting.dead & now.stained, true, cells + count);
    uint64_t dying = chunk_read(&then, number).slab_lines == now.slab_lines ? lasting.dying : 0;
    while (dying != 0) {
        unsigned page = take_bit(&dying);
        struct slab slab;
        struct slab old;
        pager_read(view, now.slab_lines + page, &slab);
        pager_read_lasting(view, now.slab_lines + page, oldest, &old);
        count +=
            list_slots(number * CHUNK_PAGES + page, &slab, old.dead[0], old.dead[1], cells + count);
    }
    return count;
}

size_t heap_list_free(struct view *view, uint64_t number, struct cells *cells)
{
    if (number >= chunks_count(view)) {
        return list_pages(number, UINT64_MAX, false, cells);
    }
    struct chunk chunk = chunk_read(view, number);
    size_t count = list_pages(number, chunk.free | (chunk.dead & chunk.stained), false, cells);
    while (chunk.slabs != 0) {
        unsigned page = take_bit(&chunk.slabs);
        struct slab slab;
        pager_read(view, chunk.slab_lines + page, &slab);
        count += list_slots(number * CHUNK_PAGES + page, &slab, slab_free_slots(&slab, 0),
                            slab_free_slots(&slab, 1), cells + count);
        /* A lost group may have had these pages after a release that was lost too. */
        struct range tail = slab_tail(&slab, number * CHUNK_BYTES + page * PAGE_BYTES);
        cells[count] =
            (struct cells){.offset = tail.start, .cell_bytes = tail.end - tail.start, .mask = {1}};
        count += tail.end > tail.start;
    }
    return count;
}

void heap_release(struct heap *heap, const struct cells *cells)
{
    struct view *view = &heap->view;
    uint64_t number = cells->offset / CHUNK_BYTES;
    struct cells released = *cells;
    struct chunk *chunk = chunk_edit(view, number);
    if (cells->in_slab) {
        slab_release(view, cells->offset / PAGE_BYTES, cells->mask);
        slab_forget(&heap->slabs, slab_class_of(cells->cell_bytes));
    } else {
        if (cells->stained) {
            released.mask[0] &= chunk->stained; /* the rest were scrubbed since, and wait again */
        }
        buddy_release(view, number, released.mask[0]);
    }
    ((struct heap_usage *)pager_edit(view, ROOT_USAGE))->dead_bytes -= cells_bytes(&released);
    struct range *hull = &heap->buddy.released;
    *hull = (struct range){hull->end == 0 ? number : min_u64(hull->start, number),
                           max_u64(hull->end, number + 1)};
    if ((chunk->dead | chunk->dying) == 0) {
        chunk_unhint(view, number, HINT_DEAD);
    }
}

bool cells_take_run(struct cells *cells, struct range *run)
{
    for (unsigned word = 0; word < SLAB_WORDS; word++) {
        if (cells->mask[word] != 0) {
            unsigned first = 0;
            unsigned length = take_run(&cells->mask[word], &first);
            run->start = cells->offset + (word * 64 + first) * cells->cell_bytes;
            run->end = run->start + length * cells->cell_bytes;
            return true;
        }
    }
    return false;
}

uint64_t cells_bytes(const struct cells *cells)
{
    return (count_bits(cells->mask[0]) + count_bits(cells->mask[1])) * cells->cell_bytes;
}
