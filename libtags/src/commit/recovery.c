#include "commit/recovery.h"

#include "base/error.h"
#include "commit/erase.h"
#include "commit/record.h"

#include <inttypes.h>

/* Of the commit that makes a store. No other follows until the store's name is durable. */
#define CREATION_SEQUENCE 1

tags_status recovery_scan(const struct header_file *header, struct journal_mark *end)
{
    const struct device *device = header->device;
    *end = header->now.checkpoint;
    if (end->heap_end > device_size(device)) {
        return fail(TAGS_DAMAGED,
                    "%s: cut short at byte %" PRIu64 " of %" PRIu64 "; " DAMAGE_ADVICE,
                    device->path, device_size(device), end->heap_end);
    }
    /* A jump counts only with the commit after it, since that commit allocates its segment. */
    struct journal_mark mark = *end;
    for (const struct record *record; (record = record_next(device, &mark)) != NULL;) {
        if (record->kind != RECORD_COMMIT) {
            continue;
        }
        /* At or below the mark, nodes may have been erased since, and a bad one is damage. */
        if (mark.sequence > header->now.durable && !record_nodes_arrived(device, record)) {
            break;
        }
        *end = mark;
    }
    if (end->sequence < header->now.durable) {
        return fail_damaged(device->path, "journal record", end->offset);
    }
    return TAGS_OK;
}

tags_status recovery_read(const struct header_file *header, const struct journal_mark *end)
{
    if (end->sequence == header->now.checkpoint.sequence) {
        return TAGS_OK;
    }
    TRY(device_map_privately(header->device));
    return record_replay(header->device, header->now.checkpoint, end);
}

/* What was accepted past the durable mark may be in the page cache only. */
static void rewrite_tail(const struct header_file *header, const struct journal_mark *end)
{
    struct device *device = header->device;
    for (struct journal_mark mark = header->now.checkpoint; mark.sequence < end->sequence;) {
        uint64_t offset = mark.offset;
        const struct record *record = record_next(device, &mark);
        if (mark.sequence <= header->now.durable) {
            continue;
        }
        device_rewrite(device, offset, record->words * sizeof(uint64_t));
        for (uint32_t i = 0; record->kind == RECORD_COMMIT && i < record->span_count; i++) {
            struct range range = span_range(record_spans(record)[i]);
            device_rewrite(device, range.start, range.end - range.start);
        }
    }
}

tags_status recovery_write(struct writer *writer, const struct journal_mark *end)
{
    struct header_file *header = writer->leases.header;
    TRY(header_settle(header));
    if (end->sequence <= CREATION_SEQUENCE) {
        TRY(device_sync_name(header->device));
    }
    if (end->sequence > header->now.durable) {
        rewrite_tail(header, end);
        TRY(flusher_sync(writer->flusher));
    }
    TRY(journal_restart(&writer->journal, false));
    if (header->now.lease_count == 0) {
        return TAGS_OK;
    }
    for (uint32_t i = 0; i < header->now.lease_count; i++) {
        TRY(erase_strays(&writer->heap.view, header->now.leases[i]));
    }
    TRY(flusher_sync(writer->flusher));
    return journal_restart(&writer->journal, true);
}
