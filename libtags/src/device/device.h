/* The store's file or block device: opening, mapping, writing and syncing. */
#ifndef TAGS_DEVICE_H
#define TAGS_DEVICE_H

#include "base/format.h"
#include "device/draft.h"
#include "device/prefault.h"
#include "device/stream.h"

#include <tags/tags.h>

#include <stdatomic.h>

/* The most that the kernel dirties, writes back and finds blocks for as one. */
#define FOLIO_BYTES (2 * MIB)

/* A small store gains nothing from huge pages, and would write more. */
#define HUGE_PAGES_FROM (4 * MIB)

struct device {
    char *path;
    char *directory; /* of the file; for a block device, one that will do for scratch files */
    struct draft_file draft;
    int fd;
    int synced_fd; /* O_DSYNC. Its own descriptor, so that it cannot swallow fd's sync errors */
    bool writable;
    bool raw;     /* a block device: it neither grows nor shrinks, and has no holes */
    uint8_t *map; /* never moves: it is mapped at its largest size */
    uint64_t map_size;
    _Atomic uint64_t size;
    uint64_t memory;             /* that the process may fill; 0 until it matters */
    _Atomic uint64_t random_end; /* below this, a fault reads only its own page */
    bool has_grown;
    struct prefault prefault;
    struct stream stream;
    _Atomic bool sparse;         /* some chunk has been `hollow` */
    _Atomic uint64_t *hollow;    /* a bit for each chunk that may have a hole in it */
    pthread_mutex_t hollow_lock; /* keeps those bits true to the file */
    _Atomic int error;           /* of the first write or sync that failed */
};

/* Whether these succeed or not, the device must be closed. */
tags_status device_open(struct device *device, const char *path, bool writable, uint32_t wait_ms);
tags_status device_create(struct device *device, const char *path, uint64_t size, bool allow_raw);
void device_close(struct device *device);

/* Gives a created file its name. TAGS_EXISTS if another has taken it. */
tags_status device_publish(struct device *device);

/* Makes the file's name durable, in case its creator was killed before it could. */
tags_status device_sync_name(struct device *device);

/* Unlinks and zeroes a file. Of a block device, zeroes the first `used` bytes. */
tags_status device_remove(struct device *device, uint64_t used);

/* Lets a read-only opener store to the mapping without changing the file. */
tags_status device_map_privately(struct device *device);

/* For a new mapping; and, by the writer or the opener, with how much of it is in use. */
void device_advise_start(struct device *device);
void device_advise(struct device *device, uint64_t used);

/* Whether the store is too large for memory, so that device_read_ahead is worth a call. */
static inline bool device_outgrows_memory(const struct device *device)
{
    return atomic_load_explicit(&device->random_end, memory_order_relaxed) != 0;
}

/* Starts to read a range, without waiting for it. */
void device_read_ahead(const struct device *device, uint64_t offset, uint64_t size);

/* Takes the faults that the first stores to a range would take, and so dirties it. */
void device_make_writable(const struct device *device, struct range range);

/* Brings what the file has just gained into memory, in folios that are as large as can be. */
void device_populate_new(const struct device *device, struct range range);

tags_status device_grow(struct device *device, uint64_t size);
tags_status device_shrink(struct device *device, uint64_t size);

/* Gives blocks back to the file system if it will take them. That does not overwrite them. */
void device_punch(struct device *device, uint64_t offset, uint64_t size);
void device_note_holes(struct device *device, uint64_t offset, uint64_t size);
bool device_may_have_holes(const struct device *device, struct range range);

/* Allocates blocks again, so that device_write cannot meet a full disk. */
tags_status device_fill(struct device *device, uint64_t offset, uint64_t size);

/* The same for a store through the mapping, which needs blocks for the whole of each folio. */
tags_status device_fill_folios(struct device *device, uint64_t offset, uint64_t size);

/* Fills for the way that *by_call asks for, or failing that for device_write if `can_call`. */
tags_status device_choose_way(struct device *device, uint64_t offset, uint64_t size, bool can_call,
                              bool *by_call);

/*
 * A store through the mapping is fastest, but the kernel then writes back the whole folio, up to
 * 2 MiB. device_write costs a system call and dirties only the blocks that it touches.
 */
tags_status device_write(struct device *device, uint64_t offset, const void *bytes, size_t size);
tags_status device_zero(struct device *device, uint64_t offset, uint64_t size, bool through_map);

/* These make their bytes durable, without waiting for any others. */
tags_status device_write_synced(struct device *device, uint64_t offset, const void *bytes,
                                size_t size);
tags_status device_zero_synced(struct device *device, uint64_t offset, uint64_t size);

/* Has the next sync write these bytes, even if a failed one left them marked as clean. */
void device_rewrite(struct device *device, uint64_t offset, uint64_t size);

tags_status device_sync(struct device *device);

/* Fails once any write or sync has: nothing is known of the file after that. */
tags_status device_health(const struct device *device);

tags_status device_random(const struct device *device, void *bytes, size_t size);

static inline uint64_t device_size(const struct device *device)
{
    return atomic_load_explicit(&device->size, memory_order_relaxed);
}

static inline bool device_holds(const struct device *device, uint64_t offset, uint64_t size)
{
    uint64_t end = device_size(device);
    return offset <= end && size <= end - offset;
}

#endif
