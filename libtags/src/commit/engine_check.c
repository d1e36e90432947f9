#include "commit/engine_check.h"

#include "base/bits.h"
#include "base/checksum.h"
#include "commit/record.h"
#include "heap/heap_check.h"

#include <errno.h>
#include <time.h>

#define CHUNKS_PER_TURN 32

/* ---- Header ---- */

/*
 * Whether a copy differs from the sound one only where the write before or after that could have.
 * A power cut may leave that, and the next writer mends it.
 */
static bool may_be_torn(const struct engine *engine, struct header copy)
{
    const struct header *sound = &engine->header.now;
    copy.lease_count = sound->lease_count;
    copy.serial = sound->serial;
    copy.checkpoint = sound->checkpoint;
    copy.durable = sound->durable;
    copy.checksum = sound->checksum;
    memcpy(copy.leases, sound->leases, engine->crashed ? sizeof copy.leases : sizeof *copy.leases);
    return memcmp(&copy, sound, sizeof copy) == 0;
}

void header_check(struct engine *engine, struct audit *audit)
{
    const struct device *device = &engine->device;
    pthread_mutex_lock(&engine->header.lock);
    for (uint64_t offset = 0; offset < ROOTS_OFFSET; offset += PAGE_BYTES) {
        struct header copy;
        memcpy(&copy, device->map + offset, sizeof copy);
        bool whole = copy.checksum == header_checksum(&copy);
        if (device->writable ? memcmp(&copy, &engine->header.now, sizeof copy) != 0
                             : !may_be_torn(engine, copy)) {
            audit_report(audit, offset, "this copy of the header %s",
                         whole ? "differs from the other" : "fails its checksum");
        } else if (!whole &&
                   !engine->crashed) { /* far likelier than a cut in an opener's first write */
            audit_report(audit, offset,
                         "this copy of the header fails its checksum; the next writer mends it");
        }
    }
    pthread_mutex_unlock(&engine->header.lock);
}

/* ---- Journal ---- */

/* While no checkpoint can run, no record from the last one on is written over. */
static void check_records(struct engine *engine, struct audit *audit)
{
    bool writable = engine->device.writable;
    if (writable) {
        pthread_mutex_lock(&engine->checkpointer.lock);
    }
    struct journal_mark mark = writable ? engine->checkpointer.mark : engine->header.now.checkpoint;
    uint64_t end =
        writable ? flusher_appended(&engine->flusher).mark.sequence : engine->header.now.durable;
    while (mark.sequence < end && record_next(&engine->device, &mark) != NULL) {
    }
    if (mark.sequence < end) {
        audit_report(audit, mark.offset, "a journal record fails its checksum");
    }
    if (writable) {
        pthread_mutex_unlock(&engine->checkpointer.lock);
    }
}

void journal_check(struct engine *engine, struct census *census)
{
    struct audit *audit = census->audit;
    check_records(engine, audit);
    for (unsigned slot = 0; slot < MAX_SEGMENTS; slot++) {
        uint64_t words[LINE_WORDS];
        if (slot % LINE_WORDS == 0) {
            audit_read(audit, ROOT_SEGMENTS + slot / LINE_WORDS, "the list of journal segments",
                       words);
        }
        struct range segment = segment_at(&audit->view, slot);
        if (audit_sound(audit) && segment.end != 0) {
            census_claim_pages(census, segment, "a journal segment");
        }
    }
}

/* ---- Erasure ---- */

static bool is_leased(const struct header *header, uint64_t offset)
{
    for (uint32_t i = 0; i < header->lease_count; i++) {
        if (offset >= header->leases[i].start && offset < header->leases[i].end) {
            return true;
        }
    }
    return false;
}

/*
 * What is free in an old version may have been written since, so this reads the latest, with the
 * writer's turn. Returns false if another thread keeps that.
 */
static bool check_between_groups(struct engine *engine, struct audit *audit, uint64_t first)
{
    struct timespec due;
    clock_gettime(CLOCK_REALTIME, &due);
    due.tv_sec++;
    int error = pthread_mutex_timedlock(&engine->writer.turn, &due);
    if (error != 0 && error != EDEADLK) {
        return false;
    }
    uint64_t version = audit->view.version;
    audit->view.version = VERSION_WRITER;
    uint64_t end = divide_up(device_size(&engine->device), CHUNK_BYTES);
    /* A group of this thread's that has failed may have left its maps half edited. */
    for (uint64_t number = first; number < min_u64(first + CHUNKS_PER_TURN, end) &&
                                  engine->writer.heap.view.status == TAGS_OK;
         number++) {
        heap_check_erased(audit, number);
    }
    audit->view.version = version;
    if (error == 0) {
        pthread_mutex_unlock(&engine->writer.turn);
    }
    return true;
}

void erasure_check(struct engine *engine, struct audit *audit)
{
    uint64_t end = divide_up(device_size(&engine->device), CHUNK_BYTES);
    if (engine->device.writable) {
        for (uint64_t first = 0; first < end && check_between_groups(engine, audit, first);) {
            first += CHUNKS_PER_TURN;
        }
        return;
    }
    for (uint64_t number = 0; number < end; number++) {
        if (!is_leased(&engine->header.now, number * CHUNK_BYTES)) {
            heap_check_erased(audit, number);
        }
    }
}
