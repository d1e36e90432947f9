#include "commit/writer.h"

#include "base/error.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/*
 * Up to this many writes for one sync go by system call; more, through the mapping. There they cost
 * less each, but have the sync write whole folios, which is worth about as much as this many calls.
 */
#define SMALL_BURST 128

static struct pager *pager_of(const struct writer *writer)
{
    return writer->heap.view.pager;
}

tags_status writer_init(struct writer *writer, struct checkpointer *checkpointer)
{
    struct pager *pager = checkpointer->flusher->pager;
    /* Error-checking, so that a thread that begins a second group is told instead of stuck. */
    writer->turn = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
    writer->flusher = checkpointer->flusher;
    writer->spans.scratch = &pager->scratch;
    writer->journal = (struct journal){.heap = &writer->heap,
                                       .leases = &writer->leases,
                                       .checkpointer = checkpointer,
                                       .tail = checkpointer->mark};
    heap_init(&writer->heap, pager);
    leases_init(&writer->leases, checkpointer->header);
    writer->stage = malloc(STAGE_BYTES);
    return writer->stage != NULL ? TAGS_OK : fail_system(ENOMEM, pager->device->path, "open");
}

void writer_destroy(struct writer *writer)
{
    spans_destroy(&writer->spans);
    free(writer->stage);
}

struct savepoint writer_begin(struct writer *writer)
{
    pager_begin(pager_of(writer));
    writer->spans.count = 0;
    uint64_t syncs = atomic_load_explicit(&writer->flusher->started, memory_order_relaxed);
    if (!writer->flusher->relaxed || syncs != writer->burst_sync) {
        /* A relaxed writer that was this busy will have the next sync write whole folios anyway. */
        bool busy = writer->flusher->relaxed && writer->burst > 4 * SMALL_BURST;
        writer->burst = busy ? SMALL_BURST : 0;
        writer->burst_sync = syncs;
        stream_restart(&pager_of(writer)->device->stream);
    }
    return writer_nest(writer);
}

struct savepoint writer_nest(struct writer *writer)
{
    struct savepoint savepoint = {pager_of(writer)->undo.head, writer->spans.count};
    writer_unnest(writer, savepoint);
    return savepoint;
}

void writer_unnest(struct writer *writer, struct savepoint outer)
{
    pager_of(writer)->savepoint = outer.stamp;
    writer->spans.sealed = outer.span_count;
}

/* No reader has seen these nodes and no record names them, so they can be zeroed at once. */
void writer_rollback(struct writer *writer, struct savepoint savepoint)
{
    struct device *device = pager_of(writer)->device;
    pager_rollback(pager_of(writer), savepoint.stamp);
    slabs_forget(&writer->heap.slabs);
    while (writer->spans.count > savepoint.span_count) {
        struct range range = span_range(*spans_at(&writer->spans, --writer->spans.count));
        bool through_map = writer->burst > SMALL_BURST || device->error != 0;
        device_zero(device, range.start, range.end - range.start, through_map);
        writer->flusher->owed = writer->flusher->started + 1;
    }
    writer->heap.view.status = TAGS_OK;
}

static uint64_t advance(struct writer *writer)
{
    struct point point = {writer->journal.tail, pager_of(writer)->undo.head};
    return flusher_advance(writer->flusher, &point);
}

void writer_abort(struct writer *writer)
{
    writer_rollback(writer, (struct savepoint){pager_of(writer)->group_start, 0});
    writer->aborts++;
    advance(writer);
}

tags_status writer_commit(struct writer *writer, uint64_t *ticket)
{
    const struct pager *pager = pager_of(writer);
    tags_status status = writer->heap.view.status;
    if (status == TAGS_OK && pager->undo.head != pager->group_start) {
        bool small = ++writer->burst <= SMALL_BURST;
        status = journal_append(&writer->journal, &writer->spans, writer->stage, small);
    }
    if (status != TAGS_OK) {
        writer_abort(writer);
        return status;
    }
    *ticket = advance(writer);
    return TAGS_OK;
}

bool writer_start_node(struct writer *writer, uint64_t size, uint32_t slab_owner,
                       struct draft *draft)
{
    struct view *view = &writer->heap.view;
    struct device *device = view->pager->device;
    struct range stained = {0};
    uint64_t offset = heap_alloc(&writer->heap, size, slab_owner, &stained);
    struct range range = {offset, offset + heap_footprint(size)};
    if (view->status == TAGS_OK &&
        (offset < HOME_OFFSET + HOME_BYTES || !device_holds(device, offset, range.end - offset))) {
        view_damaged(view, "map of the space", offset);
    }
    if (view->status != TAGS_OK ||
        view_fail(view, leases_cover(&writer->leases, stained.end ? stained : range)) != TAGS_OK) {
        return false;
    }
    if (stained.end != 0) {
        view_fail(view, device_zero(device, stained.start, stained.end - stained.start, false));
    }
    if (!spans_add(&writer->spans, range)) {
        view_fail(view, fail_system(ENOMEM, device->path, "record a change"));
    }
    bool can_call = range.end - offset <= STAGE_BYTES;
    bool by_call = ++writer->burst <= SMALL_BURST && can_call;
    if (device->sparse) {
        view_fail(view, device_choose_way(device, offset, range.end - offset, can_call, &by_call));
    }
    /* A small node is staged in any case: checksumming it in place would wait for a cache miss. */
    uint8_t *bytes = by_call || size <= PAGE_BYTES ? writer->stage : device->map + offset;
    *draft = (struct draft){bytes, offset, size, range.end - offset, by_call};
    return view->status == TAGS_OK;
}

void writer_finish_node(struct writer *writer, const struct draft *draft)
{
    uint64_t size = draft->size;
    if (size > PAGE_BYTES) { /* its pages may be stained */
        memset(draft->bytes + size, 0, draft->footprint - size);
        size = draft->footprint;
    }
    struct device *device = pager_of(writer)->device;
    if (draft->by_call) {
        view_fail(&writer->heap.view, device_write(device, draft->offset, draft->bytes, size));
    } else if (draft->bytes == writer->stage) {
        memcpy(device->map + draft->offset, draft->bytes, size);
    } else {
        stream_add(device, (struct range){draft->offset, draft->offset + size});
    }
}
