#include "commit/lease.h"

#include "base/bits.h"
#include "base/error.h"

#define FIRST_LEASE_BYTES (4 * MIB)
#define LARGEST_LEASE_BYTES (1024 * MIB)

/* A new lease waits in the device's queue behind whatever is being synced, so old ones linger. */
#define LINGER_SYNCS 16

void leases_init(struct leases *leases, struct header_file *header)
{
    *leases = (struct leases){.header = header, .ahead = FIRST_LEASE_BYTES};
}

static struct range hull_of(struct range a, struct range b)
{
    return (struct range){min_u64(a.start, b.start), max_u64(a.end, b.end)};
}

/* Widens the lease that has to widen least. */
static void merge(struct leases *leases, struct range range)
{
    struct lease *best = &leases->held[0];
    uint64_t least = UINT64_MAX;
    for (unsigned i = 0; i < leases->count; i++) {
        struct range old = leases->held[i].range;
        struct range hull = hull_of(old, range);
        uint64_t added = (hull.end - hull.start) - (old.end - old.start);
        if (added < least) {
            least = added;
            best = &leases->held[i];
        }
    }
    *best = (struct lease){hull_of(best->range, range), UINT64_MAX};
}

tags_status leases_extend(struct leases *leases, struct range range)
{
    for (unsigned i = leases->count; i-- > 0;) {
        struct lease *lease = &leases->held[i];
        if (range.start >= lease->range.start && range.end <= lease->range.end) {
            lease->ticket = UINT64_MAX;
            leases->recent = lease->range;
            return TAGS_OK;
        }
    }
    TRY(device_health(leases->header->device));
    range.start -= range.start % CHUNK_BYTES;
    range.end = round_up(range.end + leases->ahead, CHUNK_BYTES);
    leases->ahead = min_u64(leases->ahead * 4, LARGEST_LEASE_BYTES);
    unsigned count = leases->count;
    if (count < MAX_LEASES) {
        leases->held[leases->count++] = (struct lease){range, UINT64_MAX};
    } else {
        merge(leases, range);
    }
    struct header *header = header_edit(leases->header);
    header->lease_count = leases->count;
    for (unsigned i = 0; i < leases->count; i++) {
        header->leases[i] = leases->held[i].range;
    }
    tags_status status = header_store(leases->header);
    if (status != TAGS_OK) {
        leases_init(leases, leases->header); /* nothing may be written any more */
    }
    return status;
}

void leases_retire(struct leases *leases, const struct flusher *flusher)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < leases->count; i++) {
        struct lease lease = leases->held[i];
        lease.ticket = min_u64(lease.ticket, flusher->started + LINGER_SYNCS);
        if (lease.ticket > flusher->finished) {
            leases->held[kept++] = lease;
        }
    }
    leases->count = kept;
    leases->recent = (struct range){0};
}
