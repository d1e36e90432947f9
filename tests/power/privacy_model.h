/* The state of a tagkv store that holds personal data, and how to read it from the store. */
#ifndef POWER_PRIVACY_MODEL_H
#define POWER_PRIVACY_MODEL_H

#include "secrets.h"

#include <tags/privacy.h>

#define PEOPLE 4
#define RECORDS 6 /* of each, besides the filler */

/* The log's reads for this purpose are counted. Every record has it. */
#define COUNTED_PURPOSE "counted"

struct record {
    secret key; /* 0 if there is no record */
    secret value;
    secret term;
    uint16_t size;
};

struct person {
    secret name; /* 0 while they have no record */
    secret filler;
    uint16_t filler_count;
    uint16_t unused;
    struct record records[RECORDS];
};

/*
 * Records that expire are not part of the digest, since they go with no commit of the workload's.
 * They are spared until their time has come. So is a name, which outlasts its records.
 */
struct people {
    struct secrets spared;
    struct secrets expiring;
    secret names[PEOPLE];
    uint32_t receipts;
    bool erasing; /* an erasure leads to this state */
    struct {
        struct person all[PEOPLE];
        uint32_t audit;   /* a tagkv_audit_mode */
        uint32_t reads;   /* in the log */
        uint32_t granted; /* the operations of the one grant, or 0 */
    } seen;
};

/* A key is a marker, and a number that says whose record it is and which. In a text that is 0. */
struct word {
    uint8_t marker[MARKER_BYTES];
    uint16_t number;
};

tags_bytes privacy_key(secret marker, size_t person, size_t record, struct word *buffer);
const char *privacy_text(secret marker, struct word *buffer);

uint64_t privacy_now_ms(void);

/* False if trouble that the trial made kept the reads from being logged, and so from being done. */
bool privacy_read_store(tagkv *owner, struct people *state);

uint64_t privacy_digest_state(const void *state);
void privacy_list_secrets(const void *state, struct secrets *live);

#endif
