/* tagkv_mend_graph, and building the catalog again. */
#include "../teardown.h"
#include "mending.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void mend_tell(const struct mending *mending, tags_id snode, const char *format, ...)
{
    char line[200];
    size_t start = (size_t)snprintf(line, sizeof line, "s-node %" PRIu64 ": ", snode_number(snode));
    va_list rest;
    va_start(rest, format);
    vsnprintf(line + start, sizeof line - start, format, rest);
    va_end(rest);
    if (mending->report != NULL) {
        mending->report(mending->context, line);
    }
}

tags_status mend_drop(const struct mending *mending, tags_id snode, bool erasing)
{
    TRY(tags_set_mode(mending->txn->group, snode, TAGS_DEFAULT_MODE));
    return erasing ? tags_drop_snode(mending->txn->group, snode)
                   : drop_but_keep_key(mending->txn->group, snode);
}

static tags_status enter(struct mending *mending, tags_id root, const struct dossier *dossier,
                         tags_label name)
{
    tagkv_txn *txn = mending->txn;
    tags_label entry = shelf_label(txn, dossier->id);
    tags_id shelf;
    TRY(tags_create_edge(txn->group, root, name, dossier->id));
    tags_status status = tags_get_dest(txn->group, root, namespace_label(txn->db), &shelf);
    if (status != TAGS_OK || !tags_same_id(shelf, dossier->id)) {
        TRY(catalog_shelf(txn, SHELF_ROSTER, true, &shelf));
        TRY(tags_create_edge(txn->group, shelf, entry, dossier->id));
    }
    if (dossier->quota.size == 0) {
        return TAGS_OK;
    }
    TRY(catalog_shelf(txn, SHELF_QUOTAS, true, &shelf));
    return tags_put_leaf(txn->group, shelf, entry, VALUE_MAGIC, dossier->quota, NULL);
}

/*
 * Companions go, since what they were derived from has changed. So does a namespace that has
 * neither a name nor the mark of the living: it may have been destroyed, and then lost its mode.
 */
static tags_status settle(struct mending *mending, tags_id root, struct dossier *dossier)
{
    tags_group *group = mending->txn->group;
    char name[sizeof "lost-" + 20] = TAGKV_DEFAULT_NAMESPACE;
    tags_info info;
    TRY(tags_get_info(group, dossier->id, &info));
    if (dossier->name.data != NULL && !is_destroyed(&info) && !info.erased) {
        TRY(tags_set_mode(group, dossier->id, info.mode | TAGS_MARKED));
        return enter(mending, root, dossier, key_label(mending->txn->db, dossier->name));
    }
    bool is_default =
        snode_number(dossier->id) == FIRST_SNODE && !dossier->on_roster && !mending->has_default;
    if (is_destroyed(&info) || info.erased || (!is_default && (info.mode & TAGS_MARKED) == 0)) {
        if (!is_destroyed(&info) && !is_id(dossier->owner) &&
            (dossier->on_roster || info.edges > 0)) {
            mend_tell(mending, dossier->id,
                      "left out, as it may be a namespace that was being destroyed");
        }
        dossier->name.data = NULL;
        return mend_drop(mending, dossier->id, is_destroyed(&info));
    }
    if (is_default) {
        mending->has_default = true;
    } else {
        snprintf(name, sizeof name, "lost-%" PRIu64, tags_pack_snode(dossier->id));
    }
    mend_tell(mending, dossier->id, "its pairs are in the namespace %s", name);
    dossier->name.data = ""; /* it lives */
    return enter(mending, root, dossier, tags_named(mending->txn->db->type, name, strlen(name)));
}

static tags_status mend(struct mending *mending)
{
    tagkv *db = mending->txn->db;
    tags_group *group = mending->txn->group;
    tags_id root;
    TRY(tags_root(group, &root));
    tags_status status = tags_find_edge_type(group, EDGE_TYPE, &db->type);
    TRY(status == TAGS_NOT_FOUND ? tags_create_edge_type(group, EDGE_TYPE, &db->type) : status);
    status = tags_find_edge_type(group, TAGS_LOST_AND_FOUND, &mending->found_type);
    TRY(status == TAGS_NOT_FOUND ? TAGS_OK : status);
    TRY(mend_take_apart(mending, root));
    for (size_t number = FIRST_SNODE; number < mending->count; number++) {
        struct dossier *dossier = &mending->dossiers[number];
        TRY(is_id(dossier->id) && dossier->role == ROLE_OTHER ? settle(mending, root, dossier)
                                                              : TAGS_OK);
    }
    TRY(mend_office(mending, root));
    TRY(mend_records(mending));
    for (size_t i = 0; i < MOST_OLD_TYPES && mending->old_types[i] != 0; i++) {
        TRY(tags_delete_edge_type(group, mending->old_types[i]));
    }
    if (mending->has_default) {
        return TAGS_OK;
    }
    TRY(tags_create_snode(group, TAGS_DEFAULT_MODE, &db->keys));
    return tags_create_edge(group, root, namespace_label(db), db->keys);
}

tags_status tagkv_mend_graph(tags_store *store, tags_reporter *report, void *context)
{
    struct database database;
    tagkv_txn txn;
    struct mending mending = {.txn = &txn, .report = report, .context = context};
    database_init(&database, store);
    tags_status status = tagkv_begin(&database.handle, &txn);
    if (status == TAGS_OK) {
        status = txn_finish(&txn, mend(&mending));
    }
    free(mending.dossiers);
    database_destroy(&database);
    return status;
}
