/* Checks the graph that catalog.h draws. It trusts the counts, for which tags_check has vouched. */
#include "order/check.h"
#include "access/principal.h"
#include "audit/chain.h"
#include "catalog.h"
#include "records/check.h"

#include <inttypes.h>
#include <stdio.h>

struct inspection {
    tags_reporter *report;
    void *context;
    bool damaged;
    enum shelf shelf;   /* that is being read */
    uint64_t snodes;    /* that have been accounted for */
    uint64_t destroyed; /* namespaces, not yet empty */
};

/* Names a namespace by number, since findings may be logged. */
static void expect(struct inspection *inspection, bool holds, tags_id snode, const char *finding)
{
    char line[160];
    if (!holds && inspection->report != NULL) {
        snprintf(line, sizeof line, "s-node %" PRIu64 ": %s", snode_number(snode), finding);
        inspection->report(inspection->context, line);
    }
    inspection->damaged |= !holds;
}

static tags_status take_census(tagkv_txn *txn, tags_id ns, struct annex *annex,
                               struct annex_census *census)
{
    *census = (struct annex_census){0};
    TRY(annex_of(txn, ns, annex));
    return is_id(annex->id) ? annex_count(annex, census) : TAGS_OK;
}

/* The index or the records of a namespace. In an old copy, either may have lost its key. */
static tags_status check_derived(tagkv_txn *txn, tags_id ns, bool is_living, tags_id snode,
                                 struct inspection *inspection)
{
    struct annex annex;
    struct annex_census census;
    tags_status status = take_census(txn, ns, &annex, &census);
    if (inspection->shelf == SHELF_ANNEXES) {
        inspection->snodes += census.subjects;
    }
    if (status == TAGS_OK && is_living) {
        status = inspection->shelf == SHELF_ANNEXES
                     ? annex_check(&annex, &census)
                     : order_check(&(struct order){txn->group, txn->db->type, ns, snode},
                                   census.has_shut);
    }
    expect(inspection, status != TAGS_DAMAGED, ns, tags_message());
    return status == TAGS_DAMAGED || status == TAGS_ERASED ? TAGS_OK : status;
}

static tags_status check_entry(tagkv_txn *txn, const tags_edge *entry, void *context)
{
    struct inspection *inspection = context;
    tags_id ns = tags_unpack_snode(entry->label.number);
    tags_info owner = {0};
    tags_info dest;
    tags_status status = tags_get_info(txn->group, ns, &owner);
    TRY(status == TAGS_BAD_ID ? TAGS_OK : status);
    TRY(tags_get_info(txn->group, entry->dest, &dest));
    expect(inspection, owner.is_snode && entry->label.name.data == NULL, ns,
           "the catalog has an entry for it, and it is no namespace");
    if (inspection->shelf == SHELF_ROSTER) {
        expect(inspection, tags_same_id(ns, entry->dest), ns, "its roster entry leads elsewhere");
        inspection->destroyed += is_destroyed(&dest);
    } else if (inspection->shelf == SHELF_QUOTAS) {
        expect(inspection, dest.size == sizeof(struct stored_quota), ns, "its quota is malformed");
    } else {
        unsigned doomed = inspection->shelf == SHELF_COMPANIONS ? owner.mode & TAGS_DOOMED : 0;
        bool secure = dest.is_snode && dest.mode == (TAGS_DEFAULT_MODE | doomed);
        expect(inspection, secure, ns, "its companion or annex is not a secure s-node");
        inspection->snodes++;
        if (secure && owner.is_snode) {
            return check_derived(txn, ns, !is_destroyed(&owner), entry->dest, inspection);
        }
    }
    return TAGS_OK;
}

static tags_status check_principal(const char *name, const tags_edge *edge, void *context)
{
    (void)name;
    (void)context;
    return principal_decode(edge, &(struct principal){0});
}

static tags_status read_office(tagkv_txn *txn)
{
    struct policy policy;
    struct chain chain;
    TRY(office_policy(txn, &policy));
    TRY(office_each_named(txn, PRINCIPAL_PREFIX, check_principal, NULL));
    return policy.audit != TAGKV_UNAUDITED ? chain_open(txn, &chain) : TAGS_OK;
}

/* Whether the log is true is for tagkv_verify_audit to say. */
static tags_status check_office(tagkv_txn *txn, tags_id office, struct inspection *inspection)
{
    tags_status status = inspection->shelf == SHELF_OFFICE ? read_office(txn) : TAGS_OK;
    expect(inspection, status != TAGS_DAMAGED, office, tags_message());
    return status == TAGS_DAMAGED ? TAGS_OK : status;
}

static tags_status check_root_edge(tagkv_txn *txn, const tags_edge *edge, void *context)
{
    struct inspection *inspection = context;
    bool is_shelf = edge->label.name.data == NULL;
    tags_info info;
    tags_edge entry;
    TRY(tags_get_info(txn->group, edge->dest, &info));
    if (!info.is_snode || edge->label.type != txn->db->type ||
        (is_shelf && edge->label.number >= SHELF_COUNT)) {
        expect(inspection, false, edge->dest, "the root has a stray edge to it");
        return TAGS_OK;
    }
    inspection->snodes++;
    if (is_shelf) {
        inspection->shelf = (enum shelf)edge->label.number;
        return inspection->shelf < SHELF_OFFICE
                   ? catalog_each(txn, edge->dest, check_entry, inspection)
                   : check_office(txn, edge->dest, inspection);
    }
    TRY(catalog_entry(txn, SHELF_ROSTER, edge->dest, &entry));
    expect(inspection, entry.found != tags_same_id(edge->dest, txn->db->keys), edge->dest,
           "the roster is wrong about this namespace");
    expect(inspection, (info.mode | TAGS_SECURE | TAGS_MARKED) == LIVING_MODE, edge->dest,
           "a namespace has a name, and cannot be read and written");
    expect(inspection, info.nodes == info.edges, edge->dest,
           "a namespace has something other than pairs");
    return TAGS_OK;
}

/* The store's counts come from just before and after the snapshot, which lies between them. */
static tags_status check_catalog(tagkv_txn *txn, const tags_stats *before,
                                 struct inspection *inspection)
{
    tags_stats after;
    tags_id root;
    uint64_t named = 0;
    uint64_t nameless = 0;
    TRY(tags_get_stats(txn->db->store, &after));
    TRY(tags_root(txn->group, &root));
    TRY(catalog_each(txn, root, check_root_edge, inspection));
    if (txn->db->has_namespace) {
        TRY(catalog_count(txn, &named, &nameless));
    }
    uint64_t snodes = 1 + inspection->snodes + inspection->destroyed;
    expect(inspection, after.edge_types == txn->db->has_namespace, root,
           "the default namespace is missing, or an edge type is not that of the keys");
    expect(inspection, nameless == inspection->destroyed, root, "a namespace has lost its name");
    expect(inspection, snodes == after.snodes || before->snodes != after.snodes || after.has_erased,
           root, "an s-node is not in the catalog");
    return TAGS_OK;
}

tags_status tagkv_check_graph(tags_store *store, tags_reporter *report, void *context)
{
    struct inspection inspection = {.report = report, .context = context};
    tagkv db = {.store = store};
    tagkv_txn txn;
    tags_stats stats;
    tags_status status = tagkv_find_namespace(&db);
    TRY(status == TAGS_NOT_FOUND ? TAGS_OK : status);
    db.has_namespace = status == TAGS_OK;
    TRY(tags_get_stats(store, &stats));
    TRY(tagkv_begin_read(&db, &txn));
    TRY(txn_finish(&txn, check_catalog(&txn, &stats, &inspection)));
    return inspection.damaged ? tags_fail(TAGS_DAMAGED, "the graph is not that of a tagkv store")
                              : TAGS_OK;
}
