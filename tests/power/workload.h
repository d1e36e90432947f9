/*
 * What the simulator needs to know of a program that uses a store. To add one, fill in this
 * struct, have `work` report to ledger.h, and list it in main.c.
 *
 * A workload keeps a model of the store, called a state. A state is plain bytes, all zero for a
 * new store. It starts with a `struct secrets`: those that are deleted but need not be erased.
 */
#ifndef POWER_WORKLOAD_H
#define POWER_WORKLOAD_H

#include "secrets.h"
#include "trial.h"

#include <tags/tags.h>

struct workload {
    const char *name;
    size_t state_size;

    /* tags_open and tags_close, or whatever the program builds on them. One is open at a time. */
    tags_status (*open)(const char *path, const tags_options *options, tags_store **store);
    tags_status (*close)(tags_store *store);
    tags_status (*sync)(tags_store *store); /* NULL for tags_sync */

    /*
     * Takes about so many random steps from the ledger's state, or fewer if the ledger stops. Most
     * lives have no steps, and only time for a quick look at what recovery left.
     */
    void (*work)(tags_store *store, size_t steps);

    /* The two are equal exactly when the store holds what the state says. */
    uint64_t (*digest_store)(tags_store *store);
    uint64_t (*digest_state)(const void *state);

    /* Adds the secrets that a store in this state holds. */
    void (*list_secrets)(const void *state, struct secrets *live);

    /* The tallies that a long run must have added to, ending with NULL. */
    const char *const *goals;
};

extern const struct workload graph_workload;
extern const struct workload keys_workload;
extern const struct workload fs_workload;
extern const struct workload tenants_workload;
extern const struct workload order_workload;
extern const struct workload privacy_workload;

#endif
