#include "protocol/spool.h"

#include <stdlib.h>

enum {
    LEAST_CAPACITY = 256,
    SMALL_SIZE = 16 << 10
};

/* Never by realloc, which would leave the old bytes behind. */
bool spool_grow(spool *bytes, size_t extra)
{
    size_t size = spool_size(bytes);
    size_t growth = size < SMALL_SIZE ? 3 * size : size;
    size_t capacity = size + (extra >= growth ? extra + 1 : growth);
    capacity = capacity < LEAST_CAPACITY ? LEAST_CAPACITY : capacity;
    char *memory = malloc(capacity);
    if (memory == NULL) {
        return false;
    }
    memcpy(memory, spool_from(bytes, 0).data, size);
    spool_free(bytes);
    *bytes = (spool){.memory = memory, .end = size, .capacity = capacity};
    return true;
}

void spool_drain(spool *bytes, size_t size)
{
    if (size > 0) {
        explicit_bzero(bytes->memory + bytes->start, size);
        bytes->start += size;
    }
    if (bytes->start == bytes->end) {
        free(bytes->memory);
        *bytes = (spool){0};
    }
}

void spool_truncate(spool *bytes, size_t size)
{
    size_t excess = spool_size(bytes) - size;
    if (excess > 0) {
        bytes->end -= excess;
        explicit_bzero(bytes->memory + bytes->end, excess);
    }
}

void spool_free(spool *bytes)
{
    spool_drain(bytes, spool_size(bytes));
}
