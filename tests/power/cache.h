/*
 * The page cache of the files that are in use: real memory, which the library maps. A writer's
 * mapping is write-protected after each sync, as the kernel's is, so every page that it stores to
 * is noticed, even if the store changes nothing.
 */
#ifndef POWER_CACHE_H
#define POWER_CACHE_H

#include "disk.h"

/* Twice the disk, as the library asks. */
#define WINDOW_BYTES (2 * DISK_BYTES)

/* Puts a disk in use as the file of this number. NULL stands for no file. */
void cache_load(size_t file, struct disk *loaded);
struct disk *cache_disk(size_t file);

/* A real file with the cache's contents, and the writer's mapping of it. */
int cache_descriptor(size_t file);
uint8_t *cache_window(size_t file);
const uint8_t *cache_bytes(size_t file);

/* The file in whose window an address lies, or MAX_FILES. */
size_t cache_file_at(const void *address);

/* Gives a new version to each page, of any file, that has changed through the mapping. */
void cache_observe(void);

/* Observes, and write-protects the mapping again. Call it after a change of size too. */
void cache_protect(size_t file);

void cache_write(size_t file, size_t offset, const uint8_t *source, size_t size);

/* For a page that is punched or cut off. */
void cache_discard(size_t file, size_t page);

/* Fails if the cache differs from the disks' account: then a call is missing from calls.c. */
void cache_audit(void);

#endif
