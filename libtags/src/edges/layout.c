#include "edges/layout.h"

#include "edges/segment.h"
#include "heap/pool.h"

uint64_t layout_start(struct heap *heap, uint64_t entries, struct table_layout *layout)
{
    *layout = (struct table_layout){.end = TABLE_HASH_END};
    if (entries == 0 || !heap_reserve_lines(heap, 0)) {
        return 0;
    }
    unsigned log = 0;
    while (entries > ROOM(log) && log < TABLE_HASH_BITS) {
        log++;
    }
    if (log <= RUN_ORDER) {
        return pack(pool_alloc(&heap->view, log), log);
    }
    uint64_t directory = 0;
    *layout = (struct table_layout){.depth = log - RUN_ORDER};
    directory_extend(heap, &directory, layout->depth);
    return pack(directory, log);
}

void layout_extend(struct heap *heap, uint64_t table, struct table_layout *layout)
{
    if (!heap_reserve_lines(heap, 0)) {
        layout->end = TABLE_HASH_END;
        return;
    }
    struct segment segment = {pool_alloc(&heap->view, RUN_ORDER), RUN_ORDER, layout->depth};
    segment_enter(&heap->view, table, layout->end, &segment);
    layout->end += bit(TABLE_HASH_BITS - layout->depth);
}
