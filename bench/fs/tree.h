/* Everyday commands on a tree of source code, and a build. */
#ifndef BENCH_FS_TREE_H
#define BENCH_FS_TREE_H

#include <stdint.h>

enum {
    TYPICAL_SOURCE_BYTES = 16 * 1024,
    OPENSSL_FILES = 15000 /* sources and all that the build makes */
};

/*
 * Puts the first `entries` of --tree in memory, as a plain archive, so that no trial pays for
 * reading or decompressing it. Returns how many there are, which is fewer if the tree is smaller.
 */
uint32_t tree_load(uint32_t entries);

/* tar, git-status, find and rm-r, on what tree_load took. */
void time_tree(uint32_t entries);

/* Fails unless --openssl names a file. Call it before the first trial. */
void openssl_locate(void);

/* openssl: unpacks, configures and compiles, which is one operation. */
void time_openssl_build(uint32_t files);

#endif
