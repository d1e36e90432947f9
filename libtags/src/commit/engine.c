#include "commit/engine.h"

#include <errno.h>

#include "base/bits.h"
#include "base/clock.h"
#include "base/error.h"
#include "commit/recovery.h"
#include "heap/chunks.h"

#define YIELD_MS 50
#define DEAD_BYTES_ALLOWED (64 * MIB) /* and a share of the live bytes */
#define CRAMPED_DEAD_BYTES (32 * KIB) /* when the disk is nearly full */

static tags_status assemble(struct engine *engine, const tags_options *options,
                            const struct journal_mark *end)
{
    TRY(pager_init(&engine->pager, &engine->device, engine->header.now.seed));
    if (!engine->device.writable) {
        return TAGS_OK;
    }
    flusher_init(&engine->flusher, &engine->pager, options->relaxed, end);
    checkpointer_init(&engine->checkpointer, &engine->header, &engine->flusher);
    upkeep_init(&engine->upkeep, &engine->writer);
    return writer_init(&engine->writer, &engine->checkpointer);
}

/* The writer's walks over the heap, and the size that it leaves the file, rest on this count. */
static tags_status check_heap_size(struct writer *writer)
{
    struct view view = writer->heap.view;
    uint64_t chunks = chunks_count(&view);
    if (view.status == TAGS_OK &&
        (chunks < FIXED_CHUNKS || chunks > writer->journal.tail.heap_end / CHUNK_BYTES)) {
        return view_damaged(&view, "size of the heap", ROOT_HEAP * LINE_BYTES);
    }
    return TAGS_OK;
}

tags_status engine_open(struct engine *engine, const char *path, const tags_options *options)
{
    TRY(device_open(&engine->device, path, !options->read_only, options->lock_wait_ms));
    return header_load(&engine->header, &engine->device, options->application);
}

tags_status engine_recover(struct engine *engine, const tags_options *options)
{
    struct journal_mark end;
    TRY(recovery_scan(&engine->header, &end));
    TRY(assemble(engine, options, &end));
    if (options->read_only) {
        const struct header *header = &engine->header.now;
        engine->crashed = header->lease_count > 0 || end.sequence > header->checkpoint.sequence;
        TRY(recovery_read(&engine->header, &end));
        device_advise(&engine->device, end.heap_end);
        return TAGS_OK;
    }
    /* A sparse copy may lack the journal's reserve; get it if there is room. */
    device_fill(&engine->device, HOME_OFFSET, HOME_BYTES);
    TRY(recovery_write(&engine->writer, &end));
    device_advise(&engine->device, end.heap_end);
    upkeep_request(&engine->upkeep, false); /* for erasures that a crash interrupted */
    return check_heap_size(&engine->writer);
}

tags_status engine_create(struct engine *engine, const char *path, const tags_options *options)
{
    TRY(device_create(&engine->device, path, (FIXED_CHUNKS + 1) * CHUNK_BYTES, options->init));
    TRY(header_format(&engine->header, &engine->device, options->application));
    return assemble(engine, options, &engine->header.now.checkpoint);
}

tags_status engine_publish(struct engine *engine)
{
    TRY(journal_restart(&engine->writer.journal, false));
    return device_publish(&engine->device);
}

/* Each pass erases what is dead and empties the journal, whose own segments then die. */
static tags_status erase_everything(struct engine *engine)
{
    struct writer *writer = &engine->writer;
    writer->journal.closing = true;
    for (bool more = true; more;) {
        TRY(upkeep_settle(&engine->upkeep, 0));
        TRY(upkeep_finish_chores(&engine->upkeep));
        TRY(journal_restart(&writer->journal, true));
        leases_init(&writer->leases, &engine->header);
        uint64_t sequence = writer->journal.tail.sequence;
        TRY(upkeep_do_chore(&engine->upkeep));
        more = writer->journal.tail.sequence != sequence;
    }
    return TAGS_OK;
}

/* The journal holds no user's bytes, but a checksum could confirm a guess at them. */
static tags_status wipe_home(struct device *device)
{
    uint64_t used = HOME_BYTES;
    const uint64_t *words = (const void *)(device->map + HOME_OFFSET);
    while (used > 0 && words[used / sizeof *words - 1] == 0) {
        used -= sizeof *words;
    }
    return device_zero(device, HOME_OFFSET, used, false);
}

tags_status engine_shut_down(struct engine *engine)
{
    if (!engine->device.writable) {
        return TAGS_OK;
    }
    upkeep_stop(&engine->upkeep);
    tags_status status = erase_everything(engine);
    if (status != TAGS_OK) {
        flusher_catch_up(&engine->flusher); /* damage must not cost the commits that worked */
        return status;
    }
    while (buddy_give_back(&engine->writer.heap.buddy)) {
    }
    TRY(wipe_home(&engine->device));
    uint64_t end = engine->writer.journal.tail.heap_end;
    return end < device_size(&engine->device) ? device_shrink(&engine->device, end) : TAGS_OK;
}

void engine_destroy(struct engine *engine)
{
    upkeep_stop(&engine->upkeep);
    upkeep_destroy(&engine->upkeep);
    writer_destroy(&engine->writer);
    pager_destroy(&engine->pager);
    device_close(&engine->device);
}

static int lock_within(pthread_mutex_t *mutex, uint32_t wait_ms)
{
    if (wait_ms == WAIT_FOR_EVER) {
        return pthread_mutex_lock(mutex);
    }
    struct timespec due;
    clock_gettime(CLOCK_REALTIME, &due);
    long nanoseconds = due.tv_nsec + (long)(wait_ms % 1000) * 1000000;
    due.tv_sec += wait_ms / 1000 + nanoseconds / 1000000000;
    due.tv_nsec = nanoseconds % 1000000000;
    return pthread_mutex_timedlock(mutex, &due);
}

static tags_status take_turn(struct engine *engine, uint32_t wait_ms)
{
    if (pthread_mutex_trylock(&engine->writer.turn) == 0) {
        return TAGS_OK;
    }
    engine->arrivals++;
    int error = wait_ms > 0 ? lock_within(&engine->writer.turn, wait_ms) : ETIMEDOUT;
    engine->admissions++;
    if (error == ETIMEDOUT) {
        return fail_plainly(TAGS_BUSY, "another writing group is open");
    }
    if (error != 0) {
        return fail_plainly(TAGS_INVALID,
                            "this thread already has a writing group; end it, or nest in it");
    }
    return TAGS_OK;
}

/* A mutex goes to the thread that is running, so one that loops would keep it for ever. */
void engine_yield(struct engine *engine)
{
    uint64_t arrivals = engine->arrivals;
    for (unsigned waited = 0; engine->admissions < arrivals && waited < YIELD_MS; waited++) {
        clock_sleep(1);
    }
}

static tags_status wait_for_turn(struct engine *engine, uint32_t wait_ms)
{
    TRY(take_turn(engine, wait_ms));
    if (engine->crowded && wait_ms > 0) {
        engine->crowded = false;
        pthread_mutex_unlock(&engine->writer.turn);
        upkeep_round(&engine->upkeep);
        TRY(take_turn(engine, wait_ms));
    }
    return TAGS_OK;
}

tags_status engine_begin(struct engine *engine, uint32_t wait_ms, struct savepoint *savepoint)
{
    TRY(device_health(&engine->device));
    TRY(wait_for_turn(engine, wait_ms));
    if (engine->upkeep.has_chores) {
        upkeep_do_chore(&engine->upkeep); /* if it fails, the next round gathers it again */
    }
    *savepoint = writer_begin(&engine->writer);
    return TAGS_OK;
}

/* Notes what upkeep owes after a group, and gives up the turn. */
static void end_turn(struct engine *engine, bool grew, bool failed)
{
    struct writer *writer = &engine->writer;
    bool urgent = journal_wants_checkpoint(&writer->journal);
    if (urgent) {
        engine->upkeep.checkpoint_due = true;
    }
    bool cramped = writer->heap.buddy.cramped;
    if ((grew || cramped) && !engine->upkeep.held_back) {
        struct heap_usage usage;
        struct view view = writer->heap.view;
        pager_read(&view, ROOT_USAGE, &usage);
        uint64_t allowed = cramped ? CRAMPED_DEAD_BYTES : DEAD_BYTES_ALLOWED + usage.live_bytes / 4;
        engine->crowded = usage.dead_bytes > (failed ? 0 : allowed);
        urgent |= usage.dead_bytes > allowed / 3;
    }
    pthread_mutex_unlock(&writer->turn);
    upkeep_request(&engine->upkeep, urgent);
}

tags_status engine_commit(struct engine *engine)
{
    uint64_t ticket = 0;
    uint64_t heap_end = engine->writer.journal.tail.heap_end;
    tags_status status = writer_commit(&engine->writer, &ticket);
    bool grew = engine->writer.spans.count > 0 && engine->writer.journal.tail.heap_end > heap_end;
    end_turn(engine, grew, status != TAGS_OK);
    TRY(status);
    return engine->flusher.relaxed ? TAGS_OK : flusher_wait(&engine->flusher, ticket);
}

void engine_abort(struct engine *engine)
{
    writer_abort(&engine->writer);
    end_turn(engine, false, true);
}
