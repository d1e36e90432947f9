/*
 * One file on a disk that can lose power: every version of every page since it was last synced.
 * Versions never change and live in the trial's memory, so a copy of a disk is cheap.
 */
#ifndef POWER_DISK_H
#define POWER_DISK_H

#include "trial.h"

#define SECTOR_BYTES ((size_t)512)
#define PAGE_BYTES (4 * KIB)
#define DISK_BYTES (32 * MIB)
#define DISK_PAGES (DISK_BYTES / PAGE_BYTES)
#define MAX_FILES 5
#define STORE_FILE 0

struct version {
    uint64_t serial; /* rises with time, and is never used twice */
    const struct version *older;
    union {
        const uint8_t *bytes; /* of a page */
        size_t size;          /* of the file */
    };
};

/* The disk holds `durable` or anything newer, or for a page any mixture of those. */
struct history {
    const struct version *newest; /* what the page cache holds */
    const struct version *durable;
    uint64_t abandoned; /* a failed sync left the versions up to this serial marked as clean */
};

struct page {
    struct history history;
    bool allocated;
};

struct disk {
    struct history size;
    char path[48];
    bool named;           /* the file has that name */
    bool name_is_durable; /* in the folder */
    bool link_is_durable; /* in the file's own count of links */
    size_t capacity;      /* in pages: the disk is full when so many are allocated */
    size_t page_count;
    struct page pages[]; /* as many as the file has ever had */
};

/* The files of one folder, each NULL until it is made. The first that is made is the store. */
struct folder_image {
    struct disk *files[MAX_FILES];
};

/* Both have room for DISK_PAGES. */
struct disk *disk_new(void);
struct disk *disk_thaw(const struct disk *frozen);

/* A copy that cannot grow. */
struct disk *disk_freeze(const struct disk *disk);

static inline size_t disk_size(const struct disk *disk)
{
    return disk->size.newest->size;
}

static inline bool history_is_settled(const struct history *history)
{
    return history->newest == history->durable;
}

/* Whether a page has been zeroed whole, and the disk may not know it. */
bool history_is_being_zeroed(const struct history *history);

/* `bytes` are copied; NULL stands for zeroes. */
void history_add_page(struct history *history, const uint8_t *bytes);
void disk_resize(struct disk *disk, size_t size);
size_t disk_allocated(const struct disk *disk);

/* A sync covers the versions up to the serial that was the latest when it began. */
uint64_t disk_latest_serial(void);
void history_end_sync(struct history *history, uint64_t covered, bool worked);
void disk_end_sync(struct disk *disk, uint64_t covered, bool worked);

/* Drops the clean pages from the cache. Those that a failed sync abandoned change. */
void disk_evict(struct disk *disk);

/*
 * Lets a failed sync have written every page in which bytes were zeroed. No later opener can tell
 * that such a page is stale on the disk, so erasure is promised only if the store is closed.
 */
void disk_excuse_zeroing(struct disk *disk);

/* Makes the disk into one of those that a power cut could leave. Returns how, in words. */
const char *disk_cut_power(struct disk *disk);

#endif
