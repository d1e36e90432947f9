/* A subject's standing objections, which are on their card and in each of their records. */
#ifndef TAGKV_RECORDS_OBJECTION_H
#define TAGKV_RECORDS_OBJECTION_H

#include "../office/arrears.h"

/* Makes each objection among the arrears, unless a later erasure took it along, and counts them. */
tags_status objections_apply(tagkv_txn *txn, const struct arrears *arrears, uint64_t *count);

#endif
