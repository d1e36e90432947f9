/*
 * The kernel clears each page of a growing file when it is first touched. A short-lived thread
 * touches them ahead of the writer, so that another core does that work.
 */
#ifndef TAGS_PREFAULT_H
#define TAGS_PREFAULT_H

#include "base/format.h"

#include <pthread.h>
#include <stdbool.h>

struct device;

struct prefault {
    bool running;
    pthread_t thread;
    const struct device *device;
    struct range range;
};

/* Only a hint: it does nothing if it cannot. */
void prefault_start(struct prefault *prefault, const struct device *device, struct range range);
void prefault_finish(struct prefault *prefault);

#endif
