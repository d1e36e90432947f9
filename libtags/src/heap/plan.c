#include "heap/plan.h"

#include "base/bits.h"
#include "heap/chunks.h"

#include <string.h>

static uint64_t count_live(const struct slab *slab)
{
    return count_bits(slab->live[0]) + count_bits(slab->live[1]);
}

static void count_live_slots(struct view *view, uint64_t *live)
{
    for (uint64_t number = 0; number < chunks_count(view); number++) {
        for (struct chunk chunk = chunk_read(view, number); chunk.slabs != 0;) {
            struct slab slab;
            pager_read(view, chunk.slab_lines + take_bit(&chunk.slabs), &slab);
            live[slab.size_class % SLAB_CLASSES] += count_live(&slab);
        }
    }
}

void plan_full_slabs(struct view *view, struct plan *plan)
{
    uint64_t homeless[SLAB_CLASSES] = {0};
    count_live_slots(view, homeless);
    *plan = (struct plan){.end = UINT64_MAX};
    for (uint64_t number = 0; number < chunks_count(view); number++) {
        uint64_t hints = 0;
        for (struct chunk chunk = chunk_read(view, number); chunk.slabs != 0;) {
            unsigned page = take_bit(&chunk.slabs);
            struct slab slab;
            pager_read(view, chunk.slab_lines + page, &slab);
            uint64_t size_class = slab.size_class % SLAB_CLASSES;
            uint64_t holes = slab_count_free(&slab);
            uint64_t room = holes + count_live(&slab);
            if (homeless[size_class] > 0) {
                homeless[size_class] -= min_u64(room, homeless[size_class]);
                plan->slab_ends[size_class] =
                    slab_tail(&slab, number * CHUNK_BYTES + page * PAGE_BYTES).end;
                hints |= holes > 0 ? HINT_CLASS(size_class) : 0;
            }
        }
        chunk_hint(view, number, hints);
    }
}

void plan_short_file(struct view *view, struct plan *plan)
{
    uint64_t pages = 0;
    for (uint64_t number = 0; number < chunks_count(view); number++) {
        struct chunk chunk = chunk_read(view, number);
        pages += count_bits(~(chunk.free | chunk.dead));
    }
    pages -= pager_word(view, ROOT_POOL, WORD_OF(struct pool_root, spare_pages));
    *plan = (struct plan){.end = round_up(pages * PAGE_BYTES, CHUNK_BYTES), .takes_pages = true};
    for (unsigned size_class = 0; size_class < SLAB_CLASSES; size_class++) {
        plan->slab_ends[size_class] = plan->end;
    }
}

void plan_rewind(struct heap *heap)
{
    slabs_rewind(&heap->slabs);
    heap->buddy.zone = (struct range){0};
    memset(heap->buddy.cursors, 0, sizeof heap->buddy.cursors);
}

bool plan_moves(struct heap *heap, const struct plan *plan, uint64_t offset, uint64_t size,
                uint32_t slab_owner)
{
    uint64_t own_chunk = offset - offset % CHUNK_BYTES;
    if (size <= PAGE_BYTES) {
        unsigned size_class = slab_class_of(size);
        uint64_t end = plan->slab_ends[size_class];
        return offset >= end && slab_aim_below(&heap->slabs, &heap->buddy, size_class, slab_owner,
                                               end, plan->takes_pages ? own_chunk : 0);
    }
    uint64_t page = offset < plan->end ? 0 : buddy_find(&heap->buddy, divide_up(size, PAGE_BYTES));
    return page != 0 && page * PAGE_BYTES < own_chunk;
}
