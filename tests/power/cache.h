/*
 * The page cache of the disk that is in use: real memory, which the library maps. A writer's
 * mapping is write-protected after each sync, as the kernel's is, so every page that it stores to
 * is noticed, even if the store changes nothing.
 */
#ifndef POWER_CACHE_H
#define POWER_CACHE_H

#include "disk.h"

/* Twice the disk, as the library asks. */
#define WINDOW_BYTES (2 * DISK_BYTES)

/* Makes this the disk in use. The rest of this header acts on it. */
void cache_load(struct disk *loaded);
struct disk *cache_disk(void);

/* A real file with the cache's contents, and the writer's mapping of it. */
int cache_descriptor(void);
uint8_t *cache_window(void);
const uint8_t *cache_bytes(void);

/* Gives a new version to each page that has changed through the mapping. */
void cache_observe(void);

/* Observes, and write-protects the mapping again. Call it after a change of size too. */
void cache_protect(void);

void cache_write(size_t offset, const uint8_t *source, size_t size);

/* For a page that is punched or cut off. */
void cache_discard(size_t page);

/* Fails if the cache differs from the disk's account: then a call is missing from calls.c. */
void cache_audit(void);

#endif
