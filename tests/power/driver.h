/*
 * A trial is a tree of lives. A life opens the store on one disk, checks it, perhaps works, and
 * closes it. The store may have other files beside it, such as a keyring or a second store, and
 * each meets a power cut in its own way. Meanwhile the disk is copied at some moments, and each
 * copy, after a power cut or a kill, is the disk of a further life. So recovery is cut short just
 * as any other work is.
 */
#ifndef POWER_DRIVER_H
#define POWER_DRIVER_H

#include "workload.h"

struct results {
    size_t images;
    uint64_t fingerprint; /* of the disks that the lives ended with */
};

/* Adds to `results`, or exits if a promise is broken. */
void run_trial(const struct workload *workload, uint64_t seed, struct results *results);

#endif
