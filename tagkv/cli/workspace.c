#include "workspace.h"

#include "cli/report.h"
#include "formats/text.h"

tags_bytes workspace_named_by(const invocation *call)
{
    const char *name = option_value(call, &ns_option);
    return text_of(name != NULL ? name : TAGKV_DEFAULT_NAMESPACE);
}

bool workspace_begin(workspace *work, store_access access)
{
    if (work->access == STORE_READ && access != STORE_READ && !workspace_close(work)) {
        return false;
    }
    if (work->owner == NULL) {
        invocation whole_store = *work->call;
        whole_store.option_count = 0;
        work->owner = store_open(&whole_store, access);
        work->access = access;
    }
    return work->owner != NULL &&
           succeeded(access == STORE_READ ? tagkv_begin_read(work->owner, &work->origin)
                                          : tagkv_begin(work->owner, &work->origin));
}

bool workspace_enter(workspace *work, tags_bytes name, bool create)
{
    tagkv *db = work->owner;
    if (!text_is(name, TAGKV_DEFAULT_NAMESPACE)) {
        if (!buffer_reserve(&work->tenants, sizeof db) ||
            !namespace_succeeded(work->call, name,
                                 tagkv_txn_open_namespace(&work->origin, name, create, &db))) {
            return false;
        }
        buffer_append(&work->tenants, &db, sizeof db);
    }
    work->db = db;
    return succeeded(tagkv_txn_join(&work->origin, db, &work->txn));
}

bool workspace_end(workspace *work, bool commit)
{
    bool committed = commit && succeeded(tagkv_commit(&work->origin));
    work->has_changes = work->has_changes || committed;
    if (work->owner != NULL) {
        tagkv_abort(&work->origin);
    }
    for (size_t at = 0; at < work->tenants.size; at += sizeof(tagkv *)) {
        tagkv *tenant;
        memcpy(&tenant, work->tenants.data + at, sizeof tenant);
        (void)tagkv_close(tenant); /* the owner's close meets any failure again */
    }
    buffer_free(&work->tenants);
    work->db = NULL;
    return committed;
}

bool workspace_close(workspace *work)
{
    workspace_end(work, false);
    bool ok = succeeded(work->has_changes ? tagkv_close(work->owner) : tagkv_abandon(work->owner));
    *work = (workspace){.call = work->call};
    return ok;
}
