#include "specimen.h"

#include <sys/stat.h>

#define EDGES_FOR_A_DIRECTORY 1500

static tags_store *store;
static tags_group *group;
static tags_id root;
static tags_type type;

static struct image read_image(const char *path)
{
    struct stat status;
    FILE *file = fopen(path, "rb");
    REQUIRE(file != NULL && fstat(fileno(file), &status) == 0);
    struct image image = {malloc((size_t)status.st_size), (size_t)status.st_size};
    REQUIRE(image.bytes != NULL && fread(image.bytes, 1, image.size, file) == image.size);
    fclose(file);
    return image;
}

static tags_bytes filler(size_t size)
{
    static uint8_t bytes[70000];
    return (tags_bytes){memset(bytes, 'v', size), size};
}

static void put(tags_id source, uint64_t number, size_t size)
{
    MUST(tags_put_leaf(group, source, tags_numbered(type, number), 0, filler(size), NULL));
}

/* An s-node with leaves of each size, a ring of nodes that edges join, and an edge to the root. */
static tags_id add_snode(const char *name, unsigned mode)
{
    const size_t sizes[] = {0, 100, 100, 3000, 5000, 70000};
    tags_id snode;
    MUST(tags_create_snode(group, mode, &snode));
    MUST(tags_create_edge(group, root, tags_named(type, name, strlen(name)), snode));
    MUST(tags_create_edge(group, snode, tags_named(type, "..", 2), root));
    tags_id previous = snode;
    for (uint32_t i = 0; i < COUNT(sizes); i++) {
        tags_id node;
        put(snode, i, sizes[i]);
        MUST(tags_create_node(group, snode, i, filler(sizes[i] % 6000), &node));
        MUST(tags_create_edge(group, previous, tags_named(type, "next", 4), node));
        previous = node;
    }
    return snode;
}

/* Leaves something on the free list of each registry. */
static void add_and_delete(void)
{
    tags_type spare;
    tags_id snode;
    tags_id node;
    MUST(tags_create_edge_type(group, "spare", &spare));
    MUST(tags_create_snode(group, TAGS_DEFAULT_MODE, &snode));
    MUST(tags_create_node(group, snode, 0, filler(9000), &node));
    MUST(tags_drop_snode(group, snode));
    MUST(tags_delete_edge_type(group, spare));
}

static void next_group(void)
{
    MUST(tags_commit(group));
    MUST(tags_begin(store, &group));
}

void specimen_make(const char *path, struct image *crashed, struct image *closed)
{
    tags_options options = TAGS_OPTIONS_INIT;
    options.create = true;
    MUST(tags_open(path, &options, &store));
    MUST(tags_begin(store, &group));
    MUST(tags_root(group, &root));
    MUST(tags_create_edge_type(group, SPECIMEN_TYPE, &type));
    tags_id large = add_snode("large", TAGS_DEFAULT_MODE);
    for (uint64_t i = 0; i < EDGES_FOR_A_DIRECTORY; i++) {
        put(large, 100 + i, 1);
    }
    tags_id plain = add_snode("plain", TAGS_READ | TAGS_WRITE);
    MUST(tags_commit(group));
    MUST(tags_close(store));

    MUST(tags_open(path, &options, &store));
    MUST(tags_begin(store, &group));
    add_snode("late", TAGS_DEFAULT_MODE);
    next_group();
    put(plain, 5, 10);
    put(large, 1, 10);
    add_and_delete();
    next_group();
    put(root, 0, 5000);
    *crashed = read_image(path);
    tags_abort(group);
    MUST(tags_close(store));
    *closed = read_image(path);
}
