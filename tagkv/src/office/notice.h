/*
 * A notice says that something was taken away which no copy of the store may bring back. Without
 * the ledger's key, which is in the store, it tells nothing of whom it concerns.
 *
 * That of an erasure or a revocation is a keyed hash, for which a copy tries all that it holds. A
 * copy may know neither the subject nor the purpose of an objection, so those are sealed instead.
 */
#ifndef TAGKV_OFFICE_NOTICE_H
#define TAGKV_OFFICE_NOTICE_H

#include "office.h"

struct notice {
    size_t size; /* of `stored` that is in use */
    struct stored_notice stored;
};

static inline bool notice_is_objection(const struct notice *notice)
{
    return notice->size > NOTICE_HASH_BYTES;
}

/* The hash of the store's section of a ledger is that of no bytes. */
tags_status notice_of_bytes(tagkv_txn *txn, tags_bytes bytes, struct notice *notice);

/* In the transaction's namespace. NULL `subject` stands for all of them. */
tags_status notice_of_erasure(tagkv_txn *txn, const tags_veil *subject, struct notice *notice);

tags_status notice_of_objection(tagkv_txn *txn, const struct stored_objection *objection,
                                struct notice *notice);
tags_status notice_unseal(tagkv_txn *txn, const struct notice *notice,
                          struct stored_objection *objection);

/* Takes the bytes of a leaf. */
tags_status notice_decode(tags_bytes bytes, struct notice *notice);

#endif
