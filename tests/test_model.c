/* Random work on a store and on a model of it, which must always agree. */
#include "support.h"

#define SOURCES 4
#define KEYS 40000
#define NODES 256
#define MAX_DEPTH 4

/* A value is noise(seed, size). A seed of 0 means that there is none. */
struct value {
    uint32_t seed;
    uint32_t size;
};

struct model {
    struct value leaves[KEYS];
    uint16_t links[KEYS]; /* 1 + the node that the key's edge leads to, or 0 */
    struct value nodes[NODES];
    uint32_t incoming[NODES];
    tags_id node_ids[NODES];
};

struct workload {
    uint64_t keys;
    unsigned size_bits; /* sizes are spread evenly over the powers of two up to this */
    unsigned rounds;
    unsigned steps; /* the most in one group */
};

static struct workload workload;
static uint64_t seed;
static tags_id snode;
static tags_id sources[SOURCES];

/* Most keys share one source, so that there is a large table as well as small ones. */
static size_t source_of(uint64_t key)
{
    return key < 3 ? 1 : key < 20 ? 2 : key % 50 == 0 ? 3 : 0;
}

static tags_label label_of(uint64_t key)
{
    static char names[KEYS][8];
    if (key % 2 == 0) {
        return numbered(key);
    }
    snprintf(names[key], sizeof names[key], "%u", (unsigned)key % KEYS);
    return named(names[key]);
}

static tags_bytes bytes_of(struct value value)
{
    return noise(value.seed, value.size);
}

static struct value random_value(void)
{
    uint64_t bound = UINT64_C(1) << random_below(&seed, workload.size_bits + 1);
    uint32_t size = (uint32_t)random_below(&seed, bound);
    return (struct value){1 + (uint32_t)random_below(&seed, INT32_MAX), size};
}

static bool has_edge(const struct model *model, uint64_t key)
{
    return model->leaves[key].seed != 0 || model->links[key] != 0;
}

static void forget_edge(struct model *model, uint64_t key)
{
    if (model->links[key] != 0) {
        model->incoming[model->links[key] - 1]--;
    }
    model->links[key] = 0;
    model->leaves[key] = (struct value){0, 0};
}

static void check_key(tags_group *group, const struct model *model, uint64_t key)
{
    tags_edge edge = follow(group, sources[source_of(key)], label_of(key));
    assert_int_equal(edge.found, has_edge(model, key));
    if (model->links[key] != 0) {
        assert_true(tags_same_id(edge.dest, model->node_ids[model->links[key] - 1]));
    } else if (edge.found) {
        assert_bytes(edge.bytes, bytes_of(model->leaves[key]));
    }
}

static uint64_t count_listed(tags_group *group, tags_id source)
{
    uint64_t total = 0;
    for (tags_cursor cursor = {0}; !cursor.done;) {
        tags_edge edges[100];
        size_t count;
        OK(tags_list_edges(group, source, &cursor, false, edges, COUNT(edges), &count));
        total += count;
    }
    return total;
}

static void check_all(tags_group *group, const struct model *model)
{
    uint64_t edges[SOURCES] = {0};
    uint64_t nodes = SOURCES - 1;
    for (uint64_t key = 0; key < workload.keys; key++) {
        check_key(group, model, key);
        edges[source_of(key)] += has_edge(model, key);
        nodes += model->leaves[key].seed != 0;
    }
    for (size_t i = 0; i < NODES; i++) {
        tags_bytes bytes;
        bool exists = model->nodes[i].seed != 0;
        EXPECT(exists ? TAGS_OK : TAGS_BAD_ID, tags_read(group, model->node_ids[i], 0, &bytes));
        if (exists) {
            assert_bytes(bytes, bytes_of(model->nodes[i]));
            nodes++;
        }
    }
    for (size_t i = 0; i < SOURCES; i++) {
        assert_int_equal(info_of(group, sources[i]).edges, edges[i]);
        assert_int_equal(count_listed(group, sources[i]), edges[i]);
    }
    assert_int_equal(info_of(group, snode).nodes, nodes);
}

static void toggle_node(tags_group *group, struct model *model, size_t node)
{
    if (model->nodes[node].seed == 0) {
        model->nodes[node] = random_value();
        OK(tags_create_node(group, snode, (uint32_t)node % 2, bytes_of(model->nodes[node]),
                            &model->node_ids[node]));
    } else if (model->incoming[node] > 0) {
        EXPECT(TAGS_IN_USE, tags_delete_node(group, model->node_ids[node]));
    } else {
        OK(tags_delete_node(group, model->node_ids[node]));
        model->nodes[node].seed = 0;
    }
}

static void link_key(tags_group *group, struct model *model, uint64_t key, size_t node)
{
    bool exists = model->nodes[node].seed != 0;
    EXPECT(exists ? TAGS_OK : TAGS_BAD_ID,
           (has_edge(model, key) ? tags_move_edge : tags_create_edge)(
               group, sources[source_of(key)], label_of(key), model->node_ids[node]));
    if (exists) {
        forget_edge(model, key);
        model->links[key] = (uint16_t)(node + 1);
        model->incoming[node]++;
    }
}

/* Puts or removes some keys of one source in one call. */
static void change_keys(tags_group *group, struct model *model, uint64_t key, bool growing)
{
    tags_change changes[24];
    bool existed[COUNT(changes)];
    size_t source = source_of(key);
    size_t count = 0;
    for (size_t wanted = 1 + random_below(&seed, COUNT(changes));
         count < wanted && source_of(key) == source; count++) {
        struct value value = random_value();
        bool remove = random_below(&seed, 10) < (growing ? 1 : 9);
        changes[count] =
            (tags_change){label_of(key), remove, false, value.seed % 2, bytes_of(value)};
        existed[count] = has_edge(model, key);
        forget_edge(model, key);
        if (!remove) {
            model->leaves[key] = value;
        }
        key = (key + random_below(&seed, 8)) % workload.keys;
    }
    OK(tags_apply(group, sources[source], changes, count));
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(changes[i].found, existed[i]);
    }
}

static void step(tags_group *group, struct model *model, bool growing)
{
    uint64_t key = random_below(&seed, workload.keys);
    size_t node = random_below(&seed, NODES);
    tags_id source = sources[source_of(key)];
    switch (random_below(&seed, 6)) {
    case 0:
        toggle_node(group, model, node);
        break;
    case 1:
        link_key(group, model, key, node);
        break;
    case 2:
        EXPECT(has_edge(model, key) ? TAGS_OK : TAGS_NOT_FOUND,
               tags_delete_edge(group, source, label_of(key)));
        forget_edge(model, key);
        break;
    case 3:
        forget_edge(model, key);
        model->leaves[key] = random_value();
        put(group, source, label_of(key), bytes_of(model->leaves[key]));
        break;
    default:
        change_keys(group, model, key, growing);
    }
    check_key(group, model, key);
}

/* Works in a group, and in groups inside it, then commits or aborts it. */
static void run_group(tags_group *group, struct model *model, unsigned depth, bool growing)
{
    static struct model saved[MAX_DEPTH];
    saved[depth] = *model;
    uint64_t steps = 1 + random_below(&seed, workload.steps >> random_below(&seed, 4));
    for (uint64_t i = 0; i < steps; i++) {
        step(group, model, growing);
        if (depth + 1 < MAX_DEPTH && random_below(&seed, steps + 1) == 0) {
            run_group(begin_nested(group), model, depth + 1, growing);
        }
    }
    if (random_below(&seed, 4) == 0) {
        tags_abort(group);
        *model = saved[depth];
    } else {
        OK(tags_commit(group));
    }
}

static void run_workload(struct workload chosen, unsigned mode)
{
    static struct model model;
    static struct model snapshot;
    workload = chosen;
    seed = first_seed();
    memset(&model, 0, sizeof model);
    uint64_t empty_bytes = current_stats().node_bytes;
    tags_group *group = begin();
    snode = new_snode(group, mode);
    for (size_t i = 0; i < SOURCES; i++) {
        sources[i] = i == 0 ? snode : new_node(group, snode, "source");
    }
    OK(tags_commit(group));

    for (unsigned round = 0; round < workload.rounds; round++) {
        bool growing = round % 12 < 7;
        run_group(begin(), &model, 0, growing);
        snapshot = model;
        group = begin_read();
        for (int i = 0; i < 3; i++) {
            run_group(begin(), &model, 0, growing);
        }
        check_all(group, &snapshot);
        tags_abort(group);
        uint64_t event = random_below(&seed, 6);
        if (event < 2) {
            reopen(event == 0 ? DURABLE : RELAXED);
        } else if (event == 2) {
            OK(tags_sync(store));
        }
    }

    reopen(DURABLE);
    group = begin();
    check_all(group, &model);
    OK(tags_drop_snode(group, snode));
    tags_group *trial = begin_nested(group);
    OK(tags_delete_edge_type(trial, type)); /* no edge is still counted */
    tags_abort(trial);
    OK(tags_commit(group));
    OK(tags_sync(store));
    assert_int_equal(current_stats().node_bytes, empty_bytes);
    assert_int_equal(current_stats().pending_bytes, 0);
}

TEST(test_many_small_groups_match_the_model)
{
    run_workload((struct workload){300, 13, 200, 16}, TAGS_DEFAULT_MODE);
}

TEST(test_large_tables_match_the_model)
{
    run_workload((struct workload){KEYS, 8, 14, 2000}, TAGS_DEFAULT_MODE);
}

TEST(test_nodes_of_every_size_match_the_model)
{
    run_workload((struct workload){60, 22, 12, 16}, TAGS_DEFAULT_MODE);
}

TEST(test_nodes_without_the_secure_bit_match_the_model)
{
    run_workload((struct workload){200, 18, 24, 32}, TAGS_READ | TAGS_WRITE);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_many_small_groups_match_the_model),
        CASE(test_large_tables_match_the_model),
        CASE(test_nodes_of_every_size_match_the_model),
        CASE(test_nodes_without_the_secure_bit_match_the_model),
    };
    return RUN_CASES(cases, argc, argv);
}
