#include "commit/direct.h"

#include "base/checksum.h"
#include "base/error.h"
#include "heap/chunks.h"

#define EDITS_PER_STEP 4096

void direct_start(struct engine *engine)
{
    engine->writer.leases.recent = (struct range){0, UINT64_MAX};
}

static void write_lines(struct engine *engine)
{
    struct pager *pager = &engine->pager;
    struct device *device = &engine->device;
    struct view *view = &engine->writer.heap.view;
    for (uint64_t stamp = pager->group_start; stamp < pager->undo.head; stamp++) {
        uint64_t number = *undo_target(&pager->undo, stamp) >> DELTA_LINE_SHIFT;
        if (device->sparse && view_fail(view, device_fill_folios(device, number * LINE_BYTES,
                                                                 LINE_BYTES)) != TAGS_OK) {
            return;
        }
        struct line line = *pager_edited(pager, number);
        line.seal = line_checksum(line.words, number, pager->seed);
        memcpy(device->map + number * LINE_BYTES, &line, sizeof line);
    }
    engine->writer.journal.tail.heap_end = chunks_count(view) * CHUNK_BYTES;
    flusher_advance(&engine->flusher,
                    &(struct point){engine->writer.journal.tail, pager->undo.head});
    if (pager->framed_count * SCRATCH_BLOCK_BYTES > pager->scratch.budget / 4) {
        undo_trim(&pager->undo, &pager->readers);
        for (size_t cursor = 0; pager_evict(pager, pager->undo.head, &cursor);) {
        }
    }
    writer_begin(&engine->writer);
}

void direct_step(struct engine *engine)
{
    if (engine->pager.undo.head - engine->pager.group_start >= EDITS_PER_STEP &&
        engine->writer.heap.view.status == TAGS_OK) {
        write_lines(engine);
    }
}

tags_status direct_publish(struct engine *engine)
{
    struct writer *writer = &engine->writer;
    TRY(writer->heap.view.status);
    write_lines(engine);
    TRY(writer->heap.view.status);
    TRY(device_shrink(&engine->device, writer->journal.tail.heap_end));
    TRY(journal_restart(&writer->journal, true));
    return device_publish(&engine->device);
}

void direct_wipe(struct engine *engine)
{
    struct device *device = &engine->device;
    if (device_zero(device, 0, device_size(device), false) == TAGS_OK) {
        device_sync(device);
    }
}
