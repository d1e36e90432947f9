#include "graph/alloc.h"

#include <stdlib.h>
#include <string.h>

#include "harness/options.h"
#include "harness/random.h"
#include "harness/require.h"
#include "harness/trial.h"

enum {
    SLOTS = 65536,
    STEPS_PER_GROUP = 1000,
    LARGEST = 32768,
    STARTS = 256
};

/* Each slot holds one object. A step frees a slot's object, if it has one, and makes another. */
static struct slot {
    tags_bytes expected; /* empty until the first step that picks the slot */
    union {
        tags_id node;
        void *memory;
    };
} slots[SLOTS];

static char source[STARTS + LARGEST];

struct job {
    const char *workload;
    uint32_t steps;
    bool leaves;
};

/* Only jemalloc defines this. */
extern int mallctl(const char *, void *, size_t *, void *, size_t) __attribute__((weak));

const char *malloc_name(void)
{
    return mallctl != NULL ? "jemalloc" : "malloc";
}

static void prepare(void)
{
    uint64_t state = 0;
    for (size_t i = 0; i < sizeof source; i++) {
        source[i] = (char)random_below(&state, 256);
    }
    memset(slots, 0, sizeof slots);
    trial_discount_memory();
}

/* 95% are of 16 bytes to 2 KiB and 5% of 4 to 32 KiB, each doubling as likely as the next. */
static tags_bytes random_object(uint64_t *state)
{
    bool large = random_below(state, 20) == 0;
    uint32_t least = large ? 4096u << random_below(state, 3) : 16u << random_below(state, 7);
    uint32_t size = least + random_below(state, least);
    return (tags_bytes){source + random_below(state, STARTS), size};
}

static void check_object(const struct slot *slot, tags_bytes found)
{
    if (found.size != slot->expected.size ||
        memcmp(found.data, slot->expected.data, found.size) != 0) {
        fail("an object does not hold the bytes that it was given");
    }
}

static void malloc_trial(const void *argument)
{
    const struct job *job = argument;
    prepare();
    uint64_t state = 0;
    struct stopwatch start = stopwatch_start();
    for (uint32_t step = 0; step < job->steps; step++) {
        struct slot *slot = &slots[random_below(&state, SLOTS)];
        free(slot->memory);
        slot->expected = random_object(&state);
        slot->memory = malloc(slot->expected.size);
        if (slot->memory == NULL) {
            fail("out of memory");
        }
        memcpy(slot->memory, slot->expected.data, slot->expected.size);
    }
    record_rate(job->workload, stopwatch_stop(start, job->steps));
    for (const struct slot *slot = slots; slot < slots + SLOTS; slot++) {
        if (slot->memory != NULL) {
            check_object(slot, (tags_bytes){slot->memory, slot->expected.size});
        }
    }
}

static void check_nodes(tags_store *store)
{
    tags_group *group;
    require(tags_begin_read(store, &group));
    for (const struct slot *slot = slots; slot < slots + SLOTS; slot++) {
        if (slot->expected.size == 0) {
            continue;
        }
        tags_bytes found;
        require(tags_read(group, slot->node, 0, &found));
        check_object(slot, found);
    }
    tags_abort(group);
}

static void tags_trial(const void *argument)
{
    const struct job *job = argument;
    prepare();
    tags_options settings = TAGS_OPTIONS_INIT;
    settings.create = true;
    settings.relaxed = true;
    tags_store *store;
    tags_group *group;
    tags_id root;
    tags_type type;
    require(tags_open(trial_path(), &settings, &store));
    require(tags_begin(store, &group));
    require(tags_root(group, &root));
    require(tags_create_edge_type(group, "slot", &type));

    uint64_t state = 0;
    struct stopwatch start = stopwatch_start();
    for (uint32_t step = 1; step <= job->steps; step++) {
        uint32_t number = random_below(&state, SLOTS);
        struct slot *slot = &slots[number];
        if (!job->leaves && slot->expected.size != 0) {
            require(tags_delete_node(group, slot->node));
        }
        slot->expected = random_object(&state);
        if (job->leaves) {
            require(tags_put_leaf(group, root, tags_numbered(type, number), 0, slot->expected,
                                  &slot->node));
        } else {
            require(tags_create_node(group, root, 0, slot->expected, &slot->node));
        }
        if (step % STEPS_PER_GROUP == 0) {
            require(tags_commit(group));
            require(tags_begin(store, &group));
        }
    }
    require(tags_commit(group));
    require(tags_sync(store));
    record_rate(job->workload, stopwatch_stop(start, job->steps));
    check_nodes(store);
    require(tags_close(store));
}

void run_alloc_trials(uint32_t steps)
{
    const struct job jobs[] = {{"alloc", steps, false}, {"alloc-leaf", steps, true}};
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
        if (!workload_wanted(jobs[i].workload)) {
            continue;
        }
        if (engine_wanted("tags")) {
            trial_run("tags", tags_trial, &jobs[i]);
        }
        if (engine_wanted(malloc_name())) {
            trial_run(malloc_name(), malloc_trial, &jobs[i]);
        }
    }
}
