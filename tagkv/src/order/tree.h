/*
 * The sorted marks: a B+-tree whose pages are leaves of the index's s-node, under numbered labels.
 *
 * - Marks lie in the order of their keys. That holds for dead marks too, since nothing is inserted
 *   beside one; so a key that is put again finds its old mark in the right place, or gone.
 * - An upper page holds the first mark under each of its children. Comparing with a child means
 *   looking up the first live key under it, which is nearly always that mark's.
 * - Every page but the root has from PAGE_LEAST to PAGE_MOST marks. An upper root has two or more.
 */
#ifndef TAGKV_ORDER_TREE_H
#define TAGKV_ORDER_TREE_H

#include "mark.h"

enum {
    ROOT_PAGE = 0,
    PAGE_MOST = 126, /* with its head and label, 2 KiB */
    PAGE_LEAST = PAGE_MOST / 4,
    PAGE_MAGIC = 0x6f726400, /* plus the level, which is 0 at the bottom */
    MAX_LEVELS = 9,
    SPLICE_MOST = 8 * PAGE_MOST
};

struct page {
    const struct mark *marks;
    size_t count;
    uint32_t number;
    unsigned level;
    size_t at; /* in a path: the child that it takes, or at the bottom the mark that comes next */
};

/* A place between two marks. A sorted run in memory can stand in as a tree of one page. */
struct path {
    unsigned top;
    struct page pages[MAX_LEVELS]; /* by level */
};

/* ---- Reading: walk.c ---- */

/* Decodes a page that has been looked up. */
tags_status page_from(const tags_edge *leaf, struct page *page);
tags_status page_child(const struct order *order, const struct page *parent, size_t at,
                       struct page *child);

/* Moves `at` forward to just after the last entry whose first live key is below `key`, if any. */
tags_status page_search(const struct order *order, struct page *page, tags_bytes key);

/* Goes to just before the first live key that is at least `key`, or before dead marks there. */
tags_status path_seek(const struct order *order, const struct page *root, tags_bytes key,
                      struct path *path);

/* The same, but before all of those dead marks, at the cost of some more lookups. */
tags_status path_seek_gap(const struct order *order, const struct page *root, tags_bytes key,
                          struct path *path);

tags_status path_seek_end(const struct order *order, const struct page *root, struct path *path);

/* Turns the page if it has no mark ahead. Sets *ahead to how many it then has: 0 at the end. */
tags_status path_turn(const struct order *order, struct path *path, bool backward, size_t *ahead);

/* ---- Writing: splice.c ---- */

tags_status page_write(const struct order *order, uint32_t number, unsigned level,
                       const struct mark *marks, size_t count);

/* Gives the path's bottom page up to SPLICE_MOST other marks. That ends every path's validity. */
tags_status path_splice(const struct order *order, const struct path *path,
                        const struct mark *marks, size_t count);

/* ---- Changing in bulk: merge.c ---- */

/* Adds sorted marks of live keys, except those that the tree has. */
tags_status tree_merge(const struct order *order, const struct mark *marks, size_t count);

/* Removes the dead marks that lie beside the place where `key` belongs, and those of its page. */
tags_status tree_purge(const struct order *order, tags_bytes key, bool whole_page);

#endif
