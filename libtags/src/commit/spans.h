/* Where the open group has written nodes: what its commit vouches for, and its abort zeroes. */
#ifndef TAGS_SPANS_H
#define TAGS_SPANS_H

#include "device/scratch.h"

#define SPANS_PER_BLOCK (SCRATCH_BLOCK_BYTES / sizeof(uint64_t))

struct spans {
    struct scratch *scratch;
    uint64_t **blocks;
    size_t block_count;
    uint64_t count;
    uint64_t sealed; /* those before this belong to an outer group, and must not be lengthened */
};

void spans_destroy(struct spans *spans);

/* Returns false if there is no memory. */
bool spans_add(struct spans *spans, struct range range);

static inline uint64_t *spans_at(const struct spans *spans, uint64_t index)
{
    return &spans->blocks[index / SPANS_PER_BLOCK][index % SPANS_PER_BLOCK];
}

static inline struct range span_range(uint64_t span)
{
    uint64_t start = (span & GRANULE_MASK) * GRANULE_BYTES;
    return (struct range){start, start + (span >> GRANULE_BITS) * GRANULE_BYTES};
}

#endif
