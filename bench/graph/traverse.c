#include "graph/traverse.h"

#include <stdlib.h>

#include "harness/fail.h"
#include "harness/options.h"
#include "harness/trial.h"

#define WALK_START "n00001740" /* entity, the top of the nouns */

enum {
    SEEN_SLOTS = 1 << 19 /* over twice the synsets */
};

struct query {
    tags_id source;
    uint16_t relation;
    uint16_t ordinal;
    uint64_t expected;
};

/* What a walk met, in a form that does not depend on its order. */
struct tally {
    uint64_t edges;
    uint64_t digests;
};

static uint64_t synset_digest(const struct wordnet *net, uint32_t index)
{
    return digest(net->synsets[index].text, net->synsets[index].text_size);
}

static struct sample time_follow(const struct graph_engine *engine, const struct wordnet *net,
                                 const tags_id *ids)
{
    uint32_t count = net->pointer_count;
    uint32_t *order = allocate(count, sizeof *order);
    struct query *queries = allocate(count, sizeof *queries);
    random_order(order, count, 0);
    for (uint32_t i = 0; i < count; i++) {
        const struct pointer *pointer = &net->pointers[order[i]];
        queries[i] = (struct query){ids[pointer->source], pointer->relation, pointer->ordinal,
                                    synset_digest(net, pointer->dest)};
    }
    struct stopwatch start = stopwatch_start();
    for (const struct query *query = queries; query < queries + count; query++) {
        if (engine->follow(query->source, query->relation, query->ordinal) != query->expected) {
            fail("%s followed an edge to the wrong node", engine->name);
        }
    }
    struct sample sample = stopwatch_stop(start, count);
    free(queries);
    free(order);
    return sample;
}

static struct tally expected_walk(const struct wordnet *net, uint32_t start)
{
    struct tally tally = {0};
    bool *seen = allocate(net->synset_count, sizeof *seen);
    uint32_t *queue = allocate(net->synset_count, sizeof *queue);
    queue[0] = start;
    seen[start] = true;
    for (size_t next = 0, end = 1; next < end; next++) {
        const struct synset *synset = &net->synsets[queue[next]];
        tally.digests += synset_digest(net, queue[next]);
        tally.edges += synset->pointer_count;
        for (uint32_t i = 0; i < synset->pointer_count; i++) {
            uint32_t dest = net->pointers[synset->first_pointer + i].dest;
            if (!seen[dest]) {
                queue[end++] = dest;
            }
            seen[dest] = true;
        }
    }
    free(queue);
    free(seen);
    return tally;
}

/* Adds a node to an open-addressed set, and returns whether it is new. */
static bool first_sight(uint64_t *seen, tags_id node)
{
    uint64_t entry = node.address + 1;
    size_t slot = scramble(entry) % SEEN_SLOTS;
    while (seen[slot] != 0 && seen[slot] != entry) {
        slot = (slot + 1) % SEEN_SLOTS;
    }
    bool is_new = seen[slot] == 0;
    seen[slot] = entry;
    return is_new;
}

static struct sample time_walk(const struct graph_engine *engine, const struct wordnet *net,
                               const tags_id *ids)
{
    uint32_t first = wordnet_find(net, WALK_START);
    struct tally expected = expected_walk(net, first);
    uint64_t *seen = allocate(SEEN_SLOTS, sizeof *seen);
    tags_id *queue = allocate(net->synset_count, sizeof *queue);
    queue[0] = ids[first];
    first_sight(seen, queue[0]);

    struct tally tally = {0};
    struct stopwatch start = stopwatch_start();
    for (size_t next = 0, end = 1; next < end; next++) {
        tags_id neighbours[MAX_NEIGHBOURS];
        tally.digests += engine->read(queue[next]);
        size_t count = engine->list(queue[next], neighbours);
        tally.edges += count;
        for (size_t i = 0; i < count && end < net->synset_count; i++) {
            if (first_sight(seen, neighbours[i])) {
                queue[end++] = neighbours[i];
            }
        }
    }
    struct sample sample = stopwatch_stop(start, tally.edges);
    if (tally.edges != expected.edges || tally.digests != expected.digests) {
        fail("%s walked a graph that is not WordNet", engine->name);
    }
    free(queue);
    free(seen);
    return sample;
}

void measure_traversals(const struct graph_engine *engine, const struct wordnet *net)
{
    tags_id *ids = allocate(net->synset_count, sizeof *ids);
    engine->create(trial_path());
    struct stopwatch start = stopwatch_start();
    engine->load(net, ids);
    record_rate("load", stopwatch_stop(start, net->synset_count + net->pointer_count));

    trial_settle();
    engine->begin_read();
    if (workload_wanted("follow")) {
        record_rate("follow", time_follow(engine, net, ids));
    }
    if (workload_wanted("walk")) {
        record_rate("walk", time_walk(engine, net, ids));
    }
    engine->close();
    free(ids);
}
