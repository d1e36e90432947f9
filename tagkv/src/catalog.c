#include "catalog.h"

#include <endian.h>

tags_status catalog_shelf(tagkv_txn *txn, enum shelf shelf, bool create, tags_id *id)
{
    tags_group *group = txn_group(txn);
    tags_label label = tags_numbered(txn->db->type, shelf);
    tags_id root;
    TRY(tags_root(group, &root));
    tags_status status = tags_get_dest(group, root, label, id);
    if (status != TAGS_NOT_FOUND || !create) {
        return status;
    }
    TRY(tags_create_snode(group, TAGS_DEFAULT_MODE, id));
    return tags_create_edge(group, root, label, *id);
}

tags_status catalog_entry(tagkv_txn *txn, enum shelf shelf, tags_id ns, tags_edge *entry)
{
    *entry = (tags_edge){.label = shelf_label(txn, ns)};
    tags_id source;
    tags_status status = catalog_shelf(txn, shelf, false, &source);
    if (status == TAGS_OK) {
        status = tags_follow(txn_group(txn), source, entry, 1);
    }
    return status == TAGS_NOT_FOUND ? TAGS_OK : status;
}

tags_status catalog_remove(tagkv_txn *txn, enum shelf shelf, tags_id ns)
{
    tags_id source;
    tags_status status = catalog_shelf(txn, shelf, false, &source);
    if (status == TAGS_OK) {
        status = tags_delete_edge(txn_group(txn), source, shelf_label(txn, ns));
    }
    return status == TAGS_NOT_FOUND ? TAGS_OK : status;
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
        tags_status status = catalog_shelf(txn, shelf, false, &id);
        if (status == TAGS_NOT_FOUND) {
            continue;
        }
        TRY(status);
        --*named;
        if (shelf == SHELF_ROSTER) {
            TRY(tags_get_info(group, id, &roster));
        }
    }
    *nameless = roster.edges + 1 - *named; /* "default" is not on the roster */
    return TAGS_OK;
}

static tags_status get_usage(tagkv_txn *txn, tags_id ns, tags_info *info)
{
    TRY(explain_read(tags_get_info(txn_group(txn), ns, info)));
    return is_destroyed(info) ? explain_read(TAGS_DENIED) : TAGS_OK;
}

tags_status catalog_describe(tagkv_txn *txn, tags_id ns, tagkv_namespace *description)
{
    tags_info info;
    tags_edge entry;
    struct stored_quota quota = {0};
    TRY(get_usage(txn, ns, &info));
    TRY(catalog_entry(txn, SHELF_QUOTAS, ns, &entry));
    if (entry.found && entry.bytes.size != sizeof quota) {
        return tags_fail(TAGS_DAMAGED, "a namespace's quota is not of the right size");
    }
    if (entry.found) {
        memcpy(&quota, entry.bytes.data, sizeof quota);
    }
    description->keys = info.edges;
    description->bytes = info.bytes;
    description->settings = (tagkv_settings){.max_keys = le64toh(quota.max_keys),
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
    TRY(get_usage(txn, ns, &info));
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
    tagkv_namespace description = {0};
    tags_edge companion;
    TRY(catalog_describe(txn, db->keys, &description));
    TRY(catalog_entry(txn, SHELF_COMPANIONS, db->keys, &companion));
    db->rules = (struct rules){description.settings, companion.found, companion.dest};
    db->rules_epoch = db->shared->epoch;
    return TAGS_OK;
}

void catalog_changed(tagkv_txn *txn)
{
    txn->db->shared->epoch++;
    txn->db->shared->unsettled = true;
}
