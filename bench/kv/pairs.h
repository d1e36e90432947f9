/* The data of suite kv: a record's number and version decide its key and value. */
#ifndef BENCH_KV_PAIRS_H
#define BENCH_KV_PAIRS_H

#include "harness/random.h"
#include "kv/engine.h"

enum {
    VERSION_ABSENT = 0, /* the record is deleted, or was never there */
    VERSION_FIRST = 1,
    VALUE_STARTS = 8192
};

/* Values are windows on these random bytes, which fit in the first-level cache. */
extern char value_pool[VALUE_STARTS + VALUE_SIZE];

void pairs_prepare(void);

/* Spells a number as eight of the letters a to p. */
static inline void spell(char *letters, uint32_t number)
{
    uint64_t nibbles = (number | (uint64_t)number << 28) & UINT64_C(0x0f0f0f0f0f0f0f0f);
    nibbles += UINT64_C(0x6161616161616161);
    memcpy(letters, &nibbles, sizeof nibbles);
}

static inline void pair_make(struct pair *pair, uint32_t record, uint32_t version)
{
    uint64_t bits = scramble(record);
    spell(pair->key, (uint32_t)bits);
    spell(pair->key + KEY_SIZE / 2, (uint32_t)(bits >> 32));
    pair->value = version == VERSION_ABSENT ? NULL : value_pool + (bits + version) % VALUE_STARTS;
}

#endif
