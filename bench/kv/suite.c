#include "kv/suite.h"

#include <sys/stat.h>

#include "engines/pairs.h"
#include "harness/count.h"
#include "harness/fail.h"
#include "harness/options.h"
#include "harness/report.h"
#include "harness/trial.h"
#include "kv/phases.h"
#include "kv/reopen.h"

enum {
    SINGLE_PUTS = 1000000,
    DURABLE_PUTS = 5000,
    OVERWRITE_ROUNDS = 10
};

struct job {
    const struct kv_engine *engine;
    uint32_t records;
};

static uint32_t at_most(uint32_t number, uint32_t limit)
{
    return number < limit ? number : limit;
}

static bool is_ours(const struct job *job)
{
    return job->engine == &tagkv_engine;
}

/* Whether to run a workload, for its own row or for a figure of tagkv that is relative to it. */
static bool needed(const struct job *job, const char *workload, const char *figure)
{
    return workload_wanted(workload) || (is_ours(job) && workload_wanted(figure));
}

static void record_file_size(const char *workload, struct sample sample, uint32_t records)
{
    struct stat file;
    if (stat(trial_path(), &file) != 0) {
        fail("cannot find the size of %s", trial_path());
    }
    double data_bytes = (double)records * (KEY_SIZE + VALUE_SIZE);
    record_figure(workload, sample, (double)file.st_size / data_bytes, "x the data");
}

static void batched_trial(const void *argument)
{
    const struct job *job = argument;
    struct dataset data = dataset_open(job->engine, job->records, false);
    struct sample load = phase_write(&data, VERSION_FIRST);
    record_rate("insert", load);
    if (is_ours(job)) {
        record_file_size("file-size", load, job->records);
        record_figure("load-memory", load, load.memory_bytes / (1 << 20), "MiB");
        record_figure("slowest-put", load, data.slowest_batch * 1000, "ms");
    }
    if (needed(job, "get", "scale-get") || needed(job, "get", "two-readers")) {
        record_rate("get", phase_get(&data, 1));
    }
    if (is_ours(job) && workload_wanted("two-readers")) {
        struct sample two = phase_get(&data, 2);
        struct sample one = latest_sample("get", two.engine);
        record_figure("two-readers", two, two.ops_per_s / one.ops_per_s, "x one thread");
    }
    if (workload_wanted("get-missing")) {
        record_rate("get-missing", phase_get_missing(&data));
    }
    if (workload_wanted("get-batch")) {
        record_rate("get-batch", phase_get_batch(&data));
    }
    if (needed(job, "overwrite", "scale-overwrite")) {
        record_rate("overwrite", phase_write(&data, VERSION_FIRST + 1));
    }
    if (needed(job, "delete", "scale-delete")) {
        record_rate("delete", phase_write(&data, VERSION_ABSENT));
    }
    dataset_close(&data);
}

static struct sample time_puts(const struct job *job, uint32_t limit, bool durable,
                               unsigned threads)
{
    struct dataset data = dataset_open(job->engine, at_most(job->records, limit), durable);
    struct sample sample = phase_put(&data, threads);
    dataset_close(&data);
    return sample;
}

static void single_trial(const void *job)
{
    record_rate("insert-single", time_puts(job, SINGLE_PUTS, false, 1));
}

static void durable_trial(const void *job)
{
    record_rate("insert-durable", time_puts(job, DURABLE_PUTS, true, 1));
}

static void durable_threads_trial(const void *job)
{
    struct sample many = time_puts(job, 4 * DURABLE_PUTS, true, MAX_THREADS);
    struct sample one = latest_sample("insert-durable", many.engine);
    record_figure("durable-threads", many, many.ops_per_s / one.ops_per_s, "x one thread");
}

static void churn_trial(const void *argument)
{
    const struct job *job = argument;
    struct dataset data = dataset_open(job->engine, job->records, false);
    struct sample last = phase_write(&data, VERSION_FIRST);
    for (uint32_t round = 1; round <= OVERWRITE_ROUNDS; round++) {
        last = phase_write(&data, VERSION_FIRST + round);
    }
    record_file_size("file-size-overwritten", last, job->records);
    dataset_close(&data);
}

static void reopen_trial(const void *argument)
{
    const struct job *job = argument;
    measure_reopening(job->engine, job->records);
}

static void record_scale(const char *figure, const char *workload, struct sample small)
{
    if (!workload_wanted(figure)) {
        return;
    }
    struct sample full = latest_sample(workload, small.engine);
    record_figure(figure, full, small.ops_per_s / full.ops_per_s, "x the cost at a tenth");
}

static void scale_trial(const void *argument)
{
    const struct job *job = argument;
    struct dataset data = dataset_open(job->engine, job->records / 10, false);
    record_scale("scale-insert", "insert", phase_write(&data, VERSION_FIRST));
    record_scale("scale-get", "get", phase_get(&data, 1));
    record_scale("scale-overwrite", "overwrite", phase_write(&data, VERSION_FIRST + 1));
    record_scale("scale-delete", "delete", phase_write(&data, VERSION_ABSENT));
    dataset_close(&data);
}

#define SCALE_FIGURES "scale-insert,scale-get,scale-overwrite,scale-delete"
#define LOAD_FIGURES "file-size,load-memory,slowest-put,two-readers"

/* A trial runs for every engine if one of `rates` is wanted, and for tagkv if one of `figures` is.
 */
static const struct {
    void (*body)(const void *job);
    const char *rates;
    const char *figures;
} trials[] = {
    {batched_trial, "insert,get,get-missing,get-batch,overwrite,delete",
     LOAD_FIGURES "," SCALE_FIGURES},
    {single_trial, "insert-single", ""},
    {durable_trial, "insert-durable", "durable-threads"},
    {durable_threads_trial, "", "durable-threads"},
    {scale_trial, "", SCALE_FIGURES},
    {churn_trial, "", "file-size-overwritten"},
    {reopen_trial, "", "open-after-close,open-after-kill"},
};

static void run_once(uint32_t records)
{
    for (size_t trial = 0; trial < COUNT(trials); trial++) {
        for (size_t i = 0; kv_engines[i] != NULL; i++) {
            struct job job = {kv_engines[i], records};
            if (engine_runs(job.engine) &&
                needed(&job, trials[trial].rates, trials[trial].figures)) {
                trial_run(job.engine->name, trials[trial].body, &job);
            }
        }
    }
}

void kv_suite(void)
{
    engines_check_names("insert,get,get-missing,get-batch,overwrite,delete,insert-single,"
                        "insert-durable,durable-threads,file-size-overwritten,"
                        "open-after-close,open-after-kill," LOAD_FIGURES "," SCALE_FIGURES);
    pairs_prepare();
    trials_repeat(run_once);
    report_print(tagkv_engine.name);
}
