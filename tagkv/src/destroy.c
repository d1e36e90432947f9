#include "destroy.h"

#include "keeper.h"
#include "teardown.h"

/* One transaction's work. Its record must fit the journal's home, which is all a full disk has. */
enum {
    STEP_KEYS = 512,
    STEP_BYTES = 64 << 20
};

tags_status destroy_begin(tagkv_txn *txn, tags_bytes name, tags_id ns)
{
    tags_id root;
    tags_edge companion;
    catalog_changed(txn);
    atomic_fetch_add(&txn->db->shared->destructions, 1);
    TRY(tags_root(txn->group, &root));
    TRY(tags_delete_edge(txn->group, root, key_label(txn->db, name)));
    TRY(catalog_remove(txn, SHELF_QUOTAS, ns));
    TRY(catalog_entry(txn, SHELF_COMPANIONS, ns, &companion));
    if (companion.found) {
        TRY(tags_set_mode(txn->group, companion.dest, TAGS_DEFAULT_MODE | TAGS_DOOMED));
    }
    return tags_set_mode(txn->group, ns, TAGS_SECURE | TAGS_DOOMED); /* even if it was insecure */
}

/* Deletes some of what an s-node holds, and with the last of that the s-node and its entry. */
static tags_status wear_down(tagkv_txn *txn, enum shelf shelf, tags_id ns, tags_id snode,
                             struct teardown *teardown)
{
    tags_group *group = txn->group;
    tags_info info;
    bool done = true;
    teardown->edges = STEP_KEYS;
    teardown->bytes = STEP_BYTES;
    TRY(tags_get_info(group, snode, &info));
    TRY(tags_set_mode(group, snode, TAGS_DEFAULT_MODE));
    TRY(info.erased ? TAGS_OK : teardown_source(group, snode, teardown, &done));
    if (!done) {
        return tags_set_mode(group, snode, info.mode);
    }
    TRY(catalog_remove(txn, shelf, ns));
    return tags_drop_snode(group, snode);
}

static tags_status step(tagkv_txn *txn, tags_id ns, struct teardown *teardown, bool *done)
{
    static const enum shelf order[] = {SHELF_COMPANIONS, SHELF_ANNEXES, SHELF_ROSTER};
    for (size_t i = 0; i < sizeof order / sizeof *order; i++) {
        tags_edge entry;
        TRY(catalog_entry(txn, order[i], ns, &entry));
        if (entry.found) {
            return wear_down(txn, order[i], ns, entry.dest, teardown);
        }
    }
    *done = true;
    return TAGS_OK;
}

tags_status destroy_contents(tagkv *db, tags_id ns)
{
    struct teardown teardown = {0};
    for (bool done = false; !done; tags_yield(db->store)) {
        tagkv_txn txn;
        TRY(txn_begin_with(db, tags_begin, &txn));
        TRY(txn_finish(&txn, step(&txn, ns, &teardown, &done)));
    }
    return TAGS_OK;
}

/* Looks at the next slice of the roster, and stops the cursor if nothing on it is nameless. */
static tags_status find_destroyed(tagkv_txn *txn, tags_cursor *cursor, tags_id found[SLICE],
                                  size_t *count)
{
    uint64_t named = 0;
    uint64_t nameless = 0;
    TRY(catalog_count(txn, &named, &nameless));
    if (nameless == 0) {
        cursor->done = true;
        return TAGS_OK;
    }
    tags_id roster;
    tags_edge edges[SLICE];
    size_t listed = 0;
    TRY(catalog_shelf(txn, SHELF_ROSTER, false, &roster));
    TRY(tags_list_edges(txn->group, roster, cursor, false, edges, SLICE, &listed));
    for (size_t i = 0; i < listed; i++) {
        tags_info info;
        TRY(tags_get_info(txn->group, edges[i].dest, &info));
        if (is_destroyed(&info)) {
            found[(*count)++] = edges[i].dest;
        }
    }
    return TAGS_OK;
}

tags_status destroy_finish(tagkv *db)
{
    struct shared *shared = db->shared;
    size_t begun = atomic_load(&shared->destructions);
    if (begun == atomic_load(&shared->finished)) {
        return TAGS_OK;
    }
    for (tags_cursor cursor = {0}; !cursor.done;) {
        tags_id found[SLICE];
        size_t count = 0;
        tagkv_txn txn;
        TRY(txn_begin_with(db, tags_begin,
                           &txn)); /* a snapshot could miss one whose commit is under way */
        TRY(txn_finish(&txn, find_destroyed(&txn, &cursor, found, &count)));
        for (size_t i = 0; i < count; i++) {
            TRY(destroy_contents(db, found[i]));
        }
    }
    atomic_store(&shared->finished, begun);
    return TAGS_OK;
}

static void *run_finisher(void *owner)
{
    (void)destroy_finish(owner); /* the next sync or close tries again, and reports a failure */
    return NULL;
}

tags_status destroy_resume(tagkv *owner)
{
    struct shared *shared = owner->shared;
    uint64_t named = 0;
    uint64_t nameless = 0;
    tagkv_txn txn;
    TRY(tagkv_begin_read(owner, &txn));
    TRY(txn_finish(&txn, catalog_count(&txn, &named, &nameless)));
    if (nameless == 0) {
        return TAGS_OK;
    }
    atomic_fetch_add(&shared->destructions, 1);
    shared->has_finisher = thread_start(&shared->finisher, run_finisher, owner);
    return shared->has_finisher ? TAGS_OK : destroy_finish(owner);
}

void destroy_stop(tagkv *owner)
{
    struct shared *shared = owner->shared;
    if (shared->has_finisher) {
        pthread_join(shared->finisher, NULL);
        shared->has_finisher = false;
    }
}
