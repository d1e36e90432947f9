/* What privacy.h says of records, as plain arrays, and its comparison with a namespace. */
#ifndef TESTS_PRIVACY_MODEL_H
#define TESTS_PRIVACY_MODEL_H

#include "fixture.h"

enum {
    KEYS = 40,
    SUBJECTS = 5, /* the first is nobody */
    PURPOSES = 3, /* they are the first terms, and the objections to them the next */
    TERMS = 10
};

extern const tagkv_term all_terms[TERMS];
extern const char *const subject_names[SUBJECTS];

struct row {
    bool present;
    uint64_t value_seed;
    size_t value_size;
    size_t subject;
    uint64_t expires_ms;
    unsigned terms; /* a bit for each of all_terms */
};

struct model {
    struct row rows[KEYS];
    unsigned objections[SUBJECTS];
    uint64_t ttl_ms[PURPOSES + 1]; /* the last is the namespace's */
    uint64_t max_keys;
};

/* A tagkv_metadata in the model's terms. */
struct amendment {
    size_t subject; /* SUBJECTS keeps it */
    uint64_t expires_ms;
    unsigned clear;
    unsigned remove;
    unsigned add;
};

struct question {
    size_t subject;
    unsigned terms;
    uint64_t expires_before_ms;
};

/* Keys sort as their numbers do. */
tags_bytes model_key(size_t number);

/* Both point into `room`. */
tagkv_metadata model_metadata(struct amendment amendment, tagkv_term room[2 * TERMS]);
tagkv_query model_query(struct question question, tagkv_term room[TERMS]);

/* Makes the row if it is not present. */
void model_amend(struct model *model, struct row *row, struct amendment amendment);
void model_expire(struct model *model);
bool model_matches(const struct row *row, struct question question);
uint64_t model_count(const struct model *model);

/* Reads all of the namespace in every way, for a purpose or (PURPOSES) for none. */
void model_compare(const struct model *model, tagkv_txn *txn, size_t purpose);
void model_compare_search(const struct model *model, tagkv_txn *txn, size_t purpose,
                          struct question question);

#endif
