#include "rebuild.h"

#include "../destroy.h"
#include "../order/index.h"
#include "../teardown.h"
#include "plan.h"
#include "subject.h"

static tags_status is_kept(const struct annex *annex, tags_id source, const tags_edge *edge,
                           bool *kept)
{
    tags_info info;
    if (tags_same_id(source, annex->keys)) {
        *kept = !edge->veiled;
    } else if (is_snode(edge->dest)) {
        TRY(tags_get_info(annex->group, edge->dest, &info));
        *kept = !info.erased && edge->veiled;
    } else {
        *kept = edge->label.name.data == NULL && edge->label.number == ANNEX_RULES;
    }
    return TAGS_OK;
}

static tags_status strip(const struct annex *annex, tags_id source)
{
    for (tags_cursor cursor = {0}; !cursor.done; tags_release(annex->group)) {
        tags_edge edges[SLICE];
        size_t count = 0;
        TRY(tags_list_edges(annex->group, source, &cursor, false, edges, SLICE, &count));
        for (size_t i = 0; i < count; i++) {
            bool kept = false;
            TRY(is_kept(annex, source, &edges[i], &kept));
            TRY(kept ? TAGS_OK : teardown_edge(annex->group, source, &edges[i]));
        }
    }
    return TAGS_OK;
}

static tags_status index_subject(const struct annex *annex, tags_id subject, const tags_veil *name,
                                 void *plan)
{
    (void)name;
    for (tags_cursor cursor = {0}; !cursor.done; tags_release(annex->group)) {
        struct entry entries[ENTRY_WINDOW];
        size_t count = 0;
        TRY(subject_list(annex, subject, &cursor, entries, ENTRY_WINDOW, &count));
        for (size_t i = 0; i < count; i++) {
            TRY(plan_index(plan, &entries[i]));
        }
    }
    return TAGS_OK;
}

tags_status annex_rebuild(tagkv_txn *txn, const struct annex *annex)
{
    const struct tally empty = {0};
    struct plan *plan = NULL;
    TRY(index_drop(txn));
    TRY(strip(annex, annex->keys));
    TRY(strip(annex, annex->id));
    TRY(leaf_put(annex->group, annex->id, annex_label(annex, ANNEX_TALLY), TALLY_MAGIC, &empty,
                 sizeof empty));
    TRY(plan_begin(txn, annex, &plan));
    TRY(annex_each_subject(annex, index_subject, plan));
    return plan_end(plan);
}

/* ---- Old copies ---- */

static tags_status count_keyless(const struct annex *annex, tags_id subject, const tags_veil *name,
                                 void *count)
{
    (void)name;
    tags_info info;
    TRY(tags_get_info(annex->group, subject, &info));
    *(uint64_t *)count += info.erased;
    return TAGS_OK;
}

static tags_status mend_annex(tagkv_txn *txn, const struct annex *annex, void *erased)
{
    uint64_t count = 0;
    tags_id leaving;
    TRY(annex_each_subject(annex, count_keyless, &count));
    TRY(annex_leaving(annex, false, &leaving));
    *(uint64_t *)erased += count;
    return count > 0 || is_id(leaving) ? annex_rebuild(txn, annex) : TAGS_OK;
}

/* A namespace, its annex and its companion lose their keys only when it is destroyed. */
static tags_status mend_namespace(tagkv_txn *txn, const tags_edge *edge, void *unused)
{
    (void)unused;
    tags_edge parts[] = {*edge, {.found = false}, {.found = false}};
    if (edge->label.name.data == NULL) { /* a shelf */
        return TAGS_OK;
    }
    TRY(catalog_entry(txn, SHELF_ANNEXES, edge->dest, &parts[1]));
    TRY(catalog_entry(txn, SHELF_COMPANIONS, edge->dest, &parts[2]));
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        tags_info info = {0};
        TRY(parts[i].found ? tags_get_info(txn->group, parts[i].dest, &info) : TAGS_OK);
        if (info.erased) {
            return destroy_begin(txn, edge->label.name, edge->dest);
        }
    }
    return TAGS_OK;
}

static tags_status mend_all(tagkv_txn *txn, uint64_t *erased)
{
    tags_id root;
    TRY(tags_root(txn->group, &root));
    TRY(catalog_each(txn, root, mend_namespace, NULL));
    return annex_each(txn, mend_annex, erased);
}

static tags_status each_keyless(tags_group *group, tags_status (*call)(tags_group *, tags_id))
{
    tags_id snode = no_id();
    for (tags_status status; (status = tags_next_snode(group, &snode)) != TAGS_NOT_FOUND;) {
        tags_info info;
        TRY(status);
        TRY(tags_get_info(group, snode, &info));
        TRY(info.erased ? call(group, snode) : TAGS_OK);
    }
    return TAGS_OK;
}

/* The subjects of an annex that has lost its key could not be reached through it. */
static tags_status drop_the_rest(tags_group *group)
{
    TRY(each_keyless(group, tags_empty_snode));
    TRY(each_keyless(group, tags_drop_snode));
    return tags_erased_dropped(group);
}

tags_status drop_keyless(tagkv *owner, uint64_t *erased)
{
    tagkv_txn txn;
    TRY(txn_begin_with(owner, tags_begin, &txn));
    TRY(txn_finish(&txn, mend_all(&txn, erased)));
    atomic_fetch_add(&owner->shared->destructions, 1); /* the copy may have been taken amid one */
    TRY(destroy_finish(owner));
    TRY(txn_begin_with(owner, tags_begin, &txn));
    return txn_finish(&txn, drop_the_rest(txn.group));
}
