/*
 * An encrypted store's side of its keys: which s-node has which, and which are doomed.
 *
 * The store and the keyring are two files, so a deletion cannot destroy a key. It puts the key in a
 * queue, in the same commit. Upkeep destroys what the queue holds once that commit is durable and
 * no reader is older, and a later commit takes it off. After a crash it is simply done again.
 *
 * The store's tally is the sum of the IDs of all the keys that it has doomed, and the keyring has
 * the tally as of the last that it destroyed. If the two differ by anything but the end of the
 * queue, then some other copy of the store has destroyed keys.
 */
#ifndef TAGS_KEYS_H
#define TAGS_KEYS_H

#include "commit/flush.h"
#include "crypto/keyring.h"
#include "heap/heap.h"

/* The ID of an s-node's key, or 0. */
uint64_t keys_of(struct view *view, uint32_t snode);

/* Makes room to doom every s-node's key too, so that a deletion never needs any. */
void keys_assign(struct heap *heap, uint32_t snode, uint64_t key);

/* For an s-node that is being deleted. */
void keys_retire(struct view *view, uint32_t snode, bool doom);

/* Whether the keyring may have destroyed a key that an s-node of this version has. */
bool keys_are_stale(struct view *view, const struct keyring *ring);
void keys_note_fresh(struct view *view, const struct keyring *ring);

/* Gives a copy the tally and the queue. If `source` fails, the copy is stale and dooms nothing. */
void keys_copy_queue(struct view *source, struct heap *copy);

/* Upkeep's part. */
struct reaper {
    struct keyring *ring;       /* NULL if the store is plain, or is not the keyring's own */
    _Atomic uint64_t destroyed; /* how many of all the keys that were ever queued */
    uint64_t *ids;              /* gathered, and not yet destroyed */
    size_t count;
    uint64_t end; /* what `destroyed` will then be, and the tally */
    uint64_t tally;
    bool held_back; /* a reader keeps more from being gathered */
};

/* Gathers the doomed keys that no reader can need. */
tags_status reaper_gather(struct reaper *reaper, struct flusher *flusher);

/* The deletions must be durable. */
tags_status reaper_destroy(struct reaper *reaper);

/* In a writing group: takes destroyed keys off the queue. */
void reaper_shorten_queue(const struct reaper *reaper, struct view *view);

#endif
