/* Deleting all that hangs from a source, a bounded amount at a time. */
#ifndef TAGKV_TEARDOWN_H
#define TAGKV_TEARDOWN_H

#include "database.h"

enum {
    TEARDOWN_LEVELS = 4 /* an annex, its heading of those who leave, a subject, and their bulk */
};

/* Start it zeroed, and give it a new allowance in each transaction. */
struct teardown {
    uint64_t edges; /* that it may still delete */
    uint64_t bytes;
    struct {
        tags_id source; /* that the cursor is in */
        tags_cursor cursor;
    } levels[TEARDOWN_LEVELS];
};

/* Deletes a source's edges, with the headings and s-nodes that they lead to, and all under those.
 */
tags_status teardown_source(tags_group *group, tags_id source, struct teardown *teardown,
                            bool *done);

/* The same for one edge, however much that is. */
tags_status teardown_edge(tags_group *group, tags_id source, const tags_edge *edge);

/*
 * Drops an s-node that has no links, and erases its bytes but not its key. That is for one which
 * is being replaced, and which older copies of the store still need.
 */
tags_status drop_but_keep_key(tags_group *group, tags_id snode);

#endif
