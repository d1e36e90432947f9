/*
 * Counts the keys that a load gives more than once. A write already says whether its key was there,
 * so only such keys are remembered, as 64-bit hashes: new keys cost no memory.
 */
#ifndef TAGKV_CLI_REPEATS_H
#define TAGKV_CLI_REPEATS_H

#include <tags/tagkv.h>

/* Zeroed, it is ready. */
typedef struct repeats {
    /* Remember every key, where to look one up would be logged as a read, or be refused. */
    bool never_reads;
    uint64_t keys; /* that were given more than once */
    uint64_t rows; /* that replaced an earlier one */
    uint64_t *slots;
    size_t capacity;
    size_t used;
    uint64_t seed;
} repeats;

/*
 * Takes changes that were just written, in a transaction on `db` that has not committed. `name`
 * is that of its namespace. Reports a failure.
 */
bool repeats_count(repeats *tally, tagkv *db, tags_bytes name, const tagkv_change *changes,
                   size_t count);

void repeats_free(repeats *tally);

#endif
