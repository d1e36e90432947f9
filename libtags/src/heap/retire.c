/* The buddy allocator's other half: pages on their way back, to the heap and to the file system. */
#include "heap/buddy.h"

#include "base/bits.h"
#include "heap/chunks.h"

#define TRIM_CHUNKS 4096 /* at one go, so that the record fits the journal's home */
#define SHORTEST_HOLE_CHUNKS 4
#define LONGEST_HOLE_CHUNKS 256 /* at one go, since the writer waits */

static void count_dead_pages(struct view *view, uint64_t pages)
{
    ((struct heap_usage *)pager_edit(view, ROOT_USAGE))->dead_bytes += pages * PAGE_BYTES;
}

void buddy_retire(struct view *view, uint64_t first, uint64_t pages, bool secure)
{
    for (uint64_t page = first; page < first + pages && view->status == TAGS_OK;) {
        uint64_t number = page / CHUNK_PAGES;
        uint64_t mask = next_mask(&page, first + pages);
        struct chunk *chunk = chunk_edit(view, number);
        if (chunk->dead == 0 || !secure) {
            chunk_hint(view, number, HINT_DEAD | (secure ? 0 : HINT_STAINED));
        }
        chunk->dead |= mask;
        chunk->stained |= secure ? 0 : mask;
    }
    count_dead_pages(view, pages);
}

void buddy_release(struct view *view, uint64_t chunk_number, uint64_t mask)
{
    chunk_edit(view, chunk_number)->dead &= ~mask;
    buddy_mark_free(view, chunk_number, mask);
}

void buddy_scrub(struct view *view, bool free_chunks_only)
{
    for (uint64_t at = 0; (at = chunks_find(view, HINT_STAINED, at)) != NO_CHUNK; at++) {
        if (free_chunks_only && chunk_read(view, at).free != UINT64_MAX) {
            continue;
        }
        struct chunk *chunk = chunk_edit(view, at);
        count_dead_pages(view, count_bits(chunk->stained & chunk->free));
        chunk->dead |= chunk->stained;
        chunk->free &= ~chunk->stained;
        chunk->stained = 0;
        chunk_hint(view, at, HINT_DEAD);
        chunk_unhint(view, at, HINT_STAINED);
    }
}

/* A stained chunk must be scrubbed first: a later scrub could not reach them in the file system's
 * free space. */
static bool is_free_and_zero(struct view *view, uint64_t number)
{
    struct chunk chunk = chunk_read(view, number);
    return chunk.free == UINT64_MAX && chunk.stained == 0;
}

bool buddy_trim(struct view *view)
{
    uint64_t old_count = chunks_count(view);
    uint64_t count = old_count;
    while (count > FIXED_CHUNKS && old_count - count < TRIM_CHUNKS &&
           is_free_and_zero(view, count - 1)) {
        count--;
    }
    if (count < old_count) {
        chunks_truncate(view, count);
    }
    return old_count - count == TRIM_CHUNKS;
}

bool buddy_give_back(struct buddy *buddy)
{
    struct view view = *buddy->view;
    struct range *range = &buddy->released;
    uint64_t limit = min_u64(range->end + SHORTEST_HOLE_CHUNKS, chunks_count(&view));
    uint64_t at = range->start - min_u64(range->start, SHORTEST_HOLE_CHUNKS - 1);
    while (range->start < range->end &&
           (at = chunks_find(&view, HINT_ORDER(PAGE_ORDER), at)) < range->end) {
        uint64_t start = at;
        while (at < min_u64(limit, start + LONGEST_HOLE_CHUNKS) && is_free_and_zero(&view, at)) {
            at++;
        }
        if (at - start >= SHORTEST_HOLE_CHUNKS && view.status == TAGS_OK) {
            device_punch(view.pager->device, start * CHUNK_BYTES, (at - start) * CHUNK_BYTES);
            range->start = at + SHORTEST_HOLE_CHUNKS - 1;
            return true;
        }
        at++;
    }
    *range = (struct range){0};
    return false;
}
