/*
 * Notices on their way to the ledger. One is committed with the change that it tells of, so an
 * abort takes it along, and neither a crash nor a ledger that cannot be written loses it. The
 * keeper then posts all that have gathered, in one write to the ledger.
 */
#ifndef TAGKV_OFFICE_OUTBOX_H
#define TAGKV_OFFICE_OUTBOX_H

#include "notice.h"

tags_status outbox_add(tagkv_txn *txn, const struct notice *notice);

tags_status outbox_count(tagkv_txn *txn, uint64_t *count);

/* Takes out the notice that has this hash, if it is there. */
tags_status outbox_take(tagkv_txn *txn, const uint8_t hash[NOTICE_HASH_BYTES], bool *found);

typedef tags_status notice_visitor(const struct notice *notice, void *context);
tags_status outbox_each(tagkv_txn *txn, notice_visitor *visit, void *context);

tags_status outbox_clear(tagkv_txn *txn);

#endif
