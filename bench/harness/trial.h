/*
 * A trial is one engine's turn: a forked process with an empty directory of its own, so that no
 * engine inherits another's heap, threads or dirty pages.
 */
#ifndef BENCH_TRIAL_H
#define BENCH_TRIAL_H

#include <stdint.h>
#include <sys/types.h>

#include "harness/samples.h"

/* Calls `run` with a tenth of the records as a warm-up, then once for each timed run. */
void trials_repeat(void (*run)(uint32_t records));

/* Runs `body` as a trial and waits for it. Exits if it fails. */
void trial_run(const char *engine, void (*body)(const void *argument), const void *argument);

/* ---- Inside a trial ---- */

/* Where the engine may make its file or directory. */
const char *trial_path(void);

/* Leaves the memory in use so far, which is the benchmark's own, out of later samples. */
void trial_discount_memory(void);

/*
 * For an engine that is a child of the trial: later samples add its CPU time to the trial's, and
 * give its memory alone. Pass 0 when it has been waited for.
 */
void trial_measure_daemon(pid_t daemon);

/* Waits until the engine's background threads are idle, so that a phase pays for no other. */
void trial_settle(void);

/* Drops the files of a closed engine, and nothing else, from the page cache. */
void trial_drop_cache(void);

/*
 * Touches this much memory and frees it. A virtual machine's host takes idle memory back, and the
 * first touch after that costs several times what the kernel's own page fault does.
 */
void trial_warm_memory(uint64_t bytes);

struct stopwatch {
    double wall;
    double cpu;
};

double wall_seconds(void);
void sleep_ms(long milliseconds);
struct stopwatch stopwatch_start(void);
struct sample stopwatch_stop(struct stopwatch start, uint64_t operations);

#endif
