/* The validators of the heap's structures. */
#ifndef TAGS_HEAP_CHECK_H
#define TAGS_HEAP_CHECK_H

#include "heap/census.h"

/*
 * Claims an array's pages, and checks that it has `used` lines and then only zeroes. Returns
 * whether those lines can be found; reading them is left to the caller.
 */
bool array_check(struct census *census, uint64_t array, uint64_t used, const char *what);

/* Checks the pool, the chunk map, the slabs and the summary. It must be the last to claim. */
void heap_check(struct census *census);

/* Checks that a chunk's free space is zero, unless it is stained. The chunk may lie past the heap.
 */
void heap_check_erased(struct audit *audit, uint64_t number);

#endif
