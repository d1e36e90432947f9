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

/* Gives NULL if the store is read-only, full or in use. */
static tagkv *try_to_write(const invocation *call)
{
    invocation impatient = *call;
    impatient.wait_ms = 0;
    tagkv *owner = NULL;
    return store_acquire(&impatient, STORE_WRITE, &owner) == TAGS_OK ? owner : NULL;
}

/* For the sake of later listings, which can do without. */
static void try_to_leave_index(const invocation *call, tags_bytes name)
{
    tagkv *owner = try_to_write(call);
    tagkv *ns = NULL;
    if (owner != NULL && tagkv_open_namespace(owner, name, &ns) == TAGS_OK) {
        (void)tagkv_build_order(ns);
    }
    tagkv_detach(ns);
    (void)store_release(owner, true);
}

/* Each opening derives the key, unless a server lends the store. */
static bool is_slow_to_open(const workspace *work)
{
    return console_borrowed() == NULL && tags_is_encrypted(work->call->store);
}

static bool count_unordered(workspace *work)
{
    return work->access != STORE_READ || /* the cursor will see to the index */
           succeeded(tagkv_count_unordered(work->db, &work->unordered));
}

bool workspace_read_in_order(workspace *work, tags_bytes name)
{
    bool has_tried = work->unordered > 0; /* closing again would lose the keys sorted in memory */
    if (work->owner == NULL && is_slow_to_open(work)) {
        work->owner = try_to_write(work->call); /* from the start, so that it is opened once */
        work->access = work->owner != NULL ? STORE_WRITE : STORE_READ;
        has_tried = true;
    }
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
    /* Such a store is kept for as long as the reader keeps up. */
    if (is_slow_to_open(work)) {
        if (!output_flush_while_read(out)) {
            return false;
        }
        if (out->pending.size == 0) {
            return true;
        }
    }
    return workspace_close(work) && output_flush(out);
}

bool workspace_close(workspace *work)
{
    workspace_end(work, false);
    bool ok = succeeded(store_release(work->owner, work->has_changes));
    *work = (workspace){.call = work->call, .purpose = work->purpose};
    return ok;
}
