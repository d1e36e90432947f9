/* What a principal has lost, as notices for the ledger, so that no copy gives it back. */
#ifndef TAGKV_ACCESS_REVOCATION_H
#define TAGKV_ACCESS_REVOCATION_H

#include "../office/arrears.h"
#include "principal.h"

/* Puts in the outbox whatever `before` has and `after` lacks. Either may be no principal. */
tags_status revocations_note(tagkv_txn *txn, struct principal before, struct principal after);

/* Takes away each principal, secret and grant that is among the arrears, and counts them. */
tags_status revocations_apply(tagkv_txn *txn, const struct arrears *arrears, uint64_t *count);

#endif
