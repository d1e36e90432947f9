/* Opening, syncing and closing. */
#include "destroy.h"

#include <stdio.h>
#include <stdlib.h>

static tags_status find_default(tagkv *db, tags_group *group)
{
    tags_id root;
    TRY(tags_root(group, &root));
    TRY(tags_find_edge_type(group, EDGE_TYPE, &db->type));
    return tags_get_dest(group, root, namespace_label(db), &db->keys);
}

tags_status tagkv_find_namespace(tagkv *db)
{
    tagkv_txn txn;
    TRY(tagkv_begin_read(db, &txn));
    return txn_finish(&txn, find_default(db, txn.group));
}

static tags_status create_default(tagkv *db, tags_group *group)
{
    tags_id root;
    TRY(tags_root(group, &root));
    TRY(tags_create_edge_type(group, EDGE_TYPE, &db->type));
    TRY(tags_create_snode(group, TAGS_DEFAULT_MODE, &db->keys));
    return tags_create_edge(group, root, namespace_label(db), db->keys);
}

static tags_status attach(tagkv *db)
{
    tags_status status = tagkv_find_namespace(db);
    if (status == TAGS_NOT_FOUND && db->shared->read_only) {
        return TAGS_OK;
    }
    if (status == TAGS_NOT_FOUND) {
        tagkv_txn txn;
        TRY(tagkv_begin(db, &txn));
        status = txn_finish(&txn, create_default(db, txn.group));
    }
    TRY(status);
    db->has_namespace = true;
    return db->shared->read_only ? TAGS_OK : destroy_resume(db);
}

tags_status tagkv_open(const char *path, const tags_options *options, tagkv **db)
{
    tags_options settings = TAGS_OPTIONS_INIT;
    if (options != NULL) {
        settings = *options;
    }
    settings.application = TAGKV_APPLICATION;

    *db = NULL;
    struct {
        tagkv handle; /* first, so that freeing it frees both */
        struct shared shared;
    } *owner = calloc(1, sizeof *owner);
    if (owner == NULL) {
        return TAGS_NO_MEMORY;
    }
    owner->handle.shared = &owner->shared;
    owner->shared.owner = &owner->handle;
    owner->shared.read_only = settings.read_only;
    owner->shared.epoch = 1;
    tags_status status = tags_open(path, &settings, &owner->handle.store);
    if (status == TAGS_OK) {
        status = attach(&owner->handle);
        if (status != TAGS_OK) {
            (void)tags_abandon(owner->handle.store);
        }
    }
    if (status == TAGS_OK) {
        order_state_init(&owner->handle.order);
        *db = &owner->handle;
    } else {
        free(owner);
    }
    return status;
}

/* Syncs or closes whatever became of the destructions, but succeeds only if they are complete. */
static tags_status settle(tags_store *store, tags_status (*call)(tags_store *),
                          tags_status destroyed)
{
    if (destroyed == TAGS_OK) {
        return call(store);
    }
    char cause[512];
    snprintf(cause, sizeof cause, "%s", tags_message());
    TRY(call(store));
    return tags_fail(destroyed == TAGS_INVALID ? TAGS_PENDING : destroyed,
                     "a destroyed namespace is not yet erased: %s", cause);
}

tags_status tagkv_sync(tagkv *db)
{
    return settle(db->store, tags_sync, destroy_finish(db));
}

static tags_status release_tenant(tagkv *db)
{
    tags_status status = tagkv_sync(db);
    atomic_fetch_sub(&db->shared->tenants, 1);
    order_state_destroy(&db->order);
    free(db);
    return status;
}

static tags_status release(tagkv *db, tags_status (*release_store)(tags_store *))
{
    if (db == NULL) {
        return TAGS_OK;
    }
    if (!is_owner(db)) {
        return release_tenant(db);
    }
    if (atomic_load(&db->shared->tenants) != 0) {
        return tags_fail(TAGS_IN_USE, "a handle to one of the namespaces is still open");
    }
    tags_status destroyed = destroy_stop(db);
    if (destroyed == TAGS_IN_USE) {
        return destroyed;
    }
    tags_status status = settle(db->store, release_store, destroyed);
    if (status != TAGS_IN_USE) {
        order_state_destroy(&db->order);
        free(db);
    }
    return status;
}

tags_status tagkv_close(tagkv *db)
{
    return release(db, tags_close);
}

tags_status tagkv_abandon(tagkv *db)
{
    return release(db, tags_abandon);
}
