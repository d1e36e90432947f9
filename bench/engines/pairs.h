/* The data of the suites: a record's number and version decide its key and value. */
#ifndef BENCH_ENGINES_PAIRS_H
#define BENCH_ENGINES_PAIRS_H

#include "engines/engine.h"
#include "harness/random.h"

enum {
    VERSION_ABSENT = 0, /* the record is deleted, or was never there */
    VERSION_FIRST = 1,
    VALUE_STARTS = 8192,
    VALUE_SIZE = 100, /* unless a workload says otherwise */
    LARGEST_VALUE = 1 << 20
};

/* Values are windows on these random bytes, so small ones come from the first-level cache. */
extern char value_pool[VALUE_STARTS + LARGEST_VALUE];

void pairs_prepare(void);

/* Spells a number as eight of the letters a to p. */
static inline void spell(char *letters, uint32_t number)
{
    uint64_t nibbles = (number | (uint64_t)number << 28) & UINT64_C(0x0f0f0f0f0f0f0f0f);
    nibbles += UINT64_C(0x6161616161616161);
    memcpy(letters, &nibbles, sizeof nibbles);
}

static inline uint32_t unspell(const char *letters)
{
    uint64_t nibbles;
    memcpy(&nibbles, letters, sizeof nibbles);
    nibbles -= UINT64_C(0x6161616161616161);
    return (uint32_t)(nibbles | nibbles >> 28);
}

static inline void pair_from_bits(struct pair *pair, uint64_t bits, uint32_t version, size_t size)
{
    spell(pair->key, (uint32_t)bits);
    spell(pair->key + KEY_SIZE / 2, (uint32_t)(bits >> 32));
    pair->other_key = NULL;
    pair->value = version == VERSION_ABSENT ? NULL : value_pool + (bits + version) % VALUE_STARTS;
    pair->value_size = version == VERSION_ABSENT ? 0 : size;
}

static inline void pair_make_sized(struct pair *pair, uint32_t record, uint32_t version,
                                   size_t size)
{
    pair_from_bits(pair, scramble(record), version, size);
}

static inline void pair_make(struct pair *pair, uint32_t record, uint32_t version)
{
    pair_make_sized(pair, record, version, VALUE_SIZE);
}

static inline void pair_of_key(struct pair *pair, const char *key, uint32_t version, size_t size)
{
    pair_from_bits(pair, (uint64_t)unspell(key + KEY_SIZE / 2) << 32 | unspell(key), version, size);
}

#endif
