#include "crypto/secret.h"

#include "base/bits.h"
#include "base/error.h"
#include "base/format.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define ENTROPY_BYTES 256 /* the most that getentropy gives */
#define BLOCK_BYTES (2 * MIB)
#define SPARE_BLOCKS 2

struct arena_block {
    struct arena_block *below;
    size_t size;   /* with this head */
    uint64_t base; /* the arena's height at `bytes` */
    size_t used;
    _Alignas(64) uint8_t bytes[];
};

void *secret_map(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) {
        return NULL;
    }
    madvise(memory, size, MADV_DONTDUMP);
    return memory;
}

void secret_unmap(void *memory, size_t size, size_t used)
{
    if (memory != NULL) {
        explicit_bzero(memory, used);
        munmap(memory, size);
    }
}

tags_status secret_random(void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += ENTROPY_BYTES) {
        if (getentropy((uint8_t *)bytes + done, min_u64(size - done, ENTROPY_BYTES)) != 0) {
            return fail_system(errno, "encryption", "get random bytes");
        }
    }
    return TAGS_OK;
}

static bool add_block(struct arena *arena, size_t room)
{
    size_t size = max_u64(sizeof(struct arena_block) + room, BLOCK_BYTES);
    struct arena_block *block = size == BLOCK_BYTES ? arena->spare : NULL;
    if (block != NULL) {
        arena->spare = block->below;
        arena->spare_count--;
    } else if ((block = secret_map(size)) == NULL) {
        return false;
    }
    *block = (struct arena_block){arena->top, size, arena->height, 0};
    arena->top = block;
    return true;
}

uint8_t *arena_push(struct arena *arena, size_t size)
{
    size = round_up(size, sizeof(uint64_t));
    const struct arena_block *top = arena->top;
    if ((top == NULL || size > top->size - sizeof *top - top->used) && !add_block(arena, size)) {
        return NULL;
    }
    arena->height += size;
    arena->top->used += size;
    return arena->top->bytes + arena->top->used - size;
}

static void drop_top(struct arena *arena)
{
    struct arena_block *block = arena->top;
    arena->top = block->below;
    if (block->size == BLOCK_BYTES && arena->spare_count < SPARE_BLOCKS) {
        block->below = arena->spare;
        arena->spare = block;
        arena->spare_count++;
    } else {
        secret_unmap(block, block->size, 0);
    }
}

void arena_rewind(struct arena *arena, uint64_t height)
{
    while (arena->height > height && arena->top != NULL) {
        struct arena_block *block = arena->top;
        size_t kept = height > block->base ? height - block->base : 0;
        explicit_bzero(block->bytes + kept, block->used - kept);
        block->used = kept;
        arena->height = block->base + kept;
        if (kept == 0 && (block->below != NULL || block->size != BLOCK_BYTES)) {
            drop_top(arena);
        }
    }
}

void arena_destroy(struct arena *arena)
{
    arena_rewind(arena, 0);
    while (arena->top != NULL) {
        drop_top(arena);
    }
    for (struct arena_block *block; (block = arena->spare) != NULL;) {
        arena->spare = block->below;
        secret_unmap(block, block->size, 0);
    }
}
