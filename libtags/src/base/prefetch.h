/*
 * Prefetching in bursts. A prefetch that misses the TLB holds up all that follows it until the page
 * walk ends, so walks overlap only if the prefetches stand close together.
 */
#ifndef TAGS_PREFETCH_H
#define TAGS_PREFETCH_H

#include <stddef.h>

#define BURST 32

/* The empty statement keeps GCC from deleting a function that does nothing but prefetch. */
static inline void prefetch(const void *address)
{
    __builtin_prefetch(address);
    __asm__ volatile("");
}

struct burst {
    size_t count;
    const void *addresses[BURST];
};

static inline void burst_add(struct burst *burst, const void *address)
{
    burst->addresses[burst->count++] = address;
}

/* Starts to fetch each address, and empties the burst. */
static inline void burst_fire(struct burst *burst)
{
    for (size_t i = 0; i < burst->count; i++) {
        prefetch(burst->addresses[i]);
    }
    burst->count = 0;
}

#endif
