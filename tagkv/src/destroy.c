#include "destroy.h"

#include <signal.h>

/* One transaction's work. Its record must fit the journal's home, which is all a full disk has. */
enum {
    STEP_KEYS = 512,
    STEP_BYTES = 64 << 20
};

struct progress {
    tags_id snode; /* that the cursor is in */
    tags_cursor cursor;
    bool done;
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

static tags_status delete_some(tags_group *group, tags_id snode, struct progress *progress)
{
    if (!tags_same_id(snode, progress->snode) || progress->cursor.done) {
        *progress = (struct progress){.snode = snode};
    }
    tags_edge edges[STEP_KEYS];
    size_t count = 0;
    tags_info before;
    TRY(tags_get_info(group, snode, &before));
    tags_cursor next = progress->cursor;
    TRY(tags_list_edges(group, snode, &next, false, edges, STEP_KEYS, &count));
    for (size_t i = 0; i < count; i++) {
        tags_info now;
        TRY(tags_get_info(group, snode, &now));
        if (before.bytes - now.bytes >= STEP_BYTES) {
            return TAGS_OK;
        }
        TRY(tags_delete_edge(group, snode, edges[i].label));
    }
    progress->cursor = next;
    return TAGS_OK;
}

/* Deletes some of an s-node's edges, or the s-node and its entry once it has none. */
static tags_status wear_down(tagkv_txn *txn, enum shelf shelf, tags_id ns, tags_id snode,
                             struct progress *progress)
{
    tags_group *group = txn->group;
    tags_info info;
    TRY(tags_get_info(group, snode, &info));
    unsigned mode = info.mode;
    TRY(tags_set_mode(group, snode, TAGS_DEFAULT_MODE));
    TRY(tags_get_info(group, snode, &info));
    if (info.edges == 0) {
        TRY(catalog_remove(txn, shelf, ns));
        return tags_drop_snode(group, snode);
    }
    TRY(delete_some(group, snode, progress));
    return tags_set_mode(group, snode, mode);
}

static tags_status step(tagkv_txn *txn, tags_id ns, struct progress *progress)
{
    tags_edge entry;
    TRY(catalog_entry(txn, SHELF_COMPANIONS, ns, &entry));
    if (entry.found) {
        return wear_down(txn, SHELF_COMPANIONS, ns, entry.dest, progress);
    }
    TRY(catalog_entry(txn, SHELF_ROSTER, ns, &entry));
    progress->done = !entry.found;
    return entry.found ? wear_down(txn, SHELF_ROSTER, ns, ns, progress) : TAGS_OK;
}

tags_status destroy_contents(tagkv *db, tags_id ns)
{
    for (struct progress progress = {0}; !progress.done; tags_yield(db->store)) {
        tagkv_txn txn;
        TRY(tagkv_begin(db, &txn));
        TRY(txn_finish(&txn, step(&txn, ns, &progress)));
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
        TRY(tagkv_begin(db, &txn)); /* a snapshot could miss one whose commit is under way */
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
    atomic_store(&shared->destructions, 1);
    sigset_t blocked; /* the program's signals are not for this thread, but its own faults are */
    sigset_t before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    shared->has_finisher = pthread_create(&shared->finisher, NULL, run_finisher, owner) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return shared->has_finisher ? TAGS_OK : destroy_finish(owner);
}

tags_status destroy_stop(tagkv *owner)
{
    struct shared *shared = owner->shared;
    tags_status status = destroy_finish(owner);
    if (status == TAGS_INVALID) { /* this thread has the turn, which the other may be waiting for */
        return tags_fail(TAGS_IN_USE, "a transaction has not ended");
    }
    if (shared->has_finisher) {
        pthread_join(shared->finisher, NULL);
        shared->has_finisher = false;
    }
    return status;
}
