/*
 * A workload's names and values are secrets: a numbered 8-byte marker, repeated. Any one marker
 * that is left on a disk tells which secret it came from.
 */
#ifndef POWER_SECRETS_H
#define POWER_SECRETS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MARKER_BYTES ((size_t)8)
#define MAX_SECRETS 16384

typedef uint16_t secret; /* 0 is none */

struct secrets {
    uint64_t words[MAX_SECRETS / 64];
};

static inline void secrets_add(struct secrets *set, secret number)
{
    set->words[number / 64] |= UINT64_C(1) << number % 64;
}

static inline void secrets_remove(struct secrets *set, secret number)
{
    set->words[number / 64] &= ~(UINT64_C(1) << number % 64);
}

static inline bool secrets_have(const struct secrets *set, secret number)
{
    return (set->words[number / 64] >> number % 64 & 1) != 0;
}

void secrets_add_all(struct secrets *set, const struct secrets *more);

void secret_spell(secret number, void *bytes, size_t size);

/* The secret that the bytes spell from first to last, or 0. */
secret secret_read(const void *bytes, size_t size);

/* The first marker of one of `wanted`, or of any secret if that is NULL; or NULL. */
const uint8_t *secrets_find(const struct secrets *wanted, const uint8_t *bytes, size_t size);

#endif
