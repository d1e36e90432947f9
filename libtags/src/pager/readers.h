/* Which versions the readers hold. Readers take no lock and share no cache line. */
#ifndef TAGS_READERS_H
#define TAGS_READERS_H

#include <tags/tags.h>

#include <stdatomic.h>

struct reader_slot {
    _Alignas(128) _Atomic uint64_t version; /* 0 when free */
};

struct readers {
    _Atomic uint64_t published; /* the version that a new reader gets */
    _Atomic unsigned used;      /* no slot from this one on has ever been taken */
    struct reader_slot slots[TAGS_MAX_READERS];
};

/* What was true at one moment. Readers that come later get `published` or above. */
struct survey {
    uint64_t published;
    uint64_t oldest;      /* the lowest version held, or `published` */
    uint64_t last_behind; /* the highest version held below `published`, or 0 */
    unsigned count;
};

/* Returns false if every slot is taken. */
bool readers_enter(struct readers *readers, unsigned *slot, uint64_t *version);
void readers_leave(struct readers *readers, unsigned slot);
struct survey readers_survey(struct readers *readers);

#endif
