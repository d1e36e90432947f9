/* Seeded randomness, so that every engine is given the same work. */
#ifndef BENCH_RANDOM_H
#define BENCH_RANDOM_H

#include <stdint.h>

/* The finalizer of SplitMix64. It is a bijection, so distinct numbers stay distinct. */
static inline uint64_t scramble(uint64_t number)
{
    number = (number ^ (number >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    number = (number ^ (number >> 27)) * UINT64_C(0x94d049bb133111eb);
    return number ^ (number >> 31);
}

static inline uint32_t random_below(uint64_t *state, uint32_t bound)
{
    *state += UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)(((scramble(*state) >> 32) * bound) >> 32);
}

/* Fills `order` with the numbers below `count`, shuffled. */
static inline void random_order(uint32_t *order, uint32_t count, uint64_t seed)
{
    for (uint32_t i = 0; i < count; i++) {
        uint32_t other = random_below(&seed, i + 1);
        order[i] = other == i ? i : order[other];
        order[other] = i;
    }
}

#endif
