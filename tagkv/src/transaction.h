/* What the calls on a transaction share. */
#ifndef TAGKV_TRANSACTION_H
#define TAGKV_TRANSACTION_H

#include "database.h"

static inline tagkv_txn *origin_of(tagkv_txn *txn)
{
    return txn->origin == NULL ? txn : txn->origin;
}

/* The transaction that a savepoint or a view is part of, which holds the trail and the time. */
static inline tagkv_txn *outermost_of(tagkv_txn *txn)
{
    tagkv_txn *origin = origin_of(txn);
    return origin->outermost == NULL ? origin : origin->outermost;
}

/* A joined view has no group of its own, so it cannot outlive that of its origin. */
static inline tags_group *txn_group(const tagkv_txn *txn)
{
    return txn->origin == NULL ? txn->group : txn->origin->group;
}

static inline bool txn_is_writing(const tagkv_txn *txn)
{
    return (txn->origin == NULL ? txn : txn->origin)->writing;
}

static inline tags_status txn_check_writing(const tagkv_txn *txn)
{
    if (txn_is_writing(txn)) {
        return TAGS_OK;
    }
    return txn_group(txn) == NULL ? tags_fail(TAGS_INVALID, "the transaction has ended")
                                  : tags_fail(TAGS_DENIED, "a snapshot cannot make changes");
}

/* The time of the latest call that passed the gate; in a writing transaction, of the first. */
static inline uint64_t txn_time(tagkv_txn *txn)
{
    uint64_t time_ms = outermost_of(txn)->time_ms;
    return time_ms != 0 ? time_ms : tagkv_txn_time(txn);
}

/* tagkv_begin for tagkv's own work, which a handle that refuses its user's writes may still do. */
tags_status txn_begin_with(tagkv *db, tags_status (*begin)(tags_store *, tags_group **),
                           tagkv_txn *txn);

typedef tags_status txn_work(tagkv_txn *txn, void *context);

/* Does some work in a view of the transaction that acts as the owner in the namespace `ns`. */
tags_status txn_visit(tagkv_txn *txn, tags_id ns, txn_work *work, void *context);

/* Commits the transaction if its work succeeded, and aborts it otherwise. */
static inline tags_status txn_finish(tagkv_txn *txn, tags_status status)
{
    if (status == TAGS_OK) {
        return tagkv_commit(txn);
    }
    tagkv_abort(txn);
    return status;
}

/* For the result of reading a namespace's s-node, which only destruction locks or deletes. */
static inline tags_status explain_read(tags_status status)
{
    return status == TAGS_DENIED || status == TAGS_BAD_ID
               ? tags_fail(TAGS_BAD_ID, "the namespace has been destroyed, or is newer than "
                                        "this snapshot")
               : status;
}

#endif
