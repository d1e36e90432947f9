#include "buffer.h"

#include <stdlib.h>

#include "cli/report.h"

enum {
    FIRST_CAPACITY = 4096
};

bool buffer_grow(buffer *bytes, size_t extra)
{
    if (bytes->failed) {
        return false;
    }
    size_t capacity = bytes->capacity + bytes->capacity / 2;
    if (capacity <= bytes->size + extra) {
        capacity = bytes->size + extra + FIRST_CAPACITY;
    }
    char *data = realloc(bytes->data, capacity);
    if (data == NULL) {
        bytes->failed = true;
        return report("out of memory: cannot allocate %zu bytes", capacity);
    }
    bytes->data = data;
    bytes->capacity = capacity;
    return true;
}

void buffer_free(buffer *bytes)
{
    free(bytes->data);
    *bytes = (buffer){0};
}
