/*
 * Cursors. Edges are listed in the order of their labels' 64-bit hashes, which no split or move
 * changes, so the next hash is all that a cursor holds. An s-node's nodes are listed in the order
 * of their creation, each followed by its leaves.
 */
#include "base/bits.h"
#include "graph/edge.h"
#include "graph/registry.h"

#include <string.h>

#define BATCH 64
#define HASH_SHIFT (64 - TABLE_HASH_BITS)

/* The words of a cursor's position. */
enum {
    NEXT_HASH,
    MEMBER_SERIAL,
    MEMBER, /* its number, above whether the member itself has been listed */
};

struct listed {
    uint64_t hash;
    struct node holder;
};

/*
 * Loads the next `wanted` of a source's edges, at most BATCH, or at times fewer. Moves *from past
 * them and returns their count; sets *done if there are no more.
 */
static size_t next_edges(tags_group *group, const struct place *source, uint64_t *from, bool *done,
                         size_t wanted, struct listed *listed)
{
    struct view *view = group->view;
    uint64_t table = vertex_table(view, source->line);
    uint64_t offsets[BATCH + TABLE_BUCKET_MAX];
    uint64_t bucket = *from >> HASH_SHIFT;
    size_t found = 0;
    while (found < wanted && bucket < TABLE_HASH_END && view->status == TAGS_OK) {
        found += table_list(view, table, &bucket, offsets + found);
    }
    nodes_prefetch_heads(view, offsets, found);
    size_t count = 0;
    struct listed next;
    for (size_t i = 0; i < found; i++) {
        nodes_prefetch_bodies(view, offsets, found, i);
        if (!load_holder(group, source, offsets[i], &next.holder)) {
            break;
        }
        next.hash = label_hash(group, &next.holder.label);
        if (next.hash >= *from) {
            size_t at = count++; /* an insertion sort: only each bucket's few are out of order */
            for (; at > 0 && listed[at - 1].hash > next.hash; at--) {
                listed[at] = listed[at - 1];
            }
            listed[at] = next;
        }
    }
    if (count > wanted && listed[wanted].hash == *from) { /* an edge is there twice */
        view_damaged(view, "edge table", source->line * LINE_BYTES);
    }
    *done = count <= wanted && bucket == TABLE_HASH_END;
    *from = count > wanted ? listed[wanted].hash : bucket << HASH_SHIFT;
    return min_u64(count, wanted);
}

tags_label public_label(tags_group *group, const struct stored_label *label)
{
    struct recent *recent = group->recent;
    if (recent->type_line == 0 || (uint32_t)recent->type != label->type) {
        struct edge_type type;
        uint64_t line = registry_line(group->view, ROOT_TYPES, label->type);
        pager_read(group->view, line, &type);
        recent->type = type.generation << 32 | label->type;
        recent->type_line = type.generation != 0 ? line : 0;
    }
    if (label->named) {
        return tags_named(recent->type, label->bytes, label->size);
    }
    if (is_veiled(label)) {
        return tags_veiled(recent->type, (const tags_veil *)label->bytes);
    }
    uint64_t number = 0;
    memcpy(&number, label->bytes, min_u64(label->size, sizeof number));
    return tags_numbered(recent->type, number);
}

tags_status tags_list_edges(tags_group *group, tags_id source, tags_cursor *cursor, bool with_bytes,
                            tags_edge *edges, size_t capacity, size_t *count)
{
    struct place place;
    *count = 0;
    TRY(group_enter(group, false));
    TRY(resolve_vertex(group, source, TAGS_READ, &place));
    edges_prefetch(group->view, &place);
    tags_cursor moved = *cursor;
    size_t total = 0;
    while (total < capacity && !moved.done) {
        struct listed listed[BATCH + TABLE_BUCKET_MAX];
        size_t found = next_edges(group, &place, &moved.position[NEXT_HASH], &moved.done,
                                  min_u64(capacity - total, BATCH), listed);
        for (size_t i = 0; i < found; i++, total++) {
            edges[total].label = public_label(group, &listed[i].holder.label);
            edges[total].rank = listed[i].hash >> RANK_SHIFT;
            edge_describe(group, &listed[i].holder, with_bytes, &edges[total]);
        }
        TRY(group->view->status);
    }
    *cursor = moved;
    *count = total;
    return TAGS_OK;
}

static void go_to_member(struct view *view, uint32_t number, tags_cursor *cursor)
{
    *cursor = (tags_cursor){.done = number == 0};
    if (number != 0) {
        cursor->position[MEMBER] = (uint64_t)number << 1;
        cursor->position[MEMBER_SERIAL] =
            vertex_read(view, registry_line(view, ROOT_NODES, number)).serial;
    }
}

/* If the cursor's member has been deleted, moves on to the first that was created after it. */
static void find_member(struct view *view, const struct place *snode, tags_cursor *cursor)
{
    uint64_t serial = cursor->position[MEMBER_SERIAL];
    uint64_t line = registry_line(view, ROOT_NODES, (uint32_t)(cursor->position[MEMBER] >> 1));
    struct vertex vertex = line == 0 ? (struct vertex){0} : vertex_read(view, line);
    if (cursor->done || cursor->position[MEMBER] >> 1 == 0 ||
        (snode_in(vertex.address) == snode->snode && vertex.serial == serial)) {
        return;
    }
    uint32_t number = next_member(view, snode, 0);
    while (number != 0 &&
           vertex_read(view, registry_line(view, ROOT_NODES, number)).serial <= serial) {
        number = next_member(view, snode, number);
    }
    go_to_member(view, number, cursor);
}

tags_status tags_list_nodes(tags_group *group, tags_id snode, tags_cursor *cursor, tags_id *nodes,
                            size_t capacity, size_t *count)
{
    struct place owner;
    *count = 0;
    TRY(group_enter(group, false));
    TRY(resolve_snode(group, snode, TAGS_READ, &owner));
    struct view *view = group->view;
    tags_cursor moved = *cursor;
    size_t total = 0;
    find_member(view, &owner, &moved);
    while (total < capacity && !moved.done && view->status == TAGS_OK) {
        struct place member;
        uint32_t number = (uint32_t)(moved.position[MEMBER] >> 1);
        place_of_member(group, &owner, number, &member);
        if (!is_snode_id(member.id) && (moved.position[MEMBER] & 1) == 0) {
            nodes[total++] = group_outward(group, member.id);
            moved.position[MEMBER] |= 1;
        }
        struct listed listed[BATCH + TABLE_BUCKET_MAX];
        struct vertex vertex = vertex_read(view, member.line);
        uint64_t mark = workspace_mark(view->workspace);
        bool done = vertex.edges == 0;
        size_t found = done || total == capacity
                           ? 0
                           : next_edges(group, &member, &moved.position[NEXT_HASH], &done,
                                        min_u64(capacity - total, BATCH), listed);
        for (size_t i = 0; i < found; i++) {
            if (listed[i].holder.role == ROLE_LEAF) {
                nodes[total++] = group_outward(group, leaf_id(&listed[i].holder));
            }
        }
        workspace_rewind(view->workspace, mark);
        if (done) {
            go_to_member(view, next_member(view, &owner, number), &moved);
        }
    }
    TRY(view->status);
    *cursor = moved;
    *count = total;
    return TAGS_OK;
}
