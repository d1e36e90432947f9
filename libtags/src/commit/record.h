/* Journal records: making one from the open group, and checking and applying a stored one. */
#ifndef TAGS_RECORD_H
#define TAGS_RECORD_H

#include "commit/spans.h"
#include "pager/pager.h"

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
