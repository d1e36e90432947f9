/* What the owner does with namespaces, and the statistics of each. */
#include "access/gate.h"
#include "audit/log.h"
#include "destroy.h"
#include "office/ledger.h"
#include "office/outbox.h"
#include "records/erase.h"
#include "records/tally.h"
#include "text.h"

#include <inttypes.h>
#include <stdlib.h>

static tags_status configure(tagkv_txn *txn, tags_id ns, const tagkv_settings *settings)
{
    TRY(catalog_set(txn, ns, settings));
    return audit_rule(txn, ns, "quota of %" PRIu64 " keys and %" PRIu64 " bytes%s",
                      settings->max_keys, settings->max_bytes,
                      settings->insecure ? "; insecure" : "");
}

static tags_status create(tagkv_txn *txn, tags_bytes name, const tagkv_settings *settings)
{
    tags_group *group = txn_group(txn);
    tags_id root;
    tags_id roster;
    tags_id ns;
    tags_status status = catalog_find(txn, name, &ns);
    if (status != TAGS_NOT_FOUND) {
        return status == TAGS_OK ? tags_fail(TAGS_EXISTS, "the namespace already exists") : status;
    }
    TRY(tags_root(group, &root));
    TRY(catalog_shelf(txn, SHELF_ROSTER, true, &roster));
    TRY(tags_create_snode(group, LIVING_MODE, &ns));
    TRY(tags_create_edge(group, root, key_label(txn->db, name), ns));
    TRY(tags_create_edge(group, roster, shelf_label(txn, ns), ns));
    TRY(audit_rule(txn, ns, "namespace created"));
    return settings == NULL ? TAGS_OK : configure(txn, ns, settings);
}

tags_status tagkv_create_namespace(tagkv *owner, tags_bytes name, const tagkv_settings *settings)
{
    tagkv_txn txn;
    TRY(require_owner(owner));
    TRY(tagkv_begin(owner, &txn));
    return txn_finish(&txn, create(&txn, name, settings));
}

/* Its purpose lies just after it. */
static tags_status make_handle(tagkv *owner, tags_id keys, const char *purpose, tagkv **ns)
{
    size_t size = purpose != NULL ? strlen(purpose) + 1 : 0;
    *ns = malloc(sizeof **ns + size);
    if (*ns == NULL) {
        return TAGS_NO_MEMORY;
    }
    handle_init(*ns, owner, keys);
    (*ns)->purpose = purpose != NULL ? memcpy(*ns + 1, purpose, size) : NULL;
    atomic_fetch_add(&owner->shared->tenants, 1);
    return TAGS_OK;
}

tags_status tagkv_txn_open_namespace(tagkv_txn *txn, tags_bytes name, bool or_create, tagkv **ns)
{
    *ns = NULL;
    tags_id keys = {0};
    TRY(require_owner(txn->db));
    tags_status status = catalog_find(txn, name, &keys);
    if (status == TAGS_NOT_FOUND && or_create) {
        TRY(create(txn, name, NULL));
        catalog_changed(txn); /* after an abort, the handle must find that it is gone */
        status = catalog_find(txn, name, &keys);
    }
    TRY(status);
    return make_handle(txn->db, keys, NULL, ns);
}

tags_status tagkv_open_namespace(tagkv *owner, tags_bytes name, tagkv **ns)
{
    return tagkv_open_as(owner, NULL, name, NULL, ns);
}

static tags_status admit(tagkv *owner, const char *principal, tags_id keys, const char *purpose,
                         tagkv **handle)
{
    TRY(is_id(keys) ? make_handle(owner, keys, purpose, handle) : TAGS_OK);
    tags_status status = is_id(keys) ? actor_attach(*handle, principal) : TAGS_DENIED;
    if (status == TAGS_OK) {
        return TAGS_OK;
    }
    tagkv_detach(*handle);
    *handle = NULL;
    if (status == TAGS_DENIED || status == TAGS_BAD_ID) {
        status = tags_fail(TAGS_DENIED, "'%s' has no grant for such a namespace", principal);
    }
    return audit_alone(owner, (struct lone_event){TAGKV_ACT_LOGIN, principal, keys, "namespace"},
                       status);
}

tags_status tagkv_open_as(tagkv *owner, const char *principal, tags_bytes ns, const char *purpose,
                          tagkv **handle)
{
    tagkv_txn txn;
    tags_id keys = no_id();
    *handle = NULL;
    TRY(require_owner(owner));
    TRY(principal != NULL ? text_check(principal, "principal") : TAGS_OK);
    TRY(purpose != NULL ? text_check(purpose, "purpose") : TAGS_OK);
    TRY(tagkv_begin_read(owner, &txn));
    tags_status status = txn_finish(&txn, catalog_find(&txn, ns, &keys));
    if (principal == NULL || strcmp(principal, TAGKV_OWNER) == 0) {
        return status != TAGS_OK ? status : make_handle(owner, keys, purpose, handle);
    }
    TRY(status == TAGS_NOT_FOUND ? TAGS_OK : status);
    return admit(owner, principal, keys, purpose, handle);
}

tags_status tagkv_set_namespace(tagkv *owner, tags_bytes name, const tagkv_settings *settings)
{
    const tagkv_settings defaults = {0};
    tagkv_txn txn;
    tags_id ns = {0};
    TRY(require_owner(owner));
    TRY(tagkv_begin(owner, &txn));
    tags_status status = catalog_find(&txn, name, &ns);
    if (status == TAGS_OK) {
        status = configure(&txn, ns, settings == NULL ? &defaults : settings);
    }
    return txn_finish(&txn, status);
}

/* Destroying must work on a full disk. If the ledger has no room, *unposted keeps the notice. */
static tags_status note_erasure(tagkv_txn *txn, tags_id ns, struct notice *unposted)
{
    tagkv_txn noting;
    TRY(txn_visit(txn, ns, erase_notice_for_all, unposted));
    if (unposted->size == 0) {
        return TAGS_OK;
    }
    TRY(tagkv_txn_nest(txn, &noting));
    tags_status status =
        txn_finish(&noting, ledger_append(&noting, unposted, &(uint64_t){0}, &(bool){false}));
    unposted->size = status == TAGS_FULL ? unposted->size : 0;
    return status == TAGS_FULL ? TAGS_OK : status;
}

/* In the room that the namespace has left. */
static tags_status note_erasure_late(tagkv *owner, const struct notice *notice)
{
    tagkv_txn txn;
    (void)tags_sync(owner->store); /* if that frees too little, the next call says so */
    TRY(tagkv_begin(owner, &txn));
    tags_status status = txn_finish(&txn, outbox_add(&txn, notice));
    return status == TAGS_OK
               ? TAGS_OK
               : tags_fail(
                     status,
                     "the namespace is destroyed, but a restore would bring its subjects back: %s",
                     tags_message());
}

static tags_status hide(tagkv_txn *txn, tags_bytes name, tags_id *ns, struct notice *unposted)
{
    TRY(catalog_find(txn, name, ns));
    if (tags_same_id(*ns, txn->db->keys)) {
        return tags_fail(TAGS_INVALID, "the default namespace cannot be destroyed");
    }
    TRY(note_erasure(txn, *ns, unposted));
    TRY(audit_rule(txn, *ns, "namespace destroyed"));
    return destroy_begin(txn, name, *ns);
}

tags_status tagkv_destroy_namespace(tagkv *owner, tags_bytes name)
{
    tagkv_txn txn;
    tags_id ns = {0};
    struct notice unposted = {0};
    TRY(require_owner(owner));
    TRY(tagkv_begin(owner, &txn));
    TRY(txn_finish(&txn, hide(&txn, name, &ns, &unposted)));
    TRY(destroy_contents(owner, ns));
    TRY(destroy_finish(owner)); /* so that the next sync knows that nothing is left */
    return unposted.size > 0 ? note_erasure_late(owner, &unposted) : TAGS_OK;
}

struct listing {
    tagkv_namespace_visitor *visit;
    void *context;
};

/* In an old copy, one that has lost its key is being or has been destroyed. */
static tags_status describe(tagkv_txn *txn, tags_id id, tagkv_namespace *ns)
{
    struct usage usage = {0};
    TRY(catalog_settings(txn, id, &ns->settings));
    tags_status status = usage_visible(txn, id, &usage);
    ns->keys = usage.keys;
    ns->bytes = usage.bytes;
    return status == TAGS_ERASED ? TAGS_OK : status;
}

static tags_status list_one(tagkv_txn *txn, const tags_edge *edge, void *context)
{
    const struct listing *listing = context;
    tagkv_namespace ns = {.name = edge->label.name};
    if (ns.name.data == NULL) { /* a shelf */
        return TAGS_OK;
    }
    TRY(describe(txn, edge->dest, &ns));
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
    struct database database;
    tags_stats stats;
    *total = 0;
    TRY(tags_get_stats(store, &stats));
    database_init(&database, store);
    database.shared.has_erased = stats.has_erased;
    tags_status status = tagkv_find_namespace(&database.handle);
    status = status == TAGS_OK          ? list(&database.handle, add, total)
             : status == TAGS_NOT_FOUND ? TAGS_OK
                                        : status;
    database_destroy(&database);
    return status;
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

static tags_status may_count(tagkv_txn *txn)
{
    return audit_settle(txn, gate_pass(txn, TAGKV_MAY_READ, TAGKV_ACT_LIST, &(struct permit){0}));
}

tags_status tagkv_txn_count(tagkv_txn *txn, uint64_t *keys)
{
    tagkv_namespace ns = {0};
    TRY(may_count(txn));
    TRY(txn->db->has_namespace ? describe(txn, txn->db->keys, &ns) : TAGS_OK);
    *keys = ns.keys;
    return TAGS_OK;
}

static tags_status measure(tagkv_txn *txn, tagkv_stats *stats)
{
    tagkv_namespace ns = {0};
    uint64_t nameless = 0;
    TRY(may_count(txn));
    TRY(describe(txn, txn->db->keys, &ns));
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
