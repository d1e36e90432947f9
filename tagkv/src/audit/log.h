/*
 * The audit log's way in. A transaction gathers its events in a trail of its own. Where a sync is
 * due anyway, the trail goes into the same commit. Otherwise it joins the pending trail, which a
 * commit stores once it is large, and the keeper four times a second.
 */
#ifndef TAGKV_AUDIT_LOG_H
#define TAGKV_AUDIT_LOG_H

#include "../transaction.h"

struct entry;

static inline bool is_audited(const tagkv *db)
{
    return atomic_load_explicit(&db->shared->audit, memory_order_relaxed) != TAGKV_UNAUDITED;
}

/* ---- Events. None of these does anything in a store that is not audited. ---- */

tags_status audit_note_entry(tagkv_txn *txn, tagkv_action action, tags_status verdict,
                             const struct entry *entry);

/* Logs an action as done or refused, and returns the verdict. `entry` may be NULL. */
static inline tags_status audit_entry(tagkv_txn *txn, tagkv_action action, tags_status verdict,
                                      const struct entry *entry)
{
    return is_audited(txn->db) ? audit_note_entry(txn, action, verdict, entry) : verdict;
}

static inline tags_status audit_miss(tagkv_txn *txn, tagkv_action action)
{
    return audit_entry(txn, action, TAGS_OK, NULL);
}

/* A detail must hold nothing that an erasure should reach. */
__attribute__((format(printf, 4, 5))) tags_status
audit_subject(tagkv_txn *txn, tagkv_action action, tags_id subject, const char *detail, ...);

/* `ns` may be no_id(). */
__attribute__((format(printf, 3, 4))) tags_status audit_rule(tagkv_txn *txn, tags_id ns,
                                                             const char *detail, ...);

/* An event outside any transaction. */
struct lone_event {
    tagkv_action action;
    const char *principal; /* NULL for the handle's */
    tags_id ns;
    const char *detail; /* or NULL */
};

/* Logs it as done or refused, and returns the verdict. */
tags_status audit_alone(tagkv *db, struct lone_event event, tags_status verdict);

/* ---- Storing them ---- */

tags_status audit_hand_in(tagkv_txn *snapshot, tags_status status);

/* Ends each call that may have logged in a snapshot. Returns `status`, unless the log fails. */
static inline tags_status audit_settle(tagkv_txn *txn, tags_status status)
{
    return origin_of(txn)->trail == NULL || txn_is_writing(txn) ? status
                                                                : audit_hand_in(txn, status);
}

/* After a write: stores the trail of a long transaction so far, which bounds its memory. */
tags_status audit_spill(tagkv_txn *txn);

/* These end an outermost group that has a trail, and free the trail. */
tags_status audit_commit(tagkv *db, tags_group *group, struct tagkv_trail *trail);
void audit_abort(tagkv *db, tags_group *group, struct tagkv_trail *trail);

/* Commits the pending trail, if there is one. */
tags_status audit_flush(tagkv *db);

#endif
