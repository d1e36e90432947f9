#include "cuts.h"

#include "cache.h"
#include "threads.h"

#include <string.h>

#define MAX_KINDS 1024

/* So that a long job, such as a compaction, gets more cuts than a short one. */
#define SYNCS_PER_KIND 8
#define BUSY_KINDS 100

/* The store's roots lie in the first region, and its journal starts in the second. */
#define REGION_PAGES (256 * KIB / PAGE_BYTES)

static struct kind {
    struct cut cut; /* one of the moments of this kind, each with the same chance */
    unsigned shape;
    size_t moments;
} kinds[MAX_KINDS];
static size_t kind_count;
static size_t wanted;
static bool taking;

void cuts_start(size_t new_wanted)
{
    kind_count = 0;
    wanted = new_wanted;
    taking = wanted > 0;
}

void cuts_stop(void)
{
    taking = false;
}

struct cut cut_now(const char *event)
{
    cache_observe();
    struct folder_image folder = {{NULL}};
    for (size_t file = 0; file < MAX_FILES && cache_disk(file) != NULL; file++) {
        folder.files[file] = disk_freeze(cache_disk(file));
    }
    return (struct cut){threads_activity(), event, folder,
                        trial_copy(ledger_promises(), sizeof(struct promises))};
}

/* Roughly what is not yet synced: where, how much, how much zeroing, and the size. */
static unsigned shape_of(const struct disk *disk)
{
    unsigned regions = 0;
    size_t count = 0;
    size_t zeroed = 0;
    for (size_t page = 2; page < disk->page_count; page++) {
        if (!history_is_settled(&disk->pages[page].history)) {
            regions |= page < 2 * REGION_PAGES ? 1U << page / REGION_PAGES : 4;
            count++;
            zeroed += history_is_being_zeroed(&disk->pages[page].history);
        }
    }
    return regions | (count > 16 ? 8U : 0) | (zeroed > 16 ? 16U : 0) |
           (history_is_settled(&disk->size) ? 0 : 32U);
}

/* Of each other file: whether each of its first two pages, and any of the rest, is not yet synced.
 */
static unsigned shape_of_the_others(void)
{
    unsigned shape = 0;
    for (size_t file = STORE_FILE + 1; file < MAX_FILES && cache_disk(file) != NULL; file++) {
        const struct disk *disk = cache_disk(file);
        shape <<= 3;
        for (size_t page = 0; page < disk->page_count; page++) {
            shape |=
                history_is_settled(&disk->pages[page].history) ? 0 : 1U << (page < 2 ? page : 2);
        }
    }
    return shape;
}

static bool is_of_kind(const struct kind *kind, const char *event, unsigned shape)
{
    bool is_full = shape != 0 && kind->moments >= SYNCS_PER_KIND && kind_count < MAX_KINDS / 2;
    return !is_full && kind->shape == shape && strcmp(kind->cut.event, event) == 0 &&
           strcmp(kind->cut.activity, threads_activity()) == 0;
}

/*
 * A power cut just before a sync ends can leave all that an earlier one could. Plain writes and
 * pauses matter only to kills, so their shapes are not told apart.
 */
void cuts_offer(const char *event)
{
    if (!taking || !(cache_disk(STORE_FILE)->named || ledger_promises()->created)) {
        return;
    }
    unsigned shape = 0;
    if (strstr(event, "sync") != NULL) {
        cache_observe();
        shape = shape_of(cache_disk(STORE_FILE)) | shape_of_the_others() << 6;
    }
    struct kind *kind = kinds;
    while (kind < kinds + kind_count && !is_of_kind(kind, event, shape)) {
        kind++;
    }
    if (kind == kinds + kind_count) {
        require(++kind_count < MAX_KINDS, "too many kinds of moment");
        *kind = (struct kind){.shape = shape};
    }
    if (one_in(++kind->moments)) {
        kind->cut = cut_now(event);
    }
}

size_t cuts_choose(const struct cut **cuts)
{
    wanted += kind_count > BUSY_KINDS ? kind_count / 3 : 0;
    struct cut *chosen = trial_take(wanted * sizeof *chosen);
    size_t count = 0;
    while (count < wanted && kind_count > 0) {
        struct kind *kind = &kinds[random_below(kind_count)];
        chosen[count++] = kind->cut;
        *kind = kinds[--kind_count];
    }
    *cuts = chosen;
    return count;
}
