/*
 * For compaction: moving lines towards the start of the file, and returning the chunks that they
 * leave. A shift lasts for one group. Meanwhile it holds the free runs that lie past its end, so
 * that the pool can give out only those below.
 */
#ifndef TAGS_SHIFT_H
#define TAGS_SHIFT_H

#include "pager/pager.h"

struct free_run {
    uint64_t line;
    unsigned order;
};

struct shift {
    struct view *view;
    uint64_t end_line;
    struct free_run *held;
    size_t count;
    size_t capacity;
};

/* Nothing else may use the pool until shift_finish, which must follow even a failure. */
void shift_start(struct shift *shift, struct view *view, uint64_t end_offset);
void shift_finish(struct shift *shift);

/* Copies a run that lies past the end to a lower place, if there is one. Returns where it is. */
uint64_t shift_run(struct shift *shift, uint64_t line, unsigned order);

/* Does so for the array that is word `index` of the lines at `line`; and for the heap's map. */
void shift_array_at(struct shift *shift, uint64_t line, uint64_t index);
void shift_heap_map(struct shift *shift);

/*
 * Hands the pool's unused chunks to the eraser. The journal must be empty, and the group must not
 * have used the pool: replaying a change to one of their lines could destroy a later node.
 */
void shift_return_chunks(struct view *view);

#endif
