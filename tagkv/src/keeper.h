/*
 * The keeper does what falls due with time: it removes expired records, stores pending events,
 * drops old ones, posts the outbox, and finishes interrupted erasures. It works in rounds, on a
 * thread that a store gets only once it needs one, or on that of whoever syncs.
 */
#ifndef TAGKV_KEEPER_H
#define TAGKV_KEEPER_H

#include "database.h"

tags_status keeper_advance(tagkv *db, uint64_t time_ms);

/* With the writer's turn, or at open: has a round run once `time_ms` has come. */
static inline tags_status keeper_expect(tagkv *db, uint64_t time_ms)
{
    return time_ms < atomic_load(&db->shared->keeper.due_ms) ? keeper_advance(db, time_ms)
                                                             : TAGS_OK;
}

/* Has the next round look for subjects who are leaving. */
void keeper_expect_leavers(tagkv *db);

/* With the writer's turn: has the next round call reconcile_ledger. */
tags_status keeper_expect_notices(tagkv *db);

/* Does all that is due now, on the caller's thread. It costs nothing if nothing is. */
tags_status keeper_catch_up(tagkv *db);

/* Begins a transaction ahead of a thread that would otherwise take the turn again and again. */
tags_status keeper_begin(tagkv *owner, tagkv_txn *txn);

/* Ends the thread, for a close. The caller must not have the writer's turn. */
void keeper_stop(tagkv *owner);

/* After a close that was refused. */
void keeper_resume(tagkv *owner);

/* Starts a thread that takes none of the program's signals. Returns whether it could. */
bool thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

#endif
