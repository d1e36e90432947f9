#include "driver.h"

#include "cache.h"
#include "calls.h"
#include "cuts.h"
#include "threads.h"

#include <string.h>

#define FIRST_CUTS 32
#define DEEPEST 5

enum crash {
    POWER_CUT,
    KILL,        /* the page cache survives, and the disk is still behind it */
    FAILED_SYNC, /* the store was closed, but some pages never reached the disk */
};

struct life {
    size_t depth;
    size_t oldest; /* the first commit that the store may be at */
    size_t steps;
    size_t cuts;
    bool recovery_fails;
    bool relaxed;
};

static const struct workload *workload;
static struct results *results;
static struct cut at_failed_sync;

static void note_failed_sync(void)
{
    at_failed_sync = cut_now("failed sync");
}

static const struct observer observer = {cuts_offer, ledger_check_blank, note_failed_sync};

static void tally(const char *name)
{
    size_t i = 0;
    while (i < results->tally_count && strcmp(results->tallies[i].name, name) != 0) {
        i++;
    }
    require(i < MAX_TALLIES, "too many tallies");
    results->tally_count += i == results->tally_count;
    results->tallies[i].name = name;
    results->tallies[i].images++;
}

static void report_damage(void *context, const char *what)
{
    (void)context;
    trial_note("%s", what);
}

static void check(tags_store *store)
{
    tags_status status = tags_check(store, report_damage, NULL);
    ledger_must(calls_sync_has_failed() ? TAGS_OK : status, "tags_check");
}

static tags_options options_for(const struct life *life)
{
    tags_options options = TAGS_OPTIONS_INIT;
    options.create = life->depth == 0;
    options.relaxed = life->relaxed;
    options.erase_wait_ms = 20;
    return options;
}

/* Finds which commit the store is at, without changing it. */
static const struct commit *inspect(const struct life *life)
{
    tags_options options = options_for(life);
    options.read_only = true;
    tags_store *store = NULL;
    ledger_check_erased();
    MUST(workload->open(STORE_PATH, &options, &store));
    check(store);
    const struct commit *commit = ledger_match(life->oldest, workload->digest_store(store));
    MUST(workload->close(store));
    return commit;
}

static void plan_trouble(const struct life *life, struct disk *disk)
{
    if (life->depth < DEEPEST && !calls_sync_will_fail() && one_in(life->depth == 0 ? 16 : 6)) {
        calls_fail_sync(random_between(1, 2 * life->steps));
    }
    if (one_in(5)) {
        disk->capacity = disk_allocated(disk) + random_below(one_in(2) ? 100 : 600);
        trial_note("the disk has room for %zu pages", disk->capacity);
    } else if (one_in(2)) {
        disk->capacity = DISK_PAGES;
    }
}

static void use_store(const struct life *life)
{
    const struct commit *commit = life->depth == 0 ? ledger_promises()->newest : inspect(life);
    tags_options options = options_for(life);
    tags_store *store = NULL;
    if (life->recovery_fails) {
        calls_fail_sync(random_between(1, 10));
    }
    threads_set_activity(life->depth == 0 ? "creation" : "recovery");
    tags_status status = workload->open(STORE_PATH, &options, &store);
    if (status != TAGS_OK && calls_sync_has_failed()) {
        return;
    }
    ledger_must(status, "opening for writing");
    ledger_opened(commit);
    if (workload->digest_store(store) != commit->digest) {
        trial_fail("a writer does not find commit %zu, as a reader did", commit->number);
    }
    if (life->depth > 0 && (life->steps == 0 || one_in(2))) {
        ledger_sync(store, false);
        check(store);
    }
    if (life->steps > 0) {
        plan_trouble(life, cache_disk());
        workload->work(store, life->steps);
    } else if (!one_in(4)) {
        cuts_stop(); /* or the closing of idle stores would take a third of the images */
    }
    ledger_close(store);
}

static void crash(const struct life *parent, const struct cut *cut, enum crash how);

static void live(const struct life *life, struct disk *disk, const struct promises *promises)
{
    trial_note("opened in %s mode for %zu steps", life->relaxed ? "relaxed" : "durable",
               life->steps);
    threads_reset();
    calls_start(disk, &observer);
    ledger_start(workload, promises, life->relaxed, cuts_offer);
    cuts_start(life->depth < DEEPEST ? life->cuts : 0);
    use_store(life);
    cache_audit();
    results->fingerprint = results->fingerprint * 31 + random_word();
    for (size_t at = 0; at < disk_size(disk); at += PAGE_BYTES / 4 + 8) {
        results->fingerprint = results->fingerprint * 31 + cache_bytes()[at];
    }

    const struct cut *cuts = NULL;
    size_t count = cuts_choose(&cuts);
    if (calls_sync_has_failed()) {
        struct cut last = cut_now("return");
        struct cut first = at_failed_sync;
        crash(life, &last, FAILED_SYNC);
        crash(life, &first, KILL);
    }
    for (size_t i = 0; i < count; i++) {
        bool only_kills_differ = strcmp(cuts[i].event, "write") == 0;
        crash(life, &cuts[i], one_in(only_kills_differ ? 2 : 8) ? KILL : POWER_CUT);
    }
}

static struct life plan_life(const struct life *parent, const struct cut *cut, enum crash how)
{
    struct life life = {.depth = parent->depth + 1, .relaxed = one_in(2)};
    life.oldest = how == KILL ? cut->promises->returned : cut->promises->durable;
    life.steps = one_in(8) ? random_between(1, 12) : 0;
    if (how != POWER_CUT) {
        life.cuts = 2; /* the disk is yet to be put to the test */
    } else if (one_in(life.steps > 0 ? 2 : 12)) {
        life.cuts = 3;
    }
    life.recovery_fails = life.depth < DEEPEST && one_in(50);
    return life;
}

static void crash(const struct life *parent, const struct cut *cut, enum crash how)
{
    static const char *const names[] = {"power cut", "kill", "failed sync"};
    size_t mark = trial_mark();
    struct disk *disk = disk_thaw(cut->disk);
    struct promises *promises = trial_copy(cut->promises, sizeof *promises);
    struct life life = plan_life(parent, cut, how);
    trial_note("%s during %s, at a %s; commits %zu to %zu may be the last", names[how],
               cut->activity, cut->event, life.oldest, promises->newest->number);
    promises->returned = life.oldest;
    if (how == POWER_CUT) {
        trial_note("%s", disk_cut_power(disk));
    } else if (how == KILL) {
        disk_excuse_zeroing(disk);
    }
    if (disk->named) {
        results->images++;
        tally(names[how]);
        tally(cut->activity);
        live(&life, disk, promises);
    } else if (promises->created) {
        trial_fail("the store has lost its name");
    }
    trial_rewind(mark);
}

void run_trial(const struct workload *new_workload, uint64_t seed, struct results *new_results)
{
    workload = new_workload;
    results = new_results;
    trial_start(seed);
    trial_note("workload %s", workload->name);
    struct life life = {.cuts = FIRST_CUTS};
    life.relaxed = one_in(2);
    life.steps = random_between(10, 120);
    live(&life, disk_new(), NULL);
}
