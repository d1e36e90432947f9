/* Edges are copied from their source's table, or found as strays and given back to their source. */
#include "base/bits.h"
#include "edges/table_check.h"
#include "graph/graph_check.h"
#include "maintain/salvage.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#define SHOWN_BYTES 48
#define NO_SOURCE UINT64_MAX

/* ---- Types ---- */

static bool add_type(struct salvage *salvage, uint16_t number, uint64_t generation,
                     const char *name)
{
    generation = generation != 0 ? generation : group_next_generation(salvage->copy.group);
    return copy_type(&salvage->copy, generation << 32 | number, (tags_bytes){name, strlen(name)});
}

static bool ensure_type(struct salvage *salvage, uint16_t number)
{
    struct edge_type type;
    char name[sizeof "lost type 65535"];
    if (number == 0 || copy_has_type(&salvage->copy, number)) {
        return number != 0;
    }
    wreck_read(&salvage->wreck, ROOT_TYPES, number, &type);
    snprintf(name, sizeof name, "lost type %u", number);
    salvage_lose(salvage, "edge type %u: lost its name, and is now '%s'", number, name);
    return add_type(salvage, number, (uint32_t)type.generation, name);
}

static void take_type_name(struct salvage *salvage, const struct node *leaf)
{
    tags_type type = 0;
    memcpy(&type, leaf->data, min_u64(leaf->size, sizeof type));
    if (type >> 32 != 0 && (uint32_t)type - 1 < TAGS_MAX_EDGE_TYPES &&
        !copy_has_type(&salvage->copy, (uint16_t)type)) {
        copy_type(&salvage->copy, type, (tags_bytes){leaf->label.bytes, leaf->label.size});
    }
}

static uint16_t found_type(struct salvage *salvage)
{
    tags_type type = 0;
    if (salvage->found_type == 0 &&
        tags_find_edge_type(salvage->copy.group, TAGS_LOST_AND_FOUND, &type) == TAGS_OK) {
        salvage->found_type = (uint16_t)type;
    }
    /* From the highest on, since a lower number may be that of a type whose edges are to come. */
    uint64_t highest = max_u64(wreck_root(&salvage->wreck, ROOT_TYPES)->highest,
                               copy_unused_number(&salvage->copy, ROOT_TYPES) - 1);
    for (uint64_t i = 0; salvage->found_type == 0 && i < TAGS_MAX_EDGE_TYPES; i++) {
        uint16_t number = (uint16_t)((highest + i) % TAGS_MAX_EDGE_TYPES + 1);
        if (!copy_has_type(&salvage->copy, number) &&
            add_type(salvage, number, 0, TAGS_LOST_AND_FOUND)) {
            salvage->found_type = number;
        }
    }
    return salvage->found_type;
}

void salvage_attach(struct salvage *salvage, uint32_t snode, tags_id dest)
{
    struct stored_label label = {.bytes = (const uint8_t *)&salvage->found_count,
                                 .type = found_type(salvage)};
    copy_edges_begin(&salvage->copy, snode, 0, 0);
    do {
        label.size = highest_bit(++salvage->found_count) / 8 + 1;
    } while (label.type != 0 && !copy_link(&salvage->copy, &label, dest));
    copy_edges_end(&salvage->copy);
}

/* ---- One edge ---- */

static void lose_edge(struct salvage *salvage, const struct node *holder, const char *why)
{
    const struct stored_label *label = &holder->label;
    char shown[4 * SHOWN_BYTES + 1] = "";
    size_t length = 0;
    uint64_t number = 0;
    memcpy(&number, label->bytes, min_u64(label->size, sizeof number));
    for (size_t i = 0; i < min_u64(label->size, SHOWN_BYTES); i++) {
        uint8_t byte = label->bytes[i];
        bool plain = byte < 0x80 && isprint(byte) && byte != '\\';
        length +=
            (size_t)snprintf(shown + length, sizeof shown - length, plain ? "%c" : "\\x%02x", byte);
    }
    if (!label->named) {
        snprintf(shown, sizeof shown, "#%" PRIu64, number);
    }
    salvage_lose(salvage, "byte %" PRIu64 ": lost '%s%s' of s-node %u: %s",
                 offset_in(holder->address), shown, label->size > SHOWN_BYTES ? "..." : "",
                 salvage->share.snode, why);
}

static const struct stray *find_stray(const struct share *share, uint64_t address)
{
    size_t low = 0;
    for (size_t high = share->stray_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (share->strays[middle].address < address) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < share->stray_count && share->strays[low].address == address ? &share->strays[low]
                                                                             : NULL;
}

/* A link knows the generation of an s-node whose line is lost, and the place of a node. */
static bool find_dest(struct salvage *salvage, tags_id old, tags_id *dest)
{
    struct vertex vertex;
    if (is_snode_id(old)) {
        uint32_t number = snode_in(old.address);
        if (wreck_read(&salvage->wreck, ROOT_SNODES, number, &vertex) == LINE_LOST &&
            (uint32_t)old.generation != 0 && salvage_snode(salvage, number)) {
            vertex =
                (struct vertex){.generation = (uint32_t)old.generation, .mode = TAGS_DEFAULT_MODE};
            copy_snode(&salvage->copy, number, &vertex);
        }
    } else if (wreck_read(&salvage->wreck, ROOT_NODES, vertex_number(old), &vertex) == LINE_LOST) {
        const struct stray *stray = find_stray(&salvage->share, old.address);
        old = node_id(old.address, stray == NULL ? 0 : stray->number, 0);
    } else if (vertex.address != old.address || vertex.generation != (uint32_t)old.generation) {
        return false;
    }
    return copy_find_dest(&salvage->copy, old, dest);
}

static void take_edge(struct salvage *salvage, const struct node *holder)
{
    tags_id dest;
    if (!salvage_check_data(salvage, holder)) {
        lose_edge(salvage, holder, "its data is damaged");
    } else if (salvage->share.snode == TYPES_SNODE) {
        take_type_name(salvage, holder);
    } else if (holder->role == ROLE_LINK && !find_dest(salvage, link_dest(holder), &dest)) {
        lose_edge(salvage, holder, "what it led to is lost");
    } else if (!ensure_type(salvage, holder->label.type) ||
               !(holder->role == ROLE_LINK ? copy_link(&salvage->copy, &holder->label, dest)
                                           : copy_edge(&salvage->copy, holder))) {
        lose_edge(salvage, holder, "it breaks the graph's rules");
    }
}

static void take_entries(void *context, const uint64_t *hashes, const uint64_t *offsets,
                         size_t count)
{
    struct salvage *salvage = context;
    for (size_t i = 0; i < count && copy_is_well(&salvage->copy); i++) {
        struct node holder;
        nodes_prefetch_ahead(&salvage->wreck.audit.view, offsets, i, count);
        if (salvage_load(salvage, address_of(salvage->share.snode, offsets[i]), salvage->source,
                         &holder) &&
            holder.role != ROLE_PLAIN &&
            label_hash(salvage->copy.group, &holder.label) >> (64 - TABLE_HASH_BITS) == hashes[i]) {
            take_edge(salvage, &holder);
        } else if (offsets[i] < device_size(salvage->wreck.audit.view.pager->device)) {
            salvage_lose(salvage,
                         "byte %" PRIu64 ": lost an edge of s-node %u: its node is damaged or gone",
                         offsets[i], salvage->share.snode);
        }
    }
}

static void take_stray(struct salvage *salvage, const struct stray *stray)
{
    struct node holder;
    if (stray->role != ROLE_PLAIN && salvage_load(salvage, stray->address, ANY_SOURCE, &holder)) {
        take_edge(salvage, &holder);
    }
}

/* ---- Sources ---- */

/* The number in the copy of the one source that can have had the share's strays, or NO_SOURCE. */
static uint64_t owner_of_strays(const struct salvage *salvage)
{
    const struct share *share = &salvage->share;
    const struct wound *wound = share->wounds;
    const struct stray *plain = NULL;
    size_t plain_count = 0;
    for (size_t i = 0; i < share->stray_count; i++) {
        plain = share->strays[i].role == ROLE_PLAIN ? &share->strays[i] : plain;
        plain_count += share->strays[i].role == ROLE_PLAIN;
    }
    if (share->snode == TYPES_SNODE) {
        return 0;
    }
    if (share->wound_count == 0 || wound->number != wound[share->wound_count - 1].number ||
        (salvage->wreck.journal.lacks_records && share->member_count + plain_count > 0)) {
        return NO_SOURCE;
    }
    if (wound->lost && wound->number != 0) {
        return plain_count == 1 && plain->number != 0 ? plain->number : NO_SOURCE;
    }
    return plain_count == 0 && !(wound->lost && salvage->wreck.has_lost_vertices) ? wound->number
                                                                                  : NO_SOURCE;
}

/* An empty node, to be the source of edges whose own is lost or unknown. Returns its number. */
static uint32_t add_stand_in(struct salvage *salvage)
{
    uint32_t number = salvage_number(salvage);
    uint32_t snode = salvage->share.snode;
    salvage_attach(salvage, snode,
                   copy_node(&salvage->copy, snode, number, 0, &(struct node){.role = ROLE_PLAIN}));
    return number;
}

static void take_source(struct salvage *salvage, uint32_t number, const struct vertex *vertex,
                        bool with_strays)
{
    const struct share *share = &salvage->share;
    size_t strays = with_strays ? share->stray_count : 0;
    if (vertex->table == 0 && strays == 0) {
        return;
    }
    uint64_t expected =
        max_u64(min_u64(vertex->edges, table_room(&salvage->census, vertex->table)), strays);
    copy_edges_begin(&salvage->copy, share->snode, number,
                     share->snode == TYPES_SNODE ? 0 : expected);
    table_check(&salvage->census, vertex->table,
                &(struct table_visitor){.entries = take_entries, .context = salvage});
    for (size_t i = 0; i < strays; i++) {
        take_stray(salvage, &share->strays[i]);
    }
    uint64_t copied = copy_edges_end(&salvage->copy);
    if (copied < vertex->edges) {
        salvage_lose(salvage, "s-node %u: %s has lost %" PRIu64 " of its %" PRIu64 " edges",
                     share->snode, number == 0 ? "it" : "a node", vertex->edges - copied,
                     vertex->edges);
    }
}

static void take_member(struct salvage *salvage, uint32_t number, bool with_strays)
{
    struct vertex vertex;
    struct vertex copied;
    salvage->source = number;
    wreck_read(&salvage->wreck, ROOT_NODES, number, &vertex);
    copy_read(&salvage->copy, ROOT_NODES, number, &copied);
    if (copied.generation == 0 && vertex.table != 0) {
        salvage_lose(salvage, "s-node %u: the edges of a lost node are under " TAGS_LOST_AND_FOUND,
                     salvage->share.snode);
        number = add_stand_in(salvage);
    } else if (copied.generation == 0) {
        return;
    }
    take_source(salvage, number, &vertex, with_strays);
}

/* Each gets a source of its own, since edges of different sources may have one label. */
static void take_unowned_strays(struct salvage *salvage)
{
    const struct share *share = &salvage->share;
    size_t count = 0;
    for (size_t i = 0; i < share->stray_count; i++) {
        if (share->strays[i].role != ROLE_PLAIN) {
            copy_edges_begin(&salvage->copy, share->snode, add_stand_in(salvage), 0);
            take_stray(salvage, &share->strays[i]);
            count += copy_edges_end(&salvage->copy);
        }
    }
    if (count > 0) {
        salvage_lose(salvage,
                     "s-node %u: %zu edges whose source is unknown are under " TAGS_LOST_AND_FOUND,
                     share->snode, count);
    }
}

void salvage_edges(struct salvage *salvage)
{
    const struct share *share = &salvage->share;
    uint64_t owner = owner_of_strays(salvage);
    struct vertex vertex;
    wreck_read(&salvage->wreck, ROOT_SNODES, share->snode, &vertex);
    salvage->source = 0;
    take_source(salvage, 0, &vertex, owner == 0);
    if (share->snode == TYPES_SNODE) {
        return;
    }
    for (size_t i = 0; i < share->member_count; i++) {
        take_member(salvage, share->members[i].number, owner == share->members[i].number);
    }
    if (owner == NO_SOURCE) {
        take_unowned_strays(salvage);
    } else if (owner > wreck_root(&salvage->wreck, ROOT_NODES)->highest) {
        take_source(salvage, (uint32_t)owner, &(struct vertex){0}, true);
    }
}
