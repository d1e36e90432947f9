#include "pager/undo.h"

#include "base/bits.h"

#include <stdlib.h>

bool undo_init(struct undo *undo, struct scratch *scratch)
{
    *undo = (struct undo){.scratch = scratch,
                          .head = STAMP_FIRST,
                          .floor = STAMP_FIRST,
                          .floor_lock = PTHREAD_MUTEX_INITIALIZER};
    undo->ring = malloc(UNDO_RING_BLOCKS * sizeof(struct undo_block *));
    return undo->ring != NULL;
}

void undo_destroy(struct undo *undo)
{
    free(undo->ring);
}

bool undo_extend(struct undo *undo)
{
    uint64_t number = undo->room / UNDO_BLOCK_ENTRIES;
    if (number - undo->floor / UNDO_BLOCK_ENTRIES >= UNDO_RING_BLOCKS) {
        return false;
    }
    struct undo_block *block = scratch_take(undo->scratch);
    if (block == NULL) {
        return false;
    }
    undo->ring[number % UNDO_RING_BLOCKS] = block;
    undo->room += UNDO_BLOCK_ENTRIES;
    return true;
}

void undo_trim(struct undo *undo, struct readers *readers)
{
    pthread_mutex_lock(&undo->floor_lock);
    struct survey survey = readers_survey(readers);
    uint64_t old_floor = undo->floor;
    undo->floor = undo->pin != 0 ? old_floor : max_u64(survey.oldest, old_floor);
    undo->unseen = (struct range){0};
    if (undo->pin == 0 && survey.last_behind >= undo->floor) {
        undo->unseen = (struct range){survey.last_behind, survey.published};
    }
    pthread_mutex_unlock(&undo->floor_lock);

    uint64_t end = undo->floor / UNDO_BLOCK_ENTRIES;
    for (uint64_t number = old_floor / UNDO_BLOCK_ENTRIES; number < end; number++) {
        scratch_give(undo->scratch, undo->ring[number % UNDO_RING_BLOCKS]);
    }
}

/*
 * Without this, a reader that stays for a million commits would walk a million images of each
 * line that they all changed. A reader passing through may see either link; both lead it right.
 */
void undo_shorten(struct undo *undo, struct line *image)
{
    while (image->seal >= undo->unseen.end) {
        image = undo_image(undo, image->seal);
    }
    while (image->seal >= undo->unseen.start) {
        uint64_t older = undo_image(undo, image->seal)->seal;
        if (older < undo->unseen.start) {
            return;
        }
        __atomic_store_n(&image->seal, older, __ATOMIC_RELEASE);
    }
}

uint64_t undo_pin(struct undo *undo, struct readers *readers)
{
    pthread_mutex_lock(&undo->floor_lock);
    uint64_t oldest = max_u64(readers_survey(readers).oldest, undo->floor);
    undo->pin = oldest;
    pthread_mutex_unlock(&undo->floor_lock);
    return oldest;
}

void undo_unpin(struct undo *undo)
{
    pthread_mutex_lock(&undo->floor_lock);
    undo->pin = 0;
    pthread_mutex_unlock(&undo->floor_lock);
}
