/* A growing run of bytes. Zeroed, it is empty. */
#ifndef TAGKV_CLI_BUFFER_H
#define TAGKV_CLI_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

typedef struct buffer {
    char *data;
    size_t size;
    size_t capacity;
    bool failed; /* memory ran out, and this was reported; lets a run of appends be checked once */
} buffer;

bool buffer_grow(buffer *bytes, size_t extra);
void buffer_free(buffer *bytes);

/* Makes room for `extra` bytes after `size`. On success `data` is not NULL. */
static inline bool buffer_reserve(buffer *bytes, size_t extra)
{
    return bytes->capacity - bytes->size > extra || buffer_grow(bytes, extra);
}

static inline bool buffer_append(buffer *bytes, const void *data, size_t size)
{
    if (!buffer_reserve(bytes, size))
        return false;
    if (size > 0)
        memcpy(bytes->data + bytes->size, data, size);
    bytes->size += size;
    return true;
}

#endif
