#include "outbox.h"

#include "../keeper.h"
#include "../records/annex.h"

struct outbox {
    struct annex view; /* of no namespace; headings need only its group and type */
    tags_id office;
    tags_id heading; /* no_id() while it is empty */
};

static tags_status open_outbox(tagkv_txn *txn, bool create, struct outbox *box)
{
    *box = (struct outbox){.view = annex_unopened(txn)};
    TRY(catalog_shelf(txn, SHELF_OFFICE, create, &box->office));
    return heading_open(&box->view, box->office, annex_label(&box->view, OFFICE_OUTBOX), create,
                        &box->heading);
}

static tags_status prune(const struct outbox *box)
{
    return heading_prune(&box->view, box->office, annex_label(&box->view, OFFICE_OUTBOX),
                         box->heading, &(bool){false});
}

static tags_veil veil_of(const uint8_t hash[NOTICE_HASH_BYTES])
{
    tags_veil veil;
    memcpy(veil.bytes, hash, sizeof veil.bytes);
    return veil;
}

tags_status outbox_add(tagkv_txn *txn, const struct notice *notice)
{
    struct outbox box;
    tags_veil veil = veil_of(notice->stored.hash);
    TRY(open_outbox(txn, true, &box));
    TRY(leaf_put(box.view.group, box.heading, tags_veiled(box.view.type, &veil), 0, &notice->stored,
                 notice->size));
    return keeper_expect_notices(txn->db);
}

tags_status outbox_count(tagkv_txn *txn, uint64_t *count)
{
    struct outbox box;
    TRY(open_outbox(txn, false, &box));
    return count_edges(box.view.group, box.heading, count);
}

tags_status outbox_take(tagkv_txn *txn, const uint8_t hash[NOTICE_HASH_BYTES], bool *found)
{
    struct outbox box;
    tags_veil veil = veil_of(hash);
    tags_change change = {.label = tags_veiled(txn->db->type, &veil), .remove = true};
    TRY(open_outbox(txn, false, &box));
    TRY(is_id(box.heading) ? tags_apply(box.view.group, box.heading, &change, 1) : TAGS_OK);
    *found = change.found;
    return *found ? prune(&box) : TAGS_OK;
}

struct tour {
    notice_visitor *visit;
    void *context;
};

static tags_status visit_edge(tagkv_txn *txn, const tags_edge *edge, void *context)
{
    const struct tour *tour = context;
    tags_bytes bytes;
    struct notice notice;
    TRY(tags_read(txn_group(txn), edge->dest, 0, &bytes));
    TRY(notice_decode(bytes, &notice));
    return tour->visit(&notice, tour->context);
}

tags_status outbox_each(tagkv_txn *txn, notice_visitor *visit, void *context)
{
    struct outbox box;
    TRY(open_outbox(txn, false, &box));
    return is_id(box.heading)
               ? catalog_each(txn, box.heading, visit_edge, &(struct tour){visit, context})
               : TAGS_OK;
}

static tags_status remove_edge(tagkv_txn *txn, const tags_edge *edge, void *heading)
{
    return tags_delete_edge(txn_group(txn), *(tags_id *)heading, edge->label);
}

tags_status outbox_clear(tagkv_txn *txn)
{
    struct outbox box;
    TRY(open_outbox(txn, false, &box));
    if (!is_id(box.heading)) {
        return TAGS_OK;
    }
    TRY(catalog_each(txn, box.heading, remove_edge, &box.heading));
    return prune(&box);
}
