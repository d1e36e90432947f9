/* The undo log: what each line held before each change, numbered by stamp. See pager.h. */
#ifndef TAGS_UNDO_H
#define TAGS_UNDO_H

#include "device/scratch.h"
#include "pager/readers.h"

#include <pthread.h>

enum {
    STAMP_UNREADABLE, /* the line failed its checksum, or has never been written */
    STAMP_FILE,       /* the line is as the file has it */
    STAMP_FIRST,
};

#define UNDO_BLOCK_ENTRIES UINT64_C(896)
#define UNDO_RING_BLOCKS (UINT64_C(1) << 20)

struct undo_block {
    struct line images[UNDO_BLOCK_ENTRIES];
    uint64_t targets[UNDO_BLOCK_ENTRIES]; /* the first word of a delta, without its mask */
};
_Static_assert(sizeof(struct undo_block) <= SCRATCH_BLOCK_BYTES, "undo_block");

struct undo {
    struct scratch *scratch;
    struct undo_block **ring;
    uint64_t head;       /* the next stamp */
    uint64_t room;       /* stamps below this have a block */
    struct range unseen; /* no reader holds, or can take, a version strictly between these */

    pthread_mutex_t floor_lock;
    uint64_t floor; /* entries below this are gone */
    uint64_t pin;   /* or 0 */
};

bool undo_init(struct undo *undo, struct scratch *scratch);
void undo_destroy(struct undo *undo);

/* Makes room for the entry at `head`. Returns false if there is no memory. */
bool undo_extend(struct undo *undo);

/* Between groups: drops the entries that no reader needs. */
void undo_trim(struct undo *undo, struct readers *readers);

/* Unlinks from a line's history the images that no reader can ask for. */
void undo_shorten(struct undo *undo, struct line *image);

/* Keeps every image from the oldest reader's version on, and returns that version. */
uint64_t undo_pin(struct undo *undo, struct readers *readers);
void undo_unpin(struct undo *undo);

static inline struct undo_block *undo_block_of(const struct undo *undo, uint64_t stamp)
{
    return undo->ring[stamp / UNDO_BLOCK_ENTRIES % UNDO_RING_BLOCKS];
}

static inline struct line *undo_image(const struct undo *undo, uint64_t stamp)
{
    return &undo_block_of(undo, stamp)->images[stamp % UNDO_BLOCK_ENTRIES];
}

static inline uint64_t *undo_target(const struct undo *undo, uint64_t stamp)
{
    return &undo_block_of(undo, stamp)->targets[stamp % UNDO_BLOCK_ENTRIES];
}

#endif
