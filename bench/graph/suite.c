#include "graph/suite.h"

#include <stdio.h>

#include "graph/alloc.h"
#include "graph/traverse.h"
#include "harness/options.h"
#include "harness/report.h"
#include "harness/trial.h"

#define WORDNET_WORKLOADS "load,follow,walk"

static const struct graph_engine *const engines[] = {
    &tags_engine,
#ifdef HAVE_SQLITE3
    &sqlite_engine,
#endif
};

#define ENGINE_COUNT (sizeof engines / sizeof *engines)

static struct wordnet net;

static void wordnet_trial(const void *engine)
{
    measure_traversals(engine, &net);
}

static void run_once(uint32_t records)
{
    for (size_t i = 0; i < ENGINE_COUNT; i++) {
        if (engine_wanted(engines[i]->name) && workload_wanted(WORDNET_WORKLOADS)) {
            trial_run(engines[i]->name, wordnet_trial, engines[i]);
        }
    }
    run_alloc_trials(records / 10);
}

void graph_suite(void)
{
    char names[128] = "";
    for (size_t i = 0, size = 0; i < ENGINE_COUNT; i++, size = strlen(names)) {
        snprintf(names + size, sizeof names - size, "%s,", engines[i]->name);
    }
    snprintf(names + strlen(names), sizeof names - strlen(names), "%s", malloc_name());
    options_check_names(names, WORDNET_WORKLOADS ",alloc,alloc-leaf");

    if (workload_wanted(WORDNET_WORKLOADS)) {
        wordnet_read(&net, options.wordnet);
    }
    trials_repeat(run_once);
    report_print(tags_engine.name);
    wordnet_free(&net);
}
