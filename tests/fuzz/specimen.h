/* Small sound stores that hold one of every structure, for the fuzzer to start from. */
#ifndef TESTS_SPECIMEN_H
#define TESTS_SPECIMEN_H

#include "fuzz.h"

#define SPECIMEN_TYPE "edge"
#define SPECIMEN_SNODES 8 /* no s-node has a higher number */

struct image {
    uint8_t *bytes;
    size_t size;
};

/* Makes a store at `path`. Gives it as a kill would leave it, and as it is once closed. */
void specimen_make(const char *path, struct image *crashed, struct image *closed);

#endif
