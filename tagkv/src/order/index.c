#include "index.h"

#include "../catalog.h"
#include "../teardown.h"

#include <stdlib.h>

enum {
    SHORT_BACKLOG = 1024, /* is never a reason to start again */
    REBUILD_SHARE = 4,    /* a longer one is, if it exceeds this fraction of the keys */
    PURGE_ODDS = 32       /* one deleted key in this many has its page purged */
};

_Static_assert((int)SLICE <= (int)BACKLOG_APPEND_MOST, "a slice's marks can be appended at once");

tags_status index_read(struct index *index)
{
    const struct order *order = &index->order;
    tags_edge leaves[2];
    leaves[0].label = tags_numbered(order->type, ROOT_PAGE);
    leaves[1].label = tags_numbered(order->type, BACKLOG_HEAD);
    TRY(tags_follow(order->group, order->index, leaves, 2));
    index->sound = leaves[0].found;
    if (!index->sound) {
        return TAGS_OK;
    }
    TRY(page_from(&leaves[0], &index->root));
    return backlog_from(&leaves[1], &index->backlog);
}

tags_status index_load(tagkv_txn *txn, struct index *index)
{
    const tagkv *db = txn->db;
    *index = (struct index){.order = {txn_group(txn), db->type, db->keys, {0, 0}}};
    if (txn_is_writing(txn) && db->rules_epoch == db->shared->epoch) {
        index->order.index = db->rules.companion;
        return db->rules.has_companion ? index_read(index) : TAGS_OK;
    }
    tags_status status = catalog_companion(txn, false, &index->order.index);
    return status == TAGS_OK ? index_read(index) : status == TAGS_NOT_FOUND ? TAGS_OK : status;
}

static tags_status count_keys(const struct order *order, uint64_t *keys)
{
    tags_info info;
    TRY(tags_get_info(order->group, order->keys, &info));
    *keys = info.edges;
    return TAGS_OK;
}

tags_status index_weigh(struct index *index)
{
    uint64_t keys = 0;
    if (index->backlog.count > SHORT_BACKLOG) {
        TRY(count_keys(&index->order, &keys));
        if (index->backlog.count > keys / REBUILD_SHARE) {
            *index = (struct index){.order = index->order};
        }
    }
    return TAGS_OK;
}

tags_status index_drop(tagkv_txn *txn)
{
    tags_id companion;
    tags_status status = catalog_companion(txn, false, &companion);
    if (status != TAGS_OK) {
        return status == TAGS_NOT_FOUND ? TAGS_OK : status;
    }
    catalog_changed(txn);
    TRY(catalog_remove(txn, SHELF_COMPANIONS, txn->db->keys));
    return drop_but_keep_key(txn_group(txn), companion);
}

static tags_status build(tagkv_txn *txn, struct order *order, const struct run *all)
{
    TRY(index_drop(txn));
    TRY(catalog_companion(txn, true, &order->index));
    TRY(page_write(order, ROOT_PAGE, 0, all->marks, 0));
    return tree_merge(order, all->marks, all->count);
}

/* What to catch up with. */
struct news {
    const struct run *all;
    const struct mark *marks; /* of new keys that are not in the backlog yet */
    size_t count;
};

static tags_status bring_up_to_date(tagkv_txn *txn, const struct news *news, struct run *run)
{
    struct index index;
    TRY(index_load(txn, &index));
    TRY(index_weigh(&index));
    if (!index.sound) {
        TRY(news->all == NULL ? sort_namespace(&index.order, run) : TAGS_OK);
        return build(txn, &index.order, news->all == NULL ? run : news->all);
    }
    TRY(backlog_sort(&index.order, &index.backlog, news->marks, news->count, run));
    TRY(tree_merge(&index.order, run->marks, run->count));
    return backlog_clear(&index.order, &index.backlog);
}

static tags_status catch_up(tagkv_txn *txn, const struct news *news)
{
    tagkv_txn nested;
    struct run run = {0};
    TRY(tagkv_txn_nest(txn, &nested));
    tags_status status = txn_finish(&nested, bring_up_to_date(&nested, news, &run));
    free(run.marks);
    return status;
}

tags_status index_catch_up(tagkv_txn *txn, const struct run *all)
{
    return catch_up(txn, &(struct news){.all = all});
}

/* A delete must work on a full disk. Giving up the index takes no room. */
static tags_status give_up(tagkv_txn *txn, struct index *index)
{
    const struct order *order = &index->order;
    index->sound = false;
    return tags_delete_edge(txn_group(txn), order->index, tags_numbered(order->type, ROOT_PAGE));
}

static tags_status purge(tagkv_txn *txn, struct index *index, tags_bytes key, bool whole_page)
{
    struct order order = index->order;
    tagkv_txn nested;
    TRY(tagkv_txn_nest(txn, &nested));
    order.group = nested.group;
    tags_status status = txn_finish(&nested, tree_purge(&order, key, whole_page));
    /* Damage is for a check or a cursor to tell. */
    return status == TAGS_OK || status == TAGS_DAMAGED ? TAGS_OK : give_up(txn, index);
}

/*
 * Sampling by the keyed hash needs no record of deletes, and keeps every run of dead marks short
 * whatever the order of the deletes, so that even a read-only handle never has far to skip.
 */
static tags_status note_delete(tagkv_txn *txn, struct index *index, tags_bytes key)
{
    return index->sound && mark_of(&index->order, key).check % PURGE_ODDS == 0
               ? purge(txn, index, key, true)
               : TAGS_OK;
}

tags_status index_forget(tagkv_txn *txn, const tagkv_change *deletions, size_t count)
{
    struct index index;
    TRY(index_load(txn, &index));
    TRY(index_weigh(&index));
    if (index.sound && index.backlog.count > 0) {
        tags_status status = index_catch_up(txn, NULL);
        TRY(index_load(txn, &index));
        index.sound &= status == TAGS_OK;
    }
    for (size_t i = 0; i < count && index.sound; i++) {
        TRY(purge(txn, &index, deletions[i].key, false));
    }
    return index.sound ? TAGS_OK : index_drop(txn);
}

/* Keys that come and go with no cursor in between must not grow the backlog for ever. */
static tags_status is_bloated(const struct index *index, bool *bloated)
{
    uint64_t keys = 0;
    if (index->backlog.count > SHORT_BACKLOG) {
        TRY(count_keys(&index->order, &keys));
    }
    *bloated = index->backlog.count > SHORT_BACKLOG + 2 * keys;
    return TAGS_OK;
}

static tags_status note_puts(tagkv_txn *txn, const struct index *index, const struct news *news)
{
    struct order_state *state = &txn->db->order;
    bool bloated = false;
    bool wanted = atomic_load(&state->wanted) && atomic_exchange(&state->wanted, false);
    if (atomic_load(&state->refused)) {
        atomic_store(&state->refused, false);
    }
    TRY(is_bloated(index, &bloated));
    if ((wanted || bloated) && catch_up(txn, news) == TAGS_OK) {
        return TAGS_OK;
    }
    return index->sound && news->count > 0
               ? backlog_append(&index->order, &index->backlog, news->marks, news->count)
               : TAGS_OK;
}

tags_status index_note(tagkv_txn *txn, const tagkv_change *changes, size_t count)
{
    const struct order_state *state = &txn->db->order;
    bool puts = false;
    bool keys_changed = false;
    for (size_t i = 0; i < count; i++) {
        puts |= !changes[i].remove;
        keys_changed |= changes[i].remove == changes[i].found;
    }
    if (!keys_changed && !atomic_load(&state->wanted) && !atomic_load(&state->refused)) {
        return TAGS_OK;
    }
    struct index index;
    struct mark marks[SLICE];
    struct news news = {.marks = marks};
    TRY(index_load(txn, &index));
    for (size_t i = 0; i < count; i++) {
        if (changes[i].remove && changes[i].found) {
            TRY(note_delete(txn, &index, changes[i].key));
        } else if (!changes[i].remove && !changes[i].found) {
            marks[news.count++] = mark_of(&index.order, changes[i].key);
        }
    }
    return puts ? note_puts(txn, &index, &news) : TAGS_OK;
}
