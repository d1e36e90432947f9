#include "commit/journal.h"

#include "base/bits.h"
#include "base/error.h"
#include "base/prefetch.h"
#include "commit/record.h"
#include "heap/chunks.h"

#include <string.h>

#define LARGEST_SEGMENT_BYTES (8 * MIB)
#define SEGMENTS_PER_CHECKPOINT 16

/*
 * The journal scales with the index, which a checkpoint may have to write. It follows the heap only
 * a little way: it is part of the heap, so under churn each would make the other grow.
 */
static uint64_t segment_bytes(struct journal *journal)
{
    uint64_t heap_end = journal->tail.heap_end;
    uint64_t least =
        heap_end < 32 * MIB ? CHUNK_BYTES : clamp_u64(heap_end / 256, 2 * MIB, 4 * MIB);
    uint64_t index_pages =
        pager_word(&journal->heap->view, ROOT_POOL, WORD_OF(struct pool_root, total_pages));
    uint64_t share = index_pages * PAGE_BYTES / 2 / SEGMENTS_PER_CHECKPOINT;
    return bit(highest_bit(clamp_u64(share, least, LARGEST_SEGMENT_BYTES)));
}

bool journal_wants_checkpoint(struct journal *journal)
{
    if (journal->unapplied_bytes <= journal->checkpoint_bytes) {
        return false;
    }
    journal->checkpoint_bytes = SEGMENTS_PER_CHECKPOINT * segment_bytes(journal);
    if (journal->unapplied_bytes <= journal->checkpoint_bytes) {
        return false;
    }
    journal->unapplied_bytes = 0;
    return true;
}

struct range segment_at(struct view *view, unsigned slot)
{
    uint64_t word = pager_word(view, ROOT_SEGMENTS, slot);
    uint64_t start = (word & UINT32_MAX) * PAGE_BYTES;
    return (struct range){start, start + (word >> 32) * PAGE_BYTES};
}

static bool is_passed(const struct journal *journal, unsigned slot)
{
    return journal->needed_until[slot] <= journal->checkpointer->sequence;
}

static void free_segment(struct view *view, unsigned slot)
{
    struct range segment = segment_at(view, slot);
    buddy_retire(view, segment.start / PAGE_BYTES, (segment.end - segment.start) / PAGE_BYTES,
                 true);
    *pager_edit_word(view, ROOT_SEGMENTS, slot) = 0;
}

/* With `keep`, spares those of the size that the next will have. */
static void free_passed_segments(struct journal *journal, bool keep)
{
    struct view *view = &journal->heap->view;
    for (unsigned slot = 0; slot < MAX_SEGMENTS; slot++) {
        struct range segment = segment_at(view, slot);
        if (segment.end != 0 && is_passed(journal, slot) &&
            !(keep && segment.end - segment.start == segment_bytes(journal))) {
            free_segment(view, slot);
        }
    }
}

void journal_trim(struct journal *journal)
{
    free_passed_segments(journal, !journal->closing && !journal->heap->buddy.cramped);
}

tags_status journal_restart(struct journal *journal, bool end_leases)
{
    TRY(checkpoint_restart(journal->checkpointer, end_leases));
    journal->tail = flusher_appended(journal->checkpointer->flusher).mark;
    journal->unapplied_bytes = 0;
    memset(journal->needed_until, 0, sizeof journal->needed_until);
    return TAGS_OK;
}

tags_status journal_shed(struct journal *journal)
{
    TRY(journal_restart(journal, false));
    free_passed_segments(journal, false);
    return journal->heap->view.status;
}

static bool fits(const struct journal *journal, uint64_t size)
{
    return journal->tail.offset + size + JUMP_BYTES <= journal->tail.limit;
}

/* A passed segment that is large enough; or else a slot for a new one; or MAX_SEGMENTS. */
static unsigned choose_slot(struct journal *journal, uint64_t size)
{
    unsigned chosen = MAX_SEGMENTS;
    for (unsigned slot = 0; slot < MAX_SEGMENTS; slot++) {
        struct range segment = segment_at(&journal->heap->view, slot);
        if (segment.end != 0 && !is_passed(journal, slot)) {
            continue;
        }
        if (segment.end - segment.start >= size) {
            return slot;
        }
        chosen = slot;
    }
    return chosen;
}

/*
 * Recovery erases what an aborted group wrote only where the space is still free, and no checksum
 * vouches for the unused part of a segment or of the pool. So before a record gives space to those
 * two, the zeroes of earlier aborts must be durable.
 */
static tags_status await_aborts(const struct journal *journal)
{
    struct flusher *flusher = journal->checkpointer->flusher;
    return flusher_wait(flusher, flusher->owed);
}

static bool pool_grew_after_an_abort(const struct journal *journal)
{
    const struct flusher *flusher = journal->checkpointer->flusher;
    struct view *now = &journal->heap->view;
    struct view before = {.pager = now->pager, .version = now->pager->group_start};
    const uint64_t word = WORD_OF(struct pool_root, total_pages);
    return flusher->owed > flusher->finished &&
           pager_word(now, ROOT_POOL, word) != pager_word(&before, ROOT_POOL, word);
}

/* A new segment is allocated as part of the group whose record will be the first in it. */
static tags_status take_segment(struct journal *journal, uint64_t size, unsigned *slot,
                                struct range *segment)
{
    struct view *view = &journal->heap->view;
    size += size / 256 + 64 * KIB; /* room for the edits that the allocation itself makes */
    *slot = choose_slot(journal, size);
    if (*slot == MAX_SEGMENTS) {
        TRY(journal_restart(journal, false)); /* checkpoints have fallen behind */
        *slot = choose_slot(journal, size);
    }
    *segment = segment_at(view, *slot);
    if (segment->end - segment->start >= size) {
        return device_holds(view->pager->device, segment->start, segment->end - segment->start)
                   ? TAGS_OK
                   : view_damaged(view, "list of journal segments", ROOT_SEGMENTS * LINE_BYTES);
    }
    if (segment->end != 0) {
        free_segment(view, *slot);
    }
    uint64_t pages = round_up(max_u64(size, segment_bytes(journal)), CHUNK_BYTES) / PAGE_BYTES;
    uint64_t first = 0;
    TRY(buddy_alloc_zeroed(&journal->heap->buddy, pages / CHUNK_PAGES, &first));
    *pager_edit_word(view, ROOT_SEGMENTS, *slot) = pages << 32 | first;
    *segment = (struct range){first * PAGE_BYTES, (first + pages) * PAGE_BYTES};
    TRY(view->status);
    TRY(await_aborts(journal));
    return leases_cover(journal->leases, *segment);
}

static tags_status jump(struct journal *journal, unsigned slot, struct range segment)
{
    uint64_t record[JUMP_BYTES / sizeof(uint64_t)];
    struct journal_mark mark = journal->tail;
    struct device *device = journal->heap->view.pager->device;
    record_jump(segment, &mark, record);
    TRY(device_fill(device, journal->tail.offset, JUMP_BYTES));
    TRY(device_write(device, journal->tail.offset, record, JUMP_BYTES));
    journal->tail = mark;
    for (unsigned i = 0; i < MAX_SEGMENTS; i++) {
        journal->needed_until[i] = min_u64(journal->needed_until[i], mark.sequence);
    }
    journal->needed_until[slot] = UINT64_MAX;
    return TAGS_OK;
}

/* Whether the open group's record, and a jump after it, fit in `room` bytes. */
static bool record_fits(const struct pager *pager, const struct spans *spans, uint64_t room)
{
    return record_bound(pager, spans) + JUMP_BYTES <= room ||
           record_size(pager, spans) + JUMP_BYTES <= room;
}

static tags_status make_room(struct journal *journal, const struct spans *spans)
{
    struct view *view = &journal->heap->view;
    const struct pager *pager = view->pager;
    uint64_t size = record_size(pager, spans);
    if (fits(journal, size)) {
        return TAGS_OK;
    }
    unsigned slot = 0;
    struct range segment = {0};
    tags_status status = take_segment(journal, size, &slot, &segment);
    if (status == TAGS_OK) {
        /* The allocation added lines, and may have changed more words of the group's own. */
        return record_fits(pager, spans, segment.end - segment.start)
                   ? jump(journal, slot, segment)
                   : fail(TAGS_LIMIT, "%s: the journal has no room for this group; try it again",
                          pager->device->path);
    }
    TRY(view->status);
    if ((status != TAGS_FULL && status != TAGS_LIMIT) || !record_fits(pager, spans, HOME_BYTES)) {
        return status;
    }
    return journal_restart(journal, false);
}

tags_status journal_append(struct journal *journal, const struct spans *spans, void *stage,
                           bool by_call)
{
    struct view *view = &journal->heap->view;
    struct device *device = view->pager->device;
    if (!fits(journal, record_bound(view->pager, spans))) {
        TRY(make_room(journal, spans));
    }
    if (pool_grew_after_an_abort(journal)) {
        TRY(await_aborts(journal));
    }
    uint64_t chunks = chunks_count(view);
    TRY(view->status);
    TRY(device_health(device));
    struct journal_mark mark = journal->tail;
    uint64_t most = min_u64(record_bound(view->pager, spans), mark.limit - mark.offset);
    bool staged = by_call && most <= STAGE_BYTES;
    if (device->sparse) {
        TRY(device_choose_way(device, mark.offset, most, most <= STAGE_BYTES, &staged));
    }
    void *out = staged ? stage : device->map + mark.offset;
    uint64_t size = record_commit(view->pager, spans, chunks, &mark, out);
    if (staged) {
        TRY(device_write(device, journal->tail.offset, stage, size));
    }
    journal->tail = mark;
    journal->unapplied_bytes += size;
    for (uint64_t ahead = 4; ahead < 8; ahead++) { /* for the small records to come */
        prefetch(device->map + mark.offset + ahead * LINE_BYTES);
    }
    return TAGS_OK;
}
