/*
 * Where records go. The journal starts in a fixed home segment and jumps on to segments from the
 * heap, which are used again once a checkpoint has passed them, and freed at close. When no segment
 * is to be had it checkpoints and starts again at home: that is the reserve for deletes on a full
 * disk.
 */
#ifndef TAGS_JOURNAL_H
#define TAGS_JOURNAL_H

#include "commit/checkpoint.h"
#include "commit/lease.h"
#include "commit/spans.h"
#include "heap/heap.h"

/* What is written by system call is put together in a buffer of this size. */
#define STAGE_BYTES (256 * KIB)

struct journal {
    struct heap *heap;
    struct leases *leases;
    struct checkpointer *checkpointer;
    struct journal_mark tail;
    uint64_t needed_until[MAX_SEGMENTS]; /* the record that leaves each segment */
    bool closing;                        /* keep no segment */
    uint64_t unapplied_bytes;            /* written since a checkpoint was last asked for */
    uint64_t checkpoint_bytes; /* how many were worth one, when that was last worked out */
};

/* Writes the open group's record: through `stage` if `by_call` and it fits, else mapped. */
tags_status journal_append(struct journal *journal, const struct spans *spans, void *stage,
                           bool by_call);

/* The segment in a slot of the list, or an empty range. */
struct range segment_at(struct view *view, unsigned slot);

/* In a group: frees the segments that a checkpoint has passed and that are not worth keeping. */
void journal_trim(struct journal *journal);

/* Between groups, or before the open one's record: see checkpoint_restart. */
tags_status journal_restart(struct journal *journal, bool end_leases);

/* At the start of a group: empties the journal, and frees all its segments. */
tags_status journal_shed(struct journal *journal);

/* True once for each stretch of journal that is worth a checkpoint. */
bool journal_wants_checkpoint(struct journal *journal);

#endif
