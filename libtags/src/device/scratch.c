#include "device/scratch.h"

#include "base/bits.h"
#include "device/memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define FIRST_ARENA_BYTES (2 * MIB)
#define LARGEST_ARENA_BYTES (32 * MIB)

struct arena {
    struct arena *next;
    uint8_t *memory;
    uint64_t size;
    uint64_t used;
};

void scratch_init(struct scratch *scratch, const char *directory)
{
    *scratch = (struct scratch){.directory = directory, .budget = SCRATCH_BUDGET, .fd = -1};
}

void scratch_destroy(struct scratch *scratch)
{
    while (scratch->arenas != NULL) {
        struct arena *arena = scratch->arenas;
        scratch->arenas = arena->next;
        munmap(arena->memory, arena->size);
        free(arena);
    }
    if (scratch->fd >= 0) {
        close(scratch->fd);
    }
}

static void *map_from_file(struct scratch *scratch, uint64_t size)
{
    if (scratch->fd < 0) {
        scratch->fd = open(scratch->directory, O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    }
    off_t offset = (off_t)scratch->file_size;
    if (scratch->fd < 0 || posix_fallocate(scratch->fd, offset, (off_t)size) != 0) {
        return MAP_FAILED;
    }
    scratch->file_size += size;
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, scratch->fd, offset);
}

static struct arena *add_arena(struct scratch *scratch)
{
    if (scratch->total == FIRST_ARENA_BYTES) { /* once, and not for a small group */
        scratch->budget = min_u64(scratch->budget, memory_limit() / 4);
    }
    struct arena *arena = malloc(sizeof *arena);
    if (arena == NULL) {
        return NULL;
    }
    uint64_t size = clamp_u64(scratch->total, FIRST_ARENA_BYTES, LARGEST_ARENA_BYTES);
    void *memory = scratch_over_budget(scratch) ? map_from_file(scratch, size) : MAP_FAILED;
    if (memory == MAP_FAILED) { /* also past the budget: deletes must work on a full disk */
        memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    if (memory == MAP_FAILED) {
        free(arena);
        return NULL;
    }
    if (scratch->total > 0) {
        madvise(memory, size, MADV_HUGEPAGE);
    }
    *arena = (struct arena){.next = scratch->arenas, .memory = memory, .size = size};
    scratch->arenas = arena;
    scratch->total += size;
    return arena;
}

void *scratch_take(struct scratch *scratch)
{
    void **block = scratch->free_blocks;
    if (block != NULL) {
        scratch->free_blocks = *block;
        return block;
    }
    struct arena *arena = scratch->arenas;
    if (arena == NULL || arena->used == arena->size) {
        arena = add_arena(scratch);
    }
    if (arena == NULL) {
        return NULL;
    }
    arena->used += SCRATCH_BLOCK_BYTES;
    return arena->memory + arena->used - SCRATCH_BLOCK_BYTES;
}

void scratch_give(struct scratch *scratch, void *block)
{
    *(void **)block = scratch->free_blocks;
    scratch->free_blocks = block;
}
