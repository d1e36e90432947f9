/* Journal records: making one from the open group, and checking and applying a stored one. */
#ifndef TAGS_RECORD_H
#define TAGS_RECORD_H

#include "base/bits.h"
#include "commit/spans.h"
#include "pager/pager.h"

#define DELTA_MAX_WORDS (LINE_WORDS + 2)
#define JUMP_BYTES (sizeof(struct record) + sizeof(struct range))

/* A quick upper bound on the size of the open group's record, and a slow exact one. */
uint64_t record_bound(const struct pager *pager, const struct spans *spans);
uint64_t record_size(const struct pager *pager, const struct spans *spans);

/* These write a record to `out`, move `mark` past it, and return its size. */
uint64_t record_commit(const struct pager *pager, const struct spans *spans, uint64_t heap_chunks,
                       struct journal_mark *mark, void *out);
uint64_t record_jump(struct range segment, struct journal_mark *mark, void *out);

/* Returns the record at `mark` and moves past it; or NULL if there is no sound record there. */
const struct record *record_next(const struct device *device, struct journal_mark *mark);

/* The same, even if the file is shorter than the record needs. */
const struct record *record_read(const struct device *device, struct journal_mark *mark);
void record_pass(const struct record *record, struct journal_mark *mark);

static inline uint64_t delta_words(const uint64_t *delta)
{
    return 2 + count_bits(*delta & DELTA_MASK);
}

/* Returns the end of the delta. */
static inline const uint64_t *delta_apply(const uint64_t *delta, struct line *line)
{
    uint64_t head = *delta++;
    if ((head & DELTA_FRESH) != 0) {
        *line = (struct line){0};
    }
    for (uint64_t mask = head & DELTA_MASK; mask != 0;) {
        line->words[take_bit(&mask)] = *delta++;
    }
    line->seal = *delta++;
    return delta;
}

static inline const uint64_t *record_spans(const struct record *record)
{
    return (const uint64_t *)(record + 1);
}

/* Whether the nodes that the record vouches for are in the file, whole. */
bool record_nodes_arrived(const struct device *device, const struct record *record);

/* Applies the records between two marks to the lines in the file. Doing so twice is harmless. */
tags_status record_replay(struct device *device, struct journal_mark from,
                          const struct journal_mark *to);

#endif
