/*
 * Leases. A node can reach the disk although its commit never does, so nothing is written to free
 * space until the header durably names a range around it. Recovery zeroes what is free in those.
 */
#ifndef TAGS_LEASE_H
#define TAGS_LEASE_H

#include "commit/flush.h"
#include "commit/header.h"

struct lease {
    struct range range;
    uint64_t ticket; /* a sync after its last use, or UINT64_MAX if that is not known yet */
};

struct leases {
    struct header_file *header;
    struct range recent; /* of a lease that is known to be in use */
    uint64_t ahead;      /* how much to lease next; it grows, so that syncs for it stay rare */
    unsigned count;
    struct lease held[MAX_LEASES];
};

void leases_init(struct leases *leases, struct header_file *header);
tags_status leases_extend(struct leases *leases, struct range range);

static inline tags_status leases_cover(struct leases *leases, struct range range)
{
    bool covered = range.start >= leases->recent.start && range.end <= leases->recent.end;
    return covered ? TAGS_OK : leases_extend(leases, range);
}

/* Between groups: forgets leases whose writes are all durable. The header follows later. */
void leases_retire(struct leases *leases, const struct flusher *flusher);

#endif
