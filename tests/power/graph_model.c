#include "graph_model.h"

#include "ledger.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

tags_label graph_label(tags_type type, size_t number, secret name, struct name *buffer)
{
    if (name == 0) {
        return tags_numbered(type, number);
    }
    secret_spell(name, buffer->bytes, MARKER_BYTES);
    buffer->bytes[MARKER_BYTES] = (uint8_t)number;
    return tags_named(type, buffer->bytes, sizeof buffer->bytes);
}

static void read_item(const tags_edge *edge, struct folder *folder)
{
    const uint8_t *name = edge->label.name.data;
    bool named = name != NULL && edge->label.name.size == sizeof(struct name);
    uint64_t number = named ? name[MARKER_BYTES] : edge->label.number;
    secret value = secret_read(edge->bytes.data, edge->bytes.size);
    if (number >= ITEMS || value == 0 || folder->items[number].value != 0) {
        trial_fail("the store holds an item that was never written");
    }
    folder->items[number] = (struct item){named ? secret_read(name, MARKER_BYTES) : 0, value,
                                          (uint32_t)edge->bytes.size, edge->magic};
}

static void read_folder(tags_group *group, tags_id snode, struct folder *folder)
{
    tags_edge edges[ITEMS + 1];
    tags_cursor cursor = {0};
    tags_info info;
    size_t count = 0;
    MUST(tags_get_info(group, snode, &info));
    MUST(tags_list_edges(group, snode, &cursor, true, edges, COUNT(edges), &count));
    if (info.edges != count || info.nodes != count) {
        trial_fail("an s-node's counts differ from the %zu edges that it lists", count);
    }
    folder->mode = info.mode;
    for (size_t i = 0; i < count; i++) {
        read_item(&edges[i], folder);
    }
}

/* Its leaves are numbered from 0. */
static void read_crowd(tags_group *group, tags_id snode, struct crowd *crowd)
{
    tags_info info;
    MUST(tags_get_info(group, snode, &info));
    for (tags_cursor cursor = {0}; !cursor.done;) {
        tags_edge edges[ITEMS];
        size_t count = 0;
        MUST(tags_list_edges(group, snode, &cursor, true, edges, COUNT(edges), &count));
        for (size_t i = 0; i < count; i++) {
            secret value = secret_read(edges[i].bytes.data, edges[i].bytes.size);
            if (edges[i].label.number >= info.edges ||
                (crowd->count > 0 && value != crowd->value)) {
                trial_fail("the store holds a leaf that was never written");
            }
            *crowd = (struct crowd){value, crowd->count + 1};
        }
    }
}

uint64_t graph_digest_group(tags_group *group)
{
    struct graph graph = {0};
    tags_type type = 0;
    tags_status status = tags_find_edge_type(group, TYPE_NAME, &type);
    graph.has_type = status != TAGS_NOT_FOUND;
    ledger_must(graph.has_type ? status : TAGS_OK, "tags_find_edge_type");

    tags_id root;
    tags_edge edges[CROWD_EDGE + 2];
    tags_cursor cursor = {0};
    size_t count = 0;
    MUST(tags_root(group, &root));
    MUST(tags_list_edges(group, root, &cursor, false, edges, COUNT(edges), &count));
    for (size_t i = 0; i < count; i++) {
        uint64_t number = edges[i].label.number;
        if (number < FOLDERS) {
            read_folder(group, edges[i].dest, &graph.folders[number]);
        } else if (number == CROWD_EDGE) {
            read_crowd(group, edges[i].dest, &graph.crowd);
        } else {
            trial_fail("the store holds a folder that was never made");
        }
    }
    return graph_digest_state(&graph);
}

uint64_t graph_digest_store(tags_store *store)
{
    tags_group *group = NULL;
    MUST(tags_begin_read(store, &group));
    uint64_t digest = graph_digest_group(group);
    tags_abort(group);
    return digest;
}

uint64_t graph_digest_state(const void *state)
{
    const struct graph *graph = state;
    return XXH3_64bits(&graph->has_type, sizeof *graph - offsetof(struct graph, has_type));
}

void graph_list_secrets(const void *state, struct secrets *live)
{
    const struct graph *graph = state;
    secrets_add(live, (secret)graph->crowd.value);
    for (const struct folder *folder = graph->folders; folder < graph->folders + FOLDERS;
         folder++) {
        for (size_t i = 0; i < ITEMS; i++) {
            secrets_add(live, folder->items[i].name);
            secrets_add(live, folder->items[i].value);
        }
    }
}
