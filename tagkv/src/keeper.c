#include "keeper.h"

#include "audit/chain.h"
#include "audit/log.h"
#include "clock.h"
#include "failure.h"
#include "office/reconcile.h"
#include "records/erase.h"
#include "records/expire.h"
#include "records/timeline.h"

#include <signal.h>

enum {
    REST_MS = 100, /* between rounds, so that a stream of expiries shares commits */
    LONGEST_NAP_MS =
        250, /* pending events must be synced within a second, and the clock may jump */
    LONG_ROUND_MS = 20,
    TRIM_EVERY_MS = 10000
};

tags_status keeper_begin(tagkv *owner, tagkv_txn *txn)
{
    atomic_uint *waiting = &owner->shared->keeper.waiting;
    atomic_fetch_add(waiting, 1);
    tags_status status = txn_begin_with(owner, tags_begin, txn);
    atomic_fetch_sub(waiting, 1);
    return status;
}

/* ---- Rounds ---- */

static tags_status trim_some(tagkv_txn *txn, bool *more)
{
    struct policy policy;
    uint64_t now = tagkv_txn_time(txn);
    uint64_t oldest_ms = TAGKV_NEVER;
    TRY(office_policy(txn, &policy));
    if (policy.audit == TAGKV_UNAUDITED || policy.retention_ms >= TAGKV_BY_DEFAULT - now) {
        return TAGS_OK;
    }
    uint64_t limit_ms = now > policy.retention_ms ? now - policy.retention_ms : 0;
    TRY(chain_trim(txn, limit_ms, &oldest_ms));
    *more = oldest_ms < limit_ms;
    uint64_t due_ms = (oldest_ms < now ? oldest_ms : now) + policy.retention_ms + 1;
    uint64_t soonest_ms = now + (policy.retention_ms < TRIM_EVERY_MS ? 0 : TRIM_EVERY_MS);
    return keeper_expect(txn->db, due_ms > soonest_ms ? due_ms : soonest_ms);
}

static tags_status trim_log(tagkv *owner)
{
    for (bool more = is_audited(owner); more; tags_yield(owner->store)) {
        tagkv_txn txn;
        more = false;
        TRY(keeper_begin(owner, &txn));
        TRY(txn_finish(&txn, trim_some(&txn, &more)));
    }
    return TAGS_OK;
}

/* Does a chore if it has been asked for. A request that comes meanwhile stands. */
static tags_status do_if_asked(tagkv *owner, atomic_uint *requests, tags_status (*chore)(tagkv *))
{
    unsigned seen = atomic_load(requests);
    if (seen != 0) {
        TRY(chore(owner));
        atomic_compare_exchange_strong(requests, &seen, 0);
    }
    return TAGS_OK;
}

/* The ledger comes last, so that one which cannot be written holds up nothing else. */
static tags_status work(tagkv *owner)
{
    struct keeper *keeper = &owner->shared->keeper;
    TRY(expire_all(owner));
    TRY(do_if_asked(owner, &keeper->leavers, erase_finish));
    TRY(trim_log(owner));
    return do_if_asked(owner, &keeper->notices, reconcile_ledger);
}

/* Rounds may overlap. Each forgets what was due, and finds it out again with the writer's turn. */
static tags_status run_round(tagkv *owner)
{
    struct keeper *keeper = &owner->shared->keeper;
    atomic_fetch_add(&keeper->rounds, 1);
    atomic_store(&keeper->due_ms, TAGKV_NEVER);
    tags_status status = work(owner);
    if (status != TAGS_OK) {
        atomic_store(&keeper->due_ms, 0);
    }
    atomic_fetch_sub(&keeper->rounds, 1);
    return status;
}

tags_status keeper_catch_up(tagkv *db)
{
    struct keeper *keeper = &db->shared->keeper;
    unsigned rounds = atomic_load(&keeper->rounds);
    uint64_t due_ms = atomic_load(&keeper->due_ms);
    bool due = rounds + atomic_load(&keeper->rounds) > 0 ||
               (due_ms != TAGKV_NEVER && due_ms <= clock_now_ms());
    tags_status status = due ? run_round(db->shared->owner) : TAGS_OK;
    if (status == TAGS_OK) {
        return audit_flush(db);
    }
    struct failure failure = failure_keep(status);
    (void)audit_flush(db); /* a close would lose the events */
    return failure_report(&failure);
}

/* ---- The thread ---- */

/* With the lock. Only a stop ends a rest early; a change of what is due also ends a nap. */
static void pause_for(struct keeper *keeper, uint64_t span_ms, bool is_rest)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    long nanoseconds = until.tv_nsec + (long)span_ms * 1000000;
    until.tv_sec += nanoseconds / 1000000000;
    until.tv_nsec = nanoseconds % 1000000000;
    while (!keeper->stopping &&
           pthread_cond_clockwait(&keeper->wake, &keeper->lock, CLOCK_MONOTONIC, &until) == 0 &&
           is_rest) {
    }
}

/* A round waits for the end of its tick, whose records it can then take all together. */
static uint64_t time_to_round(struct keeper *keeper)
{
    uint64_t due_ms = atomic_load(&keeper->due_ms);
    uint64_t now = clock_now_ms();
    return due_ms >= TAGKV_BY_DEFAULT - TICK_MS ? TAGKV_NEVER
           : due_ms + TICK_MS > now             ? due_ms + TICK_MS - now
                                                : 0;
}

/* Returns the rest to take. A failure is met again, and reported, by the next sync or close. */
static uint64_t serve(tagkv *owner)
{
    struct keeper *keeper = &owner->shared->keeper;
    uint64_t rest_ms = 0;
    if (time_to_round(keeper) == 0) {
        uint64_t start = clock_now_ms();
        rest_ms = run_round(owner) == TAGS_OK ? REST_MS : LONGEST_NAP_MS;
        if (clock_now_ms() - start >= LONG_ROUND_MS) {
            (void)tags_sync(owner->store); /* there is much to zero, and less of the second left */
        }
    }
    atomic_fetch_add(&keeper->waiting, 1);
    (void)audit_flush(owner);
    atomic_fetch_sub(&keeper->waiting, 1);
    return rest_ms;
}

/* Nobody signals pending events, which would cost each read; so an audited store is looked in on.
 */
static void *run(void *argument)
{
    tagkv *owner = argument;
    struct keeper *keeper = &owner->shared->keeper;
    pthread_mutex_lock(&keeper->lock);
    while (!keeper->stopping) {
        pthread_mutex_unlock(&keeper->lock);
        uint64_t rest_ms = serve(owner);
        pthread_mutex_lock(&keeper->lock);
        uint64_t span_ms = time_to_round(keeper);
        if (rest_ms > 0) {
            pause_for(keeper, rest_ms, true);
        } else if (span_ms != TAGKV_NEVER || is_audited(owner)) {
            pause_for(keeper, span_ms < LONGEST_NAP_MS ? span_ms : LONGEST_NAP_MS, false);
        } else if (!keeper->stopping) {
            pthread_cond_wait(&keeper->wake, &keeper->lock);
        }
    }
    pthread_mutex_unlock(&keeper->lock);
    return NULL;
}

bool thread_start(pthread_t *thread, void *(*run_thread)(void *), void *argument)
{
    sigset_t blocked; /* but for its own faults */
    sigset_t before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    bool started = pthread_create(thread, NULL, run_thread, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

tags_status keeper_advance(tagkv *db, uint64_t time_ms)
{
    struct keeper *keeper = &db->shared->keeper;
    pthread_mutex_lock(&keeper->lock);
    if (!keeper->running && !keeper->stopping) {
        keeper->running = thread_start(&keeper->thread, run, db->shared->owner);
    }
    bool kept = keeper->running || keeper->stopping;
    if (kept && time_ms < atomic_load(&keeper->due_ms)) {
        atomic_store(&keeper->due_ms, time_ms);
        pthread_cond_signal(&keeper->wake);
    }
    pthread_mutex_unlock(&keeper->lock);
    return kept ? TAGS_OK
                : tags_fail(TAGS_NO_MEMORY, "cannot start the thread that expires records");
}

void keeper_expect_leavers(tagkv *db)
{
    atomic_fetch_add(&db->shared->keeper.leavers, 1);
    (void)keeper_advance(db, 0); /* without the thread, the next writer finishes the job */
}

tags_status keeper_expect_notices(tagkv *db)
{
    atomic_fetch_add(&db->shared->keeper.notices, 1);
    return keeper_expect(db, 0);
}

void keeper_stop(tagkv *owner)
{
    struct keeper *keeper = &owner->shared->keeper;
    pthread_mutex_lock(&keeper->lock);
    bool running = keeper->running;
    keeper->stopping = true;
    pthread_cond_signal(&keeper->wake);
    pthread_mutex_unlock(&keeper->lock);
    if (running) {
        pthread_join(keeper->thread, NULL);
    }
    keeper->running = false;
}

void keeper_resume(tagkv *owner)
{
    struct keeper *keeper = &owner->shared->keeper;
    keeper->stopping = false;
    if (atomic_load(&keeper->due_ms) != TAGKV_NEVER || is_audited(owner)) {
        atomic_store(&keeper->due_ms, TAGKV_NEVER);
        if (keeper_advance(owner, 0) != TAGS_OK) {
            atomic_store(&keeper->due_ms, 0); /* for the next sync */
        }
    }
}
