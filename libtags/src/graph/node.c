#include "graph/node.h"

#include "base/bits.h"
#include "base/checksum.h"
#include "base/inline.h"
#include "base/prefetch.h"
#include "graph/seal.h"

#include <string.h>

#define LONGEST_PREFETCH (20 * LINE_BYTES) /* from there on the processor sees the pattern */
#define BODIES_AHEAD 2 /* of the node being checked; more would only crowd out its own lines */

/* Where the parts of a node lie: head, wide head, seal, label, the pieces' checksums, data. */
struct layout {
    uint64_t label;
    uint64_t sums;
    uint64_t data;
    uint64_t covered; /* the end of what the head's checksum covers */
};

static inline struct layout layout_of(const struct node *node, bool wide, bool sealed)
{
    struct layout layout = {.label = sizeof(struct node_head)};
    layout.label += wide ? sizeof(struct node_wide) : 0;
    layout.label += sealed ? sizeof(struct node_seal) : 0;
    layout.sums = layout.label + node->label.size;
    layout.sums = wide && !sealed ? round_up(layout.sums, sizeof(uint64_t)) : layout.sums;
    layout.data = layout.sums + pieces_of(node->size) * (sealed ? TAG_BYTES : sizeof(uint64_t));
    layout.covered = layout.data + (node->size > PAGE_BYTES ? 0 : node->size);
    return layout;
}

/* The address is in the seed, so a node is sound only in its own place and its own s-node. */
static inline uint32_t head_checksum(const struct view *view, const uint8_t *bytes,
                                     uint64_t covered, uint64_t address)
{
    const size_t skip = offsetof(struct node_head, generation);
    return (uint32_t)checksum(bytes + skip, covered - skip, view->pager->seed + address);
}

static void copy_contents(const struct node *node, const struct layout *layout, uint8_t *bytes)
{
    if (node->label.size > 0) {
        memcpy(bytes + layout->label, node->label.bytes, node->label.size);
    }
    if (node->size > 0 && node->size <= PAGE_BYTES) {
        memcpy(bytes + layout->data, node->data, node->size);
    }
    for (uint64_t piece = 0; piece < pieces_of(node->size); piece++) {
        uint8_t *copy = bytes + layout->data + piece * PIECE_BYTES;
        memcpy(copy, node->data + piece * PIECE_BYTES, piece_size(node, piece));
        uint64_t sum = checksum(copy, piece_size(node, piece), 0);
        memcpy(bytes + layout->sums + piece * sizeof sum, &sum, sizeof sum);
    }
}

bool node_write(struct writer *writer, uint32_t snode, uint32_t slab_owner, struct node *node)
{
    const struct stored_label *label = &node->label;
    bool wide = node->magic != 0 || label->type > UINT8_MAX || label->size > UINT8_MAX ||
                node->size >= PAGE_BYTES;
    bool sealed = writer->heap.view.workspace != NULL;
    struct layout layout = layout_of(node, wide, sealed);
    struct draft draft;
    node->total_size = layout.data + node->size;
    if (!writer_start_node(writer, node->total_size, slab_owner, &draft)) {
        return false;
    }
    node->address = address_of(snode, draft.offset);
    struct node_head head = {0, node->generation, node->role | (label->named ? SHAPE_NAMED : 0)};
    if (wide) {
        struct node_wide more = {(uint32_t)node->size, node->magic, (uint16_t)label->size,
                                 label->type};
        head.shape |= SHAPE_WIDE;
        memset(draft.bytes + layout.sums - sizeof(uint64_t), 0, sizeof(uint64_t));
        memcpy(draft.bytes + sizeof head, &more, sizeof more);
    } else {
        head.shape |= (uint32_t)label->type << SHAPE_TYPE_SHIFT | label->size << SHAPE_LABEL_SHIFT |
                      (uint32_t)node->size << SHAPE_SIZE_SHIFT;
    }
    memcpy(draft.bytes, &head, sizeof head);
    if (sealed) {
        node_seal(&writer->heap.view, node, draft.bytes + layout.label - sizeof(struct node_seal));
    } else {
        copy_contents(node, &layout, draft.bytes);
    }
    head.checksum = head_checksum(&writer->heap.view, draft.bytes, layout.covered, node->address);
    memcpy(draft.bytes, &head.checksum, sizeof head.checksum);
    writer_finish_node(writer, &draft);
    return writer->heap.view.status == TAGS_OK;
}

static inline bool decode(const struct view *view, uint64_t address, struct node *node)
{
    const struct device *device = view->pager->device;
    uint64_t offset = offset_in(address);
    struct node_head head;
    struct node_wide more;
    if (!device_holds(device, offset, sizeof head + sizeof more)) {
        return false;
    }
    const uint8_t *bytes = device->map + offset;
    memcpy(&head, bytes, sizeof head);
    bool wide = (head.shape & SHAPE_WIDE) != 0;
    if (wide) {
        memcpy(&more, bytes + sizeof head, sizeof more);
    } else {
        more = (struct node_wide){.size = head.shape >> SHAPE_SIZE_SHIFT,
                                  .label_size = (uint8_t)(head.shape >> SHAPE_LABEL_SHIFT),
                                  .type = (uint8_t)(head.shape >> SHAPE_TYPE_SHIFT)};
    }
    node->address = address;
    node->role = head.shape & SHAPE_ROLE;
    node->generation = head.generation;
    node->magic = more.magic;
    node->size = more.size;
    node->label.size = more.label_size;
    node->label.type = more.type;
    node->label.named = (head.shape & SHAPE_NAMED) != 0;
    struct layout layout = layout_of(node, wide, view->workspace != NULL);
    node->total_size = layout.data + node->size;
    if (node->role == 0 || !device_holds(device, offset, node->total_size)) {
        return false;
    }
    node->seal = bytes + sizeof head + (wide ? sizeof more : 0);
    node->label.bytes = bytes + layout.label;
    node->data = bytes + layout.data;
    return head.checksum == head_checksum(view, bytes, layout.covered, address);
}

bool node_load(struct view *view, uint64_t address, struct node *node)
{
    if (view->status == TAGS_OK && decode(view, address, node)) {
        view->node_bytes = node->total_size <= PAGE_BYTES ? (uint32_t)node->total_size : 0;
        return true;
    }
    view_damaged(view, "node", offset_in(address));
    return false;
}

void node_read_ahead(const struct view *view, const struct node *node, uint64_t offset,
                     uint64_t size)
{
    const struct device *device = view->pager->device;
    if (device_outgrows_memory(device)) {
        uint64_t start = offset - offset % PIECE_BYTES;
        uint64_t end = min_u64(round_up(offset + size, PIECE_BYTES), node->size);
        device_read_ahead(device, (uint64_t)(node->data - device->map) + start, end - start);
    }
}

NEVER_INLINE bool node_check_pieces(struct view *view, const struct node *node, uint64_t offset,
                                    uint64_t size)
{
    const struct device *device = view->pager->device;
    const uint8_t *sums = node->data - pieces_of(node->size) * sizeof(uint64_t);
    for (uint64_t piece = offset / PIECE_BYTES; piece * PIECE_BYTES < offset + size; piece++) {
        const uint8_t *bytes = node->data + piece * PIECE_BYTES;
        uint64_t sum = checksum(bytes, piece_size(node, piece), 0);
        if (memcmp(sums + piece * sizeof sum, &sum, sizeof sum) != 0) {
            view_damaged(view, "data", (uint64_t)(bytes - device->map));
            return false;
        }
    }
    return true;
}

void nodes_prefetch_heads(const struct view *view, const uint64_t *offsets, size_t count)
{
    const struct device *device = view->pager->device;
    const uint8_t *map = device->map;
    for (size_t i = 0; count > 1 && device_outgrows_memory(device) && i < count; i++) {
        device_read_ahead(device, offsets[i], 2 * LINE_BYTES);
    }
    for (size_t i = 0; i < count; i++) {
        prefetch(map + offsets[i]);
    }
    for (size_t i = 0; i < count; i++) {
        prefetch(map + offsets[i] + LINE_BYTES);
        prefetch(map + offsets[i] + 2 * LINE_BYTES - 1);
    }
}

void nodes_prefetch(const struct view *view, const uint64_t *offsets, size_t count)
{
    const uint8_t *map = view->pager->device->map;
    nodes_prefetch_heads(view, offsets, count);
    uint64_t guess = min_u64(view->node_bytes, LONGEST_PREFETCH);
    for (size_t i = 0; guess > 2 * LINE_BYTES && i < count; i++) {
        for (uint64_t at = 3 * LINE_BYTES - 1; at < guess + LINE_BYTES - 1; at += LINE_BYTES) {
            prefetch(map + offsets[i] + at);
        }
    }
}

void nodes_prefetch_bodies(const struct view *view, const uint64_t *offsets, size_t count,
                           size_t at)
{
    const struct device *device = view->pager->device;
    for (size_t i = at == 0 ? 0 : at + BODIES_AHEAD; i <= at + BODIES_AHEAD && i < count; i++) {
        struct node_head head = {0};
        if (device_holds(device, offsets[i], sizeof head)) {
            memcpy(&head, device->map + offsets[i], sizeof head);
        }
        uint64_t size = sizeof head + (uint8_t)(head.shape >> SHAPE_LABEL_SHIFT) +
                        (head.shape >> SHAPE_SIZE_SHIFT); /* a wide node claims none here */
        for (uint64_t next = 2 * LINE_BYTES; next < min_u64(size, LONGEST_PREFETCH);) {
            next += LINE_BYTES;
            prefetch(device->map + offsets[i] + next - 1);
        }
    }
}
