/* Integer and bitmap arithmetic. */
#ifndef TAGS_BITS_H
#define TAGS_BITS_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* For qsort. */
static inline int compare_u64(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static inline uint64_t clamp_u64(uint64_t value, uint64_t low, uint64_t high)
{
    return min_u64(max_u64(value, low), high);
}

static inline uint64_t divide_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) / unit;
}

static inline uint64_t round_up(uint64_t value, uint64_t unit)
{
    return divide_up(value, unit) * unit;
}

static inline uint64_t bit(uint64_t index)
{
    return UINT64_C(1) << (index & 63);
}

/* The lowest `count` bits. */
static inline uint64_t low_bits(uint64_t count)
{
    return count >= 64 ? UINT64_MAX : bit(count) - 1;
}

static inline unsigned count_bits(uint64_t word)
{
    return (unsigned)__builtin_popcountll(word);
}

/* `word` must not be 0, here and in highest_bit. */
static inline unsigned lowest_bit(uint64_t word)
{
    return (unsigned)__builtin_ctzll(word);
}

static inline unsigned highest_bit(uint64_t word)
{
    return 63 - (unsigned)__builtin_clzll(word);
}

/* The least order for which 2^order >= value. */
static inline unsigned order_of(uint64_t value)
{
    return value <= 1 ? 0 : highest_bit(value - 1) + 1;
}

/* Clears the lowest set bit and returns its index. */
static inline unsigned take_bit(uint64_t *word)
{
    unsigned index = lowest_bit(*word);
    *word &= *word - 1;
    return index;
}

/* Clears the lowest run of set bits, and returns its length and its first index. */
static inline unsigned take_run(uint64_t *word, unsigned *first)
{
    uint64_t rest = *word & (*word + (*word & -*word));
    uint64_t run = *word ^ rest;
    *first = lowest_bit(run);
    *word = rest;
    return highest_bit(run) + 1 - *first;
}

static inline bool is_zero(const uint8_t *bytes, uint64_t size)
{
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

#endif
