/* What stands between an entry and whoever reads it: expiry, purposes, and the audit log. */
#ifndef TAGKV_RECORDS_SCREEN_H
#define TAGKV_RECORDS_SCREEN_H

#include "../audit/log.h"
#include "entry.h"

/* Whether a read of a plain pair needs any of this. */
static inline bool is_watched(const tagkv_txn *txn)
{
    return txn->db->actor != NULL || txn->purpose != NULL || is_audited(txn->db);
}

/*
 * For a reader who has passed the gate: loads what `action` shows of the entry, and logs it. Gives
 * TAGS_NOT_FOUND, unlogged, for one that is not live; and TAGS_DENIED for one that is refused.
 */
tags_status screen(tagkv_txn *txn, tagkv_action action, struct entry *entry);

/* As tagkv_txn_get_some. It goes on past those that are refused, and then gives TAGS_DENIED. */
tags_status screen_get(tagkv_txn *txn, tagkv_pair *pairs, size_t count, size_t most_bytes,
                       size_t *done);

/* Turns edges listed from the namespace into the pairs that may be seen, and counts those. */
tags_status screen_listed(tagkv_txn *txn, const tags_edge *edges, size_t listed, bool with_values,
                          tagkv_pair *pairs, size_t *count);

#endif
