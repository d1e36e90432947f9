#include "buffer.h"

#include <stdlib.h>

#include "cli/console.h"
#include "cli/report.h"

enum {
    FIRST_CAPACITY = 4096
};

/* A command's memory goes when it exits, but a server's would keep what has since been erased. */
static void wipe_if_served(const buffer *bytes)
{
    if (bytes->data != NULL && console_borrowed() != NULL) {
        explicit_bzero(bytes->data, bytes->capacity);
    }
}

static char *move(const buffer *bytes, size_t capacity)
{
    if (bytes->data == NULL || console_borrowed() == NULL) {
        return realloc(bytes->data, capacity);
    }
    char *data = malloc(capacity);
    if (data != NULL) {
        memcpy(data, bytes->data, bytes->capacity);
        wipe_if_served(bytes);
        free(bytes->data);
    }
    return data;
}

bool buffer_grow(buffer *bytes, size_t extra)
{
    if (bytes->failed) {
        return false;
    }
    size_t capacity = bytes->capacity + bytes->capacity / 2;
    if (capacity <= bytes->size + extra) {
        capacity = bytes->size + extra + FIRST_CAPACITY;
    }
    char *data = move(bytes, capacity);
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
    wipe_if_served(bytes);
    free(bytes->data);
    *bytes = (buffer){0};
}
