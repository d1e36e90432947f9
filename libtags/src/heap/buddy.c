#include "heap/buddy.h"

#include "base/bits.h"
#include "base/error.h"
#include "heap/chunks.h"
#include "heap/pool.h"

#define POOL_SLACK_PAGES 32
#define ZONES_FROM_CHUNKS 64
#define LARGEST_GROWTH (64 * MIB)

/* The pages at which 2^order free pages start. */
static uint64_t runs_of(uint64_t free, unsigned order)
{
    for (unsigned i = 0; i < order; i++) {
        free &= free >> bit(i);
    }
    return free;
}

/* The pages at which there is room of the kind that one hint stands for. */
static uint64_t room_for(uint64_t free, uint64_t hint)
{
    static const uint64_t aligned[] = {UINT64_MAX,
                                       0x5555555555555555,
                                       0x1111111111111111,
                                       0x0101010101010101,
                                       0x0001000100010001,
                                       0x0000000100000001,
                                       1};
    if (hint <= HINT_ORDER(PAGE_ORDER)) {
        return runs_of(free, lowest_bit(hint)) & aligned[lowest_bit(hint)];
    }
    uint64_t runs = runs_of(free, lowest_bit(hint / HINT_RUN(0)));
    return runs & runs >> 1;
}

uint64_t buddy_hints(uint64_t free)
{
    uint64_t hints = 0;
    for (unsigned order = 0; order <= PAGE_ORDER; order++) {
        hints |= room_for(free, HINT_ORDER(order)) != 0 ? HINT_ORDER(order) : 0;
    }
    return hints;
}

static uint64_t run_hints(uint64_t free)
{
    uint64_t hints = 0;
    for (unsigned order = 1; order < PAGE_ORDER && room_for(free, HINT_RUN(order)) != 0; order++) {
        hints |= HINT_RUN(order);
    }
    return hints;
}

void buddy_mark_free(struct view *view, uint64_t number, uint64_t mask)
{
    struct chunk *chunk = chunk_edit(view, number);
    chunk->free |= mask;
    chunk_hint(view, number, buddy_hints(chunk->free) | run_hints(chunk->free));
}

static bool mark_used(struct view *view, uint64_t first, uint64_t pages)
{
    bool stained = false;
    for (uint64_t page = first; page < first + pages;) {
        struct chunk *chunk = chunk_edit(view, page / CHUNK_PAGES);
        uint64_t mask = next_mask(&page, first + pages);
        stained |= (chunk->stained & mask) != 0;
        chunk->free &= ~mask;
        chunk->stained &= ~mask;
    }
    return stained;
}

/* These searches return a page or a chunk, or 0 for none: the first chunk is never free. */
static bool in_zone(const struct buddy *buddy, uint64_t number)
{
    return number >= buddy->zone.start && number < buddy->zone.end;
}

/* Passes over the zone. */
static uint64_t find_in_chunk(struct buddy *buddy, uint64_t pages)
{
    struct view *view = buddy->view;
    bool odd_run = pages > 2 && count_bits(pages - 1) == 1;
    uint64_t hint = odd_run ? HINT_RUN(order_of(pages - 1)) : HINT_ORDER(order_of(pages));
    uint64_t *cursor = &buddy->cursors[lowest_bit(hint)];
    uint64_t number = *cursor < chunks_count(view) ? *cursor : 0;
    for (unsigned passes = 0; number != NO_CHUNK && passes < 2;) {
        if (in_zone(buddy, number)) {
            number = buddy->zone.end;
            passes++;
        } else {
            uint64_t blocks = room_for(chunk_read(view, number).free, hint);
            if (blocks != 0) {
                *cursor = number;
                return number * CHUNK_PAGES + lowest_bit(blocks);
            }
            chunk_unhint(view, number, hint);
        }
        number = chunks_find_around(view, hint, number);
    }
    return 0;
}

static uint64_t alignment_of(uint64_t chunks)
{
    return clamp_u64(bit(order_of(chunks)), 1, HUGE_PAGE_CHUNKS);
}

static uint64_t find_chunks(struct view *view, uint64_t count, bool clean)
{
    uint64_t end = chunks_count(view);
    uint64_t hint = HINT_ORDER(PAGE_ORDER);
    for (uint64_t at = 0; (at = chunks_find(view, hint, at)) != NO_CHUNK; at++) {
        uint64_t start = round_up(at, alignment_of(count));
        for (at = start; at < end && at < start + count; at++) {
            struct chunk chunk = chunk_read(view, at);
            if (chunk.free != UINT64_MAX) {
                chunk_unhint(view, at, hint);
                break;
            }
            if (clean && chunk.stained != 0) {
                break;
            }
        }
        if (at == start + count) {
            return start;
        }
    }
    return 0;
}

/* Grows by an eighth, so as to ask seldom, or by what is needed if that is all there is. */
static tags_status grow_file(struct buddy *buddy, uint64_t needed)
{
    struct device *device = buddy->view->pager->device;
    uint64_t size = device_size(device);
    TRY(buddy->view->status);
    device_advise(device, chunks_count(buddy->view) * CHUNK_BYTES);
    /* Grows a little early, so that the new pages are ready when the writer comes to them. */
    uint64_t margin = buddy->cramped || size < 32 * MIB ? 0 : 4 * MIB;
    if (needed + margin <= size) {
        return TAGS_OK;
    }
    uint64_t unit = size < 4 * MIB ? CHUNK_BYTES : HUGE_PAGE_CHUNKS * CHUNK_BYTES;
    uint64_t wanted = round_up(max_u64(needed, size) + min_u64(size / 8, LARGEST_GROWTH), unit);
    buddy->cramped = device_grow(device, wanted) != TAGS_OK;
    return buddy->cramped && needed > size ? device_grow(device, needed) : TAGS_OK;
}

/* Extends the heap to `end` chunks, of which those below `free_end` are free. */
static void add_chunks(struct view *view, uint64_t free_end, uint64_t end)
{
    uint64_t number = chunks_count(view);
    chunks_extend(view, end);
    for (; number < free_end; number++) {
        buddy_mark_free(view, number, UINT64_MAX);
    }
}

static tags_status give_to_pool(struct view *view, uint64_t start, uint64_t count)
{
    TRY(device_fill(view->pager->device, start * CHUNK_BYTES, count * CHUNK_BYTES));
    mark_used(view, start * CHUNK_PAGES, count * CHUNK_PAGES);
    pool_add(view, (struct range){start * CHUNK_BYTES, (start + count) * CHUNK_BYTES});
    return TAGS_OK;
}

bool buddy_stock_pool_below(struct view *view, uint64_t offset)
{
    uint64_t number = find_chunks(view, 1, true);
    return number != 0 && number < offset / CHUNK_BYTES && give_to_pool(view, number, 1) == TAGS_OK;
}

/* The pool gets new chunks before the map records them, since the map is made of pool pages. */
static tags_status grow_pool(struct buddy *buddy, uint64_t count)
{
    struct view *view = buddy->view;
    uint64_t start = round_up(chunks_count(view), count);
    struct range extent = {start * CHUNK_BYTES, (start + count) * CHUNK_BYTES};
    TRY(grow_file(buddy, extent.end));
    /* The heap may have been longer once, and have left holes. */
    TRY(device_fill(view->pager->device, extent.start, extent.end - extent.start));
    pool_add(view, extent);
    add_chunks(view, start, start + count);
    return TAGS_OK;
}

/* On a full disk all the free chunks may be stained. The stain may go once zeroes are durable. */
static tags_status give_stained_to_pool(struct view *view)
{
    struct device *device = view->pager->device;
    uint64_t number = find_chunks(view, 1, false);
    if (number == 0) {
        return TAGS_FULL;
    }
    TRY(device_fill(device, number * CHUNK_BYTES, CHUNK_BYTES));
    TRY(device_zero_synced(device, number * CHUNK_BYTES, CHUNK_BYTES));
    return give_to_pool(view, number, 1);
}

tags_status buddy_stock_pool(struct buddy *buddy, uint64_t pages)
{
    struct view *view = buddy->view;
    struct pool_root pool;
    pager_read(view, ROOT_POOL, &pool);
    while (pool.spare_pages < pages + POOL_SLACK_PAGES && view->status == TAGS_OK) {
        uint64_t count = buddy->cramped ? 1 : alignment_of(pool.total_pages / CHUNK_PAGES / 2);
        uint64_t start = find_chunks(view, count, true);
        tags_status status =
            start != 0 ? give_to_pool(view, start, count) : grow_pool(buddy, count);
        if (status == TAGS_FULL && count > 1) {
            buddy->cramped = true;
            continue;
        }
        TRY(status == TAGS_FULL ? give_stained_to_pool(view) : status);
        pager_read(view, ROOT_POOL, &pool);
    }
    return view->status;
}

static tags_status grow_heap(struct buddy *buddy, uint64_t count, uint64_t *first)
{
    TRY(buddy_stock_pool(buddy, count / 32));
    uint64_t start = round_up(chunks_count(buddy->view), alignment_of(count));
    TRY(grow_file(buddy, (start + count) * CHUNK_BYTES));
    add_chunks(buddy->view, start + count, start + count);
    *first = start * CHUNK_PAGES;
    return TAGS_OK;
}

/* Starts a run in the tail that its neighbour left, so that sizes like 2^n + 1 waste nothing. */
static uint64_t slide_down(struct view *view, uint64_t first, uint64_t chunks)
{
    /* Alignment, and the free run that was too short, may have left whole chunks below it. */
    for (uint64_t gap = chunks > 1 ? chunks + HUGE_PAGE_CHUNKS : 0;
         gap > 0 && chunk_read(view, first / CHUNK_PAGES - 1).free == UINT64_MAX; gap--) {
        first -= CHUNK_PAGES;
    }
    uint64_t number = (first - 1) / CHUNK_PAGES;
    uint64_t used = ~chunk_read(view, number).free & low_bits(first - number * CHUNK_PAGES);
    return number * CHUNK_PAGES + (used == 0 ? 0 : highest_bit(used) + 1);
}

uint64_t buddy_find(struct buddy *buddy, uint64_t pages)
{
    return pages <= CHUNK_PAGES
               ? find_in_chunk(buddy, pages)
               : find_chunks(buddy->view, divide_up(pages, CHUNK_PAGES), false) * CHUNK_PAGES;
}

static tags_status take(struct view *view, uint64_t first, uint64_t pages, bool *stained)
{
    TRY(device_fill(view->pager->device, first * PAGE_BYTES, pages * PAGE_BYTES));
    *stained = mark_used(view, first, pages);
    return view->status;
}

static tags_status find_or_grow(struct buddy *buddy, uint64_t pages, uint64_t *first)
{
    *first = buddy_find(buddy, pages);
    tags_status status =
        *first != 0 ? TAGS_OK : grow_heap(buddy, divide_up(pages, CHUNK_PAGES), first);
    if (status == TAGS_FULL && buddy->zone.end != 0) {
        buddy->zone = (struct range){0};
        return find_or_grow(buddy, pages, first);
    }
    return status;
}

tags_status buddy_alloc_extent(struct buddy *buddy, uint64_t pages, uint64_t *first)
{
    bool stained = false;
    TRY(find_or_grow(buddy, pages, first));
    *first = slide_down(buddy->view, *first, divide_up(pages, CHUNK_PAGES));
    buddy->has_extents = true;
    return take(buddy->view, *first, pages, &stained);
}

static uint64_t find_in_zone(struct buddy *buddy, uint64_t pages)
{
    uint64_t end = min_u64(buddy->zone.end, chunks_count(buddy->view));
    for (uint64_t number = buddy->zone.start; number < end; number++) {
        uint64_t blocks =
            room_for(chunk_read(buddy->view, number).free, HINT_ORDER(order_of(pages)));
        if (blocks != 0) {
            return number * CHUNK_PAGES + lowest_bit(blocks);
        }
    }
    return 0;
}

/* Only while the heap is growing anyway: free space further down is used as it comes. */
static bool wants_zone(struct buddy *buddy, uint64_t pages)
{
    uint64_t count = chunks_count(buddy->view);
    if (!buddy->has_extents || buddy->cramped || count < ZONES_FROM_CHUNKS) {
        return false;
    }
    uint64_t page = find_in_chunk(buddy, pages);
    return page == 0 || page / CHUNK_PAGES + 2 * HUGE_PAGE_CHUNKS >= count;
}

tags_status buddy_alloc_slab(struct buddy *buddy, uint64_t pages, bool lowest, uint64_t *first,
                             bool *stained)
{
    *first = lowest ? 0 : find_in_zone(buddy, pages);
    if (*first == 0 && !lowest && wants_zone(buddy, pages) &&
        grow_heap(buddy, HUGE_PAGE_CHUNKS, first) == TAGS_OK) {
        buddy->zone = (struct range){*first / CHUNK_PAGES, *first / CHUNK_PAGES + HUGE_PAGE_CHUNKS};
        buddy->has_extents = false;
    }
    TRY(*first != 0 ? TAGS_OK : find_or_grow(buddy, pages, first));
    return take(buddy->view, *first, pages, stained);
}

tags_status buddy_alloc_zeroed(struct buddy *buddy, uint64_t chunks, uint64_t *first)
{
    bool stained = false;
    *first = find_chunks(buddy->view, chunks, true) * CHUNK_PAGES;
    TRY(*first != 0 ? TAGS_OK : grow_heap(buddy, chunks, first));
    return take(buddy->view, *first, chunks * CHUNK_PAGES, &stained);
}
