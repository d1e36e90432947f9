/*
 * Choosing the moments at which to crash. Moments are sorted into kinds, and each kind is as
 * likely as any other, so that one checkpoint is not drowned by a thousand commits.
 */
#ifndef POWER_CUTS_H
#define POWER_CUTS_H

#include "disk.h"
#include "ledger.h"

/* The files and the promises as they were at one moment. */
struct cut {
    const char *activity;
    const char *event;
    struct folder_image folder; /* frozen */
    const struct promises *promises;
};

/* Forgets the moments so far. `wanted` of those to come are chosen, or more if they are many. */
void cuts_start(size_t wanted);
void cuts_offer(const char *event);
void cuts_stop(void);
size_t cuts_choose(const struct cut **cuts);

struct cut cut_now(const char *event);

#endif
