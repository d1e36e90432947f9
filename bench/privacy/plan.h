/* Operations and their right answers, worked out on a model so that the timing holds neither. */
#ifndef BENCH_PRIVACY_PLAN_H
#define BENCH_PRIVACY_PLAN_H

#include "privacy/engine.h"

enum {
    LONGEST_LOG_READ = 1000
};

enum kind {
    INSERT,
    READ,
    UPDATE,
    DELETE,
    READ_BY_PURPOSE,
    READ_BY_SUBJECT,
    LIST_BY_PURPOSE, /* the metadata alone */
    LIST_BY_SUBJECT,
    AMEND_BY_PURPOSE,
    AMEND_BY_SUBJECT,
    ERASE,
    READ_LOG,
    KINDS
};

/* How many there are of each kind. The counts are exact, since a few operations take most time. */
struct role {
    const char *name;
    bool zipfian;
    uint32_t counts[KINDS];
};

struct operation {
    enum kind kind;
    struct record record;       /* for those by key; an amendment takes its objection */
    struct selection selection; /* for the others */
    uint64_t answer;            /* a digest, or a count of records or events */
};

void plan_start(uint32_t records);

/* Shuffles the role's operations and applies them to the model. The caller frees them. */
struct operation *plan_role(const struct role *role, uint32_t *count);

#endif
