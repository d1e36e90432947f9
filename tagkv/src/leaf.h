/* Short ways to use the small leaves that tagkv keeps for itself. */
#ifndef TAGKV_LEAF_H
#define TAGKV_LEAF_H

#include "database.h"

/* Gives NULL `data` if there is none. Unlike a failure, that leaves tags_message() alone. */
static inline tags_status leaf_get(tags_group *group, tags_id source, tags_label label,
                                   tags_bytes *bytes)
{
    tags_edge edge = {.label = label};
    TRY(tags_follow(group, source, &edge, 1));
    *bytes = edge.bytes;
    return TAGS_OK;
}

/* The same for where a link leads: to no_id() if there is none. */
static inline tags_status link_get(tags_group *group, tags_id source, tags_label label,
                                   tags_id *dest)
{
    tags_edge edge = {.label = label};
    TRY(tags_follow_each(group, &source, &edge, 1));
    *dest = edge.dest;
    return TAGS_OK;
}

/* The bytes of an edge that was found, with them or without. */
static inline tags_status leaf_bytes(tags_group *group, const tags_edge *edge, tags_bytes *bytes)
{
    *bytes = edge->bytes;
    return bytes->data != NULL ? TAGS_OK : tags_read(group, edge->dest, 0, bytes);
}

static inline tags_status malformed(const char *what)
{
    (void)tags_fail(TAGS_DAMAGED, "%s is malformed; salvage the store", what);
    return TAGS_DAMAGED;
}

static inline tags_status out_of_memory(void)
{
    (void)tags_fail(TAGS_NO_MEMORY, "out of memory");
    return TAGS_NO_MEMORY;
}

/* Copies a leaf of a fixed size. If there is none, `out` is zeroed; `found` may be NULL. */
static inline tags_status leaf_load(tags_group *group, tags_id source, tags_label label,
                                    const char *what, void *out, size_t size, bool *found)
{
    tags_bytes bytes = {0};
    memset(out, 0, size);
    TRY(leaf_get(group, source, label, &bytes));
    if (found != NULL) {
        *found = bytes.data != NULL;
    }
    if (bytes.data != NULL && bytes.size != size) {
        return malformed(what);
    }
    if (bytes.data != NULL) {
        memcpy(out, bytes.data, size);
    }
    return TAGS_OK;
}

static inline tags_status leaf_put(tags_group *group, tags_id source, tags_label label,
                                   uint32_t magic, const void *data, size_t size)
{
    return tags_put_leaf(group, source, label, magic, (tags_bytes){data, size}, NULL);
}

/* Deletes an edge if it is there. */
static inline tags_status edge_remove(tags_group *group, tags_id source, tags_label label)
{
    tags_change change = {.label = label, .remove = true};
    return tags_apply(group, source, &change, 1);
}

#endif
