/* What the files hold: random bytes, chosen by a number, that cost nothing to make or to know. */
#ifndef BENCH_FS_CONTENT_H
#define BENCH_FS_CONTENT_H

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    CONTENT_MAX = 32 * 1024
};

void content_prepare(void);

/* Writes `size` bytes of the content `number` in one call. With O_APPEND, they go to the end. */
void content_write(int file, off_t offset, size_t size, uint64_t number);

/* Reads them in one call, and fails unless they are right. */
void content_check(int file, off_t offset, size_t size, uint64_t number);

#endif
