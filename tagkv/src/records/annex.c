#include "annex.h"

#include "../office/office.h"
#include "../text.h"

tags_status annex_of(tagkv_txn *txn, tags_id ns, struct annex *annex)
{
    tags_edge entry;
    *annex = (struct annex){txn_group(txn), txn->db->type, ns, no_id()};
    TRY(catalog_entry(txn, SHELF_ANNEXES, ns, &entry));
    annex->id = entry.dest;
    return TAGS_OK;
}

static tags_status make(tagkv_txn *txn, struct annex *annex)
{
    tags_id shelf;
    const struct secrets *secrets = NULL;
    const struct tally tally = {0};
    catalog_changed(txn);
    TRY(office_secrets(txn, true, &secrets)); /* every copy that has subjects needs them */

    TRY(catalog_shelf(txn, SHELF_ANNEXES, true, &shelf));
    TRY(tags_create_snode(annex->group, TAGS_DEFAULT_MODE, &annex->id));
    TRY(tags_create_edge(annex->group, shelf, shelf_label(txn, annex->keys), annex->id));
    return leaf_put(annex->group, annex->id, annex_label(annex, ANNEX_TALLY), TALLY_MAGIC, &tally,
                    sizeof tally);
}

tags_status annex_open(tagkv_txn *txn, bool create, struct annex *annex)
{
    const tagkv *db = txn->db;
    *annex = annex_unopened(txn);
    if (!txn_is_writing(txn)) {
        tags_info info;
        TRY(db->has_namespace ? catalog_usage(txn, db->keys, &info) : TAGS_OK);
        return db->has_namespace ? annex_of(txn, db->keys, annex) : TAGS_OK;
    }
    TRY(catalog_refresh_rules(txn));
    annex->id = db->rules.annex;
    return create && !is_id(annex->id) ? make(txn, annex) : TAGS_OK;
}

tags_veil veil_of_term(const struct annex *annex, tagkv_term term)
{
    char name[1 + TAGKV_MAX_TEXT];
    name[0] = (char)term.kind;
    return tags_veil_of(annex->group,
                        tags_named(annex->type, name, 1 + text_fold(term.text, name + 1)));
}

tags_veil veil_of_subject(const struct annex *annex, const char *name)
{
    char prefixed[1 + TAGKV_MAX_TEXT];
    size_t size = strnlen(name, TAGKV_MAX_TEXT);
    prefixed[0] = 0; /* which no term's kind is */
    memcpy(prefixed + 1, name, size);
    return tags_veil_of(annex->group, tags_named(annex->type, prefixed, 1 + size));
}

tags_status heading_open(const struct annex *annex, tags_id snode, tags_label label, bool create,
                         tags_id *heading)
{
    *heading = no_id();
    TRY(is_id(snode) ? link_get(annex->group, snode, label, heading) : TAGS_OK);
    if (is_id(*heading) || !create) {
        return TAGS_OK;
    }
    TRY(tags_create_node(annex->group, snode, HEADING_MAGIC, (tags_bytes){0}, heading));
    return tags_create_edge(annex->group, snode, label, *heading);
}

tags_status count_edges(tags_group *group, tags_id source, uint64_t *edges)
{
    tags_info info = {0};
    TRY(is_id(source) ? tags_get_info(group, source, &info) : TAGS_OK);
    *edges = info.edges;
    return TAGS_OK;
}

tags_status heading_prune(const struct annex *annex, tags_id snode, tags_label label,
                          tags_id heading, bool *pruned)
{
    uint64_t edges = 0;
    TRY(count_edges(annex->group, heading, &edges));
    *pruned = edges == 0;
    if (!*pruned) {
        return TAGS_OK;
    }
    TRY(tags_delete_edge(annex->group, snode, label));
    return tags_delete_node(annex->group, heading);
}

tags_status annex_each_subject(const struct annex *annex, subject_visitor *visit, void *context)
{
    for (tags_cursor cursor = {0}; !cursor.done;) {
        tags_edge links[SLICE];
        tags_veil names[SLICE];
        size_t count = 0;
        TRY(tags_list_edges(annex->group, annex->id, &cursor, false, links, SLICE, &count));
        for (size_t i = 0; i < count; i++) {
            names[i] =
                links[i].veiled ? tags_veil_of(annex->group, links[i].label) : (tags_veil){0};
        }
        for (size_t i = 0; i < count; i++) {
            if (links[i].veiled && is_snode(links[i].dest)) {
                TRY(visit(annex, links[i].dest, &names[i], context));
            }
        }
    }
    return TAGS_OK;
}

struct tour {
    annex_visitor *visit;
    void *context;
    tags_id annex;
};

static tags_status visit_annex(tagkv_txn *txn, void *context)
{
    const struct tour *tour = context;
    struct annex annex = annex_unopened(txn);
    annex.id = tour->annex;
    return tour->visit(txn, &annex, tour->context);
}

static tags_status visit_entry(tagkv_txn *txn, const tags_edge *entry, void *context)
{
    struct tour *tour = context;
    tags_id keys = tags_unpack_snode(entry->label.number);
    tags_info info;
    TRY(tags_get_info(txn_group(txn), keys, &info));
    tour->annex = entry->dest;
    return is_destroyed(&info) || info.erased ? TAGS_OK : txn_visit(txn, keys, visit_annex, tour);
}

tags_status annex_each(tagkv_txn *txn, annex_visitor *visit, void *context)
{
    struct tour tour = {.visit = visit, .context = context};
    tags_id shelf;
    TRY(catalog_shelf(txn, SHELF_ANNEXES, false, &shelf));
    return is_id(shelf) ? catalog_each(txn, shelf, visit_entry, &tour) : TAGS_OK;
}
