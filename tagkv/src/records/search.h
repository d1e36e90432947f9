/* Walks the one index that suits a query best, and tests what it lists against the rest. */
#ifndef TAGKV_RECORDS_SEARCH_H
#define TAGKV_RECORDS_SEARCH_H

#include "entry.h"

tags_status query_check(const tagkv_query *query);

static inline bool is_empty_query(const tagkv_query *query)
{
    return query->subject == NULL && query->term_count == 0 && query->expires_before_ms == 0;
}

/*
 * Looks at up to `capacity` more candidates, at most ENTRY_WINDOW, and gives the plain pairs and
 * records that meet the query. They may have expired, and nobody's rights have been asked about.
 */
tags_status search_next(const struct annex *annex, const tagkv_query *query, tagkv_search *search,
                        struct entry *entries, size_t capacity, size_t *count);

typedef tags_status entry_visitor(const struct annex *annex, struct entry *entry, void *context);

/* The whole of a search. */
tags_status search_each(const struct annex *annex, const tagkv_query *query, entry_visitor *visit,
                        void *context);

#endif
