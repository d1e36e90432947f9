#include "workspace.h"

#include "cli/console.h"
#include "cli/report.h"
#include "formats/text.h"

bool workspace_open(workspace *work, store_access access)
{
    if (work->access == STORE_READ && access != STORE_READ && !workspace_close(work)) {
        return false;
    }
    if (work->owner == NULL) {
        work->owner = store_open(work->call, access);
        work->access = access;
    }
    return work->owner != NULL;
}

bool workspace_begin(workspace *work, store_access access)
{
    if (!workspace_open(work, access)) {
        return false;
    }
    loan_note_writing(access != STORE_READ);
    return succeeded(access == STORE_READ ? tagkv_begin_read(work->owner, &work->origin)
                                          : tagkv_begin(work->owner, &work->origin));
}

static tags_status open_handle(workspace *work, tags_bytes name, bool create, tagkv **db)
{
    const char *principal = principal_named_by(work->call);
    return principal != NULL ? tagkv_open_as(work->owner, principal, name, work->purpose, db)
                             : tagkv_txn_open_namespace(&work->origin, name, create, db);
}

bool workspace_enter(workspace *work, tags_bytes name, bool create)
{
    tagkv *db = work->owner;
    if (!text_is(name, TAGKV_DEFAULT_NAMESPACE) || principal_named_by(work->call) != NULL) {
        if (!buffer_reserve(&work->tenants, sizeof db) ||
            !namespace_succeeded(work->call, name, open_handle(work, name, create, &db))) {
            return false;
        }
        buffer_append(&work->tenants, &db, sizeof db);
    }
    work->db = db;
    return succeeded(tagkv_txn_join(&work->origin, db, &work->txn)) &&
           (work->purpose == NULL || succeeded(tagkv_txn_set_purpose(&work->txn, work->purpose)));
}

bool workspace_read(workspace *work, tags_bytes name)
{
    return workspace_begin(work, STORE_READ) && workspace_enter(work, name, false);
}

/* For the sake of later listings, which can do without if the store is read-only, full or in use.
 */
static void try_to_leave_index(const invocation *call, tags_bytes name)
{
    invocation impatient = *call;
    impatient.wait_ms = 0;
    tagkv *owner = NULL;
    tagkv *ns = NULL;
    if (store_acquire(&impatient, STORE_WRITE, &owner) == TAGS_OK &&
        tagkv_open_namespace(owner, name, &ns) == TAGS_OK) {
        (void)tagkv_build_order(ns);
    }
    tagkv_detach(ns);
    (void)store_release(owner, true);
}

static bool count_unordered(workspace *work)
{
    return work->access != STORE_READ || /* the cursor will see to the index */
           succeeded(tagkv_count_unordered(work->db, &work->unordered));
}

bool workspace_read_in_order(workspace *work, tags_bytes name)
{
    bool has_tried = work->unordered > 0; /* closing again would lose the keys sorted in memory */
    if (!workspace_read(work, name) || !count_unordered(work)) {
        return false;
    }
    if (work->unordered == 0 || has_tried) {
        return true;
    }
    if (!workspace_close(work)) {
        return false;
    }
    try_to_leave_index(work->call, name);
    return workspace_read(work, name) && count_unordered(work);
}

bool workspace_end(workspace *work, bool commit)
{
    bool committed = commit && succeeded(tagkv_commit(&work->origin));
    work->has_changes = work->has_changes || committed;
    if (work->owner != NULL) {
        tagkv_abort(&work->origin);
    }
    loan_note_writing(false);
    for (size_t at = 0; at < work->tenants.size; at += sizeof(tagkv *)) {
        tagkv *handle;
        memcpy(&handle, work->tenants.data + at, sizeof handle);
        tagkv_detach(handle);
    }
    buffer_free(&work->tenants);
    work->db = NULL;
    return committed;
}

bool workspace_rest(workspace *work, output *out)
{
    return workspace_close(work) && output_flush(out);
}

bool workspace_close(workspace *work)
{
    workspace_end(work, false);
    bool ok = succeeded(store_release(work->owner, work->has_changes));
    *work = (workspace){.call = work->call, .purpose = work->purpose};
    return ok;
}
