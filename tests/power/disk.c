#include "disk.h"

#include <string.h>

static const uint8_t zeroes[PAGE_BYTES];
static const struct version blank_page = {.bytes = zeroes};
static const struct version empty_file = {.size = 0};
static uint64_t latest_serial;

static size_t bytes_for(size_t page_count)
{
    return sizeof(struct disk) + page_count * sizeof(struct page);
}

static struct history settled_at(const struct version *version)
{
    return (struct history){version, version, 0};
}

struct disk *disk_new(void)
{
    return disk_thaw(&(struct disk){.size = settled_at(&empty_file), .capacity = DISK_PAGES});
}

struct disk *disk_thaw(const struct disk *frozen)
{
    return memcpy(trial_take(bytes_for(DISK_PAGES)), frozen, bytes_for(frozen->page_count));
}

struct disk *disk_freeze(const struct disk *disk)
{
    return trial_copy(disk, bytes_for(disk->page_count));
}

static struct version *add_version(struct history *history)
{
    struct version *version = trial_take(sizeof *version);
    *version = (struct version){.serial = ++latest_serial, .older = history->newest};
    history->newest = version;
    return version;
}

bool history_is_being_zeroed(const struct history *history)
{
    return history->newest->bytes == zeroes && history->durable->bytes != zeroes;
}

void history_add_page(struct history *history, const uint8_t *bytes)
{
    bool blank = bytes == NULL || memcmp(bytes, zeroes, PAGE_BYTES) == 0;
    add_version(history)->bytes = blank ? zeroes : trial_copy(bytes, PAGE_BYTES);
}

void disk_resize(struct disk *disk, size_t size)
{
    add_version(&disk->size)->size = size;
    while (disk->page_count * PAGE_BYTES < size) {
        disk->pages[disk->page_count++] = (struct page){settled_at(&blank_page), false};
    }
}

size_t disk_allocated(const struct disk *disk)
{
    size_t count = 0;
    for (size_t i = 0; i < disk->page_count; i++) {
        count += disk->pages[i].allocated;
    }
    return count;
}

uint64_t disk_latest_serial(void)
{
    return latest_serial;
}

void history_end_sync(struct history *history, uint64_t covered, bool worked)
{
    const struct version *version = history->newest;
    while (version != history->durable && version->serial > covered) {
        version = version->older;
    }
    if (!worked) {
        history->abandoned = covered;
    } else if (version != history->durable && version->serial > history->abandoned) {
        history->durable = version;
    }
}

void disk_end_sync(struct disk *disk, uint64_t covered, bool worked)
{
    if (worked) {
        history_end_sync(&disk->size, covered, true);
    }
    for (size_t i = 0; i < disk->page_count; i++) {
        history_end_sync(&disk->pages[i].history, covered, worked);
    }
}

/* ---- Power cuts ---- */

enum fate {
    LOST,
    KEPT,
    ANY_VERSION,
    TORN_BETWEEN_SECTORS,
    TORN_WITHIN_SECTORS,
    FATES,
};

/* Most pages share one fate, since recovery gets far only if nearly all of a commit arrives. */
static const struct style {
    const char *description;
    enum fate usual;
    size_t exceptions; /* about so many pages meet some other fate */
    bool by_runs;      /* each run of neighbouring pages is instead lost or kept as one */
} styles[] = {
    {"all unsynced writes lost", LOST, 0, false},
    {"all unsynced writes kept", KEPT, 0, false},
    {"a few unsynced writes kept", LOST, 3, false},
    {"an unsynced write lost or torn", KEPT, 1, false},
    {"a few unsynced writes lost or torn", KEPT, 3, false},
    {"many unsynced writes lost or torn", KEPT, 16, false},
    {"runs of pages reordered", KEPT, 0, true},
    {"runs of pages reordered, and a page torn", KEPT, 1, true},
    {"pages reordered", ANY_VERSION, 0, false},
    {"sectors reordered", TORN_BETWEEN_SECTORS, 0, false},
    {"sectors torn", TORN_WITHIN_SECTORS, 0, false},
};

static const struct version *any_version(const struct history *history)
{
    size_t count = 1;
    for (const struct version *at = history->newest; at != history->durable; at = at->older) {
        count++;
    }
    const struct version *version = history->newest;
    for (size_t steps = random_below(count); steps > 0; steps--) {
        version = version->older;
    }
    return version;
}

static void tear(struct history *history, bool within_sectors)
{
    uint8_t bytes[PAGE_BYTES];
    size_t longest = one_in(4) ? 24 : SECTOR_BYTES;
    for (size_t at = 0, length = 0; at < PAGE_BYTES; at += length) {
        length = within_sectors ? random_between(1, longest) : SECTOR_BYTES;
        length = length < PAGE_BYTES - at ? length : PAGE_BYTES - at;
        memcpy(bytes + at, any_version(history)->bytes + at, length);
    }
    history_add_page(history, bytes);
}

static void meet_fate(struct history *history, enum fate fate)
{
    if (fate == LOST) {
        history->newest = history->durable;
    } else if (fate == ANY_VERSION) {
        history->newest = any_version(history);
    } else if (fate != KEPT) {
        tear(history, fate == TORN_WITHIN_SECTORS);
    }
    *history = settled_at(history->newest);
}

/* The size is on its own: it can fall behind data that arrived, or run ahead of data that did not.
 */
static void settle_size(struct disk *disk, enum fate fate)
{
    size_t pages_before = disk_size(disk) / PAGE_BYTES;
    meet_fate(&disk->size, fate);
    disk->page_count = (disk_size(disk) + PAGE_BYTES - 1) / PAGE_BYTES;
    for (size_t i = pages_before; i < disk->page_count; i++) {
        disk->pages[i].allocated = true; /* their truncation was lost */
    }
}

static void clear_past_the_end(struct disk *disk)
{
    uint8_t bytes[PAGE_BYTES] = {0};
    if (disk_size(disk) % PAGE_BYTES != 0) {
        struct history *last = &disk->pages[disk->page_count - 1].history;
        memcpy(bytes, last->newest->bytes, disk_size(disk) % PAGE_BYTES);
        history_add_page(last, bytes);
        *last = settled_at(last->newest);
    }
}

const char *disk_cut_power(struct disk *disk)
{
    const struct style *style = &styles[random_below(COUNT(styles))];
    disk->named &= (disk->name_is_durable && disk->link_is_durable) || one_in(2);
    disk->name_is_durable = disk->named;
    disk->link_is_durable = disk->named;
    settle_size(disk, style->usual == KEPT && !one_in(4) ? KEPT : ANY_VERSION);
    size_t unsettled = 1;
    for (size_t i = 0; i < disk->page_count; i++) {
        unsettled += !history_is_settled(&disk->pages[i].history);
    }
    enum fate usual = style->usual;
    for (size_t i = 0; i < disk->page_count; i++) {
        struct history *history = &disk->pages[i].history;
        if (!history_is_settled(history)) {
            bool exception = random_below(unsettled) < style->exceptions;
            meet_fate(history, exception ? (enum fate)random_below(FATES) : usual);
        } else if (style->by_runs) {
            usual = one_in(2) ? LOST : KEPT;
        }
    }
    clear_past_the_end(disk);
    return style->description;
}

/* ---- After a failed sync ---- */

static bool is_abandoned(const struct history *history)
{
    return !history_is_settled(history) && history->newest->serial <= history->abandoned;
}

void disk_evict(struct disk *disk)
{
    for (size_t i = 0; i < disk->page_count; i++) {
        if (is_abandoned(&disk->pages[i].history)) {
            meet_fate(&disk->pages[i].history, (enum fate)random_below(FATES));
        }
    }
}

static bool has_zeroed_bytes(const struct history *history)
{
    for (const struct version *at = history->newest; at != history->durable;) {
        at = at->older;
        for (size_t i = 0; i < PAGE_BYTES; i++) {
            if (at->bytes[i] != 0 && history->newest->bytes[i] == 0) {
                return true;
            }
        }
    }
    return false;
}

void disk_excuse_zeroing(struct disk *disk)
{
    for (size_t i = 0; i < disk->page_count; i++) {
        struct history *history = &disk->pages[i].history;
        if (is_abandoned(history) && has_zeroed_bytes(history)) {
            meet_fate(history, KEPT);
        }
    }
}
