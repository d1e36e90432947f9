#include "teardown.h"

#include "layout.h"
#include "leaf.h"

enum {
    LISTED = 64
};

static tags_status clear(tags_group *group, tags_id source, struct teardown *teardown,
                         unsigned level, bool *done);

static tags_status take_down(tags_group *group, tags_id source, const tags_edge *edge,
                             struct teardown *teardown, unsigned level, bool *done)
{
    tags_info info;
    *done = teardown->edges > 0 && teardown->bytes > 0;
    if (!*done) {
        return TAGS_OK;
    }
    TRY(is_snode(edge->dest) ? tags_set_mode(group, edge->dest, TAGS_DEFAULT_MODE) : TAGS_OK);
    TRY(tags_get_info(group, edge->dest, &info));
    if (info.edges > 0 && !info.erased) {
        TRY(clear(group, edge->dest, teardown, level + 1, done));
    }
    if (!*done) {
        return TAGS_OK;
    }
    teardown->edges -= teardown->edges > 0;
    teardown->bytes -= info.size < teardown->bytes ? info.size : teardown->bytes;
    TRY(tags_delete_edge(group, source, edge->label));
    if (info.is_snode) {
        return tags_drop_snode(group, edge->dest);
    }
    return info.magic == HEADING_MAGIC ? tags_delete_node(group, edge->dest) : TAGS_OK;
}

/* A cursor moves only past what is gone, so that no transaction starts by passing empty buckets. */
static tags_status clear(tags_group *group, tags_id source, struct teardown *teardown,
                         unsigned level, bool *done)
{
    if (level == TEARDOWN_LEVELS) {
        return malformed("a namespace");
    }
    tags_cursor *cursor = &teardown->levels[level].cursor;
    if (!tags_same_id(source, teardown->levels[level].source)) {
        teardown->levels[level].source = source;
        *cursor = (tags_cursor){0};
    }
    for (*done = true; *done && !cursor->done;) {
        tags_edge edges[LISTED];
        tags_cursor next = *cursor;
        size_t count = 0;
        TRY(tags_list_edges(group, source, &next, false, edges, LISTED, &count));
        for (size_t i = 0; i < count && *done; i++) {
            TRY(take_down(group, source, &edges[i], teardown, level, done));
        }
        *cursor = *done ? next : *cursor;
    }
    return TAGS_OK;
}

tags_status teardown_source(tags_group *group, tags_id source, struct teardown *teardown,
                            bool *done)
{
    return clear(group, source, teardown, 0, done);
}

tags_status teardown_edge(tags_group *group, tags_id source, const tags_edge *edge)
{
    struct teardown teardown = {.edges = UINT64_MAX, .bytes = UINT64_MAX};
    bool done = false;
    return take_down(group, source, edge, &teardown, 0, &done);
}

tags_status drop_but_keep_key(tags_group *group, tags_id snode)
{
    struct teardown teardown = {.edges = UINT64_MAX, .bytes = UINT64_MAX};
    bool done = false;
    tags_status status = clear(group, snode, &teardown, 0, &done);
    TRY(status == TAGS_ERASED ? TAGS_OK : status);
    TRY(tags_set_mode(group, snode, TAGS_READ | TAGS_WRITE));
    return tags_drop_snode(group, snode);
}
