#include "harness/fail.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("tags-bench: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    /* Not exit: a peer's threads may still be using what its destructors would free. */
    _exit(2);
}

int must(long result, const char *action, const char *object)
{
    if (result < 0) {
        fail("cannot %s %s: %s", action, object, strerror(errno));
    }
    return (int)result;
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (memory == NULL) {
        fail("out of memory");
    }
    return memory;
}
