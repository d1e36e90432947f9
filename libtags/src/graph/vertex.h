/* From IDs to what they name, with the permission check; and the life of a vertex. */
#ifndef TAGS_VERTEX_H
#define TAGS_VERTEX_H

#include "graph/group.h"
#include "graph/seal.h"

#define KNOWN_MODES (TAGS_DEFAULT_MODE | TAGS_DOOMED | TAGS_MARKED)

/*
 * An ID's second word holds the generation, below the number of the vertex for a node that has
 * one. A leaf has none, and its generation is mixed with its s-node instead.
 */
static inline tags_id snode_id(uint32_t number, uint32_t generation)
{
    return (tags_id){address_of(number, 0), generation};
}

static inline tags_id node_id(uint64_t address, uint32_t number, uint32_t generation)
{
    return (tags_id){address, (uint64_t)number << 32 | generation};
}

static inline tags_id leaf_id(const struct node *leaf)
{
    return (tags_id){leaf->address, leaf->generation ^ (snode_in(leaf->address) * 0x9e3779b1U)};
}

static inline uint32_t vertex_number(tags_id id)
{
    return (uint32_t)(id.generation >> 32);
}

static inline bool is_snode_id(tags_id id)
{
    return offset_in(id.address) == 0;
}

static inline struct vertex vertex_read(struct view *view, uint64_t line)
{
    struct vertex vertex;
    pager_read(view, line, &vertex);
    return vertex;
}

static inline uint64_t vertex_table(struct view *view, uint64_t line)
{
    return pager_word(view, line, WORD_OF(struct vertex, table));
}

static inline struct vertex *vertex_edit(struct view *view, uint64_t line)
{
    return pager_edit(view, line);
}

/* Finds an s-node by number alone. Returns false if there is none. */
bool place_of_snode(tags_group *group, uint32_t number, struct place *place);

/* Reads an s-node whose line is known, so that the next call which names it need not. */
bool recall_snode(tags_group *group, uint32_t number, uint64_t line);

/* Whether the s-node and the session allow all of `access`. */
tags_status check_access(const tags_group *group, const struct place *place, unsigned access);

/* Whether the s-node's key is to be had, if it needs one. */
static inline tags_status check_key(const tags_group *group, const struct place *place)
{
    const struct workspace *workspace = group->view->workspace;
    return workspace == NULL ? TAGS_OK : workspace_has(workspace, place->key);
}

/* Checks a caller's ID; and both of the above, unless `access` is 0. */
tags_status resolve(tags_group *group, tags_id id, unsigned access, struct place *place);

/* The same, for anything but a leaf; and for an s-node only. */
tags_status resolve_vertex(tags_group *group, tags_id id, unsigned access, struct place *place);
tags_status resolve_snode(tags_group *group, tags_id id, unsigned access, struct place *place);

/* The line of the vertex that an ID from the store itself names. */
uint64_t vertex_line(struct view *view, tags_id id);

/* Finds member `number` of an s-node's ring. */
void place_of_member(tags_group *group, const struct place *snode, uint32_t number,
                     struct place *place);

/* The member after `number` in that ring: 0 at its end, and after any failure. */
uint32_t next_member(struct view *view, const struct place *snode, uint32_t number);

/* Loads and opens the holder of one of a source's edges. */
static ALWAYS_INLINE bool load_holder(tags_group *group, const struct place *source,
                                      uint64_t offset, struct node *holder)
{
    return node_load(group->view, address_of(source->snode, offset), holder) &&
           node_open(group->view, source->key, vertex_number(source->id), holder);
}

/* The same for the node that an ID names, in an s-node that has this key. */
bool load_node(struct view *view, uint64_t key, tags_id id, struct node *node);

/* Stores a node under the s-node of `owner`, and frees one. */
bool store_node(tags_group *group, const struct place *owner, struct node *node);
void free_node(tags_group *group, const struct place *owner, const struct node *node);

/* Makes `line` the vertex of a stored node, last in its s-node's ring. */
tags_id join_ring(struct view *view, const struct place *owner, uint32_t number, uint64_t line,
                  uint64_t serial, const struct node *node);

/* Deletes a node that has a vertex, without asking whether it is in use. */
void delete_vertex(tags_group *group, const struct place *place);

tags_status check_bytes(tags_bytes bytes);

#endif
