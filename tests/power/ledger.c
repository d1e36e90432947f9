#include "ledger.h"

#include "cache.h"
#include "calls.h"
#include "threads.h"

#include <string.h>

#define SECRETS_PER_STEP 2048

static const struct workload *workload;
static void (*moment)(const char *event);
static bool relaxed;
static struct promises promises;
static struct secrets doomed; /* to be erased by the next sync */

static const struct commit *new_commit(const struct commit *earlier, const void *state)
{
    struct commit commit = {earlier, earlier == NULL ? 0 : earlier->number + 1,
                            promises.next_secret, workload->digest_state(state),
                            trial_copy(state, workload->state_size)};
    return trial_copy(&commit, sizeof commit);
}

void ledger_start(const struct workload *new_workload, const struct promises *from, bool is_relaxed,
                  void (*on_moment)(const char *event))
{
    workload = new_workload;
    moment = on_moment;
    relaxed = is_relaxed;
    doomed = (struct secrets){0};
    promises = from != NULL ? *from : (struct promises){.next_secret = 1};
    if (from == NULL) {
        void *empty = memset(trial_take(workload->state_size), 0, workload->state_size);
        promises.newest = new_commit(NULL, empty);
    }
}

const struct promises *ledger_promises(void)
{
    return &promises;
}

/* ---- Failures ---- */

void ledger_must(tags_status status, const char *call)
{
    if (status != TAGS_OK) {
        trial_fail("%s: %s", call, tags_message());
    }
}

static bool disk_is_small(void)
{
    return cache_disk(STORE_FILE)->capacity < DISK_PAGES;
}

bool ledger_worked(tags_status status, const char *call)
{
    if ((status == TAGS_FULL && disk_is_small()) ||
        (status == TAGS_NO_MEMORY && calls_are_starved()) ||
        (status == TAGS_IO && calls_sync_has_failed())) {
        return false;
    }
    ledger_must(status, call);
    return true;
}

bool ledger_stopped(void)
{
    return calls_sync_has_failed() || promises.next_secret > MAX_SECRETS - SECRETS_PER_STEP;
}

bool ledger_is_smooth(void)
{
    return !disk_is_small() && !calls_sync_will_fail() && !calls_are_starved();
}

/* ---- Commits ---- */

const void *ledger_state(void)
{
    return promises.newest->state;
}

secret ledger_new_secret(void)
{
    require(promises.next_secret < MAX_SECRETS, "too many secrets in one step");
    return promises.next_secret++;
}

secret ledger_next_secret(void)
{
    return promises.next_secret;
}

const struct commit *ledger_propose(const void *state)
{
    promises.newest = new_commit(promises.newest, state);
    return promises.newest;
}

static void doom_all_but(const void *state, secret end)
{
    struct secrets spared = *(const struct secrets *)state;
    workload->list_secrets(state, &spared);
    for (secret number = 1; number < end; number++) {
        if (!secrets_have(&spared, number)) {
            secrets_add(&doomed, number);
        }
    }
}

static void raise_to(size_t *number, size_t least)
{
    *number = *number > least ? *number : least;
}

void ledger_conclude(const struct commit *commit, tags_status status)
{
    if (ledger_worked(status, "commit")) {
        doom_all_but(commit->state, commit->secret_end);
        raise_to(&promises.returned, commit->number);
        raise_to(&promises.durable, relaxed ? 0 : commit->number);
    } else if (status != TAGS_IO) {
        promises.newest = commit->earlier;
        doom_all_but(promises.newest->state, commit->secret_end);
    }
    moment("return");
}

void ledger_aborted(secret first, secret end)
{
    for (secret number = first; number < end; number++) {
        secrets_add(&doomed, number);
    }
    moment("return");
}

/*
 * Commits with equal digests differ only in what they have left unerased. There is no telling
 * which of them a store is at, so the match may have left what any of them did.
 */
const struct commit *ledger_match(size_t oldest, uint64_t digest)
{
    struct commit *match = NULL;
    struct secrets *spared = NULL;
    for (const struct commit *at = promises.newest; at != NULL; at = at->earlier) {
        if (at->digest == digest && at->number >= oldest) {
            if (match == NULL) {
                match = trial_copy(at, sizeof *at);
                match->state = spared = trial_copy(at->state, workload->state_size);
            }
            secrets_add_all(spared, at->state);
        } else if (at->digest == digest && match == NULL) {
            trial_fail("commit %zu is lost: the store is at %zu", oldest, at->number);
        }
    }
    if (match == NULL) {
        trial_fail("the store holds what no commit left");
    }
    return match;
}

size_t ledger_returned(void)
{
    return promises.returned;
}

void ledger_seen(size_t returned, uint64_t digest)
{
    size_t first = ledger_match(returned, digest)->number;
    for (const struct commit *at = promises.newest; at != NULL; at = at->earlier) {
        first = at->digest == digest && at->number >= returned ? at->number : first;
    }
    if (!relaxed && first > promises.durable) { /* readers see only what is durable */
        promises.durable = first;
        moment("first reading");
    }
}

void ledger_opened(const struct commit *commit)
{
    promises.newest = commit;
    promises.returned = commit->number;
    promises.durable = commit->number;
    promises.created = true;
    doom_all_but(commit->state, promises.next_secret);
    moment("return");
}

/* ---- Erasure ---- */

static void check_versions(size_t file, size_t page, const struct secrets *wanted,
                           const char *fault)
{
    const struct history *history = &cache_disk(file)->pages[page].history;
    for (const struct version *at = history->newest;; at = at->older) {
        const uint8_t *found = secrets_find(wanted, at->bytes, PAGE_BYTES);
        if (found != NULL) {
            trial_fail("secret %u, at byte %zu, %s", secret_read(found, MARKER_BYTES),
                       page * PAGE_BYTES + (size_t)(found - at->bytes), fault);
        }
        if (at == history->durable) {
            return;
        }
    }
}

static void check_erased_in(size_t file)
{
    const struct disk *disk = cache_disk(file);
    const uint8_t *found =
        secrets_find(&promises.erased, cache_bytes(file), disk->page_count * PAGE_BYTES);
    if (found != NULL) {
        trial_fail("secret %u, at byte %zu, should be erased but is in %s",
                   secret_read(found, MARKER_BYTES), (size_t)(found - cache_bytes(file)),
                   disk->path);
    }
    for (size_t page = 0; page < disk->page_count; page++) {
        if (!history_is_settled(&disk->pages[page].history)) {
            check_versions(file, page, &promises.erased, "should be erased but may be on the disk");
        }
    }
}

void ledger_check_erased(void)
{
    cache_observe();
    for (size_t file = 0; file < MAX_FILES && cache_disk(file) != NULL; file++) {
        if (cache_disk(file)->page_count > 0) {
            check_erased_in(file);
        }
    }
}

void ledger_check_blank(size_t file, size_t page)
{
    check_versions(file, page, NULL, "goes back to the file system unerased");
}

/* What had been done when a sync was asked for. */
struct request {
    size_t returned;
    struct secrets doomed;
};

static void acknowledge(const struct request *request, bool erased)
{
    raise_to(&promises.durable, request->returned);
    if (erased) {
        secrets_add_all(&promises.erased, &request->doomed);
        ledger_check_erased();
    }
    moment("return");
}

void ledger_conclude_synced(const struct commit *commit, tags_status status, bool erased)
{
    ledger_conclude(commit, status);
    if (status == TAGS_OK) {
        acknowledge(&(struct request){promises.returned, doomed}, erased);
    }
}

void ledger_sync(tags_store *store, bool readers_are_open)
{
    struct request request = {promises.returned, doomed};
    threads_set_activity("sync");
    tags_status status = workload->sync != NULL ? workload->sync(store) : tags_sync(store);
    if ((status == TAGS_PENDING && readers_are_open) || ledger_worked(status, "tags_sync")) {
        acknowledge(&request, status == TAGS_OK);
    }
}

void ledger_close(tags_store *store)
{
    struct request request = {promises.returned, doomed};
    threads_set_activity("close");
    tags_status status = workload->close(store);
    if (ledger_worked(status, "closing") || !calls_sync_has_failed()) {
        acknowledge(&request, status == TAGS_OK);
    }
}

void ledger_wait_a_second(bool readers_are_open)
{
    struct request request = {promises.returned, doomed};
    threads_set_activity("waiting");
    threads_sleep(1000000);
    if (!calls_sync_has_failed()) {
        acknowledge(&request, !readers_are_open && !calls_are_starved());
    }
}

size_t ledger_disk_usage(void)
{
    return disk_allocated(cache_disk(STORE_FILE));
}

void ledger_pause(uint64_t microseconds)
{
    cache_observe();
    moment("pause");
    threads_sleep(microseconds);
}
