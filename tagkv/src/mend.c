/*
 * After a salvage, any edge of the catalog may be missing, have a type that lost its name, or hang
 * from TAGS_LOST_AND_FOUND. But each edge's form says what it was, so this takes the catalog apart,
 * noting what is known of each s-node, and builds it again.
 */
#include "catalog.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_OLD_TYPES = 4,
    FIRST_SNODE = 3 /* that a store's user makes: here, the default namespace */
};

struct dossier {
    tags_id id; /* zero if the number has not been met */
    tags_bytes name;
    tags_bytes quota;
    bool swept;
    bool on_roster;
    bool is_companion;
};

struct mending {
    tagkv_txn *txn;
    tags_reporter *report;
    void *context;
    tags_type found_type;
    tags_type old_types[MOST_OLD_TYPES]; /* then zeroes */
    struct dossier *dossiers;            /* by number */
    size_t count;
    bool has_default;
};

static tags_status dossier_of(struct mending *mending, tags_id snode, struct dossier **dossier)
{
    size_t number = snode_number(snode);
    if (number >= mending->count) {
        struct dossier *more = realloc(mending->dossiers, (2 * number + 1) * sizeof *more);
        if (more == NULL) {
            return TAGS_NO_MEMORY;
        }
        memset(more + mending->count, 0, (2 * number + 1 - mending->count) * sizeof *more);
        mending->dossiers = more;
        mending->count = 2 * number + 1;
    }
    *dossier = &mending->dossiers[number];
    return TAGS_OK;
}

/* ---- Taking apart ---- */

static void note_type(struct mending *mending, tags_type type)
{
    for (size_t i = 0; i < MOST_OLD_TYPES && type != mending->txn->db->type; i++) {
        if (mending->old_types[i] == 0 || mending->old_types[i] == type) {
            mending->old_types[i] = type;
            return;
        }
    }
}

static tags_status note_link(struct mending *mending, const tags_edge *edge)
{
    const tags_label *label = &edge->label;
    struct dossier *dossier = NULL;
    TRY(dossier_of(mending, edge->dest, &dossier));
    dossier->id = edge->dest;
    if (label->name.data != NULL) {
        dossier->name = label->name;
        mending->has_default |=
            label->name.size == strlen(TAGKV_DEFAULT_NAMESPACE) &&
            memcmp(label->name.data, TAGKV_DEFAULT_NAMESPACE, label->name.size) == 0;
    } else if (label->number == tags_pack_snode(edge->dest)) {
        dossier->on_roster = true;
    } else if (label->type != mending->found_type) {
        dossier->is_companion |= label->number >= SHELF_COUNT;
    }
    return TAGS_OK;
}

static tags_status sweep(struct mending *mending, tags_id snode, tags_id source);

/* `source` is `snode`, or a node of it that stands in for a source. */
static tags_status sweep_edge(struct mending *mending, tags_id snode, tags_id source,
                              const tags_edge *edge)
{
    tags_group *group = mending->txn->group;
    const tags_label *label = &edge->label;
    bool direct = tags_same_id(source, snode);
    bool is_link = edge->bytes.data == NULL;
    bool is_stand_in = !is_link && direct && label->type == mending->found_type;
    struct dossier *owner = NULL;
    if (!is_link && label->name.data != NULL && direct && label->type == mending->txn->db->type) {
        return TAGS_OK;
    }
    note_type(mending, label->type);
    if (is_link) {
        TRY(note_link(mending, edge));
    } else if (is_stand_in) {
        TRY(sweep(mending, snode, edge->dest));
    } else if (label->name.data != NULL) {
        TRY(tags_put_leaf(group, snode, key_label(mending->txn->db, label->name), VALUE_MAGIC,
                          edge->bytes, NULL));
    } else if (edge->bytes.size == sizeof(struct stored_quota) &&
               tags_unpack_snode(label->number).generation != 0) {
        TRY(dossier_of(mending, tags_unpack_snode(label->number), &owner));
        owner->quota = edge->bytes;
    }
    TRY(tags_delete_edge(group, source, *label));
    return is_stand_in ? tags_delete_node(group, edge->dest) : TAGS_OK;
}

/* Leaves nothing in an s-node but proper pairs. */
static tags_status sweep(struct mending *mending, tags_id snode, tags_id source)
{
    for (tags_cursor cursor = {0}; !cursor.done;) {
        tags_edge edges[SLICE];
        size_t count = 0;
        TRY(tags_list_edges(mending->txn->group, source, &cursor, true, edges, SLICE, &count));
        for (size_t i = 0; i < count; i++) {
            TRY(sweep_edge(mending, snode, source, &edges[i]));
        }
    }
    return TAGS_OK;
}

static tags_status take_apart(struct mending *mending, tags_id root)
{
    TRY(sweep(mending, root, root));
    for (bool more = true; more;) {
        more = false;
        for (size_t number = FIRST_SNODE; number < mending->count; number++) {
            struct dossier *dossier = &mending->dossiers[number];
            tags_info info;
            if (dossier->id.address != 0 && !dossier->swept) {
                more = dossier->swept = true;
                TRY(tags_get_info(mending->txn->group, dossier->id, &info));
                TRY(is_destroyed(&info) ? TAGS_OK : sweep(mending, dossier->id, dossier->id));
            }
        }
    }
    return TAGS_OK;
}

/* ---- Building ---- */

static void tell(const struct mending *mending, tags_id snode, const char *what, const char *name)
{
    char line[160];
    snprintf(line, sizeof line, "s-node %" PRIu64 ": %s%s", snode_number(snode), what, name);
    if (mending->report != NULL) {
        mending->report(mending->context, line);
    }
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
static tags_status settle(struct mending *mending, tags_id root, const struct dossier *dossier)
{
    tags_group *group = mending->txn->group;
    char name[sizeof "lost-" + 20] = TAGKV_DEFAULT_NAMESPACE;
    tags_info info;
    TRY(tags_get_info(group, dossier->id, &info));
    if (dossier->name.data != NULL && !is_destroyed(&info)) {
        TRY(tags_set_mode(group, dossier->id, info.mode | TAGS_MARKED));
        return enter(mending, root, dossier, key_label(mending->txn->db, dossier->name));
    }
    bool is_default =
        snode_number(dossier->id) == FIRST_SNODE && !dossier->on_roster && !mending->has_default;
    if (is_destroyed(&info) || (!is_default && (info.mode & TAGS_MARKED) == 0)) {
        if (!is_destroyed(&info) && !dossier->is_companion &&
            (dossier->on_roster || info.edges > 0)) {
            tell(mending, dossier->id,
                 "left out, as it may be a namespace that was being destroyed", "");
        }
        TRY(tags_set_mode(group, dossier->id, TAGS_DEFAULT_MODE));
        return tags_drop_snode(group, dossier->id);
    }
    if (is_default) {
        mending->has_default = true;
    } else {
        snprintf(name, sizeof name, "lost-%" PRIu64, tags_pack_snode(dossier->id));
    }
    tell(mending, dossier->id, "its pairs are in the namespace ", name);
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
    TRY(take_apart(mending, root));
    for (size_t number = FIRST_SNODE; number < mending->count; number++) {
        const struct dossier *dossier = &mending->dossiers[number];
        TRY(dossier->id.address == 0 ? TAGS_OK : settle(mending, root, dossier));
    }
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
    tagkv db = {.store = store};
    tagkv_txn txn = {.db = &db};
    struct mending mending = {.txn = &txn, .report = report, .context = context};
    TRY(tags_begin(store, &txn.group));
    tags_status status = mend(&mending);
    free(mending.dossiers);
    if (status != TAGS_OK) {
        tags_abort(txn.group);
        return status;
    }
    return tags_commit(txn.group);
}
