#include "fs/suite.h"

#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#include "fs/content.h"
#include "fs/large.h"
#include "fs/phase.h"
#include "fs/process.h"
#include "fs/small.h"
#include "fs/tree.h"
#include "harness/fail.h"
#include "harness/options.h"
#include "harness/report.h"

#define SMALL_WORKLOADS "create,read,delete"
#define LARGE_WORKLOADS "seqw,seqr,randw,randr"
#define TREE_WORKLOADS "tar,git-status,find,rm-r"

enum {
    MAX_LARGE_CALLS = 65536, /* the paper's 2 GiB */
    MAX_HUGE_DIRECTORY = 1000000,
    MAX_LINEAR_DIRECTORY = 20000
};

/* One trial for each engine. */
struct job {
    const char *workloads;
    void (*time)(uint32_t count);
    uint32_t count;
    size_t bytes_each;
    bool counts_files;
    bool one_directory;
    const struct fs_engine *engine;
};

static bool installed[FS_ENGINES];
static rlim_t descriptor_limit;

static uint32_t at_most(uint64_t number, uint32_t limit)
{
    return number < limit ? (uint32_t)number : limit;
}

static void trial(const void *argument)
{
    const struct job *job = argument;
    phases_prepare(job->engine, (uint64_t)job->count * job->bytes_each);
    job->time(job->count);
    phases_finish();
}

/* Why the engine cannot take the job, or NULL. */
static const char *obstacle(const struct job *job)
{
    /* A twentieth more for the folders, and some for the daemon itself. */
    if (job->engine->descriptor_per_file && job->counts_files &&
        job->count + job->count / 20 + 100 > descriptor_limit) {
        return "it holds a descriptor for each file, and the limit is too low";
    }
    if (job->engine->linear_directories && job->one_directory &&
        job->count > MAX_LINEAR_DIRECTORY) {
        return "its time grows as the square of the size of a directory";
    }
    return NULL;
}

static void run_job(struct job job)
{
    if (!workload_wanted(job.workloads)) {
        return;
    }
    for (size_t i = 0; i < FS_ENGINES; i++) {
        job.engine = &fs_engines[i];
        if (!installed[i]) {
            continue;
        }
        if (obstacle(&job) != NULL) {
            fprintf(stderr, "tags-bench: leaving %s out of %s on %u files: %s\n", job.engine->name,
                    job.workloads, job.count, obstacle(&job));
        } else {
            trial_run(job.engine->name, trial, &job);
        }
    }
}

static void run_once(uint32_t records)
{
    uint32_t calls = at_most(records, MAX_LARGE_CALLS);
    uint32_t appends = at_most((uint64_t)records * APPENDS_PER_RECORD, UINT32_MAX);
    uint32_t names = at_most((uint64_t)records * MILLION_FILES_PER_RECORD, MAX_HUGE_DIRECTORY);
    run_job((struct job){SMALL_WORKLOADS, time_small_files, records, SMALL_FILE_BYTES,
                         .counts_files = true});
    run_job((struct job){LARGE_WORKLOADS, time_large_file, calls, .bytes_each = LARGE_CALL_BYTES});
    run_job((struct job){"randw-4k", time_page_overwrites, calls, .bytes_each = LARGE_CALL_BYTES});
    run_job((struct job){"append", time_appends, appends, .bytes_each = APPEND_BYTES});
    run_job((struct job){"million", time_huge_directory, names, 1024, .counts_files = true,
                         .one_directory = true});
    if (workload_wanted(TREE_WORKLOADS)) {
        run_job((struct job){TREE_WORKLOADS, time_tree, tree_load(records), TYPICAL_SOURCE_BYTES,
                             .counts_files = true});
    }
    /* A build has one size and takes minutes, so the warm-up leaves it out. */
    if (records == options.records) {
        run_job((struct job){"openssl", time_openssl_build, OPENSSL_FILES, TYPICAL_SOURCE_BYTES,
                             .counts_files = true});
    }
}

static void find_engines(void)
{
    process_prefer_own_programs();
    for (size_t i = 0; i < FS_ENGINES; i++) {
        const struct fs_engine *engine = &fs_engines[i];
        if (!engine_wanted(engine->name)) {
            continue;
        }
        installed[i] = engine->daemon[0] == NULL || process_installed(engine->daemon[0]);
        if (!installed[i]) {
            fprintf(stderr, "tags-bench: leaving %s out: %s is not built or installed\n",
                    engine->name, engine->daemon[0]);
        }
    }
}

static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    must(getrlimit(RLIMIT_NOFILE, &limit), "read", "the descriptor limit");
    descriptor_limit = limit.rlim_cur = limit.rlim_max;
    must(setrlimit(RLIMIT_NOFILE, &limit), "raise", "the descriptor limit");
}

void fs_suite(void)
{
    options_check_names(
        "tagfs,tagfs-secure,tagfs-encrypted,gocryptfs,ext4-fuse,ext4-fuse-wb,fuse2fs,ext4",
        SMALL_WORKLOADS "," LARGE_WORKLOADS ",randw-4k,append,million," TREE_WORKLOADS ",openssl");
    if (options.workloads == NULL) {
        options.workloads = SMALL_WORKLOADS "," LARGE_WORKLOADS;
    }
    if (workload_wanted("openssl")) {
        openssl_locate();
    }
    if (geteuid() != 0) {
        fail("suite fs needs root, to give each engine a disk of its own");
    }
    find_engines();
    raise_descriptor_limit();
    content_prepare();
    trials_repeat(run_once);
    report_compare((struct roles){.ours = "tagfs", .baseline = "ext4-fuse", .limit = "ext4"});
}
