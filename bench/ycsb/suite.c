#include "ycsb/suite.h"

#include <stdio.h>

#include "engines/pairs.h"
#include "harness/cap.h"
#include "harness/count.h"
#include "harness/options.h"
#include "harness/report.h"
#include "harness/trial.h"
#include "ycsb/mix.h"

#define RECORD_SIZE 1000
#define SMALLEST_CAP (128 << 20)

#define CORE "load,a,b,c,d,f"
#define SCANS "scan,e"
#define CAPPED "capped-load,capped-a,capped-c,capped-uniform"
#define SIZES                                                                                      \
    "put-10b,get-10b,put-100b,get-100b,put-1k,get-1k,put-16k,get-16k,put-128k,get-128k,put-1m,"    \
    "get-1m"

static const struct mix mix_a = {.updates = 50};
static const struct mix mix_b = {.updates = 5};
static const struct mix mix_c = {0};
static const struct mix mix_d = {.inserts = 5, .choice = LATEST};
static const struct mix mix_e = {.inserts = 5, .scans = 95};
static const struct mix mix_f = {.updates = 50, .reads_before_update = true};
static const struct mix mix_uniform = {.choice = UNIFORM};

static const struct size {
    size_t bytes;
    const char *put;
    const char *get;
} sizes[] = {
    {10, "put-10b", "get-10b"},          {100, "put-100b", "get-100b"},
    {1 << 10, "put-1k", "get-1k"},       {16 << 10, "put-16k", "get-16k"},
    {128 << 10, "put-128k", "get-128k"}, {1 << 20, "put-1m", "get-1m"},
};

struct job {
    const struct kv_engine *engine;
    struct setup setup;
    const struct size *size;
};

static bool can_cap;

static void run_mix(struct table *table, const char *workload, struct mix mix, uint32_t operations)
{
    if (workload_wanted(workload)) {
        record_rate(workload, table_run(table, mix, operations));
    }
}

static void core_trial(const void *argument)
{
    const struct job *job = argument;
    uint32_t records = job->setup.records;
    struct table table = table_open(job->engine, job->setup);
    record_rate("load", table_load(&table, WRITE_BATCH));
    run_mix(&table, "a", mix_a, records);
    run_mix(&table, "b", mix_b, records);
    run_mix(&table, "c", mix_c, records);
    run_mix(&table, "f", mix_f, records);
    run_mix(&table, "d", mix_d, records);
    table_close(&table);
}

static void scan_trial(const void *argument)
{
    const struct job *job = argument;
    struct table table = table_open(job->engine, job->setup);
    table_load(&table, WRITE_BATCH);
    if (workload_wanted("scan")) {
        record_rate("scan", table_scan(&table));
    }
    if (job->engine->scan_from != NULL) {
        run_mix(&table, "e", mix_e, job->setup.records / 5);
    }
    table_close(&table);
}

static void size_trial(const void *argument)
{
    const struct job *job = argument;
    struct table table = table_open(job->engine, job->setup);
    record_rate(job->size->put, table_load(&table, 1));
    run_mix(&table, job->size->get, mix_uniform, job->setup.records);
    table_close(&table);
}

static void capped_trial(const void *argument)
{
    const struct job *job = argument;
    cap_enter(job->setup.memory_cap);
    struct table table = table_open(job->engine, job->setup);
    record_rate("capped-load", table_load(&table, WRITE_BATCH));
    run_mix(&table, "capped-c", mix_c, job->setup.records / 10);
    run_mix(&table, "capped-uniform", mix_uniform, job->setup.records / 20);
    run_mix(&table, "capped-a", mix_a, job->setup.records / 10);
    table_close(&table);
}

static void run_engines(void (*body)(const void *), struct job job)
{
    for (size_t i = 0; kv_engines[i] != NULL; i++) {
        job.engine = kv_engines[i];
        bool able = body == scan_trial ? job.engine->scan_all != NULL
                    : body == capped_trial
                        ? job.engine == &tagkv_engine || job.engine == &leveldb_engine
                        : true;
        if (engine_runs(job.engine) && able) {
            trial_run(job.engine->name, body, &job);
        }
    }
}

static void run_once(uint32_t records)
{
    struct job job = {.setup = {.records = records, .value_size = RECORD_SIZE}};
    uint64_t data_bytes = (uint64_t)records * (KEY_SIZE + RECORD_SIZE);
    if (workload_wanted(CORE)) {
        run_engines(core_trial, job);
    }
    if (workload_wanted(SCANS)) {
        run_engines(scan_trial, job);
    }
    for (const struct size *size = sizes; size < sizes + COUNT(sizes); size++) {
        uint64_t fitting = data_bytes / 2 / size->bytes + 3;
        struct setup setup = {.records = fitting < records ? (uint32_t)fitting : records,
                              .value_size = size->bytes};
        if (workload_wanted(size->put) || workload_wanted(size->get)) {
            run_engines(size_trial, (struct job){.setup = setup, .size = size});
        }
    }
    job.setup.memory_cap = data_bytes / 4;
    if (can_cap && job.setup.memory_cap >= SMALLEST_CAP) {
        run_engines(capped_trial, job);
    }
}

void ycsb_suite(void)
{
    engines_check_names(CORE "," SCANS "," SIZES "," CAPPED);
    if (workload_wanted(CAPPED)) {
        can_cap = (uint64_t)options.records * RECORD_SIZE / 4 >= SMALLEST_CAP && cap_create();
        if (!can_cap) {
            fputs("tags-bench: leaving out the capped rows, which need 540,000 records and the "
                  "right to make a memory cgroup\n",
                  stderr);
        }
    }
    pairs_prepare();
    trials_repeat(run_once);
    report_print(tagkv_engine.name);
}
