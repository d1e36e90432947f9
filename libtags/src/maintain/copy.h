/*
 * Builds a new store out of the parts of another, for backup and salvage. S-nodes, edge types and
 * nodes keep their numbers, so the copy's own registries map the old IDs to the new, and the old
 * secret keeps edges in their order. Every count is made afresh.
 *
 * The nodes that it is given have been opened. In an encrypted copy they are sealed anew, and an
 * s-node that was given no key gets a fresh one.
 *
 * Failures stick to the copy, which then ignores all but copy_finish.
 */
#ifndef TAGS_COPY_H
#define TAGS_COPY_H

#include "edges/layout.h"
#include "graph/edge.h"

struct copy {
    tags_store *store;
    tags_group *group;
    struct view *view;
    struct view source; /* for the data of large nodes, which is checked as it is copied */
    int target_fd;
    uint16_t type; /* the last that was asked for, or 0 */
    uint64_t type_line;

    struct place from; /* whose edges are being copied */
    struct table_layout layout;
    struct node *postponed; /* large leaves, to be copied in the order in which they lie */
    size_t postponed_count;
};

/* `reader` is the workspace in which nodes are opened. Whatever this returns, copy_finish follows.
 */
tags_status copy_start(struct copy *copy, tags_store *source, struct workspace *reader,
                       const char *path, unsigned flags);

/* Next, for a plain source whose copy is to be encrypted as the options say. */
tags_status copy_encrypt(struct copy *copy, const tags_options *options);

/* Publishes the copy if `status` and the copy are well, and erases it otherwise. */
tags_status copy_finish(struct copy *copy, tags_status status);

static inline bool copy_is_well(const struct copy *copy)
{
    return copy->view->status == TAGS_OK;
}

/* Reads what the copy has under a number; zeroes if nothing. */
void copy_read(struct copy *copy, enum root_line registry, uint64_t number, void *out);

/* A number above all that the copy has in a registry. */
uint32_t copy_unused_number(struct copy *copy, enum root_line registry);

/* Takes the generation, mode and serial. Called again, it changes them. */
void copy_snode(struct copy *copy, uint32_t number, const struct vertex *vertex);

/* Gives an s-node the key that it had, unless that is 0 or it has one. */
void copy_key(struct copy *copy, uint32_t snode, uint64_t key);

bool copy_has_type(struct copy *copy, uint16_t number);

/* Returns false if the name is taken. */
bool copy_type(struct copy *copy, tags_type type, tags_bytes name);

/* Adds a node at the end of its s-node's ring, with a higher serial than given if it must. */
tags_id copy_node(struct copy *copy, uint32_t snode, uint32_t number, uint64_t serial,
                  const struct node *node);

/*
 * Edges are added to one source at a time: member `number` of an s-node's ring. A link's data is
 * its destination's ID in the copy. copy_edge returns false if the label is known to be taken,
 * and copy_edges_end returns how many edges the source has.
 */
void copy_edges_begin(struct copy *copy, uint32_t snode, uint32_t number, uint64_t expected);
bool copy_edge(struct copy *copy, const struct node *holder);
bool copy_link(struct copy *copy, const struct stored_label *label, tags_id dest);
uint64_t copy_edges_end(struct copy *copy);

/* Finds in the copy what a link of the current source led to. False if it may not, or is absent. */
bool copy_find_dest(struct copy *copy, tags_id old, tags_id *dest);

#endif
