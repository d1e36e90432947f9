#include "office.h"

#include "../crypto.h"
#include "../leaf.h"
#include "../text.h"

static tags_status look_up(tagkv_txn *txn, tags_edge *edge)
{
    tags_id office = no_id();
    edge->found = false;
    TRY(catalog_shelf(txn, SHELF_OFFICE, false, &office));
    return is_id(office) ? tags_follow(txn_group(txn), office, edge, 1) : TAGS_OK;
}

static tags_status store(tagkv_txn *txn, tags_label label, uint32_t magic, const tags_bytes *bytes)
{
    tags_id office;
    TRY(catalog_shelf(txn, SHELF_OFFICE, true, &office));
    return bytes == NULL ? edge_remove(txn_group(txn), office, label)
                         : tags_put_leaf(txn_group(txn), office, label, magic, *bytes, NULL);
}

/* ---- Numbered leaves ---- */

tags_status office_get(tagkv_txn *txn, enum office_label label, uint32_t magic, size_t least,
                       tags_bytes *bytes)
{
    tags_edge edge = {.label = tags_numbered(txn->db->type, label)};
    TRY(look_up(txn, &edge));
    *bytes = edge.bytes;
    return !edge.found || (edge.magic == magic && bytes->size > least &&
                           bytes->size <= least + TAGKV_MAX_PATH + 1 &&
                           text_is_closed(bytes->data, bytes->size))
               ? TAGS_OK
               : malformed("the store's policy");
}

tags_status office_put(tagkv_txn *txn, enum office_label label, uint32_t magic, tags_bytes head,
                       const char *path)
{
    char bytes[sizeof(struct stored_policy) + TAGKV_MAX_PATH + 1];
    char *end = mempcpy(mempcpy(bytes, head.data, head.size), path, strnlen(path, TAGKV_MAX_PATH));
    *end++ = '\0';
    tags_status status = store(txn, tags_numbered(txn->db->type, label), magic,
                               &(tags_bytes){bytes, (size_t)(end - bytes)});
    explicit_bzero(bytes, head.size);
    return status;
}

tags_status office_policy(tagkv_txn *txn, struct policy *policy)
{
    tags_bytes bytes = {0};
    *policy = (struct policy){TAGKV_UNAUDITED, TAGKV_DEFAULT_RETENTION_MS, "", ""};
    TRY(office_get(txn, OFFICE_POLICY, POLICY_MAGIC, sizeof(struct stored_policy), &bytes));
    const struct stored_policy *stored = bytes.data;
    if (stored == NULL) {
        return TAGS_OK;
    }
    if (stored->audit > TAGKV_STRICT || !text_is_closed(stored->region, TEXT_BYTES)) {
        return malformed("the store's policy");
    }
    *policy = (struct policy){(tagkv_audit_mode)stored->audit, stored->retention_ms, stored->region,
                              (const char *)(stored + 1)};
    return TAGS_OK;
}

tags_status require_log(tagkv_txn *txn)
{
    struct policy policy;
    TRY(office_policy(txn, &policy));
    return policy.audit != TAGKV_UNAUDITED
               ? TAGS_OK
               : tags_fail(TAGS_INVALID, "the store is not audited, so it has no audit log");
}

tags_status office_secrets(tagkv_txn *txn, bool create, const struct secrets **secrets)
{
    tags_bytes bytes = {0};
    TRY(office_get(txn, OFFICE_SECRETS, SECRETS_MAGIC, sizeof **secrets, &bytes));
    if (bytes.data == NULL && create) {
        struct secrets made;
        TRY(random_fill(&made, sizeof made));
        tags_status status =
            office_put(txn, OFFICE_SECRETS, SECRETS_MAGIC, (tags_bytes){&made, sizeof made}, "");
        explicit_bzero(&made, sizeof made);
        return status != TAGS_OK ? status : office_secrets(txn, false, secrets);
    }
    *secrets = bytes.data;
    return bytes.data != NULL ? TAGS_OK : malformed("the key of the audit log and the ledger");
}

tags_status office_has_secrets(tagkv_txn *txn, bool *has)
{
    tags_edge edge = {.label = tags_numbered(txn->db->type, OFFICE_SECRETS)};
    TRY(look_up(txn, &edge));
    *has = edge.found;
    return TAGS_OK;
}

/* ---- Named leaves ---- */

static tags_label label_of(const tagkv_txn *txn, char prefix, const char *name,
                           char room[1 + TAGKV_MAX_PATH])
{
    size_t size = strnlen(name, TAGKV_MAX_PATH);
    room[0] = prefix;
    memcpy(room + 1, name, size);
    return tags_named(txn->db->type, room, 1 + size);
}

tags_status office_get_named(tagkv_txn *txn, char prefix, const char *name, tags_edge *edge)
{
    char room[1 + TAGKV_MAX_PATH];
    *edge = (tags_edge){.label = label_of(txn, prefix, name, room)};
    tags_status status = look_up(txn, edge);
    edge->label = (tags_label){0};
    return status;
}

tags_status office_put_named(tagkv_txn *txn, char prefix, const char *name, uint32_t magic,
                             const tags_bytes *bytes)
{
    char room[1 + TAGKV_MAX_PATH];
    return store(txn, label_of(txn, prefix, name, room), magic, bytes);
}

struct tour {
    char prefix;
    named_visitor *visit;
    void *context;
};

static tags_status visit_named(tagkv_txn *txn, const tags_edge *listed, void *context)
{
    const struct tour *tour = context;
    const char *label = listed->label.name.data;
    size_t size = listed->label.name.size;
    if (size == 0 || size > 1 + TAGKV_MAX_PATH || label[0] != tour->prefix) {
        return TAGS_OK;
    }
    char name[TAGKV_MAX_PATH + 1];
    tags_edge edge = {.label = listed->label};
    *(char *)mempcpy(name, label + 1, size - 1) = '\0';
    TRY(look_up(txn, &edge));
    return tour->visit(name, &edge, tour->context);
}

tags_status office_each_named(tagkv_txn *txn, char prefix, named_visitor *visit, void *context)
{
    tags_id office = no_id();
    TRY(catalog_shelf(txn, SHELF_OFFICE, false, &office));
    return is_id(office)
               ? catalog_each(txn, office, visit_named, &(struct tour){prefix, visit, context})
               : TAGS_OK;
}
