/* What the owner does with namespaces, and the statistics of each. */
#include "destroy.h"

#include <stdlib.h>

static tags_status check_request(const tagkv *owner, tags_bytes name)
{
    TRY(require_owner(owner));
    if (name.size == 0 || name.size > TAGKV_MAX_NAMESPACE_NAME) {
        return tags_fail(name.size == 0 ? TAGS_INVALID : TAGS_LIMIT,
                         "a namespace's name has 1 to %d bytes, not %zu", TAGKV_MAX_NAMESPACE_NAME,
                         name.size);
    }
    return TAGS_OK;
}

/* Messages leave the name out: they may be logged, and the caller knows it. */
static tags_status find(tagkv_txn *txn, tags_bytes name, tags_id *ns)
{
    tags_id root;
    TRY(tags_root(txn->group, &root));
    tags_status status = txn->db->has_namespace
                             ? tags_get_dest(txn->group, root, key_label(txn->db, name), ns)
                             : TAGS_NOT_FOUND;
    return status == TAGS_NOT_FOUND ? tags_fail(status, "no such namespace") : status;
}

static tags_status create(tagkv_txn *txn, tags_bytes name, const tagkv_settings *settings)
{
    tags_group *group = txn->group;
    tags_id root;
    tags_id roster;
    tags_id ns;
    tags_status status = find(txn, name, &ns);
    if (status != TAGS_NOT_FOUND) {
        return status == TAGS_OK ? tags_fail(TAGS_EXISTS, "the namespace already exists") : status;
    }
    TRY(tags_root(group, &root));
    TRY(catalog_shelf(txn, SHELF_ROSTER, true, &roster));
    TRY(tags_create_snode(group, LIVING_MODE, &ns));
    TRY(tags_create_edge(group, root, key_label(txn->db, name), ns));
    TRY(tags_create_edge(group, roster, shelf_label(txn, ns), ns));
    return settings == NULL ? TAGS_OK : catalog_set(txn, ns, settings);
}

tags_status tagkv_create_namespace(tagkv *owner, tags_bytes name, const tagkv_settings *settings)
{
    tagkv_txn txn;
    TRY(check_request(owner, name));
    TRY(tagkv_begin(owner, &txn));
    return txn_finish(&txn, create(&txn, name, settings));
}

tags_status tagkv_txn_open_namespace(tagkv_txn *txn, tags_bytes name, bool or_create, tagkv **ns)
{
    *ns = NULL;
    tagkv *owner = txn->db;
    tagkv_txn direct = {.db = owner, .group = txn_group(txn)};
    tags_id keys = {0};
    TRY(check_request(owner, name));
    tags_status status = find(&direct, name, &keys);
    if (status == TAGS_NOT_FOUND && or_create) {
        TRY(create(&direct, name, NULL));
        catalog_changed(&direct); /* after an abort, the handle must find that it is gone */
        status = find(&direct, name, &keys);
    }
    TRY(status);
    *ns = malloc(sizeof **ns);
    if (*ns == NULL) {
        return TAGS_NO_MEMORY;
    }
    **ns = (tagkv){.store = owner->store,
                   .shared = owner->shared,
                   .has_namespace = true,
                   .keys = keys,
                   .type = owner->type};
    order_state_init(&(*ns)->order);
    atomic_fetch_add(&owner->shared->tenants, 1);
    return TAGS_OK;
}

tags_status tagkv_open_namespace(tagkv *owner, tags_bytes name, tagkv **ns)
{
    *ns = NULL;
    tagkv_txn txn;
    TRY(tagkv_begin_read(owner, &txn));
    tags_status status = tagkv_txn_open_namespace(&txn, name, false, ns);
    tagkv_abort(&txn);
    return status;
}

tags_status tagkv_set_namespace(tagkv *owner, tags_bytes name, const tagkv_settings *settings)
{
    const tagkv_settings defaults = {0};
    tagkv_txn txn;
    tags_id ns = {0};
    TRY(check_request(owner, name));
    TRY(tagkv_begin(owner, &txn));
    tags_status status = find(&txn, name, &ns);
    if (status == TAGS_OK) {
        status = catalog_set(&txn, ns, settings == NULL ? &defaults : settings);
    }
    return txn_finish(&txn, status);
}

static tags_status hide(tagkv_txn *txn, tags_bytes name, tags_id *ns)
{
    TRY(find(txn, name, ns));
    if (tags_same_id(*ns, txn->db->keys)) {
        return tags_fail(TAGS_INVALID, "the default namespace cannot be destroyed");
    }
    return destroy_begin(txn, name, *ns);
}

tags_status tagkv_destroy_namespace(tagkv *owner, tags_bytes name)
{
    tagkv_txn txn;
    tags_id ns = {0};
    TRY(check_request(owner, name));
    TRY(tagkv_begin(owner, &txn));
    TRY(txn_finish(&txn, hide(&txn, name, &ns)));
    TRY(destroy_contents(owner, ns));
    return destroy_finish(owner); /* so that the next sync knows that nothing is left */
}

struct listing {
    tagkv_namespace_visitor *visit;
    void *context;
};

static tags_status list_one(tagkv_txn *txn, const tags_edge *edge, void *context)
{
    const struct listing *listing = context;
    tagkv_namespace ns = {.name = edge->label.name};
    if (ns.name.data == NULL) { /* a shelf */
        return TAGS_OK;
    }
    TRY(catalog_describe(txn, edge->dest, &ns));
    return listing->visit(listing->context, &ns);
}

static tags_status list(tagkv *db, tagkv_namespace_visitor *visit, void *context)
{
    tagkv_txn txn;
    tags_id root;
    TRY(tagkv_begin_read(db, &txn));
    tags_status status = tags_root(txn.group, &root);
    if (status == TAGS_OK) {
        status = catalog_each(&txn, root, list_one, &(struct listing){visit, context});
    }
    return txn_finish(&txn, status);
}

tags_status tagkv_list_namespaces(tagkv *owner, tagkv_namespace_visitor *visit, void *context)
{
    TRY(require_owner(owner));
    return list(owner, visit, context);
}

static tags_status sum(tags_store *store, tagkv_namespace_visitor *add, uint64_t *total)
{
    tagkv db = {.store = store};
    *total = 0;
    tags_status status = tagkv_find_namespace(&db);
    return status == TAGS_OK ? list(&db, add, total) : status == TAGS_NOT_FOUND ? TAGS_OK : status;
}

static tags_status add_keys(void *total, const tagkv_namespace *ns)
{
    *(uint64_t *)total += ns->keys;
    return TAGS_OK;
}

static tags_status add_one(void *total, const tagkv_namespace *ns)
{
    (void)ns;
    ++*(uint64_t *)total;
    return TAGS_OK;
}

tags_status tagkv_count_keys(tags_store *store, uint64_t *keys)
{
    return sum(store, add_keys, keys);
}

tags_status tagkv_count_namespaces(tags_store *store, uint64_t *namespaces)
{
    return sum(store, add_one, namespaces);
}

static tags_status measure(tagkv_txn *txn, tagkv_stats *stats)
{
    tagkv_namespace ns = {0};
    uint64_t nameless = 0;
    TRY(catalog_describe(txn, txn->db->keys, &ns));
    stats->keys = ns.keys;
    stats->bytes = ns.bytes;
    stats->settings = ns.settings;
    return is_owner(txn->db) ? catalog_count(txn, &stats->namespaces, &nameless) : TAGS_OK;
}

tags_status tagkv_get_stats(tagkv *db, tagkv_stats *stats)
{
    *stats = (tagkv_stats){0};
    if (is_owner(db)) {
        TRY(tags_get_stats(db->store, &stats->store));
    }
    if (!db->has_namespace) {
        return TAGS_OK;
    }
    tagkv_txn txn;
    TRY(tagkv_begin_read(db, &txn));
    return txn_finish(&txn, measure(&txn, stats));
}
