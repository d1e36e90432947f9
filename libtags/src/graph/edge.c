#include "graph/edge.h"

#include "base/bits.h"
#include "base/checksum.h"
#include "base/inline.h"
#include "base/prefetch.h"
#include "graph/registry.h"

#include <string.h>

#define NEWEST_LINES UINT64_C(5) /* enough for some ten links */

/* A veil starts with the hash of the name that it stands for. */
static uint64_t hash_of_bytes(const tags_group *group, const struct stored_label *label)
{
    uint64_t hash = 0;
    if (is_veiled(label)) {
        memcpy(&hash, label->bytes, sizeof hash);
        return hash;
    }
    hash = keyed_hash(label->bytes, label->size, group->store->label_secret);
    /* The tables show these hashes, and XXH3 does not promise to keep its secret from them. */
    struct workspace *workspace = group->view->workspace;
    return workspace != NULL && workspace->label_cipher.context != NULL
               ? cipher_scramble(&workspace->label_cipher, hash)
               : hash;
}

uint64_t label_hash(const tags_group *group, const struct stored_label *label)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15; /* spreads small numbers over the high bits */
    bool is_name = label->named || is_veiled(label);
    return hash_of_bytes(group, label) + (label->type * UINT64_C(2) + is_name) * golden_ratio;
}

static tags_veil veil_of(const tags_group *group, const struct stored_label *label)
{
    tags_veil veil;
    if (is_veiled(label)) {
        memcpy(&veil, label->bytes, sizeof veil);
        return veil;
    }
    uint64_t words[2] = {hash_of_bytes(group, label)};
    words[1] = checksum(label->bytes, label->size, words[0]);
    memcpy(&veil, words, sizeof veil);
    return veil;
}

tags_veil tags_veil_of(const tags_group *group, tags_label label)
{
    uint64_t number = 0;
    struct stored_label stored = stored_label_of(&label, &number);
    return veil_of(group, &stored);
}

/* Whether one label is the veil of the other. */
static NEVER_INLINE bool veils(const tags_group *group, const struct stored_label *a,
                               const struct stored_label *b)
{
    if (a->type != b->type || !(a->named ? is_veiled(b) : is_veiled(a) && b->named)) {
        return false;
    }
    tags_veil one = veil_of(group, a);
    tags_veil other = veil_of(group, b);
    return memcmp(&one, &other, sizeof one) == 0;
}

static inline bool matches(const tags_group *group, const struct stored_label *a,
                           const struct stored_label *b)
{
    return same_label(a, b) || veils(group, a, b);
}

tags_status edge_type_line(tags_group *group, tags_type type, uint64_t *line)
{
    struct recent *recent = group->recent;
    if (recent->type_line == 0 || recent->type != type) {
        uint64_t found = registry_line(group->view, ROOT_TYPES, (uint32_t)type);
        struct edge_type stored = {0};
        if (found != 0) {
            pager_read(group->view, found, &stored);
        }
        if (stored.generation == 0 || stored.generation != type >> 32) {
            return view_refuse(group->view, TAGS_BAD_ID, "the edge type is stale or invented");
        }
        recent->type = type;
        recent->type_line = found;
    }
    *line = recent->type_line;
    return TAGS_OK;
}

/* Edges that were made together lie together. Guessing so overlaps their miss with the bucket's. */
void edges_prefetch(struct view *view, const struct place *source)
{
    if (is_snode_id(source->id)) {
        return;
    }
    uint64_t newest = pager_word(view, source->line, WORD_OF(struct vertex, newest_edge));
    uint64_t first = newest - (NEWEST_LINES - 1) * LINE_BYTES;
    if (device_holds(view->pager->device, first, NEWEST_LINES * LINE_BYTES)) {
        for (uint64_t line = 0; line < NEWEST_LINES; line++) {
            prefetch(view->pager->device->map + first + line * LINE_BYTES);
        }
    }
}

void lookup_aim(tags_group *group, uint64_t table, struct lookup *lookup)
{
    uint64_t hash = label_hash(group, &lookup->label) >> (64 - TABLE_HASH_BITS);
    table_probe(group->view, table, hash, &lookup->probe);
}

tags_status lookup_start(tags_group *group, uint64_t table, const tags_label *label,
                         struct lookup *lookup)
{
    if (label->name.size > TAGS_MAX_NAME_SIZE) {
        return fail(TAGS_LIMIT, "%zu bytes is more than the limit of 65,535 for a name or key",
                    label->name.size);
    }
    TRY(check_bytes(label->name));
    TRY(edge_type_line(group, label->type, &lookup->type_line));
    lookup->label = stored_label_of(label, &lookup->number);
    lookup_aim(group, table, lookup);
    return TAGS_OK;
}

void lookup_advance(tags_group *group, struct lookup *lookup)
{
    lookup->candidate = table_next(group->view, &lookup->probe);
}

/* Setting a key takes about as long as the cache miss. If it fails, opening the node says so. */
static inline void await_candidate(tags_group *group, const struct place *source,
                                   const struct lookup *lookup)
{
    struct cipher *cipher = NULL;
    nodes_prefetch(group->view, &lookup->candidate, 1);
    if (group->view->workspace != NULL && group->view->status == TAGS_OK) {
        workspace_cipher(group->view->workspace, source->key, &cipher);
    }
}

bool lookup_finish(tags_group *group, const struct place *source, struct lookup *lookup,
                   struct node *holder)
{
    if (lookup->candidate != 0) {
        await_candidate(group, source, lookup);
    }
    while (lookup->candidate != 0 && load_holder(group, source, lookup->candidate, holder)) {
        if (matches(group, &holder->label, &lookup->label)) {
            return true;
        }
        lookup_advance(group, lookup);
    }
    return false;
}

/* A forged label that matches gets freed, which a forger could do anyway. Any other is found out.
 */
bool lookup_finish_blind(tags_group *group, const struct place *source, struct lookup *lookup,
                         struct node *holder)
{
    struct view *view = group->view;
    if (view->workspace == NULL || lookup->candidate == 0) {
        return lookup_finish(group, source, lookup, holder);
    }
    struct stored_label label;
    uint64_t mark = workspace_mark(view->workspace);
    await_candidate(group, source, lookup);
    bool found = (node_load(view, address_of(source->snode, lookup->candidate), holder) &&
                  node_peek_label(view, source->key, holder, &label) &&
                  matches(group, &label, &lookup->label)) ||
                 lookup_finish(group, source, lookup, holder);
    workspace_rewind(view->workspace, mark);
    return found;
}

tags_id link_dest(const struct node *link)
{
    tags_id dest = {0};
    memcpy(&dest, link->data, min_u64(link->size, sizeof dest));
    return dest;
}

void edge_describe(tags_group *group, const struct node *holder, bool with_bytes, tags_edge *edge)
{
    tags_id dest = holder->role == ROLE_LEAF ? leaf_id(holder) : link_dest(holder);
    struct node linked;
    const struct node *node = holder->role == ROLE_LEAF ? holder : &linked;
    edge->found = true;
    edge->veiled = is_veiled(&holder->label);
    edge->dest = group_outward(group, dest);
    edge->magic = 0;
    edge->bytes = (tags_bytes){0};
    if (!with_bytes || is_snode_id(dest) ||
        (node != holder && !load_node(group->view, holder->key, dest, &linked))) {
        return;
    }
    const uint8_t *data = node_data(group->view, node, 0, node->size);
    if (data != NULL) {
        edge->magic = node->magic;
        edge->bytes = (tags_bytes){data, node->size};
    }
}

/* Counts a link at its destination. An s-node counts only those from outside it. */
static void count_link(tags_group *group, const struct place *source, const struct node *holder,
                       int change)
{
    if (holder->role != ROLE_LINK) {
        return;
    }
    tags_id dest = link_dest(holder);
    if (!is_snode_id(dest) || snode_in(dest.address) != source->snode) {
        vertex_edit(group->view, vertex_line(group->view, dest))->incoming += (uint32_t)change;
    }
}

static void count_type(struct view *view, uint64_t type_line, int change)
{
    if (type_line != 0) { /* the edges that name the types have none */
        ((struct edge_type *)pager_edit(view, type_line))->edges += (uint64_t)change;
    }
}

static bool store_holder(tags_group *group, const struct place *source, const struct lookup *lookup,
                         struct node *made)
{
    made->label = lookup->label;
    made->source = vertex_number(source->id);
    return store_node(group, source, made);
}

bool edge_set(tags_group *group, const struct place *source, struct lookup *lookup,
              const struct node *old, struct node *made)
{
    struct view *view = group->view;
    if (made != NULL) {
        if (made->address == 0 && !store_holder(group, source, lookup, made)) {
            return false;
        }
        count_link(group, source, made, 1);
    }
    if (old != NULL) {
        count_link(group, source, old, -1);
        free_node(group, source, old);
    }
    if (old != NULL && made != NULL) {
        table_replace(view, &lookup->probe, offset_in(made->address));
        return false;
    }
    count_type(view, lookup->type_line, made != NULL ? 1 : -1);
    struct vertex *vertex = vertex_edit(view, source->line);
    if (made != NULL) {
        vertex->edges++;
        if (!is_snode_id(source->id)) {
            vertex->newest_edge = offset_in(made->address);
        }
        return table_insert(&group_writer(group)->heap, &vertex->table, &lookup->probe,
                            offset_in(made->address));
    }
    table_remove(view, &lookup->probe);
    if (--vertex->edges > 0) {
        return false;
    }
    table_free(view, vertex->table);
    vertex->table = 0;
    return true;
}

void edges_clear(tags_group *group, const struct place *source)
{
    struct view *view = group->view;
    uint64_t table = vertex_table(view, source->line);
    for (uint64_t hash = 0; hash < TABLE_HASH_END && view->status == TAGS_OK;) {
        uint64_t offsets[TABLE_BUCKET_MAX];
        size_t count = table_list(view, table, &hash, offsets);
        nodes_prefetch(view, offsets, count);
        struct node holder;
        for (size_t i = 0;
             i < count && node_load(view, address_of(source->snode, offsets[i]), &holder); i++) {
            count_link(group, source, &holder, -1);
            count_type(view, registry_line(view, ROOT_TYPES, holder.label.type), -1);
            free_node(group, source, &holder);
        }
    }
    table_free(view, table);
    struct vertex *vertex = vertex_edit(view, source->line);
    vertex->table = 0;
    vertex->edges = 0;
}

/* ---- One edge at a time ---- */

struct search {
    struct place source;
    struct lookup lookup;
    struct node node;
    const struct node *holder; /* `node`, or NULL if there is no such edge */
};

static tags_status start_search(tags_group *group, tags_id source, const tags_label *label,
                                unsigned access, struct search *result)
{
    TRY(group_enter(group, access == TAGS_WRITE));
    TRY(resolve_vertex(group, source, access, &result->source));
    uint64_t table = vertex_table(group->view, result->source.line);
    TRY(lookup_start(group, table, label, &result->lookup));
    table_prefetch(group->view, &result->lookup.probe);
    return TAGS_OK;
}

static tags_status finish_search(tags_group *group, struct search *result)
{
    lookup_advance(group, &result->lookup);
    bool found = lookup_finish_blind(group, &result->source, &result->lookup, &result->node);
    result->holder = found ? &result->node : NULL;
    return group->view->status;
}

static tags_status fail_no_edge(void)
{
    return fail_plainly(TAGS_NOT_FOUND, "no such edge or key");
}

static tags_status set_link(tags_group *group, tags_id source, const tags_label *label,
                            tags_id dest, bool replace)
{
    struct search edge;
    struct place target;
    TRY(start_search(group, source, label, TAGS_WRITE, &edge));
    TRY(resolve_vertex(group, dest, 0, &target)); /* while the bucket is on its way */
    TRY(finish_search(group, &edge));
    if (!is_snode_id(target.id) && target.snode != edge.source.snode) {
        return fail_plainly(TAGS_INVALID, "an edge cannot lead to a node of another s-node");
    }
    if (vertex_read(group->view, target.line).incoming == TAGS_MAX_INCOMING) {
        return fail_plainly(TAGS_LIMIT, "at most 4,294,967,295 edges may lead to one node");
    }
    if (replace != (edge.holder != NULL)) {
        return replace ? fail_no_edge()
                       : fail_plainly(TAGS_EXISTS, "the source has an edge with this label");
    }
    struct node link = {
        .role = ROLE_LINK, .data = (const uint8_t *)&target.id, .size = sizeof target.id};
    edge_set(group, &edge.source, &edge.lookup, edge.holder, &link);
    return group->view->status;
}

tags_status tags_create_edge(tags_group *group, tags_id source, tags_label label, tags_id dest)
{
    return set_link(group, source, &label, dest, false);
}

tags_status tags_move_edge(tags_group *group, tags_id source, tags_label label, tags_id dest)
{
    return set_link(group, source, &label, dest, true);
}

tags_status tags_put_leaf(tags_group *group, tags_id source, tags_label label, uint32_t magic,
                          tags_bytes bytes, tags_id *leaf)
{
    struct search edge;
    TRY(check_bytes(bytes));
    TRY(start_search(group, source, &label, TAGS_WRITE, &edge));
    table_prefetch_overflow(group->view, &edge.lookup.probe);
    struct node made = leaf_of(magic, bytes);
    store_holder(group, &edge.source, &edge.lookup, &made); /* while the bucket is on its way */
    TRY(finish_search(group, &edge));
    edge_set(group, &edge.source, &edge.lookup, edge.holder, &made);
    if (leaf != NULL) {
        *leaf = group_outward(group, leaf_id(&made));
    }
    return group->view->status;
}

tags_status tags_delete_edge(tags_group *group, tags_id source, tags_label label)
{
    struct search edge;
    TRY(start_search(group, source, &label, TAGS_WRITE, &edge));
    TRY(finish_search(group, &edge));
    if (edge.holder == NULL) {
        return fail_no_edge();
    }
    edge_set(group, &edge.source, &edge.lookup, edge.holder, NULL);
    return group->view->status;
}

tags_status tags_get_dest(tags_group *group, tags_id source, tags_label label, tags_id *dest)
{
    struct search edge;
    TRY(start_search(group, source, &label, TAGS_READ, &edge));
    uint64_t mark = workspace_mark(group->view->workspace);
    lookup_advance(group, &edge.lookup);
    bool found = lookup_finish(group, &edge.source, &edge.lookup, &edge.node);
    workspace_rewind(group->view->workspace, mark);
    TRY(group->view->status);
    if (!found) {
        return fail_no_edge();
    }
    tags_edge described;
    edge_describe(group, &edge.node, false, &described);
    *dest = described.dest;
    return TAGS_OK;
}
