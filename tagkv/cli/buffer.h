/* A growing run of bytes. Zeroed, it is empty. */
#ifndef TAGKV_CLI_BUFFER_H
#define TAGKV_CLI_BUFFER_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include <tags/tags.h>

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
    if (!buffer_reserve(bytes, size)) {
        return false;
    }
    if (size > 0) {
        memcpy(bytes->data + bytes->size, data, size);
    }
    bytes->size += size;
    return true;
}

static inline bool buffer_append_string(buffer *bytes, const char *string)
{
    return buffer_append(bytes, string, strlen(string));
}

/* Where bytes lie in a buffer, which may move as it grows. */
typedef struct span {
    size_t offset;
    size_t size;
} span;

/* Valid until the buffer grows. Its `data` is never NULL. */
static inline tags_bytes buffer_part(const buffer *bytes, span place)
{
    return (tags_bytes){place.size > 0 ? bytes->data + place.offset : "", place.size};
}

static inline tags_bytes buffer_bytes(const buffer *bytes)
{
    return buffer_part(bytes, (span){0, bytes->size});
}

#endif
