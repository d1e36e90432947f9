#include "maintain/copy.h"

#include "base/bits.h"
#include "commit/direct.h"
#include "device/peek.h"
#include "device/target.h"
#include "graph/encryption.h"
#include "graph/registry.h"
#include "graph/store.h"
#include "heap/array.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define MOST_POSTPONED 65536

static struct heap *heap_of(const struct copy *copy)
{
    return &copy->store->engine.writer.heap;
}

static void step(struct copy *copy)
{
    direct_step(&copy->store->engine);
}

/* ---- Registries ---- */

static struct registry_root root_of(struct copy *copy, enum root_line registry)
{
    struct registry_root root;
    pager_read(copy->view, registry, &root);
    return root;
}

void copy_read(struct copy *copy, enum root_line registry, uint64_t number, void *out)
{
    uint64_t line = registry_line(copy->view, registry, number);
    if (line == 0) {
        memset(out, 0, LINE_WORDS * sizeof(uint64_t));
    } else {
        pager_read(copy->view, line, out);
    }
}

uint32_t copy_unused_number(struct copy *copy, enum root_line registry)
{
    return (uint32_t)root_of(copy, registry).highest + 1;
}

/* Gives out every number up to this one. free_the_gaps takes back those that stay unused. */
static uint64_t enrol(struct copy *copy, enum root_line registry, uint64_t number)
{
    uint64_t line = 0;
    while (root_of(copy, registry).highest < number && copy_is_well(copy)) {
        step(copy);
        registry_add(heap_of(copy), registry, &line);
    }
    return registry_line(copy->view, registry, number);
}

static void free_the_gaps(struct copy *copy, enum root_line registry)
{
    for (uint64_t number = root_of(copy, registry).highest; number > 0; number--) {
        uint64_t words[LINE_WORDS];
        copy_read(copy, registry, number, words);
        if (is_zero((const uint8_t *)words, sizeof words)) {
            step(copy);
            registry_remove(copy->view, registry, number);
        }
    }
}

/* ---- Vertices ---- */

static void raise_serial(struct vertex *snode, uint64_t serial)
{
    snode->serial = max_u64(snode->serial, serial) & MAX_SERIAL;
}

void copy_snode(struct copy *copy, uint32_t number, const struct vertex *vertex)
{
    struct vertex *made = vertex_edit(copy->view, enrol(copy, ROOT_SNODES, number));
    made->generation = vertex->generation;
    made->mode = vertex->mode;
    raise_serial(made, vertex->serial);
    copy->group->recent->snode.line = 0;
}

void copy_key(struct copy *copy, uint32_t snode, uint64_t key)
{
    if (key != 0 && keys_of(copy->view, snode) == 0) {
        keys_assign(heap_of(copy), snode, key);
        copy->group->recent->snode.line = 0;
    }
}

/* Returns the s-node's key, which is new if it had none. */
static uint64_t ensure_key(struct copy *copy, uint32_t snode)
{
    uint64_t key = copy->store->ring == NULL ? 0 : keys_of(copy->view, snode);
    if (copy->store->ring != NULL && key == 0 && copy_is_well(copy)) {
        view_fail(copy->view, keyring_mint(copy->store->ring, &key));
        copy_key(copy, snode, key);
    }
    return key;
}

static void ensure_all_keys(struct copy *copy)
{
    uint32_t end = copy->store->ring == NULL ? 0 : copy_unused_number(copy, ROOT_SNODES);
    for (uint32_t number = 1; number < end && copy_is_well(copy); number++) {
        struct vertex vertex;
        copy_read(copy, ROOT_SNODES, number, &vertex);
        if (vertex.generation != 0) {
            step(copy);
            ensure_key(copy, number);
        }
    }
}

/* Checks the data of a large node, and points the node at what was checked. */
static bool fetch_data(struct copy *copy, struct node *node)
{
    if (copy_is_well(copy) && node->size > PAGE_BYTES) {
        node->data = node_data(&copy->source, node, 0, node->size);
        view_fail(copy->view, copy->source.status);
    }
    return copy_is_well(copy);
}

tags_id copy_node(struct copy *copy, uint32_t snode, uint32_t number, uint64_t serial,
                  const struct node *node)
{
    struct view *view = copy->view;
    struct place owner;
    struct place last;
    struct node made = *node;
    step(copy);
    uint64_t line = enrol(copy, ROOT_NODES, number);
    made.source = number;
    ensure_key(copy, snode);
    if (!fetch_data(copy, &made) || !place_of_snode(copy->group, snode, &owner) ||
        !store_node(copy->group, &owner, &made)) {
        return (tags_id){0};
    }
    struct vertex *ring = vertex_edit(view, owner.line);
    place_of_member(copy->group, &owner, ring->previous, &last);
    serial = max_u64(serial, ring->previous == 0 ? 1 : vertex_read(view, last.line).serial + 1);
    raise_serial(ring, serial);
    return join_ring(view, &owner, number, line, serial, &made);
}

/* ---- Edges ---- */

void copy_edges_begin(struct copy *copy, uint32_t snode, uint32_t number, uint64_t expected)
{
    struct place owner = {0};
    step(copy);
    place_of_snode(copy->group, snode, &owner);
    place_of_member(copy->group, &owner, number, &copy->from);
    copy->layout = (struct table_layout){.end = TABLE_HASH_END};
    if (expected > 0 && vertex_table(copy->view, copy->from.line) == 0) {
        uint64_t table = layout_start(heap_of(copy), expected, &copy->layout);
        vertex_edit(copy->view, copy->from.line)->table = table;
    }
}

static uint64_t table_up_to(struct copy *copy, uint64_t hash)
{
    uint64_t table = vertex_table(copy->view, copy->from.line);
    while (copy->layout.end <= hash) {
        step(copy);
        layout_extend(heap_of(copy), table, &copy->layout);
    }
    return table;
}

/* Returns the offset of the new holder, or 0 if there is none. */
static uint64_t insert(struct copy *copy, const struct node *holder)
{
    tags_group *group = copy->group;
    struct lookup lookup;
    struct node twin;
    step(copy);
    lookup.label = holder->label;
    lookup.type_line = copy_has_type(copy, holder->label.type) ? copy->type_line : 0;
    uint64_t hash = label_hash(group, &holder->label) >> (64 - TABLE_HASH_BITS);
    table_probe(copy->view, table_up_to(copy, hash), hash, &lookup.probe);
    lookup_advance(group, &lookup);
    struct node made = *holder;
    if (copy->from.key == 0) {
        copy->from.key = ensure_key(copy, copy->from.snode);
    }
    if (!fetch_data(copy, &made) || lookup_finish_blind(group, &copy->from, &lookup, &twin)) {
        return 0;
    }
    made.address = 0;
    edge_set(group, &copy->from, &lookup, NULL, &made);
    return offset_in(made.address);
}

static int by_address(const void *a, const void *b)
{
    return compare_u64(((const struct node *)a)->address, ((const struct node *)b)->address);
}

/* The plaintext of a postponed node's label is long gone. */
static void insert_postponed(struct copy *copy, struct node *holder)
{
    struct view *source = &copy->source;
    uint64_t mark = workspace_mark(source->workspace);
    if (source->workspace == NULL || (node_load(source, holder->address, holder) &&
                                      node_open(source, holder->key, ANY_SOURCE, holder))) {
        insert(copy, holder);
    }
    view_fail(copy->view, source->status);
    workspace_rewind(source->workspace, mark);
}

static void catch_up(struct copy *copy)
{
    qsort(copy->postponed, copy->postponed_count, sizeof *copy->postponed, by_address);
    for (size_t i = 0; i < copy->postponed_count; i++) {
        insert_postponed(copy, &copy->postponed[i]);
    }
    copy->postponed_count = 0;
}

/* Large leaves keep their order, which is that in which a file's blocks are read. */
bool copy_edge(struct copy *copy, const struct node *holder)
{
    if (holder->role != ROLE_LEAF || holder->total_size <= PAGE_BYTES) {
        return insert(copy, holder) != 0 || !copy_is_well(copy);
    }
    copy->postponed[copy->postponed_count++] = *holder;
    if (copy->postponed_count == MOST_POSTPONED) {
        catch_up(copy);
    }
    return true;
}

bool copy_link(struct copy *copy, const struct stored_label *label, tags_id dest)
{
    struct node link = {
        .role = ROLE_LINK, .label = *label, .data = (const uint8_t *)&dest, .size = sizeof dest};
    return copy_edge(copy, &link);
}

uint64_t copy_edges_end(struct copy *copy)
{
    catch_up(copy);
    uint64_t table = table_up_to(copy, TABLE_HASH_END - 1);
    uint64_t edges = vertex_read(copy->view, copy->from.line).edges;
    if (edges == 0 && table != 0) {
        table_free(copy->view, table);
        vertex_edit(copy->view, copy->from.line)->table = 0;
    }
    return edges;
}

bool copy_find_dest(struct copy *copy, tags_id old, tags_id *dest)
{
    struct vertex vertex;
    uint32_t snode = snode_in(old.address);
    if (is_snode_id(old)) {
        copy_read(copy, ROOT_SNODES, snode, &vertex);
        *dest = old;
        return vertex.generation != 0 && vertex.generation == old.generation &&
               snode != TYPES_SNODE;
    }
    copy_read(copy, ROOT_NODES, vertex_number(old), &vertex);
    *dest = node_id(vertex.address, vertex_number(old), vertex.generation);
    return snode_in(vertex.address) == copy->from.snode;
}

bool copy_has_type(struct copy *copy, uint16_t number)
{
    struct edge_type type;
    if (number != copy->type) {
        copy_read(copy, ROOT_TYPES, number, &type);
        copy->type = type.generation != 0 ? number : 0;
        copy->type_line = registry_line(copy->view, ROOT_TYPES, copy->type);
    }
    return copy->type != 0;
}

bool copy_type(struct copy *copy, tags_type type, tags_bytes name)
{
    struct place from = copy->from; /* a salvage may find a type missing amid a source's edges */
    struct table_layout layout = copy->layout;
    struct node leaf = leaf_of(0, (tags_bytes){&type, sizeof type});
    leaf.label = (struct stored_label){name.data, (uint32_t)name.size, 0, true};
    copy_edges_begin(copy, TYPES_SNODE, 0, 0);
    uint64_t offset = insert(copy, &leaf);
    if (offset != 0) {
        *(struct edge_type *)pager_edit(copy->view, enrol(copy, ROOT_TYPES, (uint32_t)type)) =
            (struct edge_type){.generation = type >> 32, .name_offset = offset};
    }
    copy->from = from;
    copy->layout = layout;
    return offset != 0 || !copy_is_well(copy);
}

/* ---- The file ---- */

tags_status copy_start(struct copy *copy, tags_store *source, struct workspace *reader,
                       const char *path, unsigned flags)
{
    const struct header *header = &source->engine.header.now;
    char application[sizeof header->application] = {0};
    memcpy(application, header->application, sizeof application - 1);
    tags_options options = TAGS_OPTIONS_INIT;
    options.relaxed = true;
    options.application = application;
    *copy = (struct copy){.source = {.pager = &source->engine.pager, .workspace = reader},
                          .target_fd = -1};
    if (source->ring != NULL && is_same_file(path, source->ring->file.path)) {
        return fail(TAGS_INVALID, "%s: this is the store's keyring; a copy needs another name",
                    path);
    }
    TRY(target_claim(&source->engine.device, application, path, (flags & TAGS_REPLACE) != 0,
                     &copy->target_fd));
    copy->store = store_allocate(&options);
    copy->postponed = malloc(MOST_POSTPONED * sizeof *copy->postponed);
    if (copy->store == NULL || copy->postponed == NULL) {
        return fail_system(ENOMEM, path, "create");
    }
    struct engine *engine = &copy->store->engine;
    TRY(store_format(copy->store, path, &options, &copy->group));
    memcpy(engine->header.now.secret, header->secret, sizeof header->secret);
    engine->device.draft.replaces = copy->target_fd >= 0;
    direct_start(engine);
    copy->view = copy->group->view;
    TRY(copy->view->status);
    return encryption_borrow(copy->store, source);
}

tags_status copy_encrypt(struct copy *copy, const tags_options *options)
{
    copy->store->borrows_ring = false;
    return encryption_create(copy->store, options, copy->store->label_secret);
}

tags_status copy_finish(struct copy *copy, tags_status status)
{
    if (copy->group != NULL) {
        struct engine *engine = &copy->store->engine;
        if (status == TAGS_OK) {
            ensure_all_keys(copy);
        }
        for (enum root_line registry = ROOT_SNODES; registry <= ROOT_TYPES && status == TAGS_OK;
             registry++) {
            free_the_gaps(copy, registry);
        }
        status = status != TAGS_OK ? status : direct_publish(engine);
        status = status != TAGS_OK ? status : encryption_claim(copy->store);
        status = status != TAGS_OK ? status : target_wipe(copy->target_fd, engine->device.path);
        if (status != TAGS_OK && engine->device.draft.name != NULL) {
            char cause[MESSAGE_BYTES];
            snprintf(cause, sizeof cause, "%s", tags_message());
            direct_wipe(engine);
            fail(status, "%s", cause); /* the wipe may have failed too */
        }
        tags_abort(copy->group);
    }
    if (copy->store != NULL) {
        store_destroy(copy->store);
    }
    free(copy->postponed);
    target_release(copy->target_fd);
    return status;
}
