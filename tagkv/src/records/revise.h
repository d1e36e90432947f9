/* Decides what each write makes of a key, and whether it may; a plan then does it. */
#ifndef TAGKV_RECORDS_REVISE_H
#define TAGKV_RECORDS_REVISE_H

#include "../access/gate.h"
#include "plan.h"
#include "rules.h"

struct revision {
    tags_bytes key;
    bool remove;
    const tags_bytes *value;        /* NULL keeps it, and makes no key */
    const tagkv_metadata *metadata; /* has been checked; NULL keeps it */
};

/* The work of one call. It has a savepoint of its own, so that a refusal changes nothing. */
struct reviser {
    tagkv_txn txn;
    struct annex annex;
    struct plan *plan;
    struct permit permit;
    tagkv_action removal; /* what the log calls a deletion */
    bool has_rules;
    struct rule_list rules;
};

typedef tags_status reviser_work(struct reviser *reviser, void *context);

/* Passes the gate for `operation`, and does the work all or nothing, within any quota. */
tags_status revise_with(tagkv_txn *txn, unsigned operation, tagkv_action action, reviser_work *work,
                        void *context);

/* Finds the entries of keys, which must differ, and leaves none shut. */
tags_status revise_look_up(struct reviser *reviser, const tags_bytes *keys, struct entry *entries,
                           size_t count);

/* `old` must have been found since the plan last had its key. */
tags_status revise(struct reviser *reviser, struct entry *old, const struct revision *revision);

tags_status metadata_check(const tagkv_metadata *metadata);

#endif
