/*
 * The kernel clears each page of a growing file when it is first touched. A short-lived thread
 * touches them ahead of the writer, so that another core does that work.
 */
#ifndef TAGS_PREFAULT_H
#define TAGS_PREFAULT_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

struct prefault {
    bool running;
    pthread_t thread;
    uint8_t *start;
    uint64_t size;
};

/* Only a hint: it does nothing if it cannot. */
void prefault_start(struct prefault *prefault, uint8_t *start, uint64_t size);
void prefault_finish(struct prefault *prefault);

#endif
