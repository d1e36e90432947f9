/*
 * The backlog: marks of keys that have been added but are not in the tree yet, in no order. A head
 * holds the latest few, and counts the numbered sheets that hold the rest.
 */
#ifndef TAGKV_ORDER_BACKLOG_H
#define TAGKV_ORDER_BACKLOG_H

#include "sort.h"

/* The label of the head, which follows those of the tree's pages. The sheets come after it. */
#define BACKLOG_HEAD (UINT64_C(1) << 32)

enum {
    BACKLOG_APPEND_MOST = 256
};

struct backlog {
    uint64_t count; /* of all its marks; 0 if there is no head */
    uint64_t sheets;
    const struct mark *latest;
    size_t latest_count;
};

/* Decodes a head that has been looked up. */
tags_status backlog_from(const tags_edge *head, struct backlog *backlog);

tags_status backlog_append(const struct order *order, const struct backlog *backlog,
                           const struct mark *marks, size_t count);

/* Makes a sorted run of the backlog and `count` more marks. */
tags_status backlog_sort(const struct order *order, const struct backlog *backlog,
                         const struct mark *marks, size_t count, struct run *run);

tags_status backlog_clear(const struct order *order, const struct backlog *backlog);

#endif
