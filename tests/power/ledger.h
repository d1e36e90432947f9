/* What the library has promised so far: which commits must survive, and which bytes must not. */
#ifndef POWER_LEDGER_H
#define POWER_LEDGER_H

#include "workload.h"

/* The state after one commit. */
struct commit {
    const struct commit *earlier;
    size_t number;
    secret secret_end; /* the secrets below this were made before it */
    uint64_t digest;
    const void *state;
};

/* All that is needed to judge a crash at one moment. */
struct promises {
    const struct commit *newest; /* it may not have returned yet */
    size_t returned;             /* the commits up to this number survive a kill, */
    size_t durable;              /* and those up to this one a power cut */
    bool created;
    secret next_secret;
    struct secrets erased;
};

/* ---- For workloads ---- */

#define MUST(call) ledger_must(call, #call)
void ledger_must(tags_status status, const char *call);

/* Whether a call worked. It may fail only from trouble that the trial made. */
#define WORKED(call) ledger_worked(call, #call)
bool ledger_worked(tags_status status, const char *call);

/* No more work can be done: a sync has failed, or the secrets are running out. */
bool ledger_stopped(void);

/* Whether every commit will work, so that a thread may build on another's before that returns. */
bool ledger_is_smooth(void);

const void *ledger_state(void);
secret ledger_new_secret(void);
secret ledger_next_secret(void);

/* Call these just before a commit, with the state that it leads to, and just after. */
const struct commit *ledger_propose(const void *state);
void ledger_conclude(const struct commit *commit, tags_status status);

/* The same for a call that, if it works, has made all durable and perhaps erased too. */
void ledger_conclude_synced(const struct commit *commit, tags_status status, bool erased);

/* The secrets from `first` up to `end` were in a group that has been aborted. */
void ledger_aborted(secret first, secret end);

/* A reader that began after commit `returned` had returned has seen a store with this digest. */
size_t ledger_returned(void);
void ledger_seen(size_t returned, uint64_t digest);

/* Calls tags_sync, and holds the library to what it answers. */
void ledger_sync(tags_store *store, bool readers_are_open);

/* Lets a second pass, after which all is durable, and erased unless a reader is open. */
void ledger_wait_a_second(bool readers_are_open);

/* In pages. */
size_t ledger_disk_usage(void);

/* Lets time pass. The power may fail here, as it may in any call to the disk. */
void ledger_pause(uint64_t microseconds);

/* ---- For the driver ---- */

/* `from` is NULL for a new disk. `moment` is called whenever more has been promised. */
void ledger_start(const struct workload *workload, const struct promises *from, bool relaxed,
                  void (*moment)(const char *event));
const struct promises *ledger_promises(void);

/* Fails unless the digest is that of a commit from `oldest` on. Returns the latest such. */
const struct commit *ledger_match(size_t oldest, uint64_t digest);

/* A writer has opened the store and found this commit, which must now last. */
void ledger_opened(const struct commit *commit);
void ledger_close(tags_store *store);

/* Fails if anything that was erased is in the cache of any file, or could still be on the disk. */
void ledger_check_erased(void);

/* Fails if the page's block could hold any secret at all. */
void ledger_check_blank(size_t file, size_t page);

#endif
