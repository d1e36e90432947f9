#include "heap/shift.h"

#include "base/bits.h"
#include "base/error.h"
#include "heap/array.h"
#include "heap/buddy.h"
#include "heap/chunks.h"
#include "heap/pool.h"

#include <errno.h>
#include <stdlib.h>

#define CHUNK_LINES (CHUNK_PAGES * PAGE_LINES)
#define CHUNK_RUNS (CHUNK_LINES / RUN_LINES)

static void hold(struct shift *shift, uint64_t line, unsigned order)
{
    if (shift->count == shift->capacity) {
        size_t capacity = shift->capacity * 2 + CHUNK_RUNS;
        struct free_run *held = realloc(shift->held, capacity * sizeof *held);
        if (held == NULL) {
            view_fail(shift->view,
                      fail_system(ENOMEM, shift->view->pager->device->path, "compact"));
            return;
        }
        shift->held = held;
        shift->capacity = capacity;
    }
    shift->held[shift->count++] = (struct free_run){line, order};
}

static int by_line(const void *a, const void *b)
{
    const struct free_run *left = a;
    const struct free_run *right = b;
    return compare_u64(left->line, right->line);
}

static bool are_buddies(struct free_run low, struct free_run high)
{
    return low.order == high.order && low.order < RUN_ORDER &&
           (low.line ^ high.line) == bit(low.order);
}

static void sort_and_merge(struct shift *shift)
{
    struct free_run *held = shift->held;
    size_t count = 0;
    if (shift->count > 0) {
        qsort(held, shift->count, sizeof *held, by_line);
    }
    for (size_t i = 0; i < shift->count; i++) {
        held[count++] = held[i];
        for (; count > 1 && are_buddies(held[count - 2], held[count - 1]); count--) {
            held[count - 2].order++;
        }
    }
    shift->count = count;
}

/* Takes every free run from the pool, without editing any of them. */
static void hold_all(struct shift *shift)
{
    struct view *view = shift->view;
    uint64_t most = device_size(view->pager->device) / LINE_BYTES;
    for (unsigned order = 0; order <= RUN_ORDER; order++) {
        for (uint64_t line; view->status == TAGS_OK && (line = pool_take(view, order)) != 0;) {
            hold(shift, line, order);
            if (shift->count > most) { /* a list with a loop */
                view_damaged(view, "list of free lines", line * LINE_BYTES);
            }
        }
    }
    sort_and_merge(shift);
}

/* The last goes back first, so that the pool gives out the lowest first. */
static void give_back(const struct shift *shift, size_t first, size_t end)
{
    while (end-- > first) {
        pool_free(shift->view, shift->held[end].line, shift->held[end].order);
    }
}

void shift_start(struct shift *shift, struct view *view, uint64_t end_offset)
{
    *shift = (struct shift){.view = view, .end_line = end_offset / LINE_BYTES};
    hold_all(shift);
    size_t low = 0;
    while (low < shift->count && shift->held[low].line < shift->end_line) {
        low++;
    }
    give_back(shift, 0, low);
    shift->count -= low;
    for (size_t i = 0; i < shift->count; i++) {
        shift->held[i] = shift->held[low + i];
    }
}

void shift_finish(struct shift *shift)
{
    hold_all(shift);
    give_back(shift, 0, shift->count);
    free(shift->held);
}

uint64_t shift_run(struct shift *shift, uint64_t line, unsigned order)
{
    struct view *view = shift->view;
    if (line < shift->end_line || view->status != TAGS_OK ||
        !(pool_has(view, order) || buddy_stock_pool_below(view, line * LINE_BYTES))) {
        return line;
    }
    uint64_t moved = pool_alloc(view, order);
    for (uint64_t i = 0; i < bit(order); i++) {
        pager_read(view, line + i, pager_edit(view, moved + i));
    }
    hold(shift, line, order);
    return moved;
}

void shift_array_at(struct shift *shift, uint64_t line, uint64_t index)
{
    uint64_t array = pager_word(shift->view, line, index);
    uint64_t moved = array == 0 ? 0 : array_shift(shift, array);
    if (moved != array) {
        *pager_edit_word(shift->view, line, index) = moved;
    }
}

void shift_heap_map(struct shift *shift)
{
    struct view *view = shift->view;
    shift_array_at(shift, ROOT_HEAP, WORD_OF(struct heap_root, chunk_array));
    for (unsigned level = 0; level < SUMMARY_LEVELS; level++) {
        shift_array_at(shift, ROOT_SUMMARY, level);
    }
    for (uint64_t number = 0; number < chunks_count(view); number++) {
        uint64_t lines = chunk_read(view, number).slab_lines;
        uint64_t moved = shift_run(shift, lines, PAGE_ORDER);
        if (moved != lines) {
            chunk_edit(view, number)->slab_lines = moved;
        }
    }
}

static bool starts_free_chunk(const struct shift *shift, size_t first)
{
    uint64_t line = shift->held[first].line;
    bool whole = line % CHUNK_LINES == 0 && first + CHUNK_RUNS <= shift->count;
    for (size_t i = 0; whole && i < CHUNK_RUNS; i++) {
        struct free_run run = shift->held[first + i];
        whole = run.order == RUN_ORDER && run.line == line + i * RUN_LINES;
    }
    return whole;
}

void shift_return_chunks(struct view *view)
{
    struct shift shift = {.view = view};
    hold_all(&shift);
    size_t kept = 0;
    for (size_t i = 0; i < shift.count;) {
        if (starts_free_chunk(&shift, i)) {
            buddy_retire(view, shift.held[i].line / PAGE_LINES, CHUNK_PAGES, true);
            ((struct pool_root *)pager_edit(view, ROOT_POOL))->total_pages -= CHUNK_PAGES;
            i += CHUNK_RUNS;
        } else {
            shift.held[kept++] = shift.held[i++];
        }
    }
    give_back(&shift, 0, kept);
    free(shift.held);
}
