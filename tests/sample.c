#include "sample.h"

#include <sys/mman.h>

#define FIRST_LEAF (1 + SAMPLE_SNODES * SAMPLE_PLAIN)
#define LARGEST_VALUE (80 * KIB)

struct mark {
    char word[4];
    uint32_t number;
    uint32_t version;
};

struct sample *sample;

static tags_bytes value_of(uint32_t number)
{
    static uint8_t bytes[sizeof(struct mark) + LARGEST_VALUE];
    struct mark mark = {{'F', 'A', 'C', 'T'}, number, sample->facts[number].version};
    size_t size = number % 499 == 7 ? LARGEST_VALUE : number % 41 == 0 ? 5000 : mark.version % 150;
    memcpy(bytes, &mark, sizeof mark);
    memcpy(bytes + sizeof mark, noise(mark.version, size).data, size);
    return (tags_bytes){bytes, sizeof mark + size};
}

tags_bytes sample_mark(uint32_t number)
{
    return (tags_bytes){value_of(number).data, sizeof(struct mark)};
}

static tags_id source_of(tags_group *group, uint32_t number)
{
    const struct fact *fact = &sample->facts[number];
    tags_id snode = sample->snodes[fact->snode];
    return fact->source == 0 ? snode : follow(group, snode, numbered(fact->source)).dest;
}

void sample_build(uint64_t seed, uint32_t count)
{
    if (sample == NULL) {
        sample =
            mmap(NULL, sizeof *sample, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    }
    assert_true(sample != MAP_FAILED && count <= SAMPLE_FACTS);
    memset(sample, 0, sizeof *sample);
    sample->count = count;
    tags_group *group = begin();
    for (uint32_t i = 0; i < SAMPLE_SNODES; i++) {
        sample->snodes[i] =
            new_snode(group, i + 1 < SAMPLE_SNODES ? TAGS_DEFAULT_MODE : TAGS_READ | TAGS_WRITE);
        OK(tags_create_edge(group, root, numbered(i), sample->snodes[i]));
    }
    for (uint32_t number = 1; number < count; number++) {
        struct fact *fact = &sample->facts[number];
        *fact = (struct fact){.snode = number % SAMPLE_SNODES, .version = ++sample->changes};
        if (number < FIRST_LEAF) {
            tags_id node;
            OK(tags_create_node(group, sample->snodes[fact->snode], number, value_of(number),
                                &node));
            OK(tags_create_edge(group, sample->snodes[fact->snode], numbered(number), node));
            continue;
        }
        fact->source = random_below(&seed, 8) == 0 ? (uint32_t)random_below(&seed, FIRST_LEAF) : 0;
        fact->snode = fact->source != 0             ? sample->facts[fact->source].snode
                      : random_below(&seed, 8) == 0 ? fact->snode
                                                    : 0;
        put(group, source_of(group, number), numbered(number), value_of(number));
    }
    OK(tags_commit(group));
}

void sample_churn(uint64_t *seed, unsigned changes)
{
    tags_group *group = begin();
    for (unsigned i = 0; i < changes; i++) {
        uint32_t number = FIRST_LEAF + (uint32_t)random_below(seed, sample->count - FIRST_LEAF);
        struct fact *fact = &sample->facts[number];
        if (fact->version != 0 && random_below(seed, 2) == 0) {
            fact->version = 0;
            OK(tags_delete_edge(group, source_of(group, number), numbered(number)));
        } else {
            fact->version = ++sample->changes;
            put(group, source_of(group, number), numbered(number), value_of(number));
        }
    }
    OK(tags_commit(group));
}

/* ---- Comparing ---- */

struct comparison {
    tags_group *group;
    bool seen[SAMPLE_FACTS];
    struct tally tally;
};

/* Returns the fact that some bytes must be; or 0 for the empty node that stands in for another. */
static uint32_t identify(tags_bytes bytes)
{
    struct mark mark;
    if (bytes.size == 0) {
        return 0;
    }
    assert_true(bytes.size >= sizeof mark);
    memcpy(&mark, bytes.data, sizeof mark);
    assert_in_range(mark.number, 1, sample->count - 1);
    if (mark.version != sample->facts[mark.number].version) {
        fail_msg("version %u of fact %u is back", mark.version, mark.number);
    }
    assert_bytes(bytes, value_of(mark.number));
    return mark.number;
}

/* `fact` is the source's own number, or 0 for an s-node. */
static void compare_edges(struct comparison *state, tags_id source, uint32_t fact, bool is_stand_in,
                          bool in_place)
{
    tags_edge edge;
    size_t count = 0;
    for (tags_cursor cursor = {0}; !cursor.done;) {
        OK(tags_list_edges(state->group, source, &cursor, true, &edge, 1, &count));
        uint32_t number = count == 0 ? 0 : identify(edge.bytes);
        if (number == 0) {
            continue;
        }
        assert_int_equal(edge.label.number, number);
        assert_true(is_stand_in || sample->facts[number].source == fact);
        bool placed = in_place && edge.label.type == type;
        state->tally.in_place += placed;
        if (placed && number < FIRST_LEAF) {
            assert_int_equal(edge.magic, number);
            compare_edges(state, edge.dest, number, false, true);
        }
    }
}

static void compare_snode(struct comparison *state, tags_id snode, bool in_place)
{
    tags_id node;
    tags_bytes bytes;
    size_t count = 0;
    compare_edges(state, snode, 0, false, in_place);
    for (tags_cursor cursor = {0}; !cursor.done;) {
        OK(tags_list_nodes(state->group, snode, &cursor, &node, 1, &count));
        if (count == 0) {
            continue;
        }
        OK(tags_read(state->group, node, 0, &bytes));
        uint32_t number = identify(bytes);
        if (number != 0 && !state->seen[number]) {
            assert_int_equal(sample->snodes[sample->facts[number].snode].address, snode.address);
            state->seen[number] = true;
            state->tally.found++;
        }
        if (number < FIRST_LEAF) {
            compare_edges(state, node, number, number == 0, false);
        }
    }
}

struct tally sample_compare(const char *path)
{
    struct comparison state = {0};
    tags_options options = options_for(READ_ONLY);
    tags_store *copy;
    tags_id top;
    tags_edge edges[4 * SAMPLE_SNODES];
    size_t count = 0;
    OK(tags_open(path, &options, &copy));
    OK(tags_check(copy, print_finding, NULL));
    OK(tags_begin_read(copy, &state.group));
    OK(tags_root(state.group, &top));
    OK(tags_list_edges(state.group, top, &(tags_cursor){0}, false, edges, COUNT(edges), &count));
    for (size_t i = 0; i < count; i++) {
        bool in_place = edges[i].label.type == type;
        if (in_place) {
            assert_true(tags_same_id(edges[i].dest, sample->snodes[edges[i].label.number]));
        }
        if (info_of(state.group, edges[i].dest).is_snode) {
            compare_snode(&state, edges[i].dest, in_place);
        } else { /* a stand-in for the root, with one of its edges */
            size_t one = 0;
            tags_edge edge;
            OK(tags_list_edges(state.group, edges[i].dest, &(tags_cursor){0}, false, &edge, 1,
                               &one));
            if (one == 1) {
                compare_snode(&state, edge.dest, false);
            }
        }
    }
    for (uint32_t number = 1; number < sample->count; number++) {
        state.tally.wanted += sample->facts[number].version != 0;
    }
    tags_abort(state.group);
    OK(tags_close(copy));
    return state.tally;
}
