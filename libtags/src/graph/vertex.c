#include "graph/vertex.h"

#include "base/bits.h"
#include "graph/registry.h"

#include <string.h>

bool recall_snode(tags_group *group, uint32_t number, uint64_t line)
{
    struct vertex vertex = line == 0 ? (struct vertex){0} : vertex_read(group->view, line);
    if (vertex.generation == 0) {
        return false;
    }
    uint64_t key = group->view->workspace == NULL ? 0 : keys_of(group->view, number);
    if (group->view->status != TAGS_OK) {
        return false;
    }
    group->recent->snode =
        (struct place){snode_id(number, vertex.generation), line, line, number, vertex.mode, key};
    return true;
}

bool place_of_snode(tags_group *group, uint32_t number, struct place *place)
{
    const struct place *recent = &group->recent->snode;
    if ((recent->line == 0 || recent->snode != number) &&
        !recall_snode(group, number, registry_line(group->view, ROOT_SNODES, number))) {
        return false;
    }
    *place = *recent;
    return true;
}

static bool find_node(struct view *view, tags_id id, struct place *place)
{
    place->id = id;
    place->line = 0;
    if (vertex_number(id) == 0) {
        /* Asking the heap first keeps us from reading an invented address as a node. */
        uint64_t offset = offset_in(id.address);
        struct node_head head;
        if (!heap_is_live(view, offset) ||
            !device_holds(view->pager->device, offset, sizeof head)) {
            return false;
        }
        memcpy(&head, view->pager->device->map + offset, sizeof head);
        struct node leaf = {.address = id.address, .generation = head.generation};
        return (head.shape & SHAPE_ROLE) == ROLE_LEAF && tags_same_id(leaf_id(&leaf), id);
    }
    place->line = registry_line(view, ROOT_NODES, vertex_number(id));
    struct vertex vertex = place->line == 0 ? (struct vertex){0} : vertex_read(view, place->line);
    return vertex.address == id.address && vertex.generation == (uint32_t)id.generation;
}

static unsigned access_to(const tags_group *group, const struct place *place)
{
    return group->session == NULL ? place->mode : place->mode & group->session->access;
}

tags_status check_access(const tags_group *group, const struct place *place, unsigned access)
{
    unsigned lacking = access & ~access_to(group, place);
    if (lacking == 0) {
        return TAGS_OK;
    }
    return fail(TAGS_DENIED, "the %s does not allow %s",
                (place->mode & lacking) != 0 ? "session" : "s-node's mode",
                (lacking & TAGS_READ) != 0 ? "reading" : "writing");
}

tags_status resolve(tags_group *group, tags_id id, unsigned access, struct place *place)
{
    if (group->session != NULL) {
        id = session_inward(group->session, id);
    }
    uint32_t snode = snode_in(id.address);
    if (snode == TYPES_SNODE || !place_of_snode(group, snode, place) ||
        !(is_snode_id(id) ? tags_same_id(id, place->id) : find_node(group->view, id, place))) {
        view_refuse(group->view, TAGS_BAD_ID, "the ID names nothing: it is stale or invented");
        return group->view->status != TAGS_OK ? group->view->status : TAGS_BAD_ID;
    }
    TRY(check_access(group, place, access));
    return access == 0 ? TAGS_OK : check_key(group, place);
}

tags_status resolve_vertex(tags_group *group, tags_id id, unsigned access, struct place *place)
{
    TRY(resolve(group, id, access, place));
    return place->line != 0
               ? TAGS_OK
               : fail_plainly(TAGS_INVALID, "a leaf takes part in no edge but its own");
}

tags_status resolve_snode(tags_group *group, tags_id id, unsigned access, struct place *place)
{
    TRY(resolve(group, id, access, place));
    return is_snode_id(place->id) ? TAGS_OK
                                  : fail_plainly(TAGS_INVALID, "the ID is not that of an s-node");
}

uint64_t vertex_line(struct view *view, tags_id id)
{
    return is_snode_id(id) ? registry_line(view, ROOT_SNODES, snode_in(id.address))
                           : registry_line(view, ROOT_NODES, vertex_number(id));
}

static uint64_t ring_line(struct view *view, const struct place *owner, uint32_t number)
{
    return number == 0 ? owner->snode_line : registry_line(view, ROOT_NODES, number);
}

/* A ring whose every step can be retraced has no cycle but the one through its s-node. */
uint32_t next_member(struct view *view, const struct place *snode, uint32_t number)
{
    uint64_t line = ring_line(view, snode, number);
    uint32_t next = vertex_read(view, line).next;
    if (vertex_read(view, ring_line(view, snode, next)).previous != number) {
        view_damaged(view, "list of an s-node's nodes", line * LINE_BYTES);
    }
    return view->status == TAGS_OK ? next : 0;
}

void place_of_member(tags_group *group, const struct place *snode, uint32_t number,
                     struct place *place)
{
    *place = *snode;
    if (number != 0) {
        place->line = ring_line(group->view, snode, number);
        struct vertex vertex = vertex_read(group->view, place->line);
        place->id = node_id(vertex.address, number, vertex.generation);
    }
}

bool load_node(struct view *view, uint64_t key, tags_id id, struct node *node)
{
    uint32_t number = vertex_number(id);
    if (!node_load(view, id.address, node) ||
        !node_open(view, key, number != 0 ? number : ANY_SOURCE, node)) {
        return false;
    }
    if (view->workspace != NULL && number != 0 &&
        (node->role != ROLE_PLAIN || node->generation != (uint32_t)id.generation)) {
        view_damaged(view, "or forged node", offset_in(id.address));
        return false;
    }
    return true;
}

bool store_node(tags_group *group, const struct place *owner, struct node *node)
{
    node->key = owner->key;
    node->generation = group_next_generation(group);
    struct vertex *snode = vertex_edit(group->view, owner->snode_line);
    uint32_t slab_owner = slab_owner_for(owner->snode, snode->nodes);
    snode->nodes += node->role != ROLE_LINK;
    snode->bytes += node_user_bytes(node);
    return node_write(group_writer(group), owner->snode, slab_owner, node);
}

/* Every node that is ever freed passes here, where its s-node decides how it is erased. */
void free_node(tags_group *group, const struct place *owner, const struct node *node)
{
    struct vertex *snode = vertex_edit(group->view, owner->snode_line);
    snode->nodes -= node->role != ROLE_LINK;
    snode->bytes -= node_user_bytes(node);
    uint64_t name_end = node->label.named ? node->total_size - node->size : 0; /* always erased */
    heap_free(group->view, offset_in(node->address), node->total_size,
              (owner->mode & TAGS_SECURE) != 0 ? node->total_size : name_end);
}

tags_status check_bytes(tags_bytes bytes)
{
    if (bytes.size > TAGS_MAX_NODE_SIZE) {
        return fail(TAGS_LIMIT, "%zu bytes is more than the limit of 1 GiB for one node or value",
                    bytes.size);
    }
    return bytes.data != NULL || bytes.size == 0
               ? TAGS_OK
               : fail_plainly(TAGS_INVALID, "bytes have a size but no data");
}

tags_id join_ring(struct view *view, const struct place *owner, uint32_t number, uint64_t line,
                  uint64_t serial, const struct node *node)
{
    struct vertex *ring = vertex_edit(view, owner->line);
    *vertex_edit(view, line) = (struct vertex){.serial = serial & MAX_SERIAL,
                                               .generation = node->generation,
                                               .previous = ring->previous,
                                               .address = node->address};
    vertex_edit(view, ring_line(view, owner, ring->previous))->next = number;
    ring->previous = number;
    return node_id(node->address, number, node->generation);
}

tags_status tags_create_node(tags_group *group, tags_id snode, uint32_t magic, tags_bytes bytes,
                             tags_id *node)
{
    struct place owner;
    TRY(group_enter(group, true));
    TRY(resolve_snode(group, snode, TAGS_WRITE, &owner));
    TRY(check_bytes(bytes));
    struct view *view = group->view;
    if (registry_count(view, ROOT_NODES) == TAGS_MAX_NODES) {
        return fail_plainly(TAGS_LIMIT, "a store has at most 4,294,967,295 nodes besides leaves");
    }
    struct node made = {.role = ROLE_PLAIN, .magic = magic, .data = bytes.data, .size = bytes.size};
    uint64_t line = 0;
    uint32_t number = registry_add(&group_writer(group)->heap, ROOT_NODES, &line);
    made.source = number;
    if (number == 0 || !store_node(group, &owner, &made)) {
        return view->status;
    }
    uint64_t serial = ++vertex_edit(view, owner.line)->serial;
    *node = group_outward(group, join_ring(view, &owner, number, line, serial, &made));
    return view->status;
}

void delete_vertex(tags_group *group, const struct place *place)
{
    struct view *view = group->view;
    struct vertex vertex = vertex_read(view, place->line);
    struct node node;
    if (node_load(view, vertex.address, &node)) {
        free_node(group, place, &node);
        vertex_edit(view, ring_line(view, place, vertex.previous))->next = vertex.next;
        vertex_edit(view, ring_line(view, place, vertex.next))->previous = vertex.previous;
        registry_remove(view, ROOT_NODES, vertex_number(place->id));
    }
}

/* An ID gives a node's place before it has been checked, so the two misses can overlap. */
static void prefetch_node(const tags_group *group, tags_id id)
{
    uint64_t offset = offset_in(id.address);
    if (group->session == NULL && device_holds(group->view->pager->device, offset, 0)) {
        nodes_prefetch(group->view, &offset, 1);
    }
}

tags_status tags_delete_node(tags_group *group, tags_id node)
{
    struct place place;
    TRY(group_enter(group, true));
    prefetch_node(group, node);
    TRY(resolve(group, node, TAGS_WRITE, &place));
    if (is_snode_id(place.id)) {
        return fail_plainly(TAGS_INVALID, "the ID is that of an s-node; use tags_delete_snode");
    }
    if (place.line == 0) {
        return fail_plainly(TAGS_IN_USE, "a leaf is deleted by deleting the edge that leads to it");
    }
    struct vertex vertex = vertex_read(group->view, place.line);
    if (vertex.incoming != 0 || vertex.edges != 0) {
        return fail_plainly(TAGS_IN_USE, "edges still lead to or from the node");
    }
    delete_vertex(group, &place);
    return group->view->status;
}

tags_status tags_read_part(tags_group *group, tags_id node, uint32_t magic, size_t offset,
                           size_t size, tags_bytes *bytes)
{
    struct place place;
    struct node found;
    TRY(group_enter(group, false));
    prefetch_node(group, node);
    TRY(resolve(group, node, TAGS_READ, &place));
    if (is_snode_id(place.id)) {
        return fail_plainly(TAGS_INVALID, "an s-node has no bytes");
    }
    if (!load_node(group->view, place.key, place.id, &found)) {
        return group->view->status;
    }
    if (magic != 0 && magic != found.magic) {
        return fail(TAGS_WRONG_MAGIC, "the node's magic is %#x, not %#x", found.magic, magic);
    }
    offset = min_u64(offset, found.size);
    size = min_u64(size, found.size - offset);
    const uint8_t *data = node_data(group->view, &found, offset, size);
    if (data != NULL) {
        *bytes = (tags_bytes){data, size};
    }
    return group->view->status;
}

tags_status tags_read(tags_group *group, tags_id node, uint32_t magic, tags_bytes *bytes)
{
    return tags_read_part(group, node, magic, 0, SIZE_MAX, bytes);
}

tags_status tags_get_info(tags_group *group, tags_id id, tags_info *info)
{
    struct place place;
    TRY(group_enter(group, false));
    TRY(resolve(group, id, 0, &place));
    struct vertex vertex = place.line ? vertex_read(group->view, place.line) : (struct vertex){0};
    struct node node = {0};
    bool is_snode = is_snode_id(place.id);
    if (!is_snode) {
        TRY(check_access(group, &place, TAGS_READ));
        TRY(check_key(group, &place));
        uint64_t mark = workspace_mark(group->view->workspace);
        load_node(group->view, place.key, place.id, &node);
        workspace_rewind(group->view->workspace, mark);
    }
    bool readable = (access_to(group, &place) & TAGS_READ) != 0;
    *info = (tags_info){.is_snode = is_snode,
                        .mode = place.mode,
                        .magic = node.magic,
                        .size = node.size,
                        .edges = readable ? vertex.edges : 0,
                        .nodes = readable && is_snode ? vertex.nodes : 0,
                        .bytes = readable && is_snode ? vertex.bytes : 0,
                        .erased = check_key(group, &place) == TAGS_ERASED};
    return group->view->status;
}
