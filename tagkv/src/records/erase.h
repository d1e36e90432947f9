/*
 * Erasing a subject. One commit takes their s-node off the annex's list and takes reading out of
 * its mode, which makes every reference to it lead nowhere. They are then *leaving*: their records
 * go in small transactions, and the s-node last, and with it their key.
 */
#ifndef TAGKV_RECORDS_ERASE_H
#define TAGKV_RECORDS_ERASE_H

#include "../office/arrears.h"

/* Fills in the notice that erases all of a namespace's subjects, if it has any. */
tags_status erase_notice_for_all(tagkv_txn *txn, void *notice);

/* Finishes with every subject who is leaving, in any namespace. */
tags_status erase_finish(tagkv *owner);

/* Makes each subject who is among the arrears leave, and counts them. */
tags_status erasures_apply(tagkv_txn *txn, const struct arrears *arrears, uint64_t *count);

#endif
