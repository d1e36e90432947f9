/*
 * Bytes on their way from or to a client: added at the end, and taken from the front. What has been
 * taken is zeroed at once, so that the heap keeps no copy of a value that may be erased later.
 */
#ifndef TAGKV_SERVER_SPOOL_H
#define TAGKV_SERVER_SPOOL_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include <tags/tags.h>

/* Zeroed, it is empty. An empty one that has been drained holds no memory. */
typedef struct spool {
    char *memory;
    size_t start;
    size_t end;
    size_t capacity;
} spool;

static inline size_t spool_size(const spool *bytes)
{
    return bytes->end - bytes->start;
}

/* All from `offset` on. Valid until the spool is reserved or drained. */
static inline tags_bytes spool_from(const spool *bytes, size_t offset)
{
    size_t size = spool_size(bytes) - offset;
    return (tags_bytes){size > 0 ? bytes->memory + bytes->start + offset : "", size};
}

bool spool_grow(spool *bytes, size_t extra);

/* Makes room for `extra` bytes at `end`. False if memory ran out. */
static inline bool spool_reserve(spool *bytes, size_t extra)
{
    return bytes->capacity - bytes->end > extra || spool_grow(bytes, extra);
}

static inline bool spool_append(spool *bytes, const void *data, size_t size)
{
    if (!spool_reserve(bytes, size)) {
        return false;
    }
    if (size > 0) {
        memcpy(bytes->memory + bytes->end, data, size);
    }
    bytes->end += size;
    return true;
}

/* Takes bytes from the front. */
void spool_drain(spool *bytes, size_t size);

/* Keeps only the first `size`. */
void spool_truncate(spool *bytes, size_t size);

void spool_free(spool *bytes);

#endif
