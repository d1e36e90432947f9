/* WordNet in libtags: a node for each synset, and an edge type for each relation. */
#include "graph/engine.h"
#include "harness/require.h"

static tags_store *store;
static tags_group *reader;
static tags_type types[MAX_RELATIONS];

static void create(const char *path)
{
    tags_options settings = TAGS_OPTIONS_INIT;
    settings.create = true;
    require(tags_open(path, &settings, &store));
}

static void load(const struct wordnet *net, tags_id *ids)
{
    tags_group *group;
    tags_id root;
    tags_type member;
    require(tags_begin(store, &group));
    require(tags_root(group, &root));
    require(tags_create_edge_type(group, "synset", &member));
    for (uint16_t i = 0; i < net->relation_count; i++) {
        require(tags_create_edge_type(group, net->relations[i], &types[i]));
    }

    for (uint32_t i = 0; i < net->synset_count; i++) {
        tags_bytes text = {net->synsets[i].text, net->synsets[i].text_size};
        require(tags_create_node(group, root, 0, text, &ids[i]));
        /* Makes the synset findable by its number, as its row ID does in SQLite. */
        require(tags_create_edge(group, root, tags_numbered(member, i), ids[i]));
    }
    for (uint32_t i = 0; i < net->pointer_count; i++) {
        const struct pointer *pointer = &net->pointers[i];
        tags_label label = tags_numbered(types[pointer->relation], pointer->ordinal);
        require(tags_create_edge(group, ids[pointer->source], label, ids[pointer->dest]));
    }
    require(tags_commit(group));
}

static void begin_read(void)
{
    require(tags_begin_read(store, &reader));
}

static uint64_t follow(tags_id source, uint16_t relation, uint16_t ordinal)
{
    tags_edge edge = {.label = tags_numbered(types[relation], ordinal)};
    require(tags_follow(reader, source, &edge, 1));
    if (!edge.found) {
        fail("tags lost an edge");
    }
    return digest(edge.bytes.data, edge.bytes.size);
}

static uint64_t read_node(tags_id node)
{
    tags_bytes text;
    require(tags_read(reader, node, 0, &text));
    return digest(text.data, text.size);
}

static size_t list(tags_id source, tags_id *neighbours)
{
    static tags_edge edges[MAX_NEIGHBOURS];
    tags_cursor cursor = {0};
    size_t count;
    require(tags_list_edges(reader, source, &cursor, false, edges, MAX_NEIGHBOURS, &count));
    for (size_t i = 0; i < count; i++) {
        neighbours[i] = edges[i].dest;
    }
    return count;
}

static void close_store(void)
{
    tags_abort(reader);
    require(tags_close(store));
}

const struct graph_engine tags_engine = {
    .name = "tags",
    .create = create,
    .load = load,
    .begin_read = begin_read,
    .follow = follow,
    .read = read_node,
    .list = list,
    .close = close_store,
};
