#include "log.h"

#include "../access/gate.h"
#include "../clock.h"
#include "../failure.h"
#include "../records/entry.h"
#include "chain.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    DETAIL_BYTES = 1024,
    WORTH_STORING = 240 << 10,
    MOST_PENDING = 64 << 20 /* beyond it, whoever logs must store the trail, or fail */
};

const char *tagkv_action_name(tagkv_action action)
{
    static const char *const names[] = {"read",   "list",   "write",   "delete", "amend",
                                        "expire", "export", "erase",   "object", "rule",
                                        "login",  "backup", "restore", "audit"};
    _Static_assert(sizeof names / sizeof *names == TAGKV_ACT_AUDIT + 1, "a name for each");
    return (size_t)action <= TAGKV_ACT_AUDIT ? names[action] : NULL;
}

const char *tagkv_outcome_name(tagkv_outcome outcome)
{
    static const char *const names[] = {"done", "refused", "undone"};
    return (size_t)outcome <= TAGKV_UNDONE ? names[outcome] : NULL;
}

/* ---- Events ---- */

static bool is_refusal(tags_status verdict)
{
    return verdict == TAGS_DENIED || verdict == TAGS_LIMIT;
}

static struct stored_note note_of(tagkv_action action, tags_status verdict, tags_id subject)
{
    uint64_t outcome = verdict == TAGS_OK ? TAGKV_DONE : TAGKV_REFUSED;
    return (struct stored_note){.word = outcome << NOTE_OUTCOME_SHIFT |
                                        (uint64_t)action << NOTE_ACTION_SHIFT |
                                        tags_pack_snode(subject)};
}

static tags_status add(struct tagkv_trail **trail, struct event_run run, tags_id ns)
{
    run.purpose = run.purpose != NULL ? run.purpose : "";
    run.detail = run.detail != NULL ? run.detail : "";
    run.head = (struct stored_run){clock_now_ms(),
                                   tags_pack_snode(ns),
                                   (uint16_t)(strlen(run.principal) + 1),
                                   (uint16_t)(strlen(run.purpose) + 1),
                                   (uint16_t)(strlen(run.detail) + 1),
                                   1};
    return trail_add(trail, &run) ? TAGS_OK : out_of_memory();
}

static tags_status add_to(tagkv_txn *txn, tags_id ns, const char *detail,
                          const struct stored_note *note)
{
    struct event_run run = {.principal = principal_of(txn->db),
                            .purpose = txn->purpose,
                            .detail = detail,
                            .notes = note};
    return txn_group(txn) != NULL ? add(&outermost_of(txn)->trail, run, ns)
                                  : tags_fail(TAGS_INVALID, "the transaction has ended");
}

tags_status audit_note_entry(tagkv_txn *txn, tagkv_action action, tags_status verdict,
                             const struct entry *entry)
{
    if (verdict != TAGS_OK && !is_refusal(verdict)) {
        return verdict;
    }
    enum entry_state state = entry != NULL ? entry->state : ENTRY_ABSENT;
    bool has_subject = state == ENTRY_RECORD && entry->record.subject != NULL;
    struct stored_note note = note_of(action, verdict, has_subject ? entry->holder : no_id());
    if (state != ENTRY_ABSENT) {
        note.key = tags_veil_of(txn_group(txn), key_label(txn->db, entry->record.key));
    }
    TRY(add_to(txn, txn->db->keys, NULL, &note));
    return verdict;
}

__attribute__((format(printf, 4, 0))) static tags_status
add_detailed(tagkv_txn *txn, tags_id ns, struct stored_note note, const char *format, va_list rest)
{
    char detail[DETAIL_BYTES];
    if (!is_audited(txn->db)) {
        return TAGS_OK;
    }
    vsnprintf(detail, sizeof detail, format, rest);
    return add_to(txn, ns, detail, &note);
}

tags_status audit_subject(tagkv_txn *txn, tagkv_action action, tags_id subject, const char *detail,
                          ...)
{
    va_list rest;
    va_start(rest, detail);
    tags_status status =
        add_detailed(txn, txn->db->keys, note_of(action, TAGS_OK, subject), detail, rest);
    va_end(rest);
    return status;
}

tags_status audit_rule(tagkv_txn *txn, tags_id ns, const char *detail, ...)
{
    va_list rest;
    va_start(rest, detail);
    tags_status status =
        add_detailed(txn, ns, note_of(TAGKV_ACT_RULE, TAGS_OK, no_id()), detail, rest);
    va_end(rest);
    return status;
}

/* ---- The pending trail ---- */

static bool is_strict(const tagkv *db)
{
    return atomic_load(&db->shared->audit) == TAGKV_STRICT;
}

/* Copies a trail to the end of the pending one, and gives the size that this then has. */
static tags_status defer(tagkv *db, const struct tagkv_trail *trail, size_t *size)
{
    struct pending *pending = &db->shared->pending;
    pthread_mutex_lock(&pending->lock);

    bool added = trail_append(&pending->trail, trail);
    *size = trail_bytes(pending->trail).size;
    atomic_store_explicit(&pending->size, *size, memory_order_relaxed);
    pthread_mutex_unlock(&pending->lock);
    return added ? TAGS_OK : out_of_memory();
}

static struct tagkv_trail *take_pending(tagkv *db)
{
    struct pending *pending = &db->shared->pending;
    pthread_mutex_lock(&pending->lock);
    struct tagkv_trail *trail = pending->trail;
    pending->trail = NULL;
    atomic_store(&pending->size, 0);
    pthread_mutex_unlock(&pending->lock);
    return trail;
}

/* For a trail that could not be stored. Only a want of memory can lose what came since. */
static void put_back(tagkv *db, struct tagkv_trail *trail)
{
    struct pending *pending = &db->shared->pending;
    pthread_mutex_lock(&pending->lock);
    trail_append(&trail, pending->trail);
    free(pending->trail);
    pending->trail = trail;
    atomic_store(&pending->size, trail_bytes(trail).size);
    pthread_mutex_unlock(&pending->lock);
}

/* ---- Storing ---- */

/* A failure leaves the group as it was. */
static tags_status extend(tagkv *db, tags_group *group, const struct tagkv_trail *one,
                          const struct tagkv_trail *other)
{
    tagkv_txn nested = {.db = db};
    TRY(tags_begin_nested(group, &nested.group));
    tags_status status = chain_extend(&nested, one, other);
    if (status == TAGS_OK) {
        return tags_commit(nested.group);
    }
    tags_abort(nested.group);
    return status;
}

/*
 * Commits the group with the pending trail and `trail`, which may be NULL. If they cannot be stored
 * they stay pending. The group is then aborted, unless it is one that `may_go_alone`.
 */
static tags_status commit_with(tagkv *db, tags_group *group, struct tagkv_trail *trail,
                               bool may_go_alone)
{
    struct tagkv_trail *taken = take_pending(db);
    tags_status status = taken == NULL && trail == NULL ? TAGS_OK : extend(db, group, taken, trail);
    bool stored = status == TAGS_OK;
    if (stored || (may_go_alone && status == TAGS_FULL)) {
        status = tags_commit(group);
    } else {
        tags_abort(group);
    }
    if (stored && status == TAGS_OK) {
        free(taken);
        return is_strict(db) && db->shared->relaxed ? tags_flush(db->store) : TAGS_OK;
    }
    if (status != TAGS_OK) {
        trail_undo(trail, 0);
    }
    trail_append(&taken, trail);
    put_back(db, taken);
    return status;
}

tags_status audit_flush(tagkv *db)
{
    tagkv_txn txn;
    if (atomic_load(&db->shared->pending.size) == 0) {
        return TAGS_OK;
    }
    TRY(txn_begin_with(db, tags_begin, &txn));
    if (!is_audited(db)) { /* they are of a failed attempt to turn it on, and there is no log */
        free(take_pending(db));
    }
    return commit_with(db, txn.group, NULL, false);
}

/* Stores a trail that has no group, or leaves it pending. Success leaves the message as it was. */
static tags_status hand_in(tagkv *db, struct tagkv_trail *trail)
{
    size_t size = 0;
    bool strict = is_strict(db);
    if (!strict) {
        TRY(defer(db, trail, &size));
        if (size < MOST_PENDING) {
            return TAGS_OK;
        }
    }
    struct failure earlier = failure_keep(TAGS_OK);
    tagkv_txn txn;
    tags_status status = txn_begin_with(db, tags_begin, &txn);
    if (status == TAGS_INVALID) { /* this thread has a writing transaction, which will store it */
        status = strict ? defer(db, trail, &size) : TAGS_OK;
    } else if (status == TAGS_OK) {
        status = commit_with(db, txn.group, strict ? trail : NULL, false);
    }
    return status == TAGS_OK
               ? failure_report(&earlier)
               : tags_fail(status, "cannot write to the audit log: %s", tags_message());
}

tags_status audit_hand_in(tagkv_txn *snapshot, tags_status status)
{
    struct tagkv_trail **trail = &origin_of(snapshot)->trail;
    tags_status logged = hand_in(snapshot->db, *trail);
    free(*trail);
    *trail = NULL;
    return logged == TAGS_OK ? status : logged;
}

tags_status audit_alone(tagkv *db, struct lone_event event, tags_status verdict)
{
    if (!is_audited(db) || (verdict != TAGS_OK && !is_refusal(verdict))) {
        return verdict;
    }
    struct tagkv_trail *trail = NULL;
    struct stored_note note = note_of(event.action, verdict, no_id());
    struct event_run run = {.principal =
                                event.principal != NULL ? event.principal : principal_of(db),
                            .purpose = db->purpose,
                            .detail = event.detail,
                            .notes = &note};
    TRY(add(&trail, run, event.ns));
    tags_status logged = hand_in(db, trail);
    free(trail);
    return logged == TAGS_OK ? verdict : logged;
}

/* Only what an abort would undo may go where an abort would take it along. */
tags_status audit_spill(tagkv_txn *txn)
{
    tagkv_txn *origin = origin_of(txn);
    struct tagkv_trail *trail = origin->trail;
    if (trail == NULL || trail->size < WORTH_STORING || trail->has_refusals ||
        (trail->actions & ~CHANGES) != 0) {
        return TAGS_OK;
    }
    tags_status status = extend(txn->db, origin->group, trail, NULL);
    if (status == TAGS_OK) {
        trail->size = 0;
    }
    return status == TAGS_FULL ? TAGS_OK : status;
}

/* Asked before a commit, since afterwards a want of memory could no longer refuse it. */
static bool can_defer(tagkv *db, const struct tagkv_trail *trail)
{
    struct pending *pending = &db->shared->pending;
    pthread_mutex_lock(&pending->lock);
    bool has_room = trail->size == 0 || trail_make_room(&pending->trail, trail->size);
    pthread_mutex_unlock(&pending->lock);
    return has_room;
}

tags_status audit_commit(tagkv *db, tags_group *group, struct tagkv_trail *trail)
{
    bool strict = is_strict(db);
    tags_status status = TAGS_OK;
    if (strict || !db->shared->relaxed || trail->size >= WORTH_STORING ||
        atomic_load(&db->shared->pending.size) >= WORTH_STORING || !can_defer(db, trail)) {
        status = commit_with(db, group, trail, !strict || (trail->actions & ~REMOVALS) == 0);
    } else {
        size_t size = 0;
        status = tags_commit(group);
        if (status != TAGS_OK) {
            trail_undo(trail, 0);
        }
        tags_status deferred = defer(db, trail, &size);
        status = status != TAGS_OK ? status : deferred;
    }
    free(trail);
    return status;
}

void audit_abort(tagkv *db, tags_group *group, struct tagkv_trail *trail)
{
    struct failure earlier = failure_keep(TAGS_OK);
    tags_abort(group);
    trail_undo(trail, 0);
    (void)hand_in(db, trail); /* what it cannot store stays pending, and fails the next sync */
    (void)failure_report(&earlier);
    free(trail);
}
