#include "fs/content.h"

#include <string.h>
#include <unistd.h>

#include "harness/count.h"
#include "harness/fail.h"
#include "harness/random.h"

enum {
    STARTS = 1 << 15
};

/* Each content is a window on this pool, which is small enough to stay in the CPU's cache. */
static uint64_t pool[STARTS + CONTENT_MAX / sizeof(uint64_t)];

void content_prepare(void)
{
    for (size_t i = 0; i < COUNT(pool); i++) {
        pool[i] = scramble(i + 1);
    }
}

static const void *content(uint64_t number)
{
    return &pool[scramble(number) % STARTS];
}

void content_write(int file, off_t offset, size_t size, uint64_t number)
{
    if ((size_t)must(pwrite(file, content(number), size, offset), "write", "a file") != size) {
        fail("a write at offset %lld was cut short", (long long)offset);
    }
}

void content_check(int file, off_t offset, size_t size, uint64_t number)
{
    static char found[CONTENT_MAX];
    if ((size_t)must(pread(file, found, size, offset), "read", "a file") != size ||
        memcmp(found, content(number), size) != 0) {
        fail("a read at offset %lld gave the wrong bytes", (long long)offset);
    }
}
