#include "pager/readers.h"

#include "base/bits.h"

/* A thread returns to the slot that it had last, which is still in its cache. */
static _Thread_local unsigned usual_slot;

static bool claim(struct readers *readers, unsigned slot, uint64_t version)
{
    unsigned used = atomic_load(&readers->used);
    while (used <= slot && !atomic_compare_exchange_weak(&readers->used, &used, slot + 1)) {
    }
    uint64_t vacant = 0;
    return atomic_compare_exchange_strong(&readers->slots[slot].version, &vacant, version);
}

bool readers_enter(struct readers *readers, unsigned *slot, uint64_t *version)
{
    uint64_t held = atomic_load(&readers->published);
    unsigned index = usual_slot;
    if (!claim(readers, index, held)) {
        for (index = 0; !claim(readers, index, held); index++) {
            if (index == TAGS_MAX_READERS - 1) {
                return false;
            }
        }
        usual_slot = index;
    }
    /* A survey that missed the claim had read `published` first, so it kept what we see now. */
    for (uint64_t now; (now = atomic_load(&readers->published)) != held; held = now) {
        atomic_store(&readers->slots[index].version, now);
    }
    *slot = index;
    *version = held;
    return true;
}

void readers_leave(struct readers *readers, unsigned slot)
{
    atomic_store_explicit(&readers->slots[slot].version, 0, memory_order_release);
}

struct survey readers_survey(struct readers *readers)
{
    uint64_t published = atomic_load(&readers->published);
    struct survey survey = {.published = published, .oldest = published};
    unsigned used = atomic_load(&readers->used);
    for (unsigned slot = 0; slot < used; slot++) {
        uint64_t version = atomic_load(&readers->slots[slot].version);
        survey.count += version != 0;
        if (version != 0 && version < published) {
            survey.oldest = min_u64(survey.oldest, version);
            survey.last_behind = max_u64(survey.last_behind, version);
        }
    }
    return survey;
}
