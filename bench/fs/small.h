/* Many files: the small-file benchmark of the LFS paper, and one huge directory. */
#ifndef BENCH_FS_SMALL_H
#define BENCH_FS_SMALL_H

#include <stdint.h>

enum {
    SMALL_FILE_BYTES = 16 * 1024,
    MILLION_FILES_PER_RECORD = 100
};

/* create, read and delete. */
void time_small_files(uint32_t files);

/* million: makes empty files in one directory. */
void time_huge_directory(uint32_t files);

#endif
