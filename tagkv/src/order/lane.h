/* The live pairs of one tree, in either direction, looked up a window at a time. */
#ifndef TAGKV_ORDER_LANE_H
#define TAGKV_ORDER_LANE_H

#include "tree.h"

struct lane {
    struct path path; /* past the window */
    bool backward;
    bool ended;
    size_t expected;  /* how many pairs will probably be taken; 0 if that is not known */
    size_t looked_up; /* since it was aimed */
    size_t next;      /* raise it to pass the pair that lane_peek gave */
    size_t count;
    tags_edge window[MARK_WINDOW];
};

/* Stands just before the first key that is at least `key`; or, if its `data` is NULL, at the end.
 */
tags_status lane_aim(const struct order *order, const struct page *root, tags_bytes key,
                     bool backward, size_t expected, struct lane *lane);

tags_status lane_refill(const struct order *order, struct lane *lane);

/* Gives the next pair, or NULL after the last. */
static inline tags_status lane_peek(const struct order *order, struct lane *lane,
                                    const tags_edge **pair)
{
    while (!lane->ended && (lane->next == lane->count || !lane->window[lane->next].found)) {
        if (lane->next < lane->count) {
            lane->next++;
        } else {
            TRY(lane_refill(order, lane));
        }
    }
    *pair = lane->ended ? NULL : &lane->window[lane->next];
    return TAGS_OK;
}

#endif
