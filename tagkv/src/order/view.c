#include "view.h"

#include "../transaction.h"

#include <stdlib.h>

enum {
    CHEAP_BACKLOG = 64 /* sorting this many costs a reader less than a commit would */
};

/* Shared by the snapshots of one version. */
struct overlay {
    atomic_size_t holders;
    atomic_bool offered; /* to the store */
    uint64_t version;
    struct run run;
};

static void release(struct overlay *overlay)
{
    if (overlay != NULL && atomic_fetch_sub(&overlay->holders, 1) == 1) {
        free(overlay->run.marks);
        free(overlay);
    }
}

void order_state_init(struct order_state *state)
{
    *state = (struct order_state){.lock = PTHREAD_MUTEX_INITIALIZER};
}

void order_state_destroy(struct order_state *state)
{
    release(atomic_load(&state->overlay));
    pthread_mutex_destroy(&state->lock);
}

static tags_status make_overlay(const struct index *index, struct overlay **made)
{
    struct overlay *overlay = malloc(sizeof *overlay);
    *made = overlay;
    if (overlay == NULL) {
        return tags_fail(TAGS_NO_MEMORY, "no memory to sort the keys in");
    }
    *overlay = (struct overlay){.holders = 1, .version = tags_version(index->order.group)};
    return index->sound ? backlog_sort(&index->order, &index->backlog, NULL, 0, &overlay->run)
                        : sort_namespace(&index->order, &overlay->run);
}

/* The lock is held while sorting, so that many threads do not each sort the same keys. */
static tags_status share_overlay(struct order_state *state, const struct index *index,
                                 struct overlay **overlay)
{
    tags_status status = TAGS_OK;
    pthread_mutex_lock(&state->lock);
    *overlay = atomic_load(&state->overlay);
    if (*overlay == NULL || (*overlay)->version != tags_version(index->order.group)) {
        release(atomic_exchange(&state->overlay, NULL));
        status = make_overlay(index, overlay);
    }
    if (status == TAGS_OK) {
        atomic_store(&state->overlay, *overlay);
        atomic_fetch_add(&(*overlay)->holders, 1);
    }
    pthread_mutex_unlock(&state->lock);
    return status;
}

static void forget_overlay(struct order_state *state)
{
    if (atomic_load(&state->overlay) != NULL && pthread_mutex_trylock(&state->lock) == 0) {
        release(atomic_exchange(&state->overlay, NULL));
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
static void offer(tagkv *db, const struct index *index, struct overlay *overlay)
{
    tagkv_txn txn;
    tags_status status = txn_begin_with(db, tags_try_begin, &txn);
    if (status == TAGS_OK) {
        bool current = !index->sound && tags_version(txn.group) == overlay->version;
        status = txn_finish(&txn, index_catch_up(&txn, current ? &overlay->run : NULL));
    }
    atomic_store(&overlay->offered, status == TAGS_OK);
    atomic_store(&db->order.refused, status != TAGS_OK && status != TAGS_BUSY);
}

static tags_status open_for_snapshot(tagkv *db, const struct index *index, struct overlay **overlay)
{
    struct order_state *state = &db->order;
    if (index->sound && index->backlog.count == 0) {
        forget_overlay(state);
        return TAGS_OK;
    }
    TRY(share_overlay(state, index, overlay));
    if ((!index->sound || index->backlog.count > CHEAP_BACKLOG) && !db->shared->read_only &&
        !atomic_load(&(*overlay)->offered) && !atomic_load(&state->refused)) {
        offer(db, index, *overlay);
    }
    return TAGS_OK;
}

static tags_status open_for_writer(tagkv_txn *txn, struct index *index, struct overlay **overlay)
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
                            : open_for_snapshot(txn->db, &index, &view->overlay));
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
    release(view->overlay);
    view->overlay = NULL;
}
