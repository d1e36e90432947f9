/* Quotas are checked before anything is written, so a refused write costs no space. */
#ifndef TAGKV_QUOTA_H
#define TAGKV_QUOTA_H

#include "transaction.h"

/* TAGS_LIMIT if the changes would leave the keys or bytes over their quota, and more than now. */
tags_status quota_check(tagkv_txn *txn, const tagkv_change *changes, size_t count);

#endif
