/*
 * Who owns what. Each validator claims the lines, pages and slots that its structure names; then
 * heap_check compares the claims with the allocators' maps. A walk ends at a line that is claimed
 * already, so no file can make one loop.
 *
 * A census takes a bit for each line of the index and 48 bytes for each chunk. Slots are too many
 * for a bit each, so a chunk keeps only sums over them, which cancel if both sides agree.
 */
#ifndef TAGS_CENSUS_H
#define TAGS_CENSUS_H

#include "pager/audit.h"

struct slot_sums {
    uint64_t count;
    uint64_t offsets; /* names the slot, if the sides differ in one only */
    uint64_t hashes;  /* of each offset and size */
};

struct claims {
    uint64_t *lines; /* a word for each page; NULL unless the chunk is the pool's */
    uint64_t pages;  /* of large nodes and journal segments */
    uint64_t extents;
    struct slot_sums slots;
};

struct census {
    struct audit *audit;
    uint64_t chunks;
    struct claims *claims; /* by chunk */
    uint64_t node_bytes;
};

/* Returns false if no heap of this size can be counted. The census must be destroyed anyway. */
bool census_init(struct census *census, struct audit *audit, uint64_t chunks);
void census_destroy(struct census *census);

/* These report, and return false for, a claim that is out of bounds or not the first. */
bool census_claim_lines(struct census *census, uint64_t line, unsigned order, const char *what);
bool census_claim_pages(struct census *census, struct range range, const char *what);
bool census_claim_node(struct census *census, uint64_t offset, uint64_t footprint);

static inline void slot_sums_add(struct slot_sums *sums, uint64_t offset, uint64_t size)
{
    uint64_t mixed = (offset << 13 | size) * UINT64_C(0x9e3779b97f4a7c15);
    sums->count++;
    sums->offsets += offset;
    sums->hashes += (mixed ^ mixed >> 32) * mixed;
}

#endif
