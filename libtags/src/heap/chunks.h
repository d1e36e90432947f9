/*
 * The heap's map: a line for each chunk, and a summary that finds the next chunk with a given hint
 * in logarithmic time. Level 0 of the summary has a word of hints for each chunk, and each word
 * above is the union of one line below. Hints are set eagerly, and cleared when found wrong.
 */
#ifndef TAGS_CHUNKS_H
#define TAGS_CHUNKS_H

#include "base/bits.h"
#include "pager/pager.h"

#define NO_CHUNK UINT64_MAX

/* The bits of the pages from *page to `end` that share its chunk. Moves *page past them. */
static inline uint64_t next_mask(uint64_t *page, uint64_t end)
{
    uint64_t first = *page % CHUNK_PAGES;
    uint64_t count = min_u64(end - *page, CHUNK_PAGES - first);
    *page += count;
    return low_bits(count) << first;
}

static inline uint64_t union_of(const uint64_t *words)
{
    uint64_t all = 0;
    for (unsigned i = 0; i < LINE_WORDS; i++) {
        all |= words[i];
    }
    return all;
}

/* The levels of a summary, the top one of which is a single line. */
unsigned levels_for(uint64_t chunks);

uint64_t chunks_count(struct view *view);

/* Adds chunks that are wholly in use, up to `count`. */
void chunks_extend(struct view *view, uint64_t count);

/* Drops chunks that are wholly free, down to `count`. The map keeps their lines, as zeroes. */
void chunks_truncate(struct view *view, uint64_t count);

uint64_t chunk_line(struct view *view, uint64_t number);
struct chunk chunk_read(struct view *view, uint64_t number);
struct chunk *chunk_edit(struct view *view, uint64_t number);

void chunk_hint(struct view *view, uint64_t number, uint64_t hints);
void chunk_unhint(struct view *view, uint64_t number, uint64_t hints);

/* The first chunk at or after `from` with any of the hints, or NO_CHUNK. */
uint64_t chunks_find(struct view *view, uint64_t hints, uint64_t from);

/* The same, but starts again from the first chunk before it gives up. */
uint64_t chunks_find_around(struct view *view, uint64_t hints, uint64_t from);

#endif
