/*
 * Keeps a store and its ledger level. The ledger lacks what is in the outbox; the store lacks the
 * ledger's later entries if it is a copy, or crashed during an erasure.
 */
#ifndef TAGKV_OFFICE_RECONCILE_H
#define TAGKV_OFFICE_RECONCILE_H

#include "../database.h"

/*
 * Whether the ledger has entries that the store has missed. One that cannot be read has none, so
 * that it does not keep the store shut; the next erasure or restore will say what is wrong.
 */
bool reconcile_is_behind(tagkv *owner);

/* Carries those out, and adds to the counts. */
tags_status reconcile_store(tagkv *owner, tagkv_restored *counts);

/* Posts what is in the outbox, and makes the ledger if it is wanted. */
tags_status reconcile_ledger(tagkv *owner);

#endif
