/* The header: the one place where a store says what is durable. It is kept twice. */
#ifndef TAGS_HEADER_H
#define TAGS_HEADER_H

#include "base/format.h"
#include "device/device.h"

#include <pthread.h>

struct header_file {
    struct device *device;
    pthread_mutex_t lock;
    uint64_t loaded_copy; /* written last, since the other may not be sound */
    struct header now;    /* `application`, `seed`, `secret` and `keyring` need no lock */
};

/* Fills in the header of a new store, without writing it. */
tags_status header_format(struct header_file *file, struct device *device, const char *application);

/* Takes the newer of the sound copies. `application` may be NULL. */
tags_status header_load(struct header_file *file, struct device *device, const char *application);

/* Before a writer's first change. After a kill, the loaded copy may be in the page cache only. */
tags_status header_settle(struct header_file *file);

/* Locks the header for changes. header_store makes them durable, and unlocks it. */
struct header *header_edit(struct header_file *file);
tags_status header_store(struct header_file *file);

/* Records that the journal is durable up to `sequence`, unless that is known already. */
tags_status header_mark_durable(struct header_file *file, uint64_t sequence);

#endif
