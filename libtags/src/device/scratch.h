/*
 * The writer's working memory, in blocks. Up to a budget it is anonymous; past that it comes from
 * a nameless file beside the store, which the kernel can page out. That is what bounds the memory
 * of a group of any size. It never holds a node's bytes or a label.
 *
 * Blocks stay mapped until the end, so a reader that races with their reuse cannot fault.
 */
#ifndef TAGS_SCRATCH_H
#define TAGS_SCRATCH_H

#include "base/format.h"

#include <stdbool.h>
#include <stddef.h>

#define SCRATCH_BLOCK_BYTES (64 * KIB)
#ifndef SCRATCH_BUDGET
#define SCRATCH_BUDGET (224 * MIB)
#endif

struct scratch {
    const char *directory;
    uint64_t budget;
    int fd; /* of the nameless file, or -1 */
    uint64_t file_size;
    uint64_t total;
    struct arena *arenas; /* newest first */
    void *free_blocks;    /* linked through their first word */
};

void scratch_init(struct scratch *scratch, const char *directory);
void scratch_destroy(struct scratch *scratch);

/* NULL if there is no memory. */
void *scratch_take(struct scratch *scratch);
void scratch_give(struct scratch *scratch, void *block);

static inline bool scratch_over_budget(const struct scratch *scratch)
{
    return scratch->total >= scratch->budget;
}

#endif
