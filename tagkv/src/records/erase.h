/*
 * Erasing a subject. One commit takes their s-node off the annex's list and takes reading out of
 * its mode, which makes every reference to it lead nowhere. They are then *leaving*: their records
 * go in small transactions, and the s-node last, and with it their key.
 */
#ifndef TAGKV_RECORDS_ERASE_H
#define TAGKV_RECORDS_ERASE_H

#include "annex.h"

/* Before a namespace is destroyed: enters all its subjects in the ledger, if it has any. */
tags_status erase_note_namespace(tagkv_txn *txn, void *unused);

/* Finishes with every subject who is leaving, in any namespace. */
tags_status erase_finish(tagkv *owner);

/*
 * Whether the ledger has erasures that the store has missed. One that cannot be read has none, so
 * that it does not keep the store shut; the next erasure or restore will say what is wrong.
 */
bool erase_is_behind(tagkv *owner);

/* Carries those out, and counts the subjects. */
tags_status erase_catch_up(tagkv *owner, uint64_t *erased);

#endif
