/*
 * Order for the headings of expiry, which hashed edges do not give. Time is cut into ticks, and a
 * tree of 64-bit words has a bit for each tick that has a heading, and for each word that has a
 * bit. A bit may outlast its reason, since clearing it takes room that a full disk may not have.
 *
 * A heading for each of many scattered times would cost more than the records. So a record is filed
 * at the coarsest *grain* that has room: under the first tick of the 131 or the 2 seconds in which
 * it expires, until that has MOST_EARLY references, and only then under its own. Those few are all
 * that is ever looked at before its time.
 */
#ifndef TAGKV_RECORDS_TIMELINE_H
#define TAGKV_RECORDS_TIMELINE_H

#include "annex.h"

enum {
    TICK_MS = 32,
    TIMELINE_LEVELS = 7,
    COARSEST_GRAIN = 2,
    MOST_EARLY = 128
};

/* Some 4,000 years on. All that expires later shares the tick before it. */
#define NO_TICK (UINT64_C(1) << (6 * TIMELINE_LEVELS))

static inline uint64_t tick_of(uint64_t time_ms)
{
    return time_ms / TICK_MS < NO_TICK ? time_ms / TICK_MS : NO_TICK - 1;
}

static inline uint64_t tick_at_grain(uint64_t time_ms, unsigned grain)
{
    return tick_of(time_ms) >> (6 * grain) << (6 * grain);
}

tags_status timeline_mark(const struct annex *annex, uint64_t tick);
tags_status timeline_unmark(const struct annex *annex, uint64_t tick);

/* Finds the first marked tick from `from` on, or NO_TICK. */
tags_status timeline_next(const struct annex *annex, uint64_t from, uint64_t *tick);

#endif
