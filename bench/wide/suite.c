#include "wide/suite.h"

#include <stdlib.h>

#include "engines/pairs.h"
#include "harness/count.h"
#include "harness/fail.h"
#include "harness/options.h"
#include "harness/report.h"
#include "harness/trial.h"
#include "wide/steps.h"
#include "ycsb/zipf.h"

enum {
    COLD_SHARE = 100, /* a cold phase visits one record in this many */
    CHURN_ROUNDS = 10
};

enum order {
    ASCENDING,
    SHUFFLED,
    ZIPFIAN
};

struct job {
    const struct kv_engine *engine;
    const struct input *input;
    uint32_t records;
};

struct input {
    void (*trial)(const void *job);
    const struct shape *shape;
    enum order order;
    uint32_t divisor; /* of --records */
    const char *all;  /* its workloads, separated by commas */
    const char *workloads[4];
};

typedef void planner(struct subject *subject, uint32_t record);

/* Plans `count` steps on the subject's first records. Each seed gives another order. */
static void plan_phase(struct subject *subject, planner *plan, enum order order, uint32_t count,
                       uint64_t seed)
{
    uint32_t records = subject->setup.records;
    uint32_t *shuffled = allocate(records, sizeof *shuffled);
    random_order(shuffled, records, order == ZIPFIAN ? 0 : scramble(seed));
    struct zipf zipf = order == ZIPFIAN ? zipf_over(records) : (struct zipf){0};
    for (uint32_t i = 0; i < count; i++) {
        plan(subject,
             order == ASCENDING ? i : shuffled[order == ZIPFIAN ? zipf_draw(&zipf, &seed) : i]);
    }
    free(shuffled);
}

/* Inserts, gets, overwrites and deletes. A key is inserted and deleted once, whatever the skew. */
static void life_trial(const void *argument)
{
    const struct job *job = argument;
    const struct input *input = job->input;
    enum order once = input->order == ZIPFIAN ? SHUFFLED : input->order;
    struct subject subject = subject_open(job->engine, input->shape, job->records, job->records);
    plan_phase(&subject, plan_put, once, job->records, 1);
    record_rate(input->workloads[0], run_writes(&subject));
    if (workload_wanted(input->workloads[1])) {
        plan_phase(&subject, plan_get, input->order, job->records, 2);
        record_rate(input->workloads[1], run_gets(&subject));
    }
    if (workload_wanted(input->workloads[2])) {
        plan_phase(&subject, plan_put, input->order, job->records, 3);
        record_rate(input->workloads[2], run_writes(&subject));
    }
    if (workload_wanted(input->workloads[3])) {
        plan_phase(&subject, plan_delete, once, job->records, 4);
        record_rate(input->workloads[3], run_writes(&subject));
    }
    subject_close(&subject);
}

static void cold_trial(const void *argument)
{
    const struct job *job = argument;
    const struct input *input = job->input;
    const struct {
        planner *plan;
        uint32_t count;
    } phases[] = {
        {plan_get, job->records / COLD_SHARE + 1},
        {plan_get, job->records},
        {plan_put, job->records / COLD_SHARE + 1},
        {plan_delete, job->records / COLD_SHARE + 1},
    };
    struct subject subject = subject_open(job->engine, input->shape, job->records, job->records);
    plan_phase(&subject, plan_put, SHUFFLED, job->records, 0);
    run_writes(&subject);
    for (size_t i = 0; i < COUNT(phases); i++) {
        if (workload_wanted(input->workloads[i])) {
            plan_phase(&subject, phases[i].plan, SHUFFLED, phases[i].count, i + 1);
            subject_chill(&subject);
            record_rate(input->workloads[i],
                        phases[i].plan == plan_get ? run_gets(&subject) : run_writes(&subject));
        }
    }
    subject_close(&subject);
}

/* Half of the changes resize a value. The rest delete a record and insert one that is new. */
static void plan_churn(struct subject *subject, uint32_t *live, uint32_t *unused, uint64_t *state)
{
    uint32_t records = subject->setup.records;
    while (subject->planned < records) {
        uint32_t *record = &live[random_below(state, records)];
        if (random_below(state, 3) == 0) {
            plan_delete(subject, *record);
            *record = (*unused)++;
        }
        plan_put(subject, *record);
    }
}

static void aged_trial(const void *argument)
{
    const struct job *job = argument;
    const char *const *workloads = job->input->workloads;
    uint32_t records = job->records;
    size_t capacity = (size_t)records * (2 + CHURN_ROUNDS / 2);
    uint32_t *live = allocate(records, sizeof *live);
    random_order(live, records, 0);
    struct subject subject = subject_open(job->engine, job->input->shape, records, capacity);
    plan_phase(&subject, plan_put, SHUFFLED, records, 1);
    struct sample latest = run_writes(&subject);

    uint32_t unused = records;
    uint64_t state = 0;
    for (unsigned round = 0; round < CHURN_ROUNDS; round++) {
        plan_churn(&subject, live, &unused, &state);
        latest = run_writes(&subject);
    }
    record_rate(workloads[0], latest);
    for (uint32_t i = 0; i < records; i++) {
        plan_get(&subject, live[i]);
    }
    record_rate(workloads[1], run_gets(&subject));
    for (uint32_t i = 0; i < records; i++) {
        plan_put(&subject, unused + i);
    }
    record_rate(workloads[2], run_writes(&subject));
    for (uint32_t i = records; i-- > 0;) {
        plan_delete(&subject, live[i]);
    }
    record_rate(workloads[3], run_writes(&subject));
    subject_close(&subject);
    free(live);
}

#define NAMES(a, b, c, d) .all = a "," b "," c "," d, .workloads = {a, b, c, d}
#define LIFE(input) NAMES(input "-insert", input "-get", input "-overwrite", input "-delete")

static const struct input inputs[] = {
    {life_trial, &counter_shape, ASCENDING, 1, LIFE("sequential")},
    {life_trial, &user_shape, ZIPFIAN, 1, LIFE("skewed")},
    {life_trial, &path_shape, SHUFFLED, 2, LIFE("long")},
    {life_trial, &mixed_shape, SHUFFLED, 5, LIFE("mixed")},
    {cold_trial, &user_shape, SHUFFLED, 1,
     NAMES("cold-get", "cold-get-all", "cold-overwrite", "cold-delete")},
    {aged_trial, &varied_shape, SHUFFLED, 5,
     NAMES("aged-churn", "aged-get", "aged-insert", "aged-delete")},
};

static void run_once(uint32_t records)
{
    for (const struct input *input = inputs; input < inputs + COUNT(inputs); input++) {
        for (size_t i = 0; kv_engines[i] != NULL; i++) {
            struct job job = {kv_engines[i], input, records / input->divisor};
            if (engine_runs(job.engine) && workload_wanted(input->all)) {
                trial_run(job.engine->name, input->trial, &job);
            }
        }
    }
}

void wide_suite(void)
{
    if (options.device != NULL) {
        fail("suite wide takes no --device");
    }
    char workloads[512];
    char *end = workloads;
    for (size_t i = 0; i < COUNT(inputs); i++) {
        end = stpcpy(stpcpy(end, i == 0 ? "" : ","), inputs[i].all);
    }
    engines_check_names(workloads);
    pairs_prepare();
    trials_repeat(run_once);
    report_print(tagkv_engine.name);
}
