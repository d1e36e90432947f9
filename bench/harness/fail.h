/* A benchmark that meets an error or a wrong answer has no figure to give, so it stops. */
#ifndef BENCH_FAIL_H
#define BENCH_FAIL_H

#include <stddef.h>

/* Prints the message and exits with status 2. */
__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);

/* Returns the result of a system call, or fails with "cannot ACTION OBJECT" and errno's text. */
int must(long result, const char *action, const char *object);

/* calloc, or fail. */
void *allocate(size_t count, size_t size);

#endif
