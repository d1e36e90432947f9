/* Beginning, joining and ending transactions. */
#include "transaction.h"

tags_status txn_begin_with(tagkv *db, tags_status (*begin)(tags_store *, tags_group **),
                           tagkv_txn *txn)
{
    *txn = (tagkv_txn){.db = db};
    TRY(begin(db->store, &txn->group));
    txn->writing = true;
    struct shared *shared = db->shared;
    if (shared->unsettled) {
        shared->unsettled = false;
        shared->epoch++;
    }
    return TAGS_OK;
}

tags_status tagkv_begin(tagkv *db, tagkv_txn *txn)
{
    return txn_begin_with(db, tags_begin, txn);
}

tags_status txn_nest(tagkv_txn *txn, tagkv_txn *nested)
{
    *nested = (tagkv_txn){.db = txn->db, .writing = true};
    TRY(tags_begin_nested(txn_group(txn), &nested->group));
    txn->db->shared->writes++;
    return TAGS_OK;
}

tags_status tagkv_begin_read(tagkv *db, tagkv_txn *txn)
{
    *txn = (tagkv_txn){.db = db};
    return tags_begin_read(db->store, &txn->group);
}

tags_status tagkv_txn_join(tagkv_txn *txn, tagkv *ns, tagkv_txn *joined)
{
    tagkv_txn *origin = origin_of(txn);
    if (joined == origin) {
        return tags_fail(TAGS_INVALID, "a view cannot take the place of its transaction");
    }
    *joined = (tagkv_txn){.db = ns};
    if (origin->group == NULL) {
        return tags_fail(TAGS_INVALID, "the transaction has ended");
    }
    if (origin->db->store != ns->store) {
        return tags_fail(TAGS_INVALID, "a transaction cannot span two stores");
    }
    joined->origin = origin;
    return TAGS_OK;
}

static tags_group *take_group(tagkv_txn *txn)
{
    tagkv_txn *origin = origin_of(txn);
    tags_group *group = origin->group;
    origin->group = NULL;
    origin->writing = false;
    if (origin->overlay != NULL) {
        overlay_release(origin->overlay);
        origin->overlay = NULL;
    }
    return group;
}

tags_status tagkv_commit(tagkv_txn *txn)
{
    return tags_commit(take_group(txn));
}

void tagkv_abort(tagkv_txn *txn)
{
    tags_abort(take_group(txn));
}
