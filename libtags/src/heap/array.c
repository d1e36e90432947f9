#include "heap/array.h"

#include "heap/pool.h"
#include "heap/shift.h"

/* Which child of a page at `height` leads to `index`. Spelled out, to divide by constants. */
static inline uint64_t child_of(uint64_t index, unsigned height)
{
    uint64_t page = index / PAGE_LINES;
    if (height == 1) {
        return page % FAN_OUT;
    }
    return (height == 2 ? page / FAN_OUT : page / FAN_OUT / FAN_OUT) % FAN_OUT;
}

uint64_t array_line(struct view *view, uint64_t array, uint64_t index)
{
    uint64_t page = array >> HEIGHT_BITS;
#pragma GCC unroll 3
    for (unsigned height = MAX_HEIGHT; height > 0; height--) {
        if (height <= height_of(array)) {
            page = pager_word(view, page, child_of(index, height));
        }
    }
    return page + index % PAGE_LINES;
}

uint64_t array_extend(struct view *view, uint64_t *array, uint64_t index)
{
    uint64_t grown = *array != 0 ? *array : pool_alloc(view, PAGE_ORDER) << HEIGHT_BITS;
    while (index >= capacity_of(grown) && height_of(grown) < MAX_HEIGHT) {
        uint64_t top = pool_alloc(view, PAGE_ORDER);
        *pager_edit_word(view, top, 0) = grown >> HEIGHT_BITS;
        grown = top << HEIGHT_BITS | (height_of(grown) + 1);
    }
    *array = grown;
    uint64_t page = grown >> HEIGHT_BITS;
    for (unsigned height = height_of(grown); height > 0; height--) {
        uint64_t child = pager_word(view, page, child_of(index, height));
        if (child == 0) {
            child = pool_alloc(view, PAGE_ORDER);
            *pager_edit_word(view, page, child_of(index, height)) = child;
        }
        page = child;
    }
    return page + index % PAGE_LINES;
}

/* The array stays whole throughout, since moving a page of the heap's map may edit that map. */
uint64_t array_shift(struct shift *shift, uint64_t array)
{
    uint64_t page = array >> HEIGHT_BITS;
    unsigned height = height_of(array);
    for (uint64_t i = 0; height > 0 && i < FAN_OUT; i++) {
        uint64_t child = pager_word(shift->view, page, i);
        uint64_t moved =
            child == 0 ? 0 : array_shift(shift, child << HEIGHT_BITS | (height - 1)) >> HEIGHT_BITS;
        if (moved != child) {
            *pager_edit_word(shift->view, page, i) = moved;
        }
    }
    return shift_run(shift, page, PAGE_ORDER) << HEIGHT_BITS | height;
}

void array_free(struct view *view, uint64_t array)
{
    uint64_t page = array >> HEIGHT_BITS;
    for (uint64_t i = 0; height_of(array) > 0 && i < FAN_OUT; i++) {
        uint64_t child = pager_word(view, page, i);
        if (child != 0) {
            array_free(view, child << HEIGHT_BITS | (height_of(array) - 1));
        }
    }
    pool_free(view, page, PAGE_ORDER);
}
