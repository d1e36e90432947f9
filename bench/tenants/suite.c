#include "tenants/suite.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include <tags/tagkv.h>

#include "engines/pairs.h"
#include "harness/options.h"
#include "harness/report.h"
#include "harness/require.h"
#include "harness/trial.h"

enum {
    TENANTS = 8,
    GET_ROUNDS = 3
};

struct job {
    uint32_t records; /* of each tenant */
    unsigned tenants;
};

static tagkv *tenants[TENANTS];
static atomic_bool neighbour_writes;

static tags_bytes key_of(const struct pair *pair)
{
    return (tags_bytes){pair->key, KEY_SIZE};
}

static void put(tagkv *tenant, uint32_t record, uint32_t version)
{
    struct pair pair;
    pair_make(&pair, record, version);
    require(tagkv_put(tenant, key_of(&pair), (tags_bytes){pair.value, pair.value_size}));
}

static void get(uint32_t record)
{
    struct pair pair;
    tagkv_txn txn;
    tags_bytes value;
    pair_make(&pair, record, VERSION_FIRST);
    require(tagkv_begin_read(tenants[0], &txn));
    require(tagkv_txn_get(&txn, key_of(&pair), &value));
    if (!pair_matches(&pair, value.data, value.size)) {
        fail("tagkv gave a wrong answer for key %.*s", KEY_SIZE, pair.key);
    }
    tagkv_abort(&txn);
}

/* The tenants take turns, one put each, which mixes their writes as much as can be. */
static tagkv *load(const struct job *job)
{
    tagkv *owner;
    tags_options settings = TAGS_OPTIONS_INIT;
    settings.create = true;
    settings.relaxed = true;
    require(tagkv_open(trial_path(), &settings, &owner));
    for (unsigned i = 0; i < job->tenants; i++) {
        tags_bytes name = {&i, sizeof i};
        require(tagkv_create_namespace(owner, name, NULL));
        require(tagkv_open_namespace(owner, name, &tenants[i]));
    }
    for (uint32_t record = 0; record < job->records; record++) {
        for (unsigned i = 0; i < job->tenants; i++) {
            put(tenants[i], record, VERSION_FIRST);
        }
    }
    require(tagkv_sync(owner));
    trial_settle();
    return owner;
}

static void *overwrite_flat_out(void *argument)
{
    const struct job *job = argument;
    for (uint64_t state = 0; neighbour_writes;) {
        put(tenants[1], random_below(&state, job->records), (uint32_t)state | 1);
    }
    return NULL;
}

static void time_beside_a_writer(const struct job *job, const uint32_t *order)
{
    pthread_t neighbour;
    size_t count = (size_t)job->records * GET_ROUNDS;
    float *times = allocate(count, sizeof *times);
    neighbour_writes = true;
    if (pthread_create(&neighbour, NULL, overwrite_flat_out, (void *)job) != 0) {
        fail("cannot start a thread");
    }
    struct stopwatch start = stopwatch_start();
    for (size_t i = 0; i < count; i++) {
        double before = wall_seconds();
        get(order[i % job->records]);
        times[i] = (float)((wall_seconds() - before) * 1e6);
    }
    struct sample sample = stopwatch_stop(start, count);
    neighbour_writes = false;
    pthread_join(neighbour, NULL);
    sort_times(times, count);
    record_figure("busy-median", sample, times[count / 2], "us");
    record_figure("busy-99.9", sample, times[count - 1 - count / 1000], "us");
    record_figure("busy-slowest", sample, times[count - 1], "us");
    free(times);
}

#define BUSY "busy-median,busy-99.9,busy-slowest"

static void trial(const void *argument)
{
    const struct job *job = argument;
    uint32_t *order = allocate(job->records, sizeof *order);
    random_order(order, job->records, 0);
    tagkv *owner = load(job);
    struct stopwatch start = stopwatch_start();
    for (unsigned round = 0; round < GET_ROUNDS; round++) {
        for (uint32_t i = 0; i < job->records; i++) {
            get(order[i]);
        }
    }
    record_rate("get", stopwatch_stop(start, (uint64_t)job->records * GET_ROUNDS));
    if (job->tenants > 1 && workload_wanted(BUSY)) {
        time_beside_a_writer(job, order);
    }
    for (unsigned i = 0; i < job->tenants; i++) {
        require(tagkv_close(tenants[i]));
    }
    require(tagkv_close(owner));
    free(order);
}

static void run_once(uint32_t records)
{
    if (engine_wanted("tagkv")) {
        trial_run("tagkv", trial, &(struct job){records, TENANTS});
    }
    if (engine_wanted("alone")) {
        trial_run("alone", trial, &(struct job){records, 1});
    }
}

void tenants_suite(void)
{
    options_check_names("tagkv,alone", "get," BUSY);
    pairs_prepare();
    trials_repeat(run_once);
    report_print("tagkv");
}
