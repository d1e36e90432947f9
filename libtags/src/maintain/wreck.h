/*
 * What a damaged store still says of itself. Two things can show that a node is live: an entry in
 * a table or registry, and a bit in the allocator's maps. Either is enough while the other cannot
 * be read, and neither if the other denies it. A sound checksum alone shows nothing, since deleted
 * nodes keep theirs until they are erased.
 */
#ifndef TAGS_WRECK_H
#define TAGS_WRECK_H

#include "commit/rescue.h"
#include "graph/edge.h"
#include "heap/census.h"

#define REGISTRIES 3

enum line_state {
    LINE_FREE,
    LINE_USED,
    LINE_LOST
};

/* A source that may have edges which its table no longer shows. */
struct wound {
    uint32_t snode;
    uint32_t number; /* in the s-node's ring */
    bool lost;       /* so is its vertex */
};

struct member {
    uint32_t snode;
    uint32_t number;
    uint64_t serial;
};

/* A node that the maps show to be live, and that nothing names. */
struct stray {
    uint64_t address;
    enum node_role role;
    uint32_t number; /* of a plain node, in the copy */
};

struct list {
    void *items;
    size_t count;
};

struct wreck {
    struct audit audit; /* reports to no one */
    struct rescue journal;
    struct registry_root roots[REGISTRIES];
    bool root_lost[REGISTRIES];
    bool has_lost_vertices;
    uint64_t *named; /* a bit for each 32 bytes: whether a named node starts there */

    /* Each in the order of the s-nodes. */
    struct list wounds;
    struct list members; /* and then of their serials */
    struct list strays;  /* and then of their offsets */
};

/* Fills in all but `audit` and `journal`. A new store has its s-nodes in `first_snodes`. */
void wreck_survey(struct wreck *wreck, uint64_t first_snodes);
void wreck_destroy(struct wreck *wreck);

static inline const struct registry_root *wreck_root(const struct wreck *wreck,
                                                     enum root_line registry)
{
    return &wreck->roots[registry - ROOT_SNODES];
}

/* Reads a number's line; zeroes unless it is in use. */
enum line_state wreck_read(struct wreck *wreck, enum root_line registry, uint64_t number,
                           void *out);

/* A census for one walk over the tables, which keeps that from looping. */
bool wreck_census(struct wreck *wreck, struct census *census);

/* Whether a node is sound, but for the data of a large one, and cannot have been deleted. */
bool wreck_load(struct wreck *wreck, uint64_t address, struct node *node);

#endif
