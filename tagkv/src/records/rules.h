/* A namespace's default times to live, and the regions where it may be kept. */
#ifndef TAGKV_RECORDS_RULES_H
#define TAGKV_RECORDS_RULES_H

#include "annex.h"

struct rule_list {
    const struct stored_rule *rules;
    size_t count;
};

tags_status rules_load(const struct annex *annex, struct rule_list *list);

/* The life of a new record with these terms, or 0 if it has no end. */
uint64_t rules_ttl(const struct rule_list *list, tags_bytes terms);

/* TAGS_DENIED if the namespace may not be kept in `region`. */
tags_status rules_allow_region(const struct annex *annex, const char *region);

/* The same for everything in the store. */
tags_status store_allows_region(tagkv_txn *txn, const char *region);

/* A backup has judged the store's regions before it takes its snapshot, so they must stay. */
tags_status check_no_transfer(const tagkv *db);

tags_status refuse_region(const char *what, const char *region);

#endif
