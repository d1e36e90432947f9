#include "commit/upkeep.h"

#include "base/bits.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/thread.h"
#include "heap/chunks.h"

#include <stdlib.h>

/* A commit waits this long for a round, which leaves the round the rest of a second. */
#define PERIOD_MS 300
#define IDLE_MS 3000 /* before free space goes back to the file system */
#define CHORES_PATIENCE_MS 100
#define RELEASES_PER_CHORE 1024

void upkeep_init(struct upkeep *upkeep, struct writer *writer)
{
    *upkeep = (struct upkeep){.writer = writer,
                              .round_lock = PTHREAD_MUTEX_INITIALIZER,
                              .chores_lock = PTHREAD_MUTEX_INITIALIZER,
                              .sleep_lock = PTHREAD_MUTEX_INITIALIZER,
                              .wake = PTHREAD_COND_INITIALIZER};
}

void upkeep_destroy(struct upkeep *upkeep)
{
    free(upkeep->gathered.cells);
    free(upkeep->erased.cells);
    free(upkeep->reaper.ids);
}

/* ---- Chores ---- */

tags_status upkeep_do_chore(struct upkeep *upkeep)
{
    struct writer *writer = upkeep->writer;
    struct pager *pager = writer->heap.view.pager;
    pthread_mutex_lock(&upkeep->chores_lock);
    leases_retire(&writer->leases, writer->flusher);
    if (upkeep->evicting) {
        undo_trim(&pager->undo, &pager->readers);
        upkeep->evicting =
            pager->framed_count * SCRATCH_BLOCK_BYTES > pager->scratch.budget * 3 / 4 &&
            pager_evict(pager, writer->journal.checkpointer->version, &upkeep->evict_cursor);
    }
    writer_begin(writer);
    journal_trim(&writer->journal);
    reaper_shorten_queue(&upkeep->reaper, &writer->heap.view);
    if (writer->journal.closing && upkeep->released == upkeep->erased.count) {
        buddy_trim(&writer->heap.view);
    }
    size_t end = min_u64(upkeep->released + RELEASES_PER_CHORE, upkeep->erased.count);
    while (upkeep->released < end) {
        heap_release(&writer->heap, &upkeep->erased.cells[upkeep->released++]);
    }
    uint64_t ticket = 0;
    tags_status status = writer_commit(writer, &ticket);
    upkeep->has_chores = status == TAGS_OK && (upkeep->evicting || end < upkeep->erased.count);
    pthread_mutex_unlock(&upkeep->chores_lock);
    if (pager->undo.head != pager->group_start) {
        upkeep_request(upkeep, false);
    }
    return status;
}

tags_status upkeep_finish_chores(struct upkeep *upkeep)
{
    while (upkeep->has_chores) {
        TRY(upkeep_do_chore(upkeep));
    }
    return TAGS_OK;
}

/* Does the chores in any gaps between groups. A busy writer leaves none, and does them itself. */
static tags_status offer_chores(struct upkeep *upkeep)
{
    pthread_mutex_t *turn = &upkeep->writer->turn;
    tags_status status = TAGS_OK;
    for (unsigned waited = 0; upkeep->has_chores && waited < CHORES_PATIENCE_MS;) {
        if (pthread_mutex_trylock(turn) == 0) {
            status = upkeep_do_chore(upkeep);
            pthread_mutex_unlock(turn);
        } else {
            clock_sleep(1);
            waited++;
        }
    }
    return status;
}

/* Replaces the erased space that awaits release. What is dropped is still dead, and comes again. */
static void post_chores(struct upkeep *upkeep, bool evict)
{
    pthread_mutex_lock(&upkeep->chores_lock);
    struct harvest spare = upkeep->erased;
    upkeep->erased = upkeep->gathered;
    upkeep->gathered = spare;
    upkeep->gathered.count = 0;
    upkeep->released = 0;
    if (evict) {
        upkeep->evicting = true;
        upkeep->evict_cursor = 0;
    }
    upkeep->has_chores = true;
    pthread_mutex_unlock(&upkeep->chores_lock);
}

static void withdraw_chores(struct upkeep *upkeep)
{
    pthread_mutex_lock(&upkeep->chores_lock);
    upkeep->erased.count = 0;
    upkeep->released = 0;
    pthread_mutex_unlock(&upkeep->chores_lock);
}

/* ---- Rounds ---- */

/* The order is the crash argument: sync, mark, zero, sync, and only then release. */
static tags_status erase_some(struct upkeep *upkeep, uint64_t *from, uint64_t *oldest,
                              uint64_t *erased_bytes)
{
    struct flusher *flusher = upkeep->writer->flusher;
    struct checkpointer *checkpointer = upkeep->writer->journal.checkpointer;
    struct harvest *harvest = &upkeep->gathered;
    uint64_t version = flusher_appended(flusher).version;
    withdraw_chores(upkeep);
    if (!flusher->relaxed) {
        TRY(flusher_catch_up(flusher)); /* so that new readers no longer get the old version */
    }
    TRY(erase_gather(flusher, harvest, from));
    TRY(reaper_gather(&upkeep->reaper, flusher));
    TRY(flusher_catch_up(flusher));
    TRY(header_mark_durable(checkpointer->header, flusher_durable(flusher).mark.sequence));
    bool commits_wait = !flusher->relaxed && flusher_appended(flusher).version != version;
    TRY(erase_zero(flusher, harvest, commits_wait));
    uint64_t syncs = flusher->started;
    bool checkpoint = atomic_exchange(&upkeep->checkpoint_due, false);
    if (checkpoint) {
        TRY(checkpoint_run(checkpointer));
    }
    if (harvest->count > 0) {
        TRY(flusher_wait(flusher, syncs + 1));
    }
    TRY(reaper_destroy(&upkeep->reaper));
    *oldest = min_u64(*oldest, harvest->oldest);
    *erased_bytes += harvest->bytes;
    upkeep->held_back = *erased_bytes < harvest->dead_bytes || upkeep->reaper.held_back;
    post_chores(upkeep, checkpoint);
    return offer_chores(upkeep);
}

tags_status upkeep_round(struct upkeep *upkeep)
{
    pthread_mutex_lock(&upkeep->round_lock);
    uint64_t version = flusher_appended(upkeep->writer->flusher).version;
    uint64_t oldest = version;
    uint64_t erased_bytes = 0;
    tags_status status = TAGS_OK;
    if (upkeep->settled >= version && !upkeep->checkpoint_due) {
        status = flusher_catch_up(upkeep->writer->flusher);
        status = status != TAGS_OK ? status : offer_chores(upkeep);
    } else {
        for (uint64_t from = 0; from != NO_CHUNK && status == TAGS_OK;) {
            status = erase_some(upkeep, &from, &oldest, &erased_bytes);
        }
        if (status == TAGS_OK) {
            upkeep->settled = upkeep->held_back ? oldest : version;
        }
    }
    pthread_mutex_unlock(&upkeep->round_lock);
    if (status == TAGS_OK && (upkeep->held_back || upkeep->has_chores)) {
        upkeep_request(upkeep, false);
    }
    return status;
}

tags_status upkeep_settle(struct upkeep *upkeep, uint32_t wait_ms)
{
    struct flusher *flusher = upkeep->writer->flusher;
    uint64_t version = flusher_appended(flusher).version;
    uint64_t deadline = clock_ms() + wait_ms;
    TRY(upkeep_round(upkeep));
    while (upkeep->settled < version) {
        if (clock_ms() >= deadline) {
            return fail(TAGS_PENDING,
                        "%s: a reader still holds deleted data, which is erased when it ends",
                        flusher->pager->device->path);
        }
        clock_sleep(5);
        TRY(upkeep_round(upkeep));
    }
    /* In durable mode, readers and statistics see the freed space only after a sync. */
    return flusher->relaxed ? device_health(flusher->pager->device) : flusher_catch_up(flusher);
}

/* ---- The thread ---- */

void upkeep_request(struct upkeep *upkeep, bool at_once)
{
    if (upkeep->wanted && !at_once) {
        return;
    }
    pthread_mutex_lock(&upkeep->sleep_lock);
    upkeep->wanted = true;
    upkeep->urgent = upkeep->urgent || at_once;
    pthread_cond_signal(&upkeep->wake);
    pthread_mutex_unlock(&upkeep->sleep_lock);
}

/* With `sleep_lock`: sleeps until `due_ms`, or until it is time to stop or *unless is set. */
static void sleep_until(struct upkeep *upkeep, uint64_t due_ms, const _Atomic bool *unless)
{
    struct timespec due = clock_timespec(due_ms);
    while (!*unless && !upkeep->stopping &&
           pthread_cond_clockwait(&upkeep->wake, &upkeep->sleep_lock, CLOCK_MONOTONIC, &due) == 0) {
    }
}

/* Returns false when it is time to stop. A request made during the last round has waited since. */
static bool await_round(struct upkeep *upkeep, uint64_t last_start)
{
    pthread_mutex_lock(&upkeep->sleep_lock);
    while (!upkeep->wanted && !upkeep->stopping) {
        pthread_cond_wait(&upkeep->wake, &upkeep->sleep_lock);
        last_start = clock_ms();
    }
    sleep_until(upkeep, last_start + PERIOD_MS, &upkeep->urgent);
    upkeep->wanted = false;
    upkeep->urgent = false;
    bool go_on = !upkeep->stopping;
    pthread_mutex_unlock(&upkeep->sleep_lock);
    return go_on;
}

/* With the writer's turn: has the next round zero free chunks, so that they can be given back. */
static void scrub_free_chunks(struct upkeep *upkeep)
{
    const struct pager *pager = upkeep->writer->heap.view.pager;
    uint64_t ticket = 0;
    writer_begin(upkeep->writer);
    buddy_scrub(&upkeep->writer->heap.view, true);
    if (writer_commit(upkeep->writer, &ticket) == TAGS_OK &&
        pager->undo.head != pager->group_start) {
        upkeep_request(upkeep, true);
    }
}

/* A store that is still being written would soon need its free space again. */
static void give_back_when_idle(struct upkeep *upkeep)
{
    pthread_mutex_lock(&upkeep->sleep_lock);
    sleep_until(upkeep, clock_ms() + IDLE_MS, &upkeep->wanted);
    bool more = !upkeep->stopping;
    pthread_mutex_unlock(&upkeep->sleep_lock);
    while (more && !upkeep->wanted && pthread_mutex_trylock(&upkeep->writer->turn) == 0) {
        more = buddy_give_back(&upkeep->writer->heap.buddy);
        if (!more) {
            scrub_free_chunks(upkeep);
        }
        pthread_mutex_unlock(&upkeep->writer->turn);
    }
}

/* A failure here is met again, and reported, by the next sync or close. */
static void *run(void *argument)
{
    struct upkeep *upkeep = argument;
    for (uint64_t start = clock_ms(); await_round(upkeep, start);) {
        start = clock_ms();
        if (upkeep_round(upkeep) != TAGS_OK) {
            flusher_catch_up(upkeep->writer->flusher);
        }
        give_back_when_idle(upkeep);
    }
    return NULL;
}

tags_status upkeep_start(struct upkeep *upkeep)
{
    int error = thread_start(&upkeep->thread, run, upkeep);
    upkeep->running = error == 0;
    const char *path = upkeep->writer->flusher->pager->device->path;
    return error == 0 ? TAGS_OK : fail_system(error, path, "start a thread");
}

void upkeep_stop(struct upkeep *upkeep)
{
    if (!upkeep->running) {
        return;
    }
    pthread_mutex_lock(&upkeep->sleep_lock);
    upkeep->stopping = true;
    pthread_cond_signal(&upkeep->wake);
    pthread_mutex_unlock(&upkeep->sleep_lock);
    pthread_join(upkeep->thread, NULL);
    upkeep->running = false;
}
