/* A workload of libtags' own API. Each life draws its habits, so that lives differ widely. */
#include "graph_edits.h"
#include "ledger.h"
#include "tally.h"
#include "threads.h"

#include <pthread.h>
#include <string.h>

#define DEEPEST_NESTING 3
#define SHRANK_INDEX "compactions that shrank the index"
#define SHRANK_FILE "compactions that gave space back"

struct habits {
    size_t folders;
    size_t items;
    size_t large_odds; /* one value in so many takes whole pages */
    size_t largest;
    size_t churn_odds; /* or 0 for never */
    size_t pace_us;    /* the longest pause after an edit */
};

struct worker {
    size_t steps;
    tags_group *reader; /* held open across steps, or NULL */
    uint64_t reader_digest;
};

static tags_store *store;
static struct habits habits;
static size_t open_readers;
static bool has_company; /* a second worker may open a reader at any time */

static void draw_habits(void)
{
    static const size_t paces_us[] = {10, 2000, 40000};
    habits.folders = random_between(1, FOLDERS);
    habits.items = one_in(3) ? ITEMS : random_between(2, 24);
    habits.large_odds = habits.items == ITEMS ? 24 : random_between(2, 8);
    habits.largest = one_in(8) ? 300 * KIB : 40 * KIB;
    habits.churn_odds = one_in(5) ? random_between(1, 8) : 0;
    habits.pace_us = paces_us[random_below(COUNT(paces_us))];
}

static size_t draw_size(void)
{
    if (one_in(habits.large_odds)) {
        return random_between(4 * KIB - 64, one_in(2) ? 12 * KIB : habits.largest);
    }
    return random_between(MARKER_BYTES, one_in(4) ? 4 * KIB : 120);
}

static bool readers_may_be_open(void)
{
    return open_readers > 0 || has_company;
}

/* ---- Groups ---- */

static bool fill_at_random(struct draft *draft);

static void abort_draft(struct draft *draft, secret first, const char *activity)
{
    secret end = ledger_next_secret();
    threads_set_activity(activity);
    tags_abort(draft->group);
    ledger_aborted(first, end);
}

static bool nest(struct draft *outer)
{
    struct draft inner = *outer;
    inner.depth++;
    secret first = ledger_next_secret();
    MUST(tags_begin_nested(outer->group, &inner.group));
    if (fill_at_random(&inner) && one_in(2)) {
        MUST(tags_commit(inner.group));
        outer->graph = inner.graph;
        return true;
    }
    abort_draft(&inner, first, "nested abort");
    if (one_in(4)) {
        ledger_sync(store, readers_may_be_open());
    }
    return !ledger_stopped();
}

static bool edit_at_random(struct draft *draft)
{
    size_t folder = random_below(habits.folders);
    size_t item = random_below(habits.items);
    size_t choice = random_below(200);
    threads_set_activity("edit");
    if (choice < 2) {
        return edit_drop(draft, folder);
    }
    if (choice < 8) {
        return edit_toggle_secure(draft, folder);
    }
    if (choice < 16 && draft->depth < DEEPEST_NESTING) {
        return nest(draft);
    }
    return choice < 70 ? edit_delete(draft, folder, item)
                       : edit_put(draft, folder, item, draw_size());
}

/* A long group outgrows the library's writes by system call, and goes through the mapping. */
static bool fill_at_random(struct draft *draft)
{
    bool is_long = draft->depth == 0 && one_in(16);
    for (size_t edits = is_long ? random_between(60, 240) : random_between(1, 4); edits > 0;
         edits--) {
        if (!edit_at_random(draft)) {
            return false;
        }
        ledger_pause(random_below(habits.pace_us));
    }
    return draft->depth > 0 || habits.churn_odds == 0 || !one_in(habits.churn_odds) ||
           edit_churn(draft);
}

/* One value large enough that its space goes back to the file system once it is deleted. */
static bool put_huge(struct draft *draft)
{
    return edit_put(draft, 0, 0, random_between(1200 * KIB, LARGEST_VALUE));
}

static bool delete_huge(struct draft *draft)
{
    return edit_delete(draft, 0, 0);
}

/* One of the two turns the secure bit on. */
static bool scrub(struct draft *draft)
{
    bool worked = edit_toggle_secure(draft, 0);
    return worked && edit_toggle_secure(draft, 0);
}

static bool swell(struct draft *draft)
{
    for (size_t edits = random_between(40, 250); edits > 0; edits--) {
        size_t size = random_between(MARKER_BYTES, one_in(8) ? 20 * KIB : 4 * KIB);
        if (!edit_put(draft, random_below(FOLDERS), random_below(ITEMS), size)) {
            return false;
        }
    }
    return (one_in(2) || edit_crowd(draft, random_between(1500, 4000))) &&
           (one_in(2) || edit_churn(draft));
}

static bool thin_out(struct draft *draft)
{
    for (size_t i = 0; i < (size_t)FOLDERS * ITEMS; i++) {
        if (!one_in(10) && !edit_delete(draft, i / ITEMS, i % ITEMS)) {
            return false;
        }
    }
    return edit_crowd(draft, one_in(4) ? 0 : draft->graph.crowd.count / 16);
}

static void run_group(bool (*fill)(struct draft *draft))
{
    struct draft draft = {0};
    threads_set_activity("edit");
    if (ledger_stopped() || !WORKED(tags_begin(store, &draft.group))) {
        return;
    }
    secret first = ledger_next_secret();
    draft.graph = *(const struct graph *)ledger_state();
    if (!edit_start(&draft) || !fill(&draft) || one_in(10)) {
        abort_draft(&draft, first, "abort");
        return;
    }
    threads_set_activity("commit");
    const struct commit *commit = ledger_propose(&draft.graph);
    tags_status status = tags_commit(draft.group);
    if (status == TAGS_FULL) {
        trial_fail("a group whose record fits the journal's reserve is refused for lack of room");
    }
    ledger_conclude(commit, status);
}

/* ---- Steps ---- */

static void open_reader(struct worker *worker)
{
    size_t returned = ledger_returned();
    threads_set_activity("reading");
    open_readers++;
    MUST(tags_begin_read(store, &worker->reader));
    worker->reader_digest = graph_digest_group(worker->reader);
    ledger_seen(returned, worker->reader_digest);
}

static void close_reader(struct worker *worker)
{
    if (graph_digest_group(worker->reader) != worker->reader_digest) {
        trial_fail("a reader's version changed under it");
    }
    tags_abort(worker->reader);
    worker->reader = NULL;
    open_readers--;
}

static void compact(void)
{
    tags_stats before;
    tags_stats after;
    MUST(tags_get_stats(store, &before));
    size_t used_before = ledger_disk_usage();
    threads_set_activity("compaction");
    tags_status status = ledger_stopped() ? TAGS_OK : tags_compact(store);
    if (status != TAGS_PENDING || !readers_may_be_open()) {
        ledger_worked(status, "tags_compact");
    }
    MUST(tags_get_stats(store, &after));
    if (after.index_bytes < before.index_bytes) {
        tally_add(SHRANK_INDEX);
    }
    if (ledger_disk_usage() < used_before) {
        tally_add(SHRANK_FILE);
    }
}

/* Runs through journal segments, perhaps on stained space. Some 60 groups make a checkpoint. */
static void flood_journal(size_t groups)
{
    if (groups < 60) {
        run_group(put_huge);
        run_group(delete_huge);
        ledger_sync(store, readers_may_be_open());
    }
    size_t pace_us = (size_t)100 << random_below(8);
    for (; groups > 0; groups--) {
        run_group(edit_churn);
        ledger_pause(random_below(pace_us));
        if (one_in(3)) {
            run_group(fill_at_random);
        }
    }
    run_group(scrub);
    ledger_sync(store, readers_may_be_open());
}

static void take_step(struct worker *worker)
{
    size_t choice = random_below(400);
    if (worker->reader != NULL && choice < 80) {
        close_reader(worker);
    } else if (choice < (has_company ? 80 : 16)) {
        open_reader(worker);
    } else if (choice >= 376) {
        ledger_sync(store, readers_may_be_open());
    } else if (choice >= 364) {
        ledger_wait_a_second(readers_may_be_open());
    } else if (choice >= 360) {
        ledger_pause(4000000); /* idle for long enough that space is given back */
    } else if (choice == 359) {
        run_group(put_huge);
        run_group(delete_huge);
    } else if (choice == 358) {
        compact();
    } else if (choice >= 356) {
        run_group(swell);
        run_group(thin_out);
        compact();
    } else if (choice >= 354) {
        flood_journal(one_in(4) ? 110 : 6);
    } else {
        run_group(fill_at_random);
    }
}

static void *run_worker(void *argument)
{
    struct worker *worker = argument;
    for (size_t step = 0; step < worker->steps && !ledger_stopped(); step++) {
        take_step(worker);
    }
    if (worker->reader != NULL) {
        close_reader(worker);
    }
    return NULL;
}

static void work(tags_store *opened, size_t steps)
{
    store = opened;
    draw_habits();
    has_company = false;
    const struct secrets *stained = &((const struct graph *)ledger_state())->stained;
    if (memcmp(stained, &(struct secrets){0}, sizeof *stained) != 0 && one_in(2)) {
        run_group(scrub); /* a crash must not have hidden any of it */
        ledger_sync(store, false);
    }
    if (steps == 0) {
        return;
    }
    for (size_t groups = one_in(16) ? 6 : 0; groups > 0; groups--) {
        run_group(edit_churn); /* so that the journal grows before any node is written */
    }
    has_company = ledger_is_smooth() && one_in(3);
    struct worker first = {.steps = has_company ? steps / 2 : steps};
    struct worker second = first;
    pthread_t thread;
    if (has_company) {
        require(pthread_create(&thread, NULL, run_worker, &second) == 0, "pthread_create");
        run_worker(&first);
        pthread_join(thread, NULL);
    } else {
        run_worker(&first);
    }
}

static const char *const goals[] = {
    "crashes at a full disk",
    "crashes at a growth",
    "crashes at a punch",
    "crashes at a truncation",
    "crashes by failed sync",
    "crashes by kill",
    "crashes during abort",
    "crashes during close",
    "crashes during commit",
    "crashes during compaction",
    "crashes during creation",
    "crashes during nested abort",
    "crashes during recovery",
    "crashes during upkeep",
    SHRANK_FILE,
    SHRANK_INDEX,
    NULL,
};

const struct workload graph_workload = {
    .name = "graph",
    .state_size = sizeof(struct graph),
    .open = tags_open,
    .close = tags_close,
    .work = work,
    .digest_store = graph_digest_store,
    .digest_state = graph_digest_state,
    .list_secrets = graph_list_secrets,
    .goals = goals,
};
