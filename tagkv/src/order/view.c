#include "view.h"

#include "../transaction.h"

#include <stdlib.h>

enum {
    CHEAP_BACKLOG = 64 /* sorting this many costs a reader less than a commit would */
};

/* Held by views, by a snapshot for its later cursors, and by the handle for later snapshots. */
struct tagkv_overlay {
    atomic_size_t holders;
    atomic_bool offered; /* to the store */
    tags_id keys;
    uint64_t version;
    struct run run;
};

void overlay_release(struct tagkv_overlay *overlay)
{
    if (overlay != NULL && atomic_fetch_sub(&overlay->holders, 1) == 1) {
        free(overlay->run.marks);
        free(overlay);
    }
}

static struct tagkv_overlay *hold(struct tagkv_overlay *overlay)
{
    atomic_fetch_add(&overlay->holders, 1);
    return overlay;
}

void order_state_init(struct order_state *state)
{
    *state = (struct order_state){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void order_state_destroy(struct order_state *state)
{
    overlay_release(atomic_load(&state->overlay));
    pthread_mutex_destroy(&state->lock);
}

static tags_status make_overlay(const struct index *index, struct tagkv_overlay **made)
{
    struct tagkv_overlay *overlay = malloc(sizeof *overlay);
    *made = overlay;
    if (overlay == NULL) {
        tags_fail(TAGS_NO_MEMORY, "no memory to sort the keys in");
        return TAGS_NO_MEMORY;
    }
    *overlay = (struct tagkv_overlay){
        .holders = 1, .keys = index->order.keys, .version = tags_group_version(index->order.group)};
    return index->sound ? backlog_sort(&index->order, &index->backlog, NULL, 0, &overlay->run)
                        : sort_namespace(&index->order, &overlay->run);
}

/* The lock is held while sorting, so that many threads do not each sort the same keys. */
static tags_status share_overlay(struct order_state *state, const struct index *index,
                                 struct tagkv_overlay **overlay)
{
    tags_status status = TAGS_OK;
    pthread_mutex_lock(&state->lock);
    *overlay = atomic_load(&state->overlay);
    if (*overlay == NULL || (*overlay)->version != tags_group_version(index->order.group)) {
        overlay_release(atomic_exchange(&state->overlay, NULL));
        status = make_overlay(index, overlay);
    }
    if (status == TAGS_OK) {
        atomic_store(&state->overlay, hold(*overlay));
    }
    pthread_mutex_unlock(&state->lock);
    return status;
}

static void forget_overlay(struct order_state *state)
{
    if (atomic_load(&state->overlay) != NULL && pthread_mutex_trylock(&state->lock) == 0) {
        overlay_release(atomic_exchange(&state->overlay, NULL));
        pthread_mutex_unlock(&state->lock);
    }
}

static void want(struct order_state *state)
{
    if (!atomic_load(&state->wanted)) { /* readers should not write to a line that they share */
        atomic_store(&state->wanted, true);
    }
}

/* Catches the index up for the sake of later readers. This one has its answer either way. */
static void offer(tagkv *db, const struct index *index, struct tagkv_overlay *overlay)
{
    tagkv_txn txn;
    tags_status status = txn_begin_with(db, tags_try_begin, &txn);
    if (status == TAGS_OK) {
        bool current = !index->sound && tags_group_version(txn.group) == overlay->version;
        status = txn_finish(&txn, index_catch_up(&txn, current ? &overlay->run : NULL));
    }
    if (status == TAGS_OK) {
        atomic_store(&overlay->offered, true);
        forget_overlay(&db->order);
    }
    atomic_store(&db->order.refused, status != TAGS_OK && status != TAGS_BUSY);
}

static tags_status open_for_snapshot(tagkv_txn *txn, const struct index *index,
                                     struct tagkv_overlay **overlay)
{
    tagkv *db = txn->db;
    tagkv_txn *origin = origin_of(txn);
    struct order_state *state = &db->order;
    if (index->sound && index->backlog.count == 0) {
        forget_overlay(state);
        return TAGS_OK;
    }
    if (origin->overlay != NULL && tags_same_id(origin->overlay->keys, db->keys)) {
        *overlay = hold(origin->overlay);
    } else {
        TRY(share_overlay(state, index, overlay));
        overlay_release(origin->overlay);
        origin->overlay = hold(*overlay);
    }
    if ((!index->sound || index->backlog.count > CHEAP_BACKLOG) && !db->shared->read_only &&
        !atomic_load(&(*overlay)->offered) && !atomic_load(&state->refused)) {
        offer(db, index, *overlay);
    }
    return TAGS_OK;
}

static tags_status open_for_writer(tagkv_txn *txn, struct index *index,
                                   struct tagkv_overlay **overlay)
{
    if (index->sound && index->backlog.count == 0) {
        return TAGS_OK;
    }
    return index_catch_up(txn, NULL) == TAGS_OK ? index_load(txn, index)
                                                : make_overlay(index, overlay);
}

tags_status view_open(tagkv_txn *txn, struct view *view)
{
    struct index index;
    *view = (struct view){.order = {.group = txn_group(txn)}};
    if (!txn->db->has_namespace) {
        return TAGS_OK;
    }
    TRY(index_load(txn, &index));
    TRY(index_weigh(&index));
    TRY(txn_is_writing(txn) ? open_for_writer(txn, &index, &view->overlay)
                            : open_for_snapshot(txn, &index, &view->overlay));
    if (!atomic_load(&txn->db->order.refused)) {
        want(&txn->db->order);
    }
    view->order = index.order;
    view->roots[0] = index.root;
    if (view->overlay != NULL) {
        view->roots[1] =
            (struct page){.marks = view->overlay->run.marks, .count = view->overlay->run.count};
    }
    return TAGS_OK;
}

void view_close(struct view *view)
{
    overlay_release(view->overlay);
    view->overlay = NULL;
}
