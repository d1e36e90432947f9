/* Memory for keys and plaintext: left out of core dumps, and wiped before it is given up. */
#ifndef TAGS_SECRET_H
#define TAGS_SECRET_H

#include <tags/tags.h>

/* Zeroed pages, which cost nothing until they are touched; or NULL. */
void *secret_map(size_t size);

/* Wipes the first `used` bytes. Accepts NULL. */
void secret_unmap(void *memory, size_t size, size_t used);

tags_status secret_random(void *bytes, size_t size);

/* A stack of such memory. Zeroed, it is empty. */
struct arena {
    struct arena_block *top;
    struct arena_block *spare;
    size_t spare_count;
    uint64_t height; /* what arena_rewind takes to come back to here */
};

/* Aligned to 8; or NULL. */
uint8_t *arena_push(struct arena *arena, size_t size);

/* Wipes and frees all that was pushed since the arena had this height. */
void arena_rewind(struct arena *arena, uint64_t height);
void arena_destroy(struct arena *arena);

#endif
