#include "driver.h"

#include "cache.h"
#include "calls.h"
#include "cuts.h"
#include "tally.h"
#include "threads.h"

#include <stdio.h>
#include <string.h>

#define FIRST_CUTS 32
#define DEEPEST 5

enum crash {
    POWER_CUT,
    KILL,        /* the page cache survives, and the disk is still behind it */
    FAILED_SYNC, /* the store was closed, but some pages never reached the disk */
};

static const char *const crash_names[] = {"power cut", "kill", "failed sync"};

struct life {
    size_t depth;
    size_t oldest; /* the first commit that the store may be at */
    size_t steps;
    size_t cuts;
    bool recovery_fails;
    bool decays;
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

/* A header that tore while a closed store was being opened looks just like one that has rotted. */
static void report_damage(void *serious, const char *what)
{
    *(bool *)serious |= strstr(what, "header fails its checksum; the next writer mends it") == NULL;
    trial_note("%s", what);
}

static void check(tags_store *store)
{
    bool serious = false;
    tags_status status = tags_check(store, report_damage, &serious);
    status = status == TAGS_DAMAGED && !serious ? TAGS_OK : status;
    ledger_must(calls_sync_has_failed() || calls_are_starved() ? TAGS_OK : status, "tags_check");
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
static const struct commit *inspect(const struct life *life, size_t oldest)
{
    tags_options options = options_for(life);
    options.read_only = true;
    tags_store *store = NULL;
    ledger_check_erased();
    MUST(workload->open(STORE_PATH, &options, &store));
    check(store);
    const struct commit *commit = ledger_match(oldest, workload->digest_store(store));
    (void)WORKED(workload->close(store)); /* a reader that had to erase first has events to log */
    return commit;
}

/*
 * Recovery may give up a commit whose node has decayed, but not one that it has begun to apply:
 * the store must be whole once the byte is put right.
 */
static void recover_with_decay(const struct life *life, const struct commit *commit)
{
    struct secrets live = {0};
    struct secrets newest = {0};
    workload->list_secrets(commit->state, &live);
    secret number = MAX_SECRETS - 1;
    while (number > 0 && !secrets_have(&live, number)) {
        number--;
    }
    secrets_add(&newest, number);
    const uint8_t *byte =
        secrets_find(&newest, cache_bytes(STORE_FILE), disk_size(cache_disk(STORE_FILE)));
    if (byte == NULL) {
        return;
    }
    size_t offset = (size_t)(byte - cache_bytes(STORE_FILE));
    const uint8_t sound = *byte;
    const uint8_t decayed = sound ^ 1;
    trial_note("byte %zu decays", offset);
    cuts_stop();
    cache_write(STORE_FILE, offset, &decayed, 1);
    tags_options options = options_for(life);
    tags_store *store = NULL;
    tags_status status = workload->open(STORE_PATH, &options, &store);
    if (status == TAGS_OK) {
        (void)WORKED(workload->close(store)); /* a full disk may keep it from logging */
    } else if (strstr(tags_message(), "damaged node at") == NULL) {
        /* libtags reads no node to open, but TagFS reads those of the orphans that it reclaims. */
        ledger_must(status, "opening with a decayed byte");
    }
    if (*byte == decayed) {
        cache_write(STORE_FILE, offset, &sound, 1);
    }
    inspect(life, 0);
}

static void plan_trouble(const struct life *life, struct disk *disk)
{
    if (life->depth < DEEPEST && !calls_sync_will_fail() && one_in(life->depth == 0 ? 16 : 6)) {
        calls_fail_sync(random_between(1, 2 * life->steps));
    } else if (one_in(24)) {
        trial_note("memory runs short");
        calls_starve();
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
    const struct commit *commit =
        life->depth == 0 ? ledger_promises()->newest : inspect(life, life->oldest);
    if (life->decays) {
        recover_with_decay(life, commit);
        return;
    }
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
        plan_trouble(life, cache_disk(STORE_FILE));
        workload->work(store, life->steps);
        threads_set_activity("check");
        check(store);
    } else if (!one_in(4)) {
        cuts_stop(); /* or the closing of idle stores would take a third of the images */
        workload->work(store, 0);
    }
    ledger_close(store);
}

static void crash(const struct life *parent, const struct cut *cut, enum crash how);

static void live(const struct life *life, const struct folder_image *folder,
                 const struct promises *promises)
{
    trial_note("opened in %s mode for %zu steps", life->relaxed ? "relaxed" : "durable",
               life->steps);
    threads_reset(life->depth + 1);
    calls_start(folder, &observer);
    ledger_start(workload, promises, life->relaxed, cuts_offer);
    cuts_start(life->depth < DEEPEST ? life->cuts : 0);
    use_store(life);
    cache_audit();
    results->fingerprint = results->fingerprint * 31 + random_word();
    for (size_t at = 0; at < disk_size(cache_disk(STORE_FILE)); at += PAGE_BYTES / 4 + 8) {
        results->fingerprint = results->fingerprint * 31 + cache_bytes(STORE_FILE)[at];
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
        bool suits_a_kill = strstr(cuts[i].event, "write") != NULL;
        crash(life, &cuts[i], one_in(suits_a_kill ? 3 : 10) ? KILL : POWER_CUT);
    }
}

static struct life plan_life(const struct life *parent, const struct cut *cut, enum crash how)
{
    struct life life = {.depth = parent->depth + 1, .relaxed = one_in(2)};
    life.oldest = how == KILL ? cut->promises->returned : cut->promises->durable;
    life.steps = one_in(8) ? random_between(1, 12) : 0;
    if (how != POWER_CUT) {
        life.cuts = 2; /* the disk is yet to be put to the test */
    } else if (one_in(life.steps > 0 || strcmp(cut->event, "synced write") == 0 ? 3 : 16)) {
        life.cuts = 3;
    }
    life.decays = how == POWER_CUT && strcmp(cut->activity, "recovery") == 0 && one_in(6);
    life.decays &= cut->folder.files[STORE_FILE + 1] == NULL; /* or one may build on that commit */
    life.recovery_fails = life.depth < DEEPEST && one_in(50);
    return life;
}

static void tally_crash(const struct cut *cut, enum crash how)
{
    char name[64];
    snprintf(name, sizeof name, "crashes by %s", crash_names[how]);
    tally_add(name);
    snprintf(name, sizeof name, "crashes during %s", cut->activity);
    tally_add(name);
    snprintf(name, sizeof name, "crashes at a %s", cut->event);
    tally_add(name);
}

static void crash(const struct life *parent, const struct cut *cut, enum crash how)
{
    size_t mark = trial_mark();
    struct folder_image folder = {{NULL}};
    struct promises *promises = trial_copy(cut->promises, sizeof *promises);
    struct life life = plan_life(parent, cut, how);
    trial_note("%s during %s, at a %s; commits %zu to %zu may be the last", crash_names[how],
               cut->activity, cut->event, life.oldest, promises->newest->number);
    promises->returned = life.oldest;
    for (size_t file = 0; file < MAX_FILES && cut->folder.files[file] != NULL; file++) {
        struct disk *disk = folder.files[file] = disk_thaw(cut->folder.files[file]);
        if (how == POWER_CUT) {
            trial_note("%s: %s", disk->path, disk_cut_power(disk));
        } else if (how == KILL) {
            disk_excuse_zeroing(disk);
        }
    }
    const struct disk *store = folder.files[STORE_FILE];
    if (store != NULL && store->named) {
        results->images++;
        tally_crash(cut, how);
        live(&life, &folder, promises);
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
    live(&life, &(struct folder_image){{disk_new()}}, NULL);
}
