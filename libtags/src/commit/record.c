#include "commit/record.h"

#include "base/bits.h"
#include "base/checksum.h"
#include "base/error.h"
#include "base/inline.h"
#include "base/prefetch.h"

#include <string.h>

#define HEAD_WORDS (sizeof(struct record) / sizeof(uint64_t))

/* What the open group has done to one line. */
struct delta {
    uint64_t head; /* line, flag and mask */
    const uint64_t *words;
};

/* Returns false unless the undo entry is its line's first in the group. */
static ALWAYS_INLINE bool find_delta(const struct pager *pager, uint64_t stamp, struct delta *delta)
{
    static const struct line zeroes;
    const struct line *before = undo_image(&pager->undo, stamp);
    if (before->seal >= pager->group_start) {
        return false;
    }
    delta->head = *undo_target(&pager->undo, stamp);
    delta->words = pager_edited(pager, delta->head >> DELTA_LINE_SHIFT)->words;
    before = (delta->head & DELTA_FRESH) != 0 ? &zeroes : before;
#pragma GCC unroll 7
    for (unsigned i = 0; i < LINE_WORDS; i++) {
        delta->head |= (uint64_t)(delta->words[i] != before->words[i]) << i;
    }
    return true;
}

static ALWAYS_INLINE uint64_t *write_delta(const struct pager *pager, struct delta delta,
                                           uint64_t *out)
{
    uint64_t seal = line_checksum(delta.words, delta.head >> DELTA_LINE_SHIFT, pager->seed);
    *out++ = delta.head;
    for (uint64_t mask = delta.head & DELTA_MASK; mask != 0;) {
        *out++ = delta.words[take_bit(&mask)];
    }
    *out++ = seal;
    return out;
}

uint64_t record_bound(const struct pager *pager, const struct spans *spans)
{
    uint64_t edits = pager->undo.head - pager->group_start;
    return (HEAD_WORDS + spans->count + edits * DELTA_MAX_WORDS) * sizeof(uint64_t);
}

static void prefetch_edited(const struct pager *pager, uint64_t from)
{
    struct burst burst;
    burst.count = 0;
    for (uint64_t stamp = from; stamp < min_u64(from + BURST, pager->undo.head); stamp++) {
        burst_add(&burst,
                  pager_edited(pager, *undo_target(&pager->undo, stamp) >> DELTA_LINE_SHIFT));
    }
    burst_fire(&burst);
}

uint64_t record_size(const struct pager *pager, const struct spans *spans)
{
    uint64_t words = HEAD_WORDS + spans->count;
    for (uint64_t stamp = pager->group_start; stamp < pager->undo.head; stamp++) {
        struct delta delta;
        if ((stamp - pager->group_start) % BURST == 0) {
            prefetch_edited(pager, stamp + BURST);
        }
        if (find_delta(pager, stamp, &delta)) {
            words += delta_words(&delta.head);
        }
    }
    return words * sizeof(uint64_t);
}

static uint64_t size_of(const struct record *record)
{
    return record->words * sizeof(uint64_t);
}

static uint64_t record_checksum(const struct record *record, uint64_t chain)
{
    return checksum(&record->words, size_of(record) - sizeof record->checksum, chain);
}

static uint64_t spans_checksum(const struct device *device, const struct record *record)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < record->span_count; i++) {
        struct range range = span_range(record_spans(record)[i]);
        sum = checksum(device->map + range.start, range.end - range.start, sum);
    }
    return sum;
}

void record_pass(const struct record *record, struct journal_mark *mark)
{
    mark->sequence++;
    mark->chain++;
    if (record->kind == RECORD_JUMP) {
        const struct range *segment = (const struct range *)(record + 1);
        mark->offset = segment->start;
        mark->limit = segment->end;
    } else {
        mark->offset += size_of(record);
        mark->heap_end = record->heap_chunks * CHUNK_BYTES;
    }
}

static uint64_t seal(struct record *record, struct journal_mark *mark)
{
    record->chain = (uint16_t)mark->chain;
    record->checksum = record_checksum(record, mark->chain);
    record_pass(record, mark);
    return size_of(record);
}

uint64_t record_commit(const struct pager *pager, const struct spans *spans, uint64_t heap_chunks,
                       struct journal_mark *mark, void *out)
{
    uint64_t *end = (uint64_t *)out + HEAD_WORDS;
    for (uint64_t i = 0; i < spans->count; i++) {
        *end++ = *spans_at(spans, i);
    }
    for (uint64_t stamp = pager->group_start; stamp < pager->undo.head; stamp++) {
        if ((stamp - pager->group_start) % BURST == 0) {
            prefetch_edited(pager, stamp + BURST);
        }
        struct delta delta;
        if (find_delta(pager, stamp, &delta)) {
            end = write_delta(pager, delta, end);
        }
    }
    struct record *record = out;
    *record = (struct record){.words = (uint32_t)(end - (uint64_t *)out),
                              .kind = RECORD_COMMIT,
                              .span_count = (uint32_t)spans->count,
                              .heap_chunks = (uint32_t)heap_chunks};
    record->span_checksum = spans_checksum(pager->device, record);
    return seal(record, mark);
}

uint64_t record_jump(struct range segment, struct journal_mark *mark, void *out)
{
    struct record *record = out;
    *record = (struct record){.words = JUMP_BYTES / sizeof(uint64_t), .kind = RECORD_JUMP};
    memcpy(record + 1, &segment, sizeof segment);
    return seal(record, mark);
}

const struct record *record_read(const struct device *device, struct journal_mark *mark)
{
    uint64_t end = min_u64(mark->limit, device_size(device));
    if (mark->offset % sizeof(uint64_t) != 0 || end < JUMP_BYTES ||
        mark->offset > end - JUMP_BYTES) {
        return NULL;
    }
    const struct record *record = (const void *)(device->map + mark->offset);
    if (record->words < HEAD_WORDS + record->span_count || size_of(record) > end - mark->offset ||
        record->checksum != record_checksum(record, mark->chain)) {
        return NULL;
    }
    record_pass(record, mark);
    return record;
}

const struct record *record_next(const struct device *device, struct journal_mark *mark)
{
    struct journal_mark after = *mark;
    const struct record *record = record_read(device, &after);
    if (record == NULL || record->heap_chunks * CHUNK_BYTES > device_size(device)) {
        return NULL;
    }
    *mark = after;
    return record;
}

bool record_nodes_arrived(const struct device *device, const struct record *record)
{
    for (uint32_t i = 0; i < record->span_count; i++) {
        if (span_range(record_spans(record)[i]).end > device_size(device)) {
            return false;
        }
    }
    return record->span_checksum == spans_checksum(device, record);
}

static tags_status apply(struct device *device, const struct record *record, bool through_map)
{
    const uint64_t *word = record_spans(record) + record->span_count;
    const uint64_t *end = (const uint64_t *)record + record->words;
    while (word < end) {
        uint64_t offset = (*word >> DELTA_LINE_SHIFT) * LINE_BYTES;
        if (offset < ROOTS_OFFSET || !device_holds(device, offset, LINE_BYTES) ||
            (end - word < DELTA_MAX_WORDS && (uint64_t)(end - word) < delta_words(word))) {
            return fail_damaged(device->path, "journal record",
                                (uint64_t)((const uint8_t *)record - device->map));
        }
        if (through_map && device->sparse) {
            through_map = device_fill_folios(device, offset, LINE_BYTES) == TAGS_OK;
        }
        struct line copy;
        struct line *line = (void *)(device->map + offset);
        if (!through_map) {
            copy = *line;
            line = &copy;
        }
        word = delta_apply(word, line);
        if (!through_map) {
            TRY(device_write(device, offset, line, LINE_BYTES));
        }
    }
    return TAGS_OK;
}

tags_status record_replay(struct device *device, struct journal_mark from,
                          const struct journal_mark *to)
{
    /* Only a journal that touches most folios of the index is worth dirtying them whole. */
    bool through_map = !device->writable || from.limit != to->limit ||
                       to->offset - from.offset > 2 * KIB + to->heap_end / PAGE_BYTES;
    while (from.sequence < to->sequence) {
        const struct record *record = record_next(device, &from);
        if (record == NULL) {
            return fail_damaged(device->path, "journal record", from.offset);
        }
        if (record->kind == RECORD_COMMIT) {
            TRY(apply(device, record, through_map));
        }
    }
    return TAGS_OK;
}
