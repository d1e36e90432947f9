/* The checking and compacting of databases. */
#include "access/gate.h"

tags_status tagkv_check(tagkv *db, tags_reporter *report, void *context)
{
    TRY(require_owner(db));
    tags_status status = tags_check(db->store, report, context);
    return status == TAGS_OK ? tagkv_check_graph(db->store, report, context) : status;
}

tags_store *tagkv_store_of(tagkv *db)
{
    return require_owner(db) == TAGS_OK ? db->store : NULL;
}

tags_status tagkv_compact(tagkv *db)
{
    TRY(require_owner(db));
    return db->shared->refuses_writes
               ? tags_fail(TAGS_DENIED, "%s: opened read-only", db->shared->path)
               : tags_compact(db->store);
}
