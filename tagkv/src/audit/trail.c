#include "trail.h"

#include "../text.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 200
};

static size_t texts_size(const struct stored_run *head)
{
    return (size_t)head->principal_size + head->purpose_size + head->detail_size;
}

bool run_next(tags_bytes *runs, struct event_run *run)
{
    struct stored_run *head = &run->head;
    if (runs->size < sizeof *head) {
        return false;
    }
    memcpy(head, runs->data, sizeof *head);
    size_t size = sizeof *head + texts_size(head) + head->count * sizeof *run->notes;
    if (size > runs->size) {
        return false;
    }
    run->principal = (const char *)runs->data + sizeof *head;
    run->purpose = run->principal + head->principal_size;
    run->detail = run->purpose + head->purpose_size;
    run->notes = (const void *)(run->detail + head->detail_size);
    if (!text_is_closed(run->principal, head->principal_size) ||
        !text_is_closed(run->purpose, head->purpose_size) ||
        !text_is_closed(run->detail, head->detail_size)) {
        return false;
    }
    *runs = (tags_bytes){(const char *)runs->data + size, runs->size - size};
    return true;
}

bool trail_make_room(struct tagkv_trail **trail, size_t more)
{
    size_t size = trail_bytes(*trail).size;
    if (*trail != NULL && size + more <= (*trail)->capacity) {
        return true;
    }
    size_t capacity = 2 * size + more + FIRST_CAPACITY;
    struct tagkv_trail *grown = realloc(*trail, sizeof *grown + capacity);
    if (grown == NULL) {
        return false;
    }
    if (*trail == NULL) {
        *grown = (struct tagkv_trail){0};
    }
    grown->capacity = capacity;
    *trail = grown;
    return true;
}

/* Counts the run's notes as those of the trail's last, if they can be. */
static bool join_last(struct tagkv_trail *trail, const struct event_run *run)
{
    struct stored_run last;
    if (trail->size == 0) {
        return false;
    }
    memcpy(&last, trail->bytes + trail->last, sizeof last);
    const char *texts = (const char *)trail->bytes + trail->last + sizeof last;
    if (memcmp(&last, &run->head, offsetof(struct stored_run, count)) != 0 ||
        last.detail_size > 1 || last.count + run->head.count > MOST_NOTES_IN_A_RUN ||
        memcmp(texts, run->principal, last.principal_size) != 0 ||
        memcmp(texts + last.principal_size, run->purpose, last.purpose_size) != 0) {
        return false;
    }
    last.count += run->head.count;
    memcpy(trail->bytes + trail->last, &last, sizeof last);
    return true;
}

bool trail_add(struct tagkv_trail **trail, const struct event_run *run)
{
    const struct stored_run *head = &run->head;
    size_t notes_size = head->count * sizeof *run->notes;
    if (!trail_make_room(trail, sizeof *head + texts_size(head) + notes_size)) {
        return false;
    }
    struct tagkv_trail *grown = *trail;
    uint8_t *end = grown->bytes + grown->size;
    if (!join_last(grown, run)) {
        grown->last = grown->size;
        end = mempcpy(end, head, sizeof *head);
        end = mempcpy(end, run->principal, head->principal_size);
        end = mempcpy(end, run->purpose, head->purpose_size);
        end = mempcpy(end, run->detail, head->detail_size);
    }
    end = mempcpy(end, run->notes, notes_size);
    grown->size = (size_t)(end - grown->bytes);
    for (size_t i = 0; i < head->count; i++) {
        grown->actions |= ACTION_BIT(action_of(&run->notes[i]));
        grown->has_refusals |= outcome_of(&run->notes[i]) == TAGKV_REFUSED;
    }
    return true;
}

bool trail_append(struct tagkv_trail **trail, const struct tagkv_trail *more)
{
    tags_bytes runs = trail_bytes(more);
    if (runs.size > 0 && !trail_make_room(trail, runs.size)) { /* so that it adds all or none */
        return false;
    }
    for (struct event_run run; run_next(&runs, &run);) {
        trail_add(trail, &run);
    }
    return true;
}

void trail_undo(struct tagkv_trail *trail, size_t size)
{
    tags_bytes runs = trail_bytes(trail);
    for (struct event_run run; runs.size > 0 && trail->size > size && run_next(&runs, &run);) {
        size_t start = (size_t)((const uint8_t *)run.notes - trail->bytes);
        size_t first = size > start ? (size - start) / sizeof *run.notes : 0;
        for (size_t i = first; i < run.head.count; i++) {
            struct stored_note *note = (struct stored_note *)(trail->bytes + start) + i;
            if (outcome_of(note) == TAGKV_DONE && (ACTION_BIT(action_of(note)) & CHANGES) != 0) {
                note->word |= (uint64_t)TAGKV_UNDONE << NOTE_OUTCOME_SHIFT;
            }
        }
    }
}
