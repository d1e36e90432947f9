/* Events in memory, in the form that the log stores: runs of notes that share a time and an actor.
 */
#ifndef TAGKV_AUDIT_TRAIL_H
#define TAGKV_AUDIT_TRAIL_H

#include "../layout.h"

#include <string.h>

enum {
    MOST_NOTES_IN_A_RUN = 2048
};

/* NULL is an empty one. */
struct tagkv_trail {
    size_t size;
    size_t capacity;
    size_t last;      /* where the last run starts */
    unsigned actions; /* a bit for each that it holds */
    bool has_refusals;
    uint8_t bytes[];
};

struct event_run {
    struct stored_run head;
    const char *principal;
    const char *purpose; /* these two may be "" */
    const char *detail;
    const struct stored_note *notes;
};

#define ACTION_BIT(action) (1U << (action))
#define REMOVALS                                                                                   \
    (ACTION_BIT(TAGKV_ACT_DELETE) | ACTION_BIT(TAGKV_ACT_EXPIRE) | ACTION_BIT(TAGKV_ACT_ERASE))
#define CHANGES                                                                                    \
    (REMOVALS | ACTION_BIT(TAGKV_ACT_WRITE) | ACTION_BIT(TAGKV_ACT_AMEND) |                        \
     ACTION_BIT(TAGKV_ACT_OBJECT) | ACTION_BIT(TAGKV_ACT_RULE))

static inline tagkv_action action_of(const struct stored_note *note)
{
    return (tagkv_action)(note->word >> NOTE_ACTION_SHIFT & 15);
}

static inline tagkv_outcome outcome_of(const struct stored_note *note)
{
    return (tagkv_outcome)(note->word >> NOTE_OUTCOME_SHIFT);
}

static inline uint64_t subject_of(const struct stored_note *note)
{
    return note->word & ((UINT64_C(1) << NOTE_ACTION_SHIFT) - 1);
}

static inline bool has_key(const struct stored_note *note)
{
    return memcmp(&note->key, &(tags_veil){0}, sizeof note->key) != 0;
}

static inline tags_bytes trail_bytes(const struct tagkv_trail *trail)
{
    return trail != NULL ? (tags_bytes){trail->bytes, trail->size} : (tags_bytes){0};
}

/* Takes the first run off `runs`. False at their end, or before it if they are malformed. */
bool run_next(tags_bytes *runs, struct event_run *run);

/* These return false if there is no memory. */
bool trail_make_room(struct tagkv_trail **trail, size_t more);
bool trail_add(struct tagkv_trail **trail, const struct event_run *run);
bool trail_append(struct tagkv_trail **trail, const struct tagkv_trail *more);

/* Marks as undone the changes that were added once the trail had `size`. */
void trail_undo(struct tagkv_trail *trail, size_t size);

#endif
