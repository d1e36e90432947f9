/* Structures whose checksums hold, but which would lead a walk astray or round for ever. */
#include "layout.h"

#include <unistd.h>

#define NODES 3
#define PATIENCE_S 120

static file_image image;
static tags_id snode;

static int set_up_image(void **state)
{
    int failed = set_up(state);
    tags_group *group = begin();
    snode = new_snode(group, TAGS_DEFAULT_MODE);
    for (unsigned i = 0; i < NODES; i++) {
        new_node(group, snode, "node");
    }
    put(group, snode, named("leaf"), text("value"));
    OK(tags_commit(group));
    close_store();
    free(image.data);
    image = read_file(STORE_PATH);
    left_damaged = true;
    alarm(PATIENCE_S);
    return failed;
}

/* The close may meet the damage again. */
static int tear_down_image(void **state)
{
    tags_close(store);
    store = NULL;
    return tear_down(state);
}

#define FORGED_CASE(name) cmocka_unit_test_setup_teardown(name, set_up_image, tear_down_image)

static tags_status seal_and_open(uint64_t line)
{
    ((struct line *)line_in(image, line))->seal = seal_of(image, line);
    write_file(STORE_PATH, image.data, image.size);
    return tags_open(STORE_PATH, NULL, &store);
}

TEST(test_cycle_among_an_snodes_nodes_is_damage)
{
    tags_id nodes[10 * NODES];
    size_t count;
    uint64_t line = registered(image, ROOT_NODES, NODES);
    ((struct vertex *)line_in(image, line))->next = 2;
    OK(seal_and_open(line));
    tags_group *group = begin_read();
    EXPECT(TAGS_DAMAGED,
           tags_list_nodes(group, snode, &(tags_cursor){0}, nodes, COUNT(nodes), &count));
    tags_abort(group);
    group = begin();
    EXPECT(TAGS_DAMAGED, tags_drop_snode(group, snode));
    tags_abort(group);
}

TEST(test_registry_larger_than_the_file_is_damage)
{
    ((struct registry_root *)line_in(image, ROOT_NODES))->highest = UINT64_MAX / 2;
    OK(seal_and_open(ROOT_NODES));
    EXPECT(TAGS_DAMAGED, tags_compact(store));
    assert_said("size of a registry");
}

TEST(test_heap_larger_than_the_file_is_damage)
{
    ((struct heap_root *)line_in(image, ROOT_HEAP))->chunks = UINT32_MAX;
    EXPECT(TAGS_DAMAGED, seal_and_open(ROOT_HEAP));
    assert_said("size of the heap");
}

TEST(test_journal_segment_larger_than_the_file_is_damage)
{
    *(uint64_t *)line_in(image, ROOT_SEGMENTS) = UINT64_MAX << 32 | FIXED_CHUNKS * CHUNK_PAGES;
    OK(seal_and_open(ROOT_SEGMENTS));
    tags_status status = tags_close(store);
    store = NULL;
    EXPECT(TAGS_DAMAGED, status);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        FORGED_CASE(test_cycle_among_an_snodes_nodes_is_damage),
        FORGED_CASE(test_registry_larger_than_the_file_is_damage),
        FORGED_CASE(test_heap_larger_than_the_file_is_damage),
        FORGED_CASE(test_journal_segment_larger_than_the_file_is_damage),
    };
    return RUN_CASES(cases, argc, argv);
}
