#include "commit/erase.h"

#include "base/bits.h"
#include "base/error.h"
#include "heap/chunks.h"

#include <errno.h>
#include <stdlib.h>

#define HARVEST_LIMIT (UINT64_C(1) << 19)
#define DENSE_RUNS 48 /* in a folio: enough to be worth dirtying all of it */

static bool make_room(struct harvest *harvest)
{
    if (harvest->count + CELLS_PER_CHUNK <= harvest->capacity) {
        return true;
    }
    size_t capacity = harvest->capacity * 2 + CELLS_PER_CHUNK;
    struct cells *cells = realloc(harvest->cells, capacity * sizeof *cells);
    if (cells != NULL) {
        harvest->cells = cells;
        harvest->capacity = capacity;
    }
    return cells != NULL;
}

tags_status erase_gather(struct flusher *flusher, struct harvest *harvest, uint64_t *from)
{
    struct pager *pager = flusher->pager;
    harvest->oldest = undo_pin(&pager->undo, &pager->readers);
    harvest->count = 0;
    struct view view = {.pager = pager, .version = flusher_appended(flusher).version};
    struct heap_usage usage;
    pager_read(&view, ROOT_USAGE, &usage);
    harvest->dead_bytes = usage.dead_bytes;
    while ((*from = chunks_find(&view, HINT_DEAD, *from)) != NO_CHUNK &&
           harvest->count < HARVEST_LIMIT) {
        if (!make_room(harvest)) {
            view_fail(&view, fail_system(ENOMEM, pager->device->path, "erase"));
            break;
        }
        harvest->count +=
            heap_list_dead(&view, (*from)++, harvest->oldest, harvest->cells + harvest->count);
    }
    undo_unpin(&pager->undo);
    harvest->bytes = 0;
    for (size_t i = 0; i < harvest->count; i++) {
        harvest->bytes += cells_bytes(&harvest->cells[i]);
    }
    return view.status;
}

static tags_status zero_cells(struct device *device, struct cells cells, bool through_map)
{
    for (struct range run; !cells.stained && cells_take_run(&cells, &run);) {
        if (run.end > device_size(device)) {
            return fail_damaged(device->path, "map of the space", run.start);
        }
        TRY(device_zero(device, run.start, run.end - run.start, through_map));
    }
    return TAGS_OK;
}

static unsigned count_runs(const struct cells *cells)
{
    return count_bits(cells->mask[0] & ~(cells->mask[0] << 1)) +
           count_bits(cells->mask[1] & ~(cells->mask[1] << 1));
}

tags_status erase_zero(struct flusher *flusher, const struct harvest *harvest, bool in_slices)
{
    uint64_t unsynced = 0; /* roughly what a sync would write */
    for (size_t first = 0, end = 0; first < harvest->count; first = end) {
        uint64_t folio = harvest->cells[first].offset / FOLIO_BYTES;
        uint64_t runs = 0;
        for (; end < harvest->count && harvest->cells[end].offset / FOLIO_BYTES == folio; end++) {
            runs += harvest->cells[end].stained ? 0 : count_runs(&harvest->cells[end]);
        }
        if (in_slices && unsynced >= FOLIO_BYTES) {
            TRY(flusher_sync(flusher));
            unsynced = 0;
        }
        for (size_t i = first; i < end; i++) {
            TRY(zero_cells(flusher->pager->device, harvest->cells[i], runs >= DENSE_RUNS));
            unsynced += harvest->cells[i].stained ? 0 : cells_bytes(&harvest->cells[i]);
        }
        unsynced += runs >= DENSE_RUNS ? FOLIO_BYTES : runs * PAGE_BYTES;
    }
    return TAGS_OK;
}

tags_status erase_strays(struct view *view, struct range lease)
{
    struct device *device = view->pager->device;
    uint64_t end = min_u64(lease.end, device_size(device));
    for (uint64_t number = lease.start / CHUNK_BYTES; number * CHUNK_BYTES < end; number++) {
        struct cells cells[CELLS_PER_CHUNK];
        size_t count = heap_list_free(view, number, cells);
        TRY(view->status);
        for (size_t i = 0; i < count; i++) {
            for (struct range run; cells_take_run(&cells[i], &run) && run.start < end;) {
                uint64_t size = min_u64(run.end, end) - run.start;
                if (!is_zero(device->map + run.start, size)) {
                    TRY(device_zero(device, run.start, size, true));
                }
            }
        }
    }
    return TAGS_OK;
}
