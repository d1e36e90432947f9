/* The personal data of suite privacy, and the digest by which an engine's answers are checked. */
#ifndef BENCH_PRIVACY_RECORD_H
#define BENCH_PRIVACY_RECORD_H

#include "engines/pairs.h"

enum {
    PURPOSES = 25,
    RECORDS_PER_SUBJECT = 100
};

typedef struct name {
    char text[24];
} name;

struct record {
    struct pair pair; /* its value is NULL where only the metadata was asked for */
    const char *subject;
    const char *purpose;
    const char *objection;
    uint64_t expires_ms;
};

/* Makes the names for a store of so many records. */
void records_prepare(uint32_t records);

uint32_t subject_count(void);
const char *subject_name(uint32_t subject);
const char *purpose_name(uint32_t purpose);

/* A subject's records are spread evenly over the order of loading, as they would arrive. */
uint32_t subject_of(uint32_t number);
uint32_t purpose_of(uint32_t number);
uint32_t first_objection_of(uint32_t number);

struct record record_make(uint32_t number, uint32_t version, uint32_t objection);
uint32_t number_of_key(const char *key);

/* A result's digest is the sum of those of its records, so their order does not matter. */
uint64_t record_digest(const struct record *record);

uint64_t now_ms(void);

#endif
