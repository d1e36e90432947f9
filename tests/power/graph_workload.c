/* A workload of libtags' own API. Each life draws its habits, so that lives differ widely. */
#include "graph_edits.h"
#include "ledger.h"
#include "threads.h"

#include <pthread.h>

#define DEEPEST_NESTING 3

struct habits {
    size_t folders;
    size_t items;
    size_t large_odds; /* one value in so many takes whole pages */
    size_t largest;
    size_t churn_odds; /* or 0 for never */
    size_t pace_us;    /* the longest pause after an edit */
};

struct worker {
    tags_store *store;
    size_t steps;
    tags_group *reader; /* held open across steps, or NULL */
    uint64_t reader_digest;
};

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

typedef bool filler(struct worker *worker, struct draft *draft, size_t depth);

static bool fill_at_random(struct worker *worker, struct draft *draft, size_t depth);

static void abort_draft(struct draft *draft, secret first, const char *activity)
{
    secret end = ledger_next_secret();
    threads_set_activity(activity);
    tags_abort(draft->group);
    ledger_aborted(first, end);
}

static bool nest(struct worker *worker, struct draft *outer, size_t depth)
{
    struct draft inner = *outer;
    secret first = ledger_next_secret();
    MUST(tags_begin_nested(outer->group, &inner.group));
    if (fill_at_random(worker, &inner, depth + 1) && one_in(2)) {
        MUST(tags_commit(inner.group));
        outer->graph = inner.graph;
        return true;
    }
    abort_draft(&inner, first, "nested abort");
    if (one_in(4)) {
        ledger_sync(worker->store, readers_may_be_open());
    }
    return !ledger_stopped();
}

static bool edit_at_random(struct worker *worker, struct draft *draft, size_t depth)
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
    if (choice < 16 && depth < DEEPEST_NESTING) {
        return nest(worker, draft, depth);
    }
    return choice < 70 ? edit_delete(draft, folder, item)
                       : edit_put(draft, folder, item, draw_size());
}

/* A long group outgrows the library's writes by system call, and goes through the mapping. */
static bool fill_at_random(struct worker *worker, struct draft *draft, size_t depth)
{
    bool is_long = depth == 0 && one_in(16);
    for (size_t edits = is_long ? random_between(60, 150) : random_between(1, 4); edits > 0;
         edits--) {
        if (!edit_at_random(worker, draft, depth)) {
            return false;
        }
        ledger_pause(random_below(habits.pace_us));
    }
    return depth > 0 || habits.churn_odds == 0 || !one_in(habits.churn_odds) || edit_churn(draft);
}

/* One value large enough that its space goes back to the file system once it is deleted. */
static bool put_huge(struct worker *worker, struct draft *draft, size_t depth)
{
    (void)worker;
    (void)depth;
    return edit_put(draft, 0, 0, random_between(1200 * KIB, LARGEST_VALUE));
}

static bool delete_huge(struct worker *worker, struct draft *draft, size_t depth)
{
    (void)worker;
    (void)depth;
    return edit_delete(draft, 0, 0);
}

static void run_group(struct worker *worker, filler *fill)
{
    struct draft draft;
    threads_set_activity("edit");
    if (ledger_stopped() || !WORKED(tags_begin(worker->store, &draft.group))) {
        return;
    }
    secret first = ledger_next_secret();
    draft.graph = *(const struct graph *)ledger_state();
    if (!edit_start(&draft) || !fill(worker, &draft, 0) || one_in(10)) {
        abort_draft(&draft, first, "abort");
        return;
    }
    threads_set_activity("commit");
    const struct commit *commit = ledger_propose(&draft.graph);
    ledger_conclude(commit, tags_commit(draft.group));
}

/* ---- Steps ---- */

static void open_reader(struct worker *worker)
{
    size_t returned = ledger_returned();
    threads_set_activity("reading");
    open_readers++;
    MUST(tags_begin_read(worker->store, &worker->reader));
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

static void take_step(struct worker *worker)
{
    size_t choice = random_below(400);
    if (worker->reader != NULL && choice < 80) {
        close_reader(worker);
    } else if (choice < 16) {
        open_reader(worker);
    } else if (choice >= 376) {
        ledger_sync(worker->store, readers_may_be_open());
    } else if (choice >= 364) {
        ledger_wait_a_second(readers_may_be_open());
    } else if (choice >= 360) {
        ledger_pause(4000000); /* idle for long enough that space is given back */
    } else if (choice == 359) {
        run_group(worker, put_huge);
        run_group(worker, delete_huge);
    } else {
        run_group(worker, fill_at_random);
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

static void work(tags_store *store, size_t steps)
{
    draw_habits();
    has_company = ledger_is_smooth() && one_in(4);
    struct worker first = {.store = store, .steps = has_company ? steps / 2 : steps};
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

const struct workload graph_workload = {
    .name = "graph",
    .state_size = sizeof(struct graph),
    .open = tags_open,
    .close = tags_close,
    .work = work,
    .digest_store = graph_digest_store,
    .digest_state = graph_digest_state,
    .list_secrets = graph_list_secrets,
};
