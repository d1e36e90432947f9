#include "commit/spans.h"

#include "base/bits.h"

#include <stdlib.h>

void spans_destroy(struct spans *spans)
{
    free(spans->blocks);
}

static uint64_t span_of(uint64_t start, uint64_t end)
{
    return (end - start) / GRANULE_BYTES << GRANULE_BITS | start / GRANULE_BYTES;
}

static bool add_block(struct spans *spans)
{
    uint64_t **blocks = realloc(spans->blocks, (spans->block_count + 1) * sizeof *blocks);
    if (blocks == NULL) {
        return false;
    }
    spans->blocks = blocks;
    blocks[spans->block_count] = scratch_take(spans->scratch);
    if (blocks[spans->block_count] == NULL) {
        return false;
    }
    spans->block_count++;
    return true;
}

bool spans_add(struct spans *spans, struct range range)
{
    if (spans->count > spans->sealed) {
        uint64_t *last = spans_at(spans, spans->count - 1);
        struct range before = span_range(*last);
        if (before.end == range.start && range.end - before.start <= SPAN_MAX_BYTES) {
            *last = span_of(before.start, range.end);
            return true;
        }
    }
    for (uint64_t start = range.start; start < range.end; start += SPAN_MAX_BYTES) {
        if (spans->count == spans->block_count * SPANS_PER_BLOCK && !add_block(spans)) {
            return false;
        }
        *spans_at(spans, spans->count++) =
            span_of(start, min_u64(start + SPAN_MAX_BYTES, range.end));
    }
    return true;
}
