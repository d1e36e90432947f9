#include "catalog.h"

#include "leaf.h"

#include <endian.h>

tags_status catalog_shelf(tagkv_txn *txn, enum shelf shelf, bool create, tags_id *id)
{
    tags_group *group = txn_group(txn);
    tags_label label = tags_numbered(txn->db->type, shelf);
    tags_id root;
    *id = no_id();
    if (txn->db->type == 0) { /* the store's creator was killed */
        return TAGS_OK;
    }
    TRY(tags_root(group, &root));
    TRY(link_get(group, root, label, id));
    if (is_id(*id) || !create) {
        return TAGS_OK;
    }
    TRY(tags_create_snode(group, TAGS_DEFAULT_MODE, id));
    return tags_create_edge(group, root, label, *id);
}

/* Messages leave the name out: they may be logged, and the caller knows it. */
tags_status catalog_find(tagkv_txn *txn, tags_bytes name, tags_id *ns)
{
    if (name.size == 0 || name.size > TAGKV_MAX_NAMESPACE_NAME) {
        return tags_fail(name.size == 0 ? TAGS_INVALID : TAGS_LIMIT,
                         "a namespace's name has 1 to %d bytes, not %zu", TAGKV_MAX_NAMESPACE_NAME,
                         name.size);
    }
    tags_id root;
    TRY(tags_root(txn_group(txn), &root));
    tags_status status = txn->db->has_namespace
                             ? tags_get_dest(txn_group(txn), root, key_label(txn->db, name), ns)
                             : TAGS_NOT_FOUND;
    return status == TAGS_NOT_FOUND ? tags_fail(status, "no such namespace") : status;
}

tags_status catalog_entry(tagkv_txn *txn, enum shelf shelf, tags_id ns, tags_edge *entry)
{
    *entry = (tags_edge){.label = shelf_label(txn, ns)};
    tags_id source;
    TRY(catalog_shelf(txn, shelf, false, &source));
    return is_id(source) ? tags_follow(txn_group(txn), source, entry, 1) : TAGS_OK;
}

tags_status catalog_remove(tagkv_txn *txn, enum shelf shelf, tags_id ns)
{
    tags_id source;
    TRY(catalog_shelf(txn, shelf, false, &source));
    return is_id(source) ? edge_remove(txn_group(txn), source, shelf_label(txn, ns)) : TAGS_OK;
}

tags_status catalog_each(tagkv_txn *txn, tags_id source, edge_visitor *visit, void *context)
{
    for (tags_cursor cursor = {0}; !cursor.done;) {
        tags_edge edges[SLICE];
        size_t count = 0;
        TRY(tags_list_edges(txn_group(txn), source, &cursor, false, edges, SLICE, &count));
        for (size_t i = 0; i < count; i++) {
            TRY(visit(txn, &edges[i], context));
        }
    }
    return TAGS_OK;
}

tags_status catalog_count(tagkv_txn *txn, uint64_t *named, uint64_t *nameless)
{
    tags_group *group = txn_group(txn);
    tags_id id;
    tags_info root;
    tags_info roster = {0};
    TRY(tags_root(group, &id));
    TRY(tags_get_info(group, id, &root));
    *named = root.edges;
    for (enum shelf shelf = 0; shelf < SHELF_COUNT; shelf++) {
        TRY(catalog_shelf(txn, shelf, false, &id));
        *named -= is_id(id);
        if (shelf == SHELF_ROSTER && is_id(id)) {
            TRY(tags_get_info(group, id, &roster));
        }
    }
    *nameless = roster.edges + 1 - *named; /* "default" is not on the roster */
    return TAGS_OK;
}

tags_status catalog_usage(tagkv_txn *txn, tags_id ns, tags_info *info)
{
    TRY(explain_read(tags_get_info(txn_group(txn), ns, info)));
    return is_destroyed(info) ? explain_read(TAGS_DENIED) : TAGS_OK;
}

tags_status catalog_settings(tagkv_txn *txn, tags_id ns, tagkv_settings *settings)
{
    tags_info info;
    tags_edge entry;
    struct stored_quota quota = {0};
    TRY(catalog_usage(txn, ns, &info));
    TRY(catalog_entry(txn, SHELF_QUOTAS, ns, &entry));
    if (entry.found && entry.bytes.size != sizeof quota) {
        return tags_fail(TAGS_DAMAGED, "a namespace's quota is not of the right size");
    }
    if (entry.found) {
        memcpy(&quota, entry.bytes.data, sizeof quota);
    }
    *settings = (tagkv_settings){.max_keys = le64toh(quota.max_keys),
                                 .max_bytes = le64toh(quota.max_bytes),
                                 .insecure = (info.mode & TAGS_SECURE) == 0};
    return TAGS_OK;
}

tags_status catalog_set(tagkv_txn *txn, tags_id ns, const tagkv_settings *settings)
{
    tags_group *group = txn_group(txn);
    catalog_changed(txn);
    TRY(tags_set_mode(group, ns, settings->insecure ? LIVING_MODE ^ TAGS_SECURE : LIVING_MODE));
    if (settings->max_keys == 0 && settings->max_bytes == 0) {
        return catalog_remove(txn, SHELF_QUOTAS, ns);
    }
    struct stored_quota quota = {htole64(settings->max_keys), htole64(settings->max_bytes)};
    tags_id shelf;
    TRY(catalog_shelf(txn, SHELF_QUOTAS, true, &shelf));
    return tags_put_leaf(group, shelf, shelf_label(txn, ns), VALUE_MAGIC,
                         (tags_bytes){&quota, sizeof quota}, NULL);
}

tags_status catalog_companion(tagkv_txn *txn, bool create, tags_id *companion)
{
    tags_id ns = txn->db->keys;
    tags_info info;
    tags_edge entry;
    if (!txn->db->has_namespace) {
        return TAGS_NOT_FOUND;
    }
    TRY(catalog_usage(txn, ns, &info));
    TRY(catalog_entry(txn, SHELF_COMPANIONS, ns, &entry));
    *companion = entry.dest;
    if (entry.found || !create) {
        return entry.found ? TAGS_OK : TAGS_NOT_FOUND;
    }
    tags_id shelf;
    TRY(catalog_shelf(txn, SHELF_COMPANIONS, true, &shelf));
    TRY(tags_create_snode(txn_group(txn), TAGS_DEFAULT_MODE, companion));
    catalog_changed(txn);
    return tags_create_edge(txn_group(txn), shelf, entry.label, *companion);
}

tags_status catalog_load_rules(tagkv_txn *txn)
{
    tagkv *db = txn->db;
    tagkv_settings settings = {0};
    tags_edge companion;
    tags_edge annex;
    TRY(catalog_settings(txn, db->keys, &settings));
    TRY(catalog_entry(txn, SHELF_ANNEXES, db->keys, &annex));
    TRY(catalog_entry(txn, SHELF_COMPANIONS, db->keys, &companion));
    db->rules = (struct rules){settings, companion.found, companion.dest, annex.dest};
    db->rules_epoch = db->shared->epoch;
    return TAGS_OK;
}

void catalog_changed(tagkv_txn *txn)
{
    txn->db->shared->epoch++;
    txn->db->shared->unsettled = true;
}
