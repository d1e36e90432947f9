/* The checking and copying of databases. */
#include "database.h"

tags_status tagkv_check(tagkv *db, tags_reporter *report, void *context)
{
    TRY(require_owner(db));
    tags_status status = tags_check(db->store, report, context);
    return status == TAGS_OK ? tagkv_check_graph(db->store, report, context) : status;
}

tags_status tagkv_compact(tagkv *db)
{
    TRY(require_owner(db));
    return tags_compact(db->store);
}

tags_status tagkv_backup(tagkv *db, const char *path, unsigned flags)
{
    TRY(require_owner(db));
    return tags_backup(db->store, path, flags);
}
