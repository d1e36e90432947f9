/* Keeps a namespace within its quota. */
#ifndef TAGKV_QUOTA_H
#define TAGKV_QUOTA_H

#include "records/tally.h"

static inline bool has_quota(const tagkv_settings *settings)
{
    return settings->max_keys != 0 || settings->max_bytes != 0;
}

tags_status check_sizes(const tagkv_change *change);

/* TAGS_LIMIT if a count has both grown and ended over its quota. */
tags_status quota_judge(const tagkv_settings *quota, struct usage before, struct usage after);

/* The same for changes that are yet to be made, in a namespace that has no records. */
tags_status quota_check(tagkv_txn *txn, const tagkv_change *changes, size_t count);

#endif
