/* Beginning, joining and ending transactions. */
#include "transaction.h"

#include "audit/log.h"
#include "audit/trail.h"
#include "clock.h"
#include "text.h"

static tags_status start_writing(tagkv_txn *txn)
{
    txn->writing = true;
    struct shared *shared = txn->db->shared;
    if (shared->unsettled) {
        shared->unsettled = false;
        shared->epoch++;
    }
    return TAGS_OK;
}

tags_status txn_begin_with(tagkv *db, tags_status (*begin)(tags_store *, tags_group **),
                           tagkv_txn *txn)
{
    *txn = (tagkv_txn){.db = db, .purpose = db->purpose};
    TRY(begin(db->store, &txn->group));
    return start_writing(txn);
}

tags_status tagkv_begin_within(tagkv *db, uint32_t wait_ms, tagkv_txn *txn)
{
    struct shared *shared = db->shared;
    *txn = (tagkv_txn){.db = db, .purpose = db->purpose};
    if (shared->refuses_writes) {
        return tags_fail(TAGS_DENIED, "%s: opened read-only", shared->path);
    }
    if (atomic_load_explicit(&shared->keeper.waiting, memory_order_relaxed) != 0) {
        tags_yield(db->store);
    }
    TRY(wait_ms == UINT32_MAX ? tags_begin(db->store, &txn->group)
                              : tags_begin_within(db->store, wait_ms, &txn->group));
    return start_writing(txn);
}

tags_status tagkv_begin(tagkv *db, tagkv_txn *txn)
{
    return tagkv_begin_within(db, UINT32_MAX, txn);
}

tags_status tagkv_txn_nest(tagkv_txn *txn, tagkv_txn *nested)
{
    if (nested == txn || nested == origin_of(txn) || nested == outermost_of(txn)) {
        return tags_fail(TAGS_INVALID, "a savepoint cannot take the place of its transaction");
    }
    *nested = (tagkv_txn){.db = txn->db, .purpose = txn->purpose};
    TRY(tags_begin_nested(txn_group(txn), &nested->group));
    nested->writing = true;
    nested->outermost = outermost_of(txn);
    nested->trail_start = trail_bytes(nested->outermost->trail).size;
    txn->db->shared->writes++;
    return TAGS_OK;
}

tags_status tagkv_begin_read(tagkv *db, tagkv_txn *txn)
{
    *txn = (tagkv_txn){.db = db, .purpose = db->purpose};
    return tags_begin_read(db->store, &txn->group);
}

tags_status tagkv_txn_join(tagkv_txn *txn, tagkv *ns, tagkv_txn *joined)
{
    tagkv_txn *origin = origin_of(txn);
    if (joined == origin) {
        return tags_fail(TAGS_INVALID, "a view cannot take the place of its transaction");
    }
    *joined = (tagkv_txn){.db = ns, .purpose = ns->purpose};
    if (origin->group == NULL) {
        return tags_fail(TAGS_INVALID, "the transaction has ended");
    }
    if (origin->db->store != ns->store) {
        return tags_fail(TAGS_INVALID, "a transaction cannot span two stores");
    }
    joined->origin = origin;
    return TAGS_OK;
}

tags_status txn_visit(tagkv_txn *txn, tags_id ns, txn_work *work, void *context)
{
    tagkv handle;
    handle_init(&handle, txn->db, ns);
    tags_status status = work(&(tagkv_txn){.db = &handle, .origin = origin_of(txn)}, context);
    order_state_destroy(&handle.order);
    return status;
}

tags_status tagkv_txn_set_purpose(tagkv_txn *txn, const char *purpose)
{
    TRY(purpose != NULL ? text_check(purpose, "purpose") : TAGS_OK);
    txn->purpose = purpose;
    return TAGS_OK;
}

/* Time stands still for a writer, so that what it has read does not expire before it writes. */
uint64_t tagkv_txn_time(tagkv_txn *txn)
{
    tagkv_txn *outermost = outermost_of(txn);
    if (!outermost->writing || outermost->time_ms == 0) {
        outermost->time_ms = clock_now_ms();
    }
    return outermost->time_ms;
}

void tagkv_txn_release(tagkv_txn *txn)
{
    if (txn_group(txn) != NULL) {
        outermost_of(txn)->releases += txn->db->shared->encrypted;
        tags_release(txn_group(txn));
    }
}

/* ---- Ending ---- */

static tags_group *take_group(tagkv_txn *origin)
{
    tags_group *group = origin->group;
    origin->group = NULL;
    origin->writing = false;
    if (origin->overlay != NULL) {
        overlay_release(origin->overlay);
        origin->overlay = NULL;
    }
    return group;
}

static struct tagkv_trail *take_trail(tagkv_txn *origin)
{
    struct tagkv_trail *trail = origin->trail;
    origin->trail = NULL;
    return trail;
}

/* After a savepoint has been rolled back. */
static void forget_savepoint(tagkv_txn *nested)
{
    struct shared *shared = nested->db->shared;
    shared->writes++;
    shared->epoch += shared->unsettled;
    trail_undo(nested->outermost->trail, nested->trail_start);
}

tags_status tagkv_commit(tagkv_txn *txn)
{
    tagkv_txn *origin = origin_of(txn);
    if (origin->trail != NULL) {
        tags_status status = audit_settle(origin, TAGS_OK);
        return origin->writing ? audit_commit(origin->db, take_group(origin), take_trail(origin))
                               : txn_finish(origin, status);
    }
    bool is_savepoint = origin->outermost != NULL && origin->group != NULL;
    tags_status status = tags_commit(take_group(origin));
    if (status != TAGS_OK && is_savepoint) {
        forget_savepoint(origin);
    }
    return status;
}

void tagkv_abort(tagkv_txn *txn)
{
    tagkv_txn *origin = origin_of(txn);
    if (origin->trail != NULL) {
        audit_abort(origin->db, take_group(origin), take_trail(origin));
        return;
    }
    if (origin->outermost != NULL && origin->group != NULL) {
        forget_savepoint(origin);
    }
    tags_abort(take_group(origin));
}
