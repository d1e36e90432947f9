#include "server/suite.h"

#include <sys/resource.h>

#include "engines/pairs.h"
#include "fs/process.h"
#include "harness/count.h"
#include "harness/options.h"
#include "harness/report.h"
#include "harness/trial.h"
#include "server/crowd.h"

enum {
    CLIENTS = 50,
    MANY_CLIENTS = 1000,
    PIPELINED_ROUNDS = 10 /* requests for each key; without pipelines, one */
};

enum family {
    DURABLE,
    RELAXED,
    TLS
};

/* Each gives a row of its name, per second of the server's CPU, and rows of other figures. */
/* clang-format off */
#define EACH_WORKLOAD(DO)                \
    DO("set", DURABLE, 1, 100)           \
    DO("set-32", DURABLE, 32, 100)       \
    DO("get", DURABLE, 1, 0)             \
    DO("get-32", DURABLE, 32, 0)         \
    DO("mixed", DURABLE, 1, 50)          \
    DO("relaxed-set", RELAXED, 1, 100)   \
    DO("relaxed-set-32", RELAXED, 32, 100) \
    DO("tls-set", TLS, 1, 100)           \
    DO("tls-get", TLS, 1, 0)             \
    DO("tls-get-32", TLS, 32, 0)
/* clang-format on */

#define ROWS(name, ...) name "," name "-wall," name "-99.9," name "-slowest,"
#define MEMORY_ROWS "memory,memory-per-client"
#define DESCRIBE(name, ...)                                                                        \
    {ROWS(name, 0), name, name "-wall", name "-99.9", name "-slowest", __VA_ARGS__},

static const struct workload {
    const char *rows;
    const char *name;
    const char *wall;
    const char *rare;
    const char *longest;
    enum family family;
    unsigned depth;
    unsigned set_percent;
} workloads[] = {EACH_WORKLOAD(DESCRIBE)};

struct job {
    struct service setup;
    enum family family;
    uint32_t keys;
};

static void measure(const struct daemon *server, struct crowd *clients, const struct workload *work,
                    uint32_t keys)
{
    struct traffic load = {work->depth, work->set_percent, keys, keys, false};
    load.requests *= work->depth > 1 ? PIPELINED_ROUNDS : 1;
    double cpu = daemon_settled_cpu(server, false);
    struct stopwatch start = stopwatch_start();
    struct waits waits = crowd_run(clients, load);
    struct sample sample = stopwatch_stop(start, load.requests);
    sample.cpu_seconds =
        daemon_settled_cpu(server, work->set_percent > 0 || server->setup.is_audited) - cpu;
    struct sample by_cpu = sample;
    by_cpu.ops_per_s = (double)load.requests / sample.cpu_seconds;
    record_rate(work->name, by_cpu);
    record_rate(work->wall, sample);
    record_figure(work->rare, sample, waits.rare_ms, "ms");
    record_figure(work->longest, sample, waits.longest_ms, "ms");
}

/* The peak of anonymous memory while they all read, and what that is above the peak for one. */
static void measure_memory(const struct daemon *server, uint32_t keys)
{
    struct sample samples[2];
    for (size_t i = 0; i < 2; i++) {
        struct traffic load = {1, 0, keys, keys, false};
        load.requests = i == 0 ? 1 : load.requests;
        struct stopwatch start = stopwatch_start();
        struct crowd *clients = crowd_gather(server, i == 0 ? 1 : MANY_CLIENTS);
        crowd_run(clients, load);
        samples[i] = stopwatch_stop(start, load.requests);
        crowd_dismiss(clients);
    }
    record_figure("memory", samples[1], samples[1].memory_bytes / (1 << 20), "MiB");
    record_figure("memory-per-client", samples[1],
                  (samples[1].memory_bytes - samples[0].memory_bytes) / 1024 / MANY_CLIENTS, "KiB");
}

static bool wants_memory(const struct job *job)
{
    return job->family == DURABLE && !job->setup.is_audited && workload_wanted(MEMORY_ROWS);
}

static void trial(const void *argument)
{
    const struct job *job = argument;
    struct daemon server = daemon_start(job->setup);
    struct crowd *clients = crowd_gather(&server, CLIENTS);
    crowd_run(clients, (struct traffic){MAX_DEPTH, 100, job->keys, job->keys, true});
    daemon_settled_cpu(&server, true);
    if (wants_memory(job)) {
        measure_memory(&server, job->keys);
    }
    for (size_t i = 0; i < COUNT(workloads); i++) {
        if (workloads[i].family == job->family && workload_wanted(workloads[i].rows)) {
            measure(&server, clients, &workloads[i], job->keys);
        }
    }
    crowd_dismiss(clients);
    daemon_stop(&server);
}

static void try_engine(const char *engine, struct job job)
{
    bool has_work = wants_memory(&job);
    for (size_t i = 0; i < COUNT(workloads); i++) {
        has_work |= workloads[i].family == job.family && workload_wanted(workloads[i].rows);
    }
    job.setup.is_relaxed = job.family == RELAXED;
    job.setup.has_tls = job.family == TLS;
    if (has_work && engine_wanted(engine)) {
        trial_run(engine, trial, &job);
    }
}

static void run_once(uint32_t keys)
{
    for (enum family family = DURABLE; family <= TLS; family++) {
        try_engine("tagkv", (struct job){{0}, family, keys});
        try_engine("redis", (struct job){{.is_redis = true}, family, keys});
    }
    try_engine("tagkv-audited", (struct job){{.is_audited = true}, DURABLE, keys});
}

void server_suite(void)
{
    options_check_names("tagkv,tagkv-audited,redis", EACH_WORKLOAD(ROWS) MEMORY_ROWS);
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    process_prefer_own_programs();
    pairs_prepare();
    trials_repeat(run_once);
    report_compare((struct roles){.ours = "tagkv", .baseline = "redis"});
}
