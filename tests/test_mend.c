/* tagkv's graph is checked, and after a salvage its namespaces are put in order again. */
#include "layout.h"

#include <tags/tagkv.h>

#define DATABASE "pairs.tags"
#define COPY "copy.tags"
#define KEYS 40

static const char *const names[] = {TAGKV_DEFAULT_NAMESPACE, "alpha", "beta"};

static tagkv *open_database(const char *path)
{
    tagkv *db;
    tags_options options = options_for(DURABLE);
    options.create = true;
    OK(tagkv_open(path, &options, &db));
    return db;
}

/* Each value is its namespace's name. One namespace has an ordered index. */
static file_image build(void)
{
    tagkv *owner = open_database(DATABASE);
    for (size_t i = 0; i < COUNT(names); i++) {
        tagkv *ns;
        OK(i == 0 ? TAGS_OK
                  : tagkv_create_namespace(owner, text(names[i]),
                                           &(tagkv_settings){.max_keys = 1000 + i}));
        OK(tagkv_open_namespace(owner, text(names[i]), &ns));
        for (uint64_t key = 0; key < KEYS; key++) {
            OK(tagkv_put(ns, (tags_bytes){&key, sizeof key}, text(names[i])));
        }
        OK(i == 1 ? tagkv_build_order(ns) : TAGS_OK);
        OK(tagkv_close(ns));
    }
    OK(tagkv_check(owner, print_finding, NULL));
    OK(tagkv_close(owner));
    return read_file(DATABASE);
}

struct census {
    tagkv *owner;
    uint64_t keys;
    unsigned nameless;
    unsigned quotas;
};

static tags_status count_namespace(void *context, const tagkv_namespace *described)
{
    struct census *census = context;
    bool nameless = described->name.size > 5 && memcmp(described->name.data, "lost-", 5) == 0;
    tagkv *ns;
    tagkv_txn txn;
    tagkv_pair pairs[KEYS + 1];
    size_t count = 0;
    OK(tagkv_open_namespace(census->owner, described->name, &ns));
    OK(tagkv_begin_read(ns, &txn));
    OK(tagkv_txn_scan(&txn, &(tags_cursor){0}, true, pairs, COUNT(pairs), &count));
    for (size_t i = 0; i < count; i++) {
        tags_bytes value;
        OK(tagkv_txn_get(&txn, pairs[i].key, &value));
        assert_bytes(value, nameless ? pairs[0].value : described->name);
    }
    tagkv_abort(&txn);
    census->keys += count;
    census->nameless += nameless;
    census->quotas += described->settings.max_keys != 0;
    return tagkv_close(ns);
}

static struct census salvage(file_image image)
{
    uint64_t losses = 0;
    tags_store *copy;
    write_file(DATABASE, image.data, image.size);
    OK(tags_salvage(DATABASE, NULL, COPY, TAGS_REPLACE, NULL, NULL, &losses));
    OK(tags_open(COPY, NULL, &copy));
    OK(tagkv_mend_graph(copy, NULL, NULL));
    OK(tags_close(copy));
    struct census census = {.owner = open_database(COPY)};
    OK(tagkv_check(census.owner, print_finding, NULL));
    OK(tagkv_list_namespaces(census.owner, count_namespace, &census));
    OK(tagkv_close(census.owner));
    return census;
}

TEST(test_damage_to_any_one_node_costs_at_most_that_pair_name_or_quota)
{
    file_image image = build();
    unsigned nameless = 0;
    unsigned whole = 0;
    for (size_t at = FIXED_CHUNKS * CHUNK_BYTES; at < image.size; at += 2 * GRANULE_BYTES) {
        if (image.data[at] != 0 || image.data[at + 1] != 0) {
            image.data[at] ^= 1;
            struct census census = salvage(image);
            image.data[at] ^= 1;
            assert_in_range(
                COUNT(names) * KEYS - census.keys + census.nameless + (2 - census.quotas), 0, 1);
            nameless += census.nameless;
            whole += census.keys == COUNT(names) * KEYS;
        }
    }
    assert_true(nameless >= 2 && whole > nameless);
    free(image.data);
}

TEST(test_pairs_outlast_the_lines_of_all_snodes)
{
    file_image image = build();
    memset(line_in(image, registered(image, ROOT_SNODES, 1)), 0, PAGE_BYTES);
    struct census census = salvage(image);
    assert_true(census.keys == COUNT(names) * KEYS && census.nameless == 0 && census.quotas == 2);
    free(image.data);
}

/* Opens the database as a graph, and takes away a namespace's name. */
static tags_group *unname_alpha(tags_id *alpha)
{
    free(build().data);
    close_store();
    OK(tags_open(DATABASE, NULL, &store));
    tags_group *group = begin();
    OK(tags_root(group, &root));
    OK(tags_find_edge_type(group, "key", &type));
    OK(tags_get_dest(group, root, named("alpha"), alpha));
    OK(tags_delete_edge(group, root, named("alpha")));
    return group;
}

TEST(test_half_destroyed_namespace_stays_destroyed_even_if_its_mode_is_lost)
{
    tags_id alpha;
    tags_group *group = unname_alpha(&alpha);
    OK(tags_set_mode(group, alpha, TAGS_SECURE));
    OK(tags_commit(group));
    OK(tagkv_check_graph(store, print_finding, NULL));
    close_store();
    file_image image = read_file(DATABASE);
    assert_int_equal(salvage(image).keys, 2 * KEYS);
    memset(line_in(image, registered(image, ROOT_SNODES, alpha.address >> GRANULE_BITS)), 0,
           LINE_BYTES);
    assert_int_equal(salvage(image).keys, 2 * KEYS);
    free(image.data);
}

static void expect_and_commit(tags_group *group, const char *finding)
{
    OK(tags_commit(group));
    findings[0] = '\0';
    EXPECT(TAGS_DAMAGED, tagkv_check_graph(store, note_finding, NULL));
    assert_non_null(strstr(findings, finding));
}

TEST(test_check_finds_what_tagkv_would_never_write)
{
    tags_id alpha;
    expect_and_commit(unname_alpha(&alpha), "lost its name");
    tags_group *group = begin();
    OK(tags_create_edge(group, root, named("alpha"), alpha));
    put(group, alpha, named("unindexed"), text("value"));
    expect_and_commit(group, "lacks a key");
    group = begin();
    new_node(group, alpha, "no pair");
    expect_and_commit(group, "other than pairs");
    group = begin();
    tags_id stranger = new_snode(group, TAGS_READ);
    expect_and_commit(group, "not in the catalog");
    group = begin();
    OK(tags_create_edge(group, root, named("gamma"), stranger));
    expect_and_commit(group, "roster is wrong");
    assert_non_null(strstr(findings, "cannot be read and written"));
    group = begin();
    put(group, root, numbered(9), text("stray"));
    expect_and_commit(group, "stray edge");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_damage_to_any_one_node_costs_at_most_that_pair_name_or_quota),
        CASE(test_pairs_outlast_the_lines_of_all_snodes),
        CASE(test_half_destroyed_namespace_stays_destroyed_even_if_its_mode_is_lost),
        CASE(test_check_finds_what_tagkv_would_never_write),
    };
    return RUN_CASES(cases, argc, argv);
}
