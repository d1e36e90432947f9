/* One file: the large-file benchmark of the LFS paper, and small writes. */
#ifndef BENCH_FS_LARGE_H
#define BENCH_FS_LARGE_H

#include <stdint.h>

enum {
    LARGE_CALL_BYTES = 32 * 1024,
    PAGE_BYTES = 4096,
    APPEND_BYTES = 100,
    APPENDS_PER_RECORD = 10
};

/* seqw, seqr, randw and randr, on a file of this many calls. */
void time_large_file(uint32_t calls);

/* randw-4k: overwrites one page at random in each 32 KiB of such a file. */
void time_page_overwrites(uint32_t calls);

/* append. */
void time_appends(uint32_t appends);

#endif
