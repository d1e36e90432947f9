/* Opening, syncing and closing. */
#include "access/gate.h"
#include "destroy.h"
#include "failure.h"
#include "keeper.h"
#include "leaf.h"
#include "office/outbox.h"
#include "office/reconcile.h"
#include "records/rebuild.h"

#include <stdlib.h>

tags_status id_list_add(struct id_list *list, tags_id id)
{
    if ((list->count & (list->count - 1)) == 0) { /* it is full at each power of two */
        tags_id *more = reallocarray(list->ids, 2 * list->count + 1, sizeof *more);
        if (more == NULL) {
            return out_of_memory();
        }
        list->ids = more;
    }
    list->ids[list->count++] = id;
    return TAGS_OK;
}

void handle_init(tagkv *db, const tagkv *other, tags_id keys)
{
    *db = (tagkv){.store = other->store,
                  .shared = other->shared,
                  .has_namespace = true,
                  .keys = keys,
                  .type = other->type};
    order_state_init(&db->order);
}

void database_init(struct database *database, tags_store *store)
{
    *database = (struct database){.handle = {.store = store, .shared = &database->shared},
                                  .shared = {.owner = &database->handle,
                                             .epoch = 1,
                                             .keeper = {.due_ms = TAGKV_NEVER,
                                                        .lock = PTHREAD_MUTEX_INITIALIZER,
                                                        .wake = PTHREAD_COND_INITIALIZER},
                                             .pending = {.lock = PTHREAD_MUTEX_INITIALIZER},
                                             .actors_lock = PTHREAD_MUTEX_INITIALIZER}};
    order_state_init(&database->handle.order);
}

void database_destroy(struct database *database)
{
    order_state_destroy(&database->handle.order);
    free(database->shared.pending.trail);
    free(database->shared.plan);
    free(database->shared.forecasts);
}

/* ---- Opening ---- */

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

/* What a store asks of whoever opens it. */
struct needs {
    bool has_records;
    bool has_ledger;
    uint64_t notices; /* in the outbox */
    tagkv_audit_mode audit;
};

static tags_status find_needs(tagkv_txn *txn, struct needs *needs)
{
    struct policy policy;
    tags_id annexes = no_id();
    TRY(catalog_shelf(txn, SHELF_ANNEXES, false, &annexes));
    TRY(office_policy(txn, &policy));
    *needs = (struct needs){.has_records = is_id(annexes), .audit = policy.audit};
    TRY(office_has_secrets(txn, &needs->has_ledger));
    return outbox_count(txn, &needs->notices);
}

static tags_status attach(tagkv *db, const char *path, struct needs *needs)
{
    struct shared *shared = db->shared;
    tagkv_txn txn;
    tags_stats stats;
    TRY(tags_get_stats(db->store, &stats));
    shared->encrypted = stats.encrypted;
    shared->has_erased = stats.has_erased;
    if (realpath(path, shared->path) == NULL) { /* the program may change its folder later */
        return tags_fail(TAGS_IO, "%s: cannot resolve the path", path);
    }
    tags_status status = tagkv_find_namespace(db);
    if (status == TAGS_NOT_FOUND && shared->read_only) {
        return TAGS_OK;
    }
    if (status == TAGS_NOT_FOUND) {
        TRY(txn_begin_with(db, tags_begin, &txn));
        status = txn_finish(&txn, create_default(db, txn.group));
    }
    TRY(status);
    db->has_namespace = true;
    TRY(tagkv_begin_read(db, &txn));
    return txn_finish(&txn, find_needs(&txn, needs));
}

/* A writer first catches up with the ledger, and leaves the rest of what is due to threads. */
static tags_status take_over(tagkv *db, const struct needs *needs)
{
    struct shared *shared = db->shared;
    atomic_store(&shared->audit, needs->audit);
    if (shared->has_erased) {
        tags_status status = drop_keyless(db, &shared->caught_up.erasures);
        TRY(status == TAGS_FULL ? TAGS_OK : status); /* reads pass over them all the same */
        shared->has_erased = status != TAGS_OK;
    }
    if (needs->has_ledger && reconcile_is_behind(db)) {
        TRY(reconcile_store(db, &shared->caught_up));
    }
    if (needs->notices > 0) {
        (void)reconcile_ledger(db); /* they keep, and whoever made them has been told */
    }
    atomic_store(&shared->keeper.leavers, needs->has_records);
    TRY(needs->has_records || needs->audit != TAGKV_UNAUDITED ? keeper_expect(db, 0) : TAGS_OK);
    return destroy_resume(db);
}

static tags_status open_as_given(const char *path, const tags_options *options, bool refuses_writes,
                                 struct needs *needs, tagkv **db)
{
    tags_store *store = NULL;
    struct database *database = malloc(sizeof *database);
    *db = NULL;
    *needs = (struct needs){0};
    tags_status status = database != NULL ? tags_open(path, options, &store) : TAGS_NO_MEMORY;
    if (status != TAGS_OK) {
        free(database);
        return status;
    }
    database_init(database, store);
    database->shared.read_only = options->read_only;
    database->shared.refuses_writes = refuses_writes;
    database->shared.relaxed = options->relaxed;
    status = attach(&database->handle, path, needs);
    if (status == TAGS_OK && !options->read_only) {
        status = take_over(&database->handle, needs);
    }
    if (status == TAGS_OK) {
        *db = &database->handle;
        return TAGS_OK;
    }
    keeper_stop(&database->handle);
    (void)tags_abandon(store);
    database_destroy(database);
    free(database);
    return status;
}

static tags_options settings_of(const tags_options *options)
{
    tags_options settings = options != NULL ? *options : (tags_options)TAGS_OPTIONS_INIT;
    settings.application = TAGKV_APPLICATION;
    return settings;
}

static tags_status open_as_needed(const char *path, tags_options settings, tagkv **db)
{
    struct needs needs;
    TRY(open_as_given(path, &settings, false, &needs, db));
    bool audited = needs.audit != TAGKV_UNAUDITED;
    if (!settings.read_only || !(audited || (needs.has_ledger && reconcile_is_behind(*db)))) {
        return TAGS_OK;
    }
    (void)tagkv_close(*db);
    settings.read_only = false;
    tags_status status = open_as_given(path, &settings, true, &needs, db);
    return status == TAGS_OK
               ? TAGS_OK
               : tags_fail(status, "%s; even a reader must write to this store, %s", tags_message(),
                           audited ? "which is audited" : "to catch up with its ledger");
}

tags_status tagkv_open(const char *path, const tags_options *options, tagkv **db)
{
    tags_options settings = settings_of(options);
    tags_memo memo = {0};
    settings.memo = settings.memo != NULL ? settings.memo : &memo;
    tags_status status = open_as_needed(path, settings, db);
    explicit_bzero(&memo, sizeof memo);
    return status;
}

tags_status tagkv_open_unaudited(const char *path, const tags_options *options, tagkv **db)
{
    tags_options settings = settings_of(options);
    settings.read_only = true;
    settings.create = settings.init = false;
    return open_as_given(path, &settings, false, &(struct needs){0}, db);
}

/* ---- Syncing and closing ---- */

/* Syncs or closes whatever became of the work that was due, but succeeds only if that is done. */
static tags_status settle(tags_store *store, tags_status (*call)(tags_store *), tags_status done)
{
    if (done == TAGS_OK) {
        return call(store);
    }
    struct failure failure = failure_keep(done);
    TRY(call(store));
    return tags_fail(done == TAGS_INVALID ? TAGS_PENDING : done,
                     "every commit is durable, but erasure, the log or the ledger is behind: %s",
                     failure.message);
}

/* On a full disk, what has been deleted may be the room that the work needs. */
static tags_status do_what_is_due(tagkv *db)
{
    TRY(destroy_finish(db));
    tags_status status = keeper_catch_up(db);
    return status == TAGS_FULL && tags_sync(db->store) == TAGS_OK ? keeper_catch_up(db) : status;
}

tags_status tagkv_sync(tagkv *db)
{
    return settle(db->store, tags_sync, do_what_is_due(db));
}

void tagkv_detach(tagkv *ns)
{
    if (ns != NULL && !is_owner(ns)) {
        actor_detach(ns);
        order_state_destroy(&ns->order);
        atomic_fetch_sub(&ns->shared->tenants, 1);
        free(ns);
    }
}

/* The threads may be waiting for the writer's turn, so this one must not have it. */
static tags_status stop_threads(tagkv *owner)
{
    tagkv_txn txn;
    struct keeper *keeper = &owner->shared->keeper;
    pthread_mutex_lock(&keeper->lock);
    bool has_threads = keeper->running || owner->shared->has_finisher;
    pthread_mutex_unlock(&keeper->lock);
    if (has_threads) {
        if (txn_begin_with(owner, tags_begin, &txn) == TAGS_INVALID) {
            return tags_fail(TAGS_IN_USE, "a transaction has not ended");
        }
        tagkv_abort(&txn);
    }
    keeper_stop(owner);
    destroy_stop(owner);
    return TAGS_OK;
}

static tags_status release(tagkv *db, tags_status (*release_store)(tags_store *))
{
    if (db == NULL) {
        return TAGS_OK;
    }
    if (!is_owner(db)) {
        tags_status status = tagkv_sync(db);
        tagkv_detach(db);
        return status;
    }
    if (atomic_load(&db->shared->tenants) != 0) {
        return tags_fail(TAGS_IN_USE, "a handle to one of the namespaces is still open");
    }
    TRY(stop_threads(db));
    tags_status status = settle(db->store, release_store, do_what_is_due(db));
    if (status == TAGS_IN_USE) {
        keeper_resume(db);
        return status;
    }
    if (status != TAGS_OK && atomic_load(&db->shared->pending.size) > 0) {
        (void)tags_fail(status, "%s; the audit log has lost its latest events", tags_message());
    }
    database_destroy((struct database *)db);
    free(db);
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
