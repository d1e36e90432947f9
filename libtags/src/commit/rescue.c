#include "commit/rescue.h"

#include "base/bits.h"
#include "base/checksum.h"
#include "base/error.h"
#include "commit/record.h"

#define HEAD_BYTES sizeof(struct record)
#define EFFORT 16 /* times the file: what searches may read, so that no file can make them long */

struct replay {
    struct device *device;
    const struct header *header;
    struct rescue *rescue;
    struct journal_mark mark;
    uint64_t effort_left;
};

static bool spend(struct replay *replay, uint64_t bytes)
{
    replay->effort_left -= min_u64(replay->effort_left, bytes);
    return replay->effort_left > 0;
}

/* ---- Deltas ---- */

/* NULL if the line is not in the file, which may have been cut short. */
static struct line *line_of(const struct replay *replay, const uint64_t *delta)
{
    uint64_t offset = (*delta >> DELTA_LINE_SHIFT) * LINE_BYTES;
    bool held = offset >= ROOTS_OFFSET && device_holds(replay->device, offset, LINE_BYTES);
    return held ? (struct line *)(void *)(replay->device->map + offset) : NULL;
}

static bool is_sound(const struct replay *replay, const struct line *line, const uint64_t *delta)
{
    return line->seal ==
           line_checksum(line->words, *delta >> DELTA_LINE_SHIFT, replay->header->seed);
}

/* A delta carries its line's checksum, so it can vouch for itself when its record cannot. */
static bool proves_itself(const struct replay *replay, const uint64_t *delta)
{
    uint64_t offset = (uint64_t)((const uint8_t *)delta - replay->device->map);
    if (!device_holds(replay->device, offset, sizeof *delta) ||
        !device_holds(replay->device, offset, delta_words(delta) * sizeof *delta) ||
        line_of(replay, delta) == NULL) {
        return false;
    }
    struct line line = *line_of(replay, delta);
    delta_apply(delta, &line);
    return is_sound(replay, &line, delta);
}

static void apply_delta(struct replay *replay, const uint64_t *delta)
{
    const size_t dead_bytes = WORD_OF(struct heap_usage, dead_bytes);
    struct line *line = line_of(replay, delta);
    if (line == NULL) {
        return;
    }
    delta_apply(delta, line);
    if (*delta >> DELTA_LINE_SHIFT == ROOT_USAGE && line->words[dead_bytes] == 0 &&
        ((*delta & bit(dead_bytes)) != 0 || is_sound(replay, line, delta))) {
        replay->rescue->may_hold_deleted = false;
    }
}

/* Each delta is copied first, since a forged one could change itself. */
static void apply_record(struct replay *replay, const struct record *record, bool only_proven)
{
    const uint64_t *end = (const uint64_t *)record + record->words;
    for (const uint64_t *at = record_spans(record) + record->span_count;
         at < end && delta_words(at) <= (uint64_t)(end - at);) {
        uint64_t delta[DELTA_MAX_WORDS];
        memcpy(delta, at, delta_words(at) * sizeof *at);
        if (!only_proven || proves_itself(replay, at)) {
            apply_delta(replay, delta);
        }
        at += delta_words(delta);
    }
}

/* ---- Damaged records ---- */

/* The head of the record that is due, as far as one can tell without its checksum; or NULL. */
static const struct record *due_head(const struct replay *replay)
{
    const struct journal_mark *mark = &replay->mark;
    if (mark->offset % sizeof(uint64_t) != 0 ||
        !device_holds(replay->device, mark->offset, HEAD_BYTES)) {
        return NULL;
    }
    const struct record *record = (const void *)(replay->device->map + mark->offset);
    return record->kind == RECORD_COMMIT && record->chain == (uint16_t)mark->chain ? record : NULL;
}

static bool is_in_file(const struct replay *replay, const struct record *record)
{
    return device_holds(replay->device, replay->mark.offset, record->words * sizeof(uint64_t));
}

/* Applies the due record if it has lost at most one delta. */
static bool mend_record(struct replay *replay)
{
    const struct record *record = due_head(replay);
    if (record == NULL || !is_in_file(replay, record) ||
        !spend(replay, record->words * sizeof(uint64_t)) ||
        record->words <= HEAD_BYTES / sizeof(uint64_t) + record->span_count) {
        return false;
    }
    const uint64_t *end = (const uint64_t *)record + record->words;
    const uint64_t *at = record_spans(record);
    for (; at < record_spans(record) + record->span_count; at++) {
        if (proves_itself(replay, at)) {
            return false; /* the count of spans is wrong */
        }
    }
    unsigned bad = 0;
    unsigned good = 0;
    for (; at < end; at += delta_words(at)) {
        ++*(proves_itself(replay, at) ? &good : &bad);
    }
    if (at != end || bad > 1 || good == 0 || proves_itself(replay, end)) {
        return false;
    }
    record_pass(record, &replay->mark);
    apply_record(replay, record, true);
    replay->rescue->may_hold_deleted |= bad > 0 && replay->rescue->lacks_a_line;
    replay->rescue->lacks_a_line |= bad > 0;
    return true;
}

/* Whether a sound record at `offset` comes after the due one, by fewer than *distance. */
static bool is_later(struct replay *replay, uint64_t offset, uint64_t *distance)
{
    const struct record *record = (const void *)(replay->device->map + offset);
    if ((record->kind != RECORD_COMMIT && record->kind != RECORD_JUMP) ||
        !device_holds(replay->device, offset, record->words * sizeof(uint64_t))) {
        return false;
    }
    for (uint64_t ahead = (uint16_t)(record->chain - replay->mark.chain);
         ahead < *distance && spend(replay, HEAD_BYTES + record->words * sizeof(uint64_t));
         ahead += UINT16_MAX + 1) {
        struct journal_mark mark = {
            .chain = replay->mark.chain + ahead, .offset = offset, .limit = UINT64_MAX};
        if (ahead > 0 && record_read(replay->device, &mark) != NULL) {
            *distance = ahead;
            return true;
        }
    }
    return false;
}

/* Moves the mark to the next sound record: in this segment, or else at the start of another. */
static bool skip_gap(struct replay *replay)
{
    struct journal_mark *mark = &replay->mark;
    uint64_t size = device_size(replay->device);
    uint64_t end = min_u64(mark->limit, size);
    uint64_t start = min_u64(mark->offset, end) / sizeof(uint64_t) * sizeof(uint64_t);
    uint64_t distance = (end - start) / HEAD_BYTES + 2;
    uint64_t found = 0;
    for (uint64_t at = start; found == 0 && at + HEAD_BYTES <= end; at += sizeof(uint64_t)) {
        found = is_later(replay, at, &distance) ? at : 0;
    }
    if (found == 0 && spend(replay, size)) {
        for (uint64_t at = HOME_OFFSET; at + HEAD_BYTES <= size; at += PAGE_BYTES) {
            found = is_later(replay, at, &distance) ? at : found;
        }
        mark->limit = size;
    }
    if (found != 0) {
        mark->sequence += distance;
        mark->chain += distance;
        mark->offset = found;
    }
    return found != 0;
}

/* Whether a record is missing where the journal seems to end. A torn one looks the same. */
static bool ends_early(const struct replay *replay)
{
    return replay->mark.sequence < replay->header->durable || replay->effort_left == 0 ||
           !device_holds(replay->device, replay->mark.offset, JUMP_BYTES) ||
           due_head(replay) != NULL;
}

/* If the heap grew in a lost record, its old root would deny that the new chunks hold anything. */
static void distrust_old_heap(const struct replay *replay)
{
    struct line *root = line_of(replay, &(uint64_t){(uint64_t)ROOT_HEAP << DELTA_LINE_SHIFT});
    if (root != NULL &&
        root->words[WORD_OF(struct heap_root, chunks)] < replay->mark.heap_end / CHUNK_BYTES) {
        *root = (struct line){0};
    }
}

tags_status rescue_journal(const struct header_file *header, struct rescue *rescue)
{
    struct device *device = header->device;
    struct replay replay = {device, &header->now, rescue, header->now.checkpoint,
                            EFFORT * device_size(device)};
    *rescue = (struct rescue){0};
    TRY(device_map_privately(device));
    for (bool more = true; more;) {
        for (const struct record *record; (record = record_read(device, &replay.mark)) != NULL;) {
            if (record->kind == RECORD_COMMIT) {
                apply_record(&replay, record, false);
            }
        }
        uint64_t offset = replay.mark.offset;
        if (!mend_record(&replay)) {
            more = skip_gap(&replay);
            if (!more && !ends_early(&replay)) {
                break;
            }
            rescue->lacks_records = true;
            rescue->may_hold_deleted =
                device_size(device) > FIXED_CHUNKS * CHUNK_BYTES; /* or no node is left */
        }
        rescue->first_damage = rescue->first_damage != 0 ? rescue->first_damage : offset;
    }
    distrust_old_heap(&replay);
    return TAGS_OK;
}
