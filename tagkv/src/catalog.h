/*
 * The graph:
 *
 *     root --name--> namespace s-node --key--> leaf that holds the value
 *          --#0--> roster     --#ID--> namespace s-node, for each but "default"
 *          --#1--> quotas     --#ID--> leaf that holds a struct stored_quota
 *          --#2--> companions --#ID--> s-node that holds what is derived from the keys
 *          --#3--> annexes    --#ID--> s-node that finds the namespace's records
 *          --#4--> office
 *          --#5--> log
 *
 * The numbered s-nodes are the shelves, each made when it is first needed. layout.h has the last
 * three. An ID is a namespace's, packed, so a name is stored once. A namespace's s-node holds one
 * leaf for each key and nothing else, so the counts that libtags keeps for it are its usage.
 *
 * Destroying a namespace deletes its name and takes reading and writing out of its mode. That needs
 * no space, and shuts out every handle. The roster keeps it within reach until it is empty, and
 * TAGS_DOOMED keeps it out of copies. TAGS_MARKED tells a living one whose name is damaged from a
 * destroyed one whose mode is.
 */
#ifndef TAGKV_CATALOG_H
#define TAGKV_CATALOG_H

#include "transaction.h"

enum shelf {
    SHELF_ROSTER,
    SHELF_QUOTAS,
    SHELF_COMPANIONS,
    SHELF_ANNEXES,
    SHELF_OFFICE,
    SHELF_LOG,
    SHELF_COUNT
};

#define LIVING_MODE (TAGS_DEFAULT_MODE | TAGS_MARKED)

/* Little-endian. */
struct stored_quota {
    uint64_t max_keys;
    uint64_t max_bytes;
};
_Static_assert(sizeof(struct stored_quota) == 16, "the file format");

static inline tags_label shelf_label(const tagkv_txn *txn, tags_id ns)
{
    return tags_numbered(txn->db->type, tags_pack_snode(ns));
}

static inline uint64_t snode_number(tags_id snode)
{
    return tags_pack_snode(snode) & ((UINT64_C(1) << 26) - 1);
}

static inline bool is_destroyed(const tags_info *ns)
{
    return (ns->mode & TAGS_READ) == 0;
}

/* Gives no_id() if the shelf has not been made, unless `create`. */
tags_status catalog_shelf(tagkv_txn *txn, enum shelf shelf, bool create, tags_id *id);

/* Checks a namespace's name and finds it, or TAGS_NOT_FOUND. */
tags_status catalog_find(tagkv_txn *txn, tags_bytes name, tags_id *ns);

/* Looks up a namespace's entry. One that is missing is no error. */
tags_status catalog_entry(tagkv_txn *txn, enum shelf shelf, tags_id ns, tags_edge *entry);

/* Deletes that entry, if there is one. */
tags_status catalog_remove(tagkv_txn *txn, enum shelf shelf, tags_id ns);

typedef tags_status edge_visitor(tagkv_txn *txn, const tags_edge *edge, void *context);

/* Visits each edge of `source`, until a visit returns anything but TAGS_OK. */
tags_status catalog_each(tagkv_txn *txn, tags_id source, edge_visitor *visit, void *context);

/* Counts the namespaces that have names, and those that are only on the roster. */
tags_status catalog_count(tagkv_txn *txn, uint64_t *named, uint64_t *nameless);

/* These two return TAGS_BAD_ID if the namespace has been destroyed. */
tags_status catalog_usage(tagkv_txn *txn, tags_id ns, tags_info *info);
tags_status catalog_settings(tagkv_txn *txn, tags_id ns, tagkv_settings *settings);

tags_status catalog_set(tagkv_txn *txn, tags_id ns, const tagkv_settings *settings);

/*
 * The companion of the transaction's namespace: a secure s-node, for leaves only, that counts
 * towards no quota and is destroyed with the namespace. TAGS_NOT_FOUND if none, unless `create`.
 */
tags_status catalog_companion(tagkv_txn *txn, bool create, tags_id *companion);

tags_status catalog_load_rules(tagkv_txn *txn);

/* Brings the handle's `rules` up to date. For writing transactions only. */
static inline tags_status catalog_refresh_rules(tagkv_txn *txn)
{
    return txn->db->rules_epoch == txn->db->shared->epoch ? TAGS_OK : catalog_load_rules(txn);
}

/* Makes every handle load its rules again, both now and after this writing transaction. */
void catalog_changed(tagkv_txn *txn);

#endif
