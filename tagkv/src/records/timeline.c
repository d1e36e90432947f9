#include "timeline.h"

static tags_label label_of(const struct annex *annex, unsigned level, uint64_t place)
{
    return annex_label(annex, TIMELINE_LABEL(level, place));
}

static tags_status load(const struct annex *annex, unsigned level, uint64_t place, uint64_t *word)
{
    return leaf_load(annex->group, annex->id, label_of(annex, level, place), "the expiry index",
                     word, sizeof *word, NULL);
}

tags_status timeline_mark(const struct annex *annex, uint64_t tick)
{
    uint64_t before = 0;
    for (unsigned level = 0; level < TIMELINE_LEVELS && before == 0; level++, tick /= 64) {
        TRY(load(annex, level, tick / 64, &before));
        uint64_t word = before | UINT64_C(1) << tick % 64;
        TRY(leaf_put(annex->group, annex->id, label_of(annex, level, tick / 64), 0, &word,
                     sizeof word));
    }
    return TAGS_OK;
}

tags_status timeline_unmark(const struct annex *annex, uint64_t tick)
{
    for (unsigned level = 0; level < TIMELINE_LEVELS; level++, tick /= 64) {
        uint64_t word = 0;
        tags_label label = label_of(annex, level, tick / 64);
        TRY(load(annex, level, tick / 64, &word));
        word &= ~(UINT64_C(1) << tick % 64);
        if (word != 0) {
            return leaf_put(annex->group, annex->id, label, 0, &word, sizeof word);
        }
        TRY(edge_remove(annex->group, annex->id, label));
    }
    return TAGS_OK;
}

/* `at` counts the bits of a level. It climbs while a word has none ahead, and descends at one. */
tags_status timeline_next(const struct annex *annex, uint64_t from, uint64_t *tick)
{
    *tick = NO_TICK;
    uint64_t at = from;
    for (unsigned level = 0; level < TIMELINE_LEVELS && at << (6 * level) < NO_TICK;) {
        uint64_t word = 0;
        TRY(load(annex, level, at / 64, &word));
        word >>= at % 64;
        if (word == 0) {
            at = at / 64 + 1;
            level++;
        } else if (level > 0) {
            at = (at + (uint64_t)__builtin_ctzll(word)) * 64;
            level--;
        } else {
            *tick = at + (uint64_t)__builtin_ctzll(word);
            break;
        }
    }
    return TAGS_OK;
}
