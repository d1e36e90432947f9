/* A node as it lies in the file: writing one, and checking and reading one. */
#ifndef TAGS_NODE_H
#define TAGS_NODE_H

#include "base/bits.h"
#include "commit/writer.h"

#include <string.h>

/*
 * A label as it is stored. A number is its little-endian bytes, without the high zeroes. A veil is
 * not `named`, and is told from a number by its size.
 */
struct stored_label {
    const uint8_t *bytes;
    uint32_t size;
    uint16_t type;
    bool named;
};

struct node {
    uint64_t address;
    enum node_role role;
    uint32_t generation;
    uint32_t magic;
    struct stored_label label;
    const uint8_t *data;
    uint64_t size;       /* of the data */
    uint64_t total_size; /* with all that comes before the data */

    /* Only in an encrypted store; see seal.h. */
    const uint8_t *seal;
    uint64_t key;
    uint32_t source;
};

static inline uint64_t pieces_of(uint64_t size)
{
    return size > PAGE_BYTES ? divide_up(size, PIECE_BYTES) : 0;
}

static inline uint64_t piece_size(const struct node *node, uint64_t piece)
{
    return min_u64(PIECE_BYTES, node->size - piece * PIECE_BYTES);
}

/* What the node adds to its s-node's count of bytes. */
static inline uint64_t node_user_bytes(const struct node *node)
{
    return (node->label.named ? node->label.size : 0) + (node->role == ROLE_LINK ? 0 : node->size);
}

static inline uint64_t address_of(uint64_t snode, uint64_t offset)
{
    return snode << GRANULE_BITS | offset / GRANULE_BYTES;
}

static inline uint64_t offset_in(uint64_t address)
{
    return (address & GRANULE_MASK) * GRANULE_BYTES;
}

static inline uint32_t snode_in(uint64_t address)
{
    return (uint32_t)(address >> GRANULE_BITS);
}

static inline bool is_veiled(const struct stored_label *label)
{
    return !label->named && label->size == sizeof(tags_veil);
}

static inline bool same_label(const struct stored_label *a, const struct stored_label *b)
{
    return a->size == b->size && a->type == b->type && a->named == b->named &&
           memcmp(a->bytes, b->bytes, a->size) == 0;
}

/* Stores a node and sets its address. Returns false, with the view spoiled, if it cannot. */
bool node_write(struct writer *writer, uint32_t snode, uint32_t slab_owner, struct node *node);

/*
 * Checks and decodes a node, but for the data of a large one. Damage spoils the view, and leaves in
 * `role` and `total_size` what the head claims, if the file has a head there.
 */
bool node_load(struct view *view, uint64_t address, struct node *node);

/* For part of a large node's data: starts to read it; and, in a plain store, checks it. */
void node_read_ahead(const struct view *view, const struct node *node, uint64_t offset,
                     uint64_t size);
bool node_check_pieces(struct view *view, const struct node *node, uint64_t offset, uint64_t size);

/* Starts to fetch as much as a typical small node takes, at each of the offsets. */
void nodes_prefetch(const struct view *view, const uint64_t *offsets, size_t count);

/*
 * For loading many nodes in turn: the first starts to fetch their heads, and the second, before
 * each is loaded, the rest of one a little further on. Fetching then overlaps with checking.
 */
void nodes_prefetch_heads(const struct view *view, const uint64_t *offsets, size_t count);
void nodes_prefetch_bodies(const struct view *view, const uint64_t *offsets, size_t count,
                           size_t at);

#endif
