/* What the calls on a transaction share. */
#ifndef TAGKV_TRANSACTION_H
#define TAGKV_TRANSACTION_H

#include "database.h"

static inline tagkv_txn *origin_of(tagkv_txn *txn)
{
    return txn->origin == NULL ? txn : txn->origin;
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

/* tagkv_begin, with another way to take the writer's turn. */
tags_status txn_begin_with(tagkv *db, tags_status (*begin)(tags_store *, tags_group **),
                           tagkv_txn *txn);

/* Begins a transaction inside a writing one, so that its failure need not end that one. */
tags_status txn_nest(tagkv_txn *txn, tagkv_txn *nested);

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
