#include "privacy/suite.h"

#include "engines/pairs.h"
#include "harness/count.h"
#include "harness/options.h"
#include "harness/report.h"
#include "harness/trial.h"
#include "privacy/expire.h"
#include "privacy/roles.h"
#include "ycsb/mix.h"

#ifdef HAVE_SQLITE3
#define ENGINES "tagkv,tagkv-crypt,tagkv-audit,plain,sqlite"
#else
#define ENGINES "tagkv,tagkv-crypt,tagkv-audit,plain"
#endif

#define YCSB_RECORD_SIZE 1000

/* All are tagkv. The first is the peer, so that the others are reported as a share of it. */
static const struct variant {
    const char *name;
    bool encrypted;
    bool audited;
} variants[] = {
    {"plain", false, false},
    {"tagkv", true, true},
    {"tagkv-crypt", true, false},
    {"tagkv-audit", false, true},
};

static const struct records_engine *const engines[] = {
    &tagkv_records,
#ifdef HAVE_SQLITE3
    &sqlite_records,
#endif
};

struct job {
    const struct records_engine *engine;
    uint32_t records;
};

static void ycsb_trial(const void *argument)
{
    const struct setup *setup = argument;
    struct table table = table_open(&tagkv_engine, *setup);
    table_load(&table, WRITE_BATCH);
    record_rate("ycsb-a", table_run(&table, (struct mix){.updates = 50}, setup->records));
    table_close(&table);
}

static void roles_trial(const void *argument)
{
    const struct job *job = argument;
    measure_roles(job->engine, job->records);
}

static void expiry_trial(const void *records)
{
    measure_expiry(*(const uint32_t *)records);
}

static void run_once(uint32_t records)
{
    for (const struct variant *variant = variants; variant < variants + COUNT(variants);
         variant++) {
        struct setup setup = {.records = records,
                              .value_size = YCSB_RECORD_SIZE,
                              .encrypted = variant->encrypted,
                              .audited = variant->audited};
        if (workload_wanted("ycsb-a") && engine_wanted(variant->name)) {
            trial_run(variant->name, ycsb_trial, &setup);
        }
    }
    for (size_t i = 0; i < COUNT(engines); i++) {
        if (workload_wanted(ROLE_WORKLOADS) && engine_wanted(engines[i]->name)) {
            trial_run(engines[i]->name, roles_trial, &(struct job){engines[i], records});
        }
    }
    if (workload_wanted("expire") && engine_wanted(tagkv_records.name)) {
        trial_run(tagkv_records.name, expiry_trial, &records);
    }
}

void privacy_suite(void)
{
    options_check_names(ENGINES, "ycsb-a," ROLE_WORKLOADS ",expire");
    pairs_prepare();
    trials_repeat(run_once);
    report_compare((struct roles){.ours = tagkv_records.name, .baseline = "sqlite"});
}
