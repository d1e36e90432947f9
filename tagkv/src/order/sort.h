/* Puts marks in the order of their keys, in 16 bytes of memory for each. */
#ifndef TAGKV_ORDER_SORT_H
#define TAGKV_ORDER_SORT_H

#include "mark.h"

/* The caller frees `marks`, whether or not a call fails. */
struct run {
    struct mark *marks;
    size_t count;
};

tags_status run_allocate(struct run *run, size_t capacity);

/* Sorts in place, and leaves out dead and repeated marks. */
tags_status sort_marks(const struct order *order, struct run *run);

/* Makes the sorted run of all of the namespace's keys. */
tags_status sort_namespace(const struct order *order, struct run *run);

#endif
