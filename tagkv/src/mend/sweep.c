/* Taking the graph apart. */
#include "mending.h"

#include <stdlib.h>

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

static void note_type(struct mending *mending, tags_type type)
{
    for (size_t i = 0; i < MOST_OLD_TYPES && type != mending->txn->db->type; i++) {
        if (mending->old_types[i] == 0 || mending->old_types[i] == type) {
            mending->old_types[i] = type;
            return;
        }
    }
}

static tags_status note_link(struct mending *mending, tags_id snode, const tags_edge *edge)
{
    const tags_label *label = &edge->label;
    struct dossier *dossier = NULL;
    TRY(dossier_of(mending, edge->dest, &dossier));
    dossier->id = edge->dest;
    if (edge->veiled) {
        dossier->role = ROLE_SUBJECT;
        dossier->owner = snode;
        dossier->veil = tags_veil_of(mending->txn->group, *label);
    } else if (label->name.data != NULL) {
        dossier->name = label->name;
        mending->has_default |=
            label->name.size == strlen(TAGKV_DEFAULT_NAMESPACE) &&
            memcmp(label->name.data, TAGKV_DEFAULT_NAMESPACE, label->name.size) == 0;
    } else if (label->number == tags_pack_snode(edge->dest)) {
        dossier->on_roster = true;
    } else if (label->type != mending->found_type && label->number >= SHELF_COUNT) {
        dossier->owner = tags_unpack_snode(label->number);
    }
    return TAGS_OK;
}

static enum role role_shown_by(uint32_t magic)
{
    return magic == CARD_MAGIC                                   ? ROLE_SUBJECT
           : magic >= POLICY_MAGIC && magic <= BACKUP_MAGIC      ? ROLE_OFFICE
           : magic == LOG_HEAD_MAGIC || magic == LOG_BLOCK_MAGIC ? ROLE_LOG
                                                                 : ROLE_OTHER;
}

/* Notes a leaf, and finds the source where it belongs: no_id() if it is not to be kept. */
static tags_status place_leaf(struct mending *mending, tags_id snode, const tags_edge *edge,
                              tags_id *home)
{
    struct annex annex = annex_unopened(mending->txn);
    enum role role = role_shown_by(edge->magic);
    struct dossier *dossier = NULL;
    *home = no_id();
    TRY(dossier_of(mending, snode, &dossier));
    if (edge->veiled) { /* a large value, or a reference */
        return edge->bytes.size > MOST_INLINE_VALUE
                   ? heading_open(&annex, snode, annex_label(&annex, SUBJECT_BULK), true, home)
                   : TAGS_OK;
    }
    if (role != ROLE_OTHER || edge->label.name.data != NULL) {
        dossier->role = role != ROLE_OTHER ? role : dossier->role;
        *home = snode;
    } else if (edge->magic == RULES_MAGIC) {
        dossier->rules = edge->bytes;
    } else if (edge->magic == VALUE_MAGIC && edge->bytes.size == sizeof(struct stored_quota) &&
               tags_unpack_snode(edge->label.number).generation != 0) {
        TRY(dossier_of(mending, tags_unpack_snode(edge->label.number), &dossier));
        dossier->quota = edge->bytes;
    }
    return TAGS_OK;
}

/* `source` is `snode`, or a node of it. What a node held goes to its place, and the node later. */
static tags_status sweep_edge(struct mending *mending, tags_id snode, tags_id source,
                              const tags_edge *edge)
{
    tags_group *group = mending->txn->group;
    tags_label label = edge->label;
    bool is_named = label.name.data != NULL && !edge->veiled;
    tags_id home = no_id();
    note_type(mending, label.type);
    label.type = mending->txn->db->type;
    if (is_snode(edge->dest)) {
        TRY(note_link(mending, snode, edge));
    } else if (is_named || edge->bytes.size > 0) {
        TRY(place_leaf(mending, snode, edge, &home));
    } else if (label.name.data == NULL && label.number == SUBJECT_BULK) {
        home = snode;
    }
    if (tags_same_id(home, source) && label.type == edge->label.type) {
        return TAGS_OK;
    }
    if (is_id(home) && (is_named || edge->bytes.size > 0)) {
        TRY(tags_put_leaf(group, home, label, edge->magic, edge->bytes, NULL));
    }
    return tags_delete_edge(group, source, edge->label);
}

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

/* Lists the nodes that are not leaves: headings, and what stands in for lost sources. */
static tags_status list_sources(tags_group *group, tags_id snode, struct id_list *sources)
{
    tags_info info;
    TRY(tags_get_info(group, snode, &info));
    for (tags_cursor cursor = {.done = info.nodes == info.edges}; !cursor.done;) {
        tags_id nodes[SLICE];
        size_t count = 0;
        TRY(tags_list_nodes(group, snode, &cursor, nodes, SLICE, &count));
        for (size_t i = 0; i < count; i++) {
            size_t none = 0; /* only a leaf refuses to be listed */
            if (tags_list_edges(group, nodes[i], &(tags_cursor){0}, false, NULL, 0, &none) ==
                TAGS_OK) {
                TRY(id_list_add(sources, nodes[i]));
            }
        }
    }
    return TAGS_OK;
}

static tags_status sweep_all(struct mending *mending, tags_id snode, struct id_list *sources)
{
    tags_group *group = mending->txn->group;
    TRY(sweep(mending, snode, snode));
    TRY(list_sources(group, snode, sources));
    for (size_t i = 0; i < sources->count; i++) {
        TRY(sweep(mending, snode, sources->ids[i]));
    }
    for (size_t i = 0; i < sources->count; i++) {
        tags_status status = tags_delete_node(group, sources->ids[i]);
        TRY(status == TAGS_IN_USE ? TAGS_OK : status); /* a subject's bulk */
    }
    return TAGS_OK;
}

static tags_status sweep_snode(struct mending *mending, tags_id snode)
{
    struct id_list sources = {0};
    tags_info info;
    TRY(tags_get_info(mending->txn->group, snode, &info));
    tags_status status =
        is_destroyed(&info) || info.erased ? TAGS_OK : sweep_all(mending, snode, &sources);
    free(sources.ids);
    return status;
}

tags_status mend_take_apart(struct mending *mending, tags_id root)
{
    TRY(sweep_snode(mending, root));
    for (bool more = true; more;) {
        more = false;
        for (size_t number = FIRST_SNODE; number < mending->count; number++) {
            struct dossier *dossier = &mending->dossiers[number];
            if (is_id(dossier->id) && !dossier->swept) {
                more = dossier->swept = true;
                TRY(sweep_snode(mending, dossier->id));
            }
        }
    }
    return TAGS_OK;
}
