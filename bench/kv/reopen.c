#include "kv/reopen.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engines/pairs.h"
#include "harness/fail.h"
#include "harness/trial.h"
#include "kv/phases.h"

/* Just short of the second after which relaxed commits are durable, to leave much to recover. */
enum {
    KILL_AFTER_MS = 900
};

static pid_t fork_writer(void)
{
    pid_t writer = fork();
    if (writer < 0) {
        fail("cannot fork a writer");
    }
    if (writer == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    }
    return writer;
}

static void load_and_close(const struct kv_engine *engine, uint32_t records)
{
    pid_t writer = fork_writer();
    if (writer == 0) {
        struct dataset data = dataset_open(engine, records, false);
        phase_write(&data, VERSION_FIRST);
        dataset_close(&data);
        _exit(0);
    }
    int status;
    if (waitpid(writer, &status, 0) != writer || status != 0) {
        fail("the load of %s failed", engine->name);
    }
}

/* Spares record 0, so that its value is known wherever the kill falls. */
static _Noreturn void overwrite_forever(const struct kv_engine *engine, uint32_t records)
{
    struct pair pairs[WRITE_BATCH];
    uint64_t state = 0;
    for (uint32_t version = VERSION_FIRST + 1;; version++) {
        for (size_t i = 0; i < WRITE_BATCH; i++) {
            pair_make(&pairs[i], 1 + random_below(&state, records - 1), version);
        }
        engine->write_batch(pairs, WRITE_BATCH);
    }
}

static void overwrite_and_kill(const struct kv_engine *engine, uint32_t records)
{
    pid_t writer = fork_writer();
    if (writer == 0) {
        engine->open(trial_path(), &(struct setup){.records = records, .value_size = VALUE_SIZE});
        overwrite_forever(engine, records);
    }
    sleep_ms(KILL_AFTER_MS);
    kill(writer, SIGKILL);
    int status;
    if (waitpid(writer, &status, 0) != writer || !WIFSIGNALED(status) ||
        WTERMSIG(status) != SIGKILL) {
        fail("the writer of %s failed before it was killed", engine->name);
    }
}

static void time_open(const char *workload, const struct kv_engine *engine, uint32_t records)
{
    struct pair pair;
    pair_make(&pair, 0, VERSION_FIRST);
    struct stopwatch start = stopwatch_start();
    engine->open(trial_path(), &(struct setup){.records = records, .value_size = VALUE_SIZE});
    if (!engine->check(&pair)) {
        fail("%s gave a wrong answer in %s", engine->name, workload);
    }
    struct sample sample = stopwatch_stop(start, 1);
    record_figure(workload, sample, sample.seconds * 1000, "ms");
    engine->close();
}

void measure_reopening(const struct kv_engine *engine, uint32_t records)
{
    load_and_close(engine, records);
    time_open("open-after-close", engine, records);
    overwrite_and_kill(engine, records);
    time_open("open-after-kill", engine, records);
}
