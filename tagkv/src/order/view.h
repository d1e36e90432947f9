/*
 * All of a namespace's marks, as one transaction sees them: those of the tree, and an overlay of
 * those that it lacks, sorted in memory. With no index, the overlay has them all.
 */
#ifndef TAGKV_ORDER_VIEW_H
#define TAGKV_ORDER_VIEW_H

#include "index.h"

enum {
    VIEW_TREES = 2
};

struct view {
    struct order order;
    struct page roots[VIEW_TREES]; /* a key may be in both */
    struct tagkv_overlay *overlay; /* or NULL */
};

/*
 * Also brings the stored index up to date: in a writing transaction as part of it, and for a
 * snapshot in a transaction of its own, if that is worth it and needs no waiting. Close the view
 * even if this fails.
 */
tags_status view_open(tagkv_txn *txn, struct view *view);
void view_close(struct view *view);

#endif
