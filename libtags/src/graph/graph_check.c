#include "graph/graph_check.h"

#include "base/bits.h"
#include "edges/table_check.h"
#include "graph/edge.h"
#include "graph/registry_check.h"
#include "heap/array.h"
#include "heap/heap_check.h"

#define MINUS_ONE UINT64_MAX

struct inspection {
    const tags_group *group;
    struct census *census;
    struct audit *audit;
    struct roll snodes;
    struct roll nodes;
    struct roll types;
    struct balance snode_incoming;
    struct balance snode_nodes;
    struct balance snode_bytes;
    struct balance node_incoming;
    struct balance type_edges;
    uint16_t known_type; /* the last that was found to exist */

    uint32_t snode;  /* of the source whose table is being read */
    uint32_t source; /* its number */
    uint64_t key;    /* its s-node's */
    bool shut;       /* that key is not to be had, so only checksums and counts can be checked */
    uint64_t edges;
    uint64_t leaves;
    uint64_t bytes;
};

/* ---- Nodes ---- */

bool node_audit(struct audit *audit, uint64_t address, struct node *node)
{
    node_load(&audit->view, address, node);
    return audit_sound(audit) ||
           audit_broken(audit, offset_in(address), "a node", "fails its checksum");
}

bool node_audit_seal(struct audit *audit, uint64_t key, uint32_t source, struct node *node)
{
    node_open(&audit->view, key, source, node);
    audit->out_of_memory |= audit->view.status == TAGS_NO_MEMORY;
    return audit_sound(audit) ||
           (!audit->out_of_memory &&
            audit_broken(audit, offset_in(node->address), "a node", "is forged, or is another's"));
}

uint64_t key_audit(struct audit *audit, uint32_t snode, uint64_t line)
{
    const struct workspace *workspace = audit->view.workspace;
    if (workspace == NULL) {
        return 0;
    }
    uint64_t key = keys_of(&audit->view, snode);
    tags_status status = audit_sound(audit) ? workspace_has(workspace, key) : TAGS_DAMAGED;
    if (status != TAGS_OK && status != TAGS_ERASED && line != 0) {
        audit_report(audit, line * LINE_BYTES, "the key of s-node %u is %s", snode,
                     status == TAGS_LOCKED ? "not in this keyring" : "damaged");
    }
    return status == TAGS_OK ? key : 0;
}

/* `line` is 0 unless it is the s-node's own turn, so that a bad key is reported once. */
static void enter_source(struct inspection *inspection, uint32_t snode, uint32_t source,
                         uint64_t line)
{
    inspection->snode = snode;
    inspection->source = source;
    inspection->key = key_audit(inspection->audit, snode, line);
    inspection->shut = inspection->audit->view.workspace != NULL && inspection->key == 0;
    workspace_rewind(inspection->audit->view.workspace, 0);
}

static void check_pieces(struct audit *audit, const struct node *node)
{
    for (uint64_t at = 0; at < node->size; at += PIECE_BYTES) {
        if (!node_verify(&audit->view, node, at, 1)) {
            audit->view.status = TAGS_OK;
            audit_report(audit, (uint64_t)(node->data - audit->view.pager->device->map) + at,
                         "a piece of a large node %s",
                         audit->view.workspace == NULL ? "fails its checksum"
                                                       : "is damaged or forged");
        }
    }
}

static bool check_node(struct inspection *inspection, uint64_t address, struct node *node)
{
    struct audit *audit = inspection->audit;
    uint64_t offset = offset_in(address);
    if (!node_audit(audit, address, node)) {
        return false;
    }
    uint64_t footprint = heap_footprint(node->total_size);
    if (!census_claim_node(inspection->census, offset, footprint)) {
        return false;
    }
    if (!is_zero(node->data + node->size, footprint - node->total_size)) {
        audit_report(audit, offset + node->total_size, "the padding after a node is not zero");
    }
    if (inspection->shut) {
        return true;
    }
    if (!node_audit_seal(audit, inspection->key, inspection->source, node)) {
        return false;
    }
    if (node->size > PAGE_BYTES) {
        check_pieces(audit, node);
    }
    return true;
}

/* ---- Edges ---- */

/* A link may lead to any s-node but that of the types, and to a node of its own s-node only. */
static void check_link(struct inspection *inspection, const struct node *link)
{
    tags_id dest = link_dest(link);
    bool to_snode = is_snode_id(dest);
    uint32_t number = to_snode ? snode_in(dest.address) : vertex_number(dest);
    struct vertex vertex;
    if (!roll_read(to_snode ? &inspection->snodes : &inspection->nodes, number, &vertex)) {
        return;
    }
    tags_id found = to_snode ? snode_id(number, vertex.generation)
                             : node_id(vertex.address, number, vertex.generation);
    if (link->size != sizeof dest || vertex.generation == 0 || !tags_same_id(dest, found) ||
        snode_in(dest.address) == TYPES_SNODE) {
        audit_report(inspection->audit, offset_in(link->address), "an edge leads to nothing");
        return;
    }
    bool inside = snode_in(dest.address) == inspection->snode;
    if (!to_snode && !inside) {
        audit_report(inspection->audit, offset_in(link->address),
                     "an edge leads to a node of another s-node");
    }
    if (!to_snode || !inside) {
        balance_add(to_snode ? &inspection->snode_incoming : &inspection->node_incoming, number,
                    MINUS_ONE);
    }
}

static void check_type_name(struct inspection *inspection, const struct node *leaf)
{
    tags_type type = 0;
    struct edge_type stored;
    memcpy(&type, leaf->data, min_u64(leaf->size, sizeof type));
    if (roll_read(&inspection->types, (uint32_t)type, &stored) &&
        (leaf->role != ROLE_LEAF || leaf->size != sizeof type || leaf->label.type != 0 ||
         stored.generation != type >> 32 || stored.name_offset != offset_in(leaf->address))) {
        audit_report(inspection->audit, offset_in(leaf->address), "a name has no edge type");
    }
}

static void count_type(struct inspection *inspection, const struct node *holder)
{
    uint16_t number = holder->label.type;
    if (number != inspection->known_type || number == 0) {
        struct edge_type type;
        if (roll_read(&inspection->types, number, &type) && type.generation == 0) {
            audit_report(inspection->audit, offset_in(holder->address), "an edge has no type");
            return;
        }
        inspection->known_type = number;
    }
    balance_add(&inspection->type_edges, number, MINUS_ONE);
}

static void check_edge(struct inspection *inspection, uint64_t hash, uint64_t offset)
{
    struct node holder;
    if (!check_node(inspection, address_of(inspection->snode, offset), &holder)) {
        return;
    }
    if (holder.role == ROLE_PLAIN ||
        (!inspection->shut &&
         label_hash(inspection->group, &holder.label) >> (64 - TABLE_HASH_BITS) != hash)) {
        audit_report(inspection->audit, offset, "a node lacks the label that its edge table has");
    }
    inspection->leaves += holder.role == ROLE_LEAF;
    inspection->bytes += node_user_bytes(&holder);
    if (inspection->snode == TYPES_SNODE) {
        if (!inspection->shut) {
            check_type_name(inspection, &holder);
        }
        return;
    }
    count_type(inspection, &holder);
    if (holder.role == ROLE_LINK) {
        check_link(inspection, &holder);
    }
}

static void visit_entries(void *context, const uint64_t *hashes, const uint64_t *offsets,
                          size_t count)
{
    struct inspection *inspection = context;
    inspection->edges += count;
    for (size_t i = 0; i < count; i++) {
        nodes_prefetch_ahead(&inspection->audit->view, offsets, i, count);
        check_edge(inspection, hashes[i], offsets[i]);
        workspace_rewind(inspection->audit->view.workspace, 0);
    }
}

static void visit_twins(void *context, uint64_t first_offset, uint64_t second_offset)
{
    struct inspection *inspection = context;
    struct view view = inspection->audit->view;
    struct node first;
    struct node second;
    if (node_load(&view, address_of(inspection->snode, first_offset), &first) &&
        node_load(&view, address_of(inspection->snode, second_offset), &second) &&
        node_open(&view, inspection->key, ANY_SOURCE, &first) &&
        node_open(&view, inspection->key, ANY_SOURCE, &second) &&
        same_label(&first.label, &second.label)) {
        audit_report(inspection->audit, second_offset, "two edges of a source have one label");
    }
}

static void check_edges(struct inspection *inspection, uint64_t line, const struct vertex *source)
{
    struct table_visitor visitor = {visit_entries, visit_twins, inspection};
    uint32_t snode = inspection->snode;
    inspection->edges = 0;
    inspection->leaves = 0;
    inspection->bytes = 0;
    table_check(inspection->census, source->table, &visitor);
    audit_count(inspection->audit, line, "a source's edges", source->edges, inspection->edges);
    balance_add(&inspection->snode_nodes, snode, -inspection->leaves);
    balance_add(&inspection->snode_bytes, snode, -inspection->bytes);
}

/* ---- Vertices ---- */

/* If each member's successor names it back and has a higher serial, the members form one ring. */
static void check_ring(struct inspection *inspection, uint32_t snode, const struct vertex *owner,
                       uint32_t number, uint64_t line, const struct vertex *member)
{
    struct vertex next = *owner;
    if (member->next != 0 && !roll_read(&inspection->nodes, member->next, &next)) {
        return;
    }
    uint64_t serial = number == 0 ? 0 : member->serial;
    bool follows = member->next == 0 ? serial <= owner->serial
                                     : serial < next.serial && snode_in(next.address) == snode;
    if (!follows || next.previous != number) {
        audit_report(inspection->audit, line * LINE_BYTES, "an s-node's ring of nodes is broken");
    }
}

static void visit_snode(void *context, uint32_t number, uint64_t line, const void *words)
{
    struct inspection *inspection = context;
    const struct vertex *vertex = words;
    if (vertex->generation == 0 || (vertex->mode & ~(unsigned)KNOWN_MODES) != 0) {
        audit_report(inspection->audit, line * LINE_BYTES,
                     "an s-node has an impossible mode or generation");
    }
    check_ring(inspection, number, vertex, 0, line, vertex);
    enter_source(inspection, number, 0, line);
    check_edges(inspection, line, vertex);
    balance_add(&inspection->snode_incoming, number, vertex->incoming);
    balance_add(&inspection->snode_nodes, number, vertex->nodes);
    balance_add(&inspection->snode_bytes, number, vertex->bytes);
    if (number == TYPES_SNODE) {
        audit_count(inspection->audit, ROOT_TYPES, "edge types", inspection->types.root.count,
                    inspection->edges);
    }
}

static void visit_node(void *context, uint32_t number, uint64_t line, const void *words)
{
    struct inspection *inspection = context;
    const struct vertex *vertex = words;
    uint32_t snode = snode_in(vertex->address);
    struct vertex owner;
    struct node node;
    enter_source(inspection, snode, number, 0);
    if (check_node(inspection, vertex->address, &node)) {
        balance_add(&inspection->snode_bytes, snode, -node_user_bytes(&node));
        if (node.role != ROLE_PLAIN || node.generation != vertex->generation) {
            audit_report(inspection->audit, line * LINE_BYTES, "a vertex names another's node");
        }
    }
    if (roll_read(&inspection->snodes, snode, &owner)) {
        if (owner.generation == 0 || snode == TYPES_SNODE) {
            audit_report(inspection->audit, line * LINE_BYTES, "a node has no s-node");
        } else {
            check_ring(inspection, snode, &owner, number, line, vertex);
        }
    }
    check_edges(inspection, line, vertex);
    balance_add(&inspection->node_incoming, number, vertex->incoming);
    balance_add(&inspection->snode_nodes, snode, MINUS_ONE);
}

static void visit_type(void *context, uint32_t number, uint64_t line, const void *words)
{
    (void)line;
    struct inspection *inspection = context;
    balance_add(&inspection->type_edges, number, ((const struct edge_type *)words)->edges);
}

static void check_key_arrays(struct census *census)
{
    const char *what = "the table of keys";
    struct keys_root root;
    if (!audit_read(census->audit, ROOT_KEYS, what, &root)) {
        return;
    }
    const uint64_t arrays[] = {root.by_snode, root.queue};
    for (size_t i = 0; i < 2; i++) {
        bool found = array_check(census, arrays[i], root.lines, what);
        for (uint64_t at = 0; found && at < root.lines; at++) {
            uint64_t words[LINE_WORDS];
            audit_read(census->audit, array_line(&census->audit->view, arrays[i], at), what, words);
        }
    }
}

void graph_check(const tags_group *group, struct census *census)
{
    struct inspection inspection = {.group = group, .census = census, .audit = census->audit};
    roll_open(&inspection.snodes, census, ROOT_SNODES);
    roll_open(&inspection.nodes, census, ROOT_NODES);
    roll_open(&inspection.types, census, ROOT_TYPES);
    balance_open(&inspection.snode_incoming, &inspection.snodes);
    balance_open(&inspection.snode_nodes, &inspection.snodes);
    balance_open(&inspection.snode_bytes, &inspection.snodes);
    balance_open(&inspection.node_incoming, &inspection.nodes);
    balance_open(&inspection.type_edges, &inspection.types);
    for (unsigned number = TYPES_SNODE; number <= ROOT_SNODE; number++) {
        struct vertex vertex;
        if (roll_read(&inspection.snodes, number, &vertex) && vertex.generation == 0) {
            audit_report(census->audit, ROOT_SNODES * LINE_BYTES, "s-node %u is missing", number);
        }
    }
    check_key_arrays(census);
    roll_call(&inspection.types, visit_type, &inspection);
    roll_call(&inspection.snodes, visit_snode, &inspection);
    roll_call(&inspection.nodes, visit_node, &inspection);
    balance_close(&inspection.snode_incoming, "edges to an s-node");
    balance_close(&inspection.snode_nodes, "an s-node's nodes");
    balance_close(&inspection.snode_bytes, "an s-node's bytes");
    balance_close(&inspection.node_incoming, "edges to a node");
    balance_close(&inspection.type_edges, "a type's edges");
}
