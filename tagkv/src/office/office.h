/* The office: the s-node for what concerns the whole store. It is made when first needed. */
#ifndef TAGKV_OFFICE_OFFICE_H
#define TAGKV_OFFICE_OFFICE_H

#include "../catalog.h"
#include "../layout.h"

/* Its texts last until the transaction ends, and are "" if not set. */
struct policy {
    tagkv_audit_mode audit;
    uint64_t retention_ms;
    const char *region;
    const char *ledger;
};

tags_status office_policy(tagkv_txn *txn, struct policy *policy);

/* TAGS_INVALID unless the policy says that the store is audited. */
tags_status require_log(tagkv_txn *txn);

/* Secrets that are missing are made with `create`, and are damage without. */
tags_status office_secrets(tagkv_txn *txn, bool create, const struct secrets **secrets);

/* A store gets its secrets with its first record, principal or log, and then has a ledger too. */
tags_status office_has_secrets(tagkv_txn *txn, bool *has);

/* Gives NULL `data` for a leaf that is not there. One that is has at least `least` bytes. */
tags_status office_get(tagkv_txn *txn, enum office_label label, uint32_t magic, size_t least,
                       tags_bytes *bytes);

/* Puts `head`, followed by `path` and its NUL. */
tags_status office_put(tagkv_txn *txn, enum office_label label, uint32_t magic, tags_bytes head,
                       const char *path);

/* The leaves whose label is a prefix and a name of up to TAGKV_MAX_PATH. NULL `bytes` deletes. */
tags_status office_get_named(tagkv_txn *txn, char prefix, const char *name, tags_edge *edge);
tags_status office_put_named(tagkv_txn *txn, char prefix, const char *name, uint32_t magic,
                             const tags_bytes *bytes);

typedef tags_status named_visitor(const char *name, const tags_edge *edge, void *context);
tags_status office_each_named(tagkv_txn *txn, char prefix, named_visitor *visit, void *context);

#endif
