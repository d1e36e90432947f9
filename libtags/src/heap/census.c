#include "heap/census.h"

#include "heap/chunks.h"

#include <stdlib.h>

#define CHUNK_LINES (CHUNK_PAGES * PAGE_LINES)

bool census_init(struct census *census, struct audit *audit, uint64_t chunks)
{
    *census = (struct census){.audit = audit};
    uint64_t size = device_size(audit->view.pager->device);
    if (chunks < FIXED_CHUNKS || chunks > max_u64(divide_up(size, CHUNK_BYTES), FIXED_CHUNKS)) {
        return audit_broken(audit, ROOT_HEAP * LINE_BYTES, "the heap", "does not fit the file");
    }
    census->claims = audit_allocate(audit, chunks, sizeof *census->claims);
    census->chunks = census->claims == NULL ? 0 : chunks;
    return census->claims != NULL;
}

void census_destroy(struct census *census)
{
    for (uint64_t number = 0; number < census->chunks; number++) {
        free(census->claims[number].lines);
    }
    free(census->claims);
}

bool census_claim_lines(struct census *census, uint64_t line, unsigned order, const char *what)
{
    struct audit *audit = census->audit;
    uint64_t number = line / CHUNK_LINES;
    if (line < POOL_OFFSET / LINE_BYTES || (number > 0 && number < FIXED_CHUNKS) ||
        number >= census->chunks || line % bit(order) != 0) {
        return audit_broken(audit, line * LINE_BYTES, what, "names lines that cannot be here");
    }
    struct claims *claims = &census->claims[number];
    if (claims->lines == NULL) {
        claims->lines = audit_allocate(audit, CHUNK_PAGES, sizeof *claims->lines);
    }
    uint64_t twice = 0;
    for (uint64_t at = line; claims->lines != NULL && at < line + bit(order);) {
        uint64_t *word = &claims->lines[at % CHUNK_LINES / PAGE_LINES];
        uint64_t mask = next_mask(&at, line + bit(order)); /* a page has as many lines as bits */
        twice |= *word & mask;
        *word |= mask;
    }
    if (twice != 0) {
        return audit_broken(audit, line * LINE_BYTES, what, "has lines that are owned twice");
    }
    return claims->lines != NULL;
}

static bool in_heap(const struct census *census, struct range range, const char *what)
{
    return (range.start >= FIXED_CHUNKS * CHUNK_BYTES &&
            range.end <= census->chunks * CHUNK_BYTES) ||
           audit_broken(census->audit, range.start, what, "lies outside the heap");
}

bool census_claim_pages(struct census *census, struct range range, const char *what)
{
    if (!in_heap(census, range, what)) {
        return false;
    }
    for (uint64_t page = range.start / PAGE_BYTES; page < range.end / PAGE_BYTES;) {
        struct claims *claims = &census->claims[page / CHUNK_PAGES];
        uint64_t mask = next_mask(&page, range.end / PAGE_BYTES);
        if ((claims->pages & mask) != 0) {
            return audit_broken(census->audit, range.start, what, "has pages that are owned twice");
        }
        claims->pages |= mask;
    }
    return true;
}

bool census_claim_node(struct census *census, uint64_t offset, uint64_t footprint)
{
    struct range range = {offset, offset + footprint};
    if (!in_heap(census, range, "a node")) {
        return false;
    }
    struct claims *claims = &census->claims[offset / CHUNK_BYTES];
    census->node_bytes += footprint;
    if (footprint <= PAGE_BYTES) {
        slot_sums_add(&claims->slots, offset, footprint);
        return true;
    }
    if (offset % PAGE_BYTES != 0) {
        return audit_broken(census->audit, offset, "a large node", "does not start a page");
    }
    claims->extents |= bit(offset / PAGE_BYTES % CHUNK_PAGES);
    return census_claim_pages(census, range, "a node");
}
