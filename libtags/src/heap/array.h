/*
 * Growable arrays of lines, as radix trees of pool pages. An array is one word, the first line of
 * its top page above its height, and 0 when empty.
 */
#ifndef TAGS_ARRAY_H
#define TAGS_ARRAY_H

#include "pager/pager.h"

#define HEIGHT_BITS 2
#define MAX_HEIGHT 3
#define FAN_OUT (PAGE_LINES * LINE_WORDS)

static inline unsigned height_of(uint64_t array)
{
    return array & MAX_HEIGHT;
}

static inline uint64_t capacity_of(uint64_t array)
{
    uint64_t lines = PAGE_LINES;
    for (unsigned height = height_of(array); height > 0; height--) {
        lines *= FAN_OUT;
    }
    return lines;
}

uint64_t array_line(struct view *view, uint64_t array, uint64_t index);

/* Like array_line, but adds a page of zeroes where there is none. */
uint64_t array_extend(struct view *view, uint64_t *array, uint64_t index);

void array_free(struct view *view, uint64_t array);

/* Moves the array's pages with shift_run, and returns the array. */
struct shift;
uint64_t array_shift(struct shift *shift, uint64_t array);

/* The same array, seen as words. */
static inline uint64_t array_word(struct view *view, uint64_t array, uint64_t index)
{
    return pager_word(view, array_line(view, array, index / LINE_WORDS), index % LINE_WORDS);
}

static inline uint64_t *array_edit_word(struct view *view, uint64_t array, uint64_t index)
{
    return pager_edit_word(view, array_line(view, array, index / LINE_WORDS), index % LINE_WORDS);
}

#endif
