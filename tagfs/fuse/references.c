#include "fuse/references.h"

#include <sys/mman.h>

#define ORPHAN UINT64_C(1)
#define ONE_REFERENCE UINT64_C(2)

/* Inode numbers are dense, so only the start of this is ever touched. */
#define TABLE_BYTES (((size_t)fs_number(UINT64_MAX) + 1) * sizeof(uint64_t))

bool references_init(struct references *references)
{
    void *table = mmap(NULL, TABLE_BYTES, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    references->words = table == MAP_FAILED ? NULL : table;
    return references->words != NULL;
}

void references_free(struct references *references)
{
    if (references->words != NULL) {
        munmap(references->words, TABLE_BYTES);
    }
}

void references_add(struct references *references, fs_id id)
{
    references->words[fs_number(id)] += ONE_REFERENCE;
}

static bool take_if_abandoned(uint64_t *word)
{
    if (*word != ORPHAN) {
        return false;
    }
    *word = 0;
    return true;
}

bool references_drop(struct references *references, fs_id id, uint64_t count)
{
    uint64_t *word = &references->words[fs_number(id)];
    *word = count > *word / ONE_REFERENCE ? *word & ORPHAN : *word - count * ONE_REFERENCE;
    return take_if_abandoned(word);
}

bool references_orphan(struct references *references, fs_id id)
{
    uint64_t *word = &references->words[fs_number(id)];
    *word |= ORPHAN;
    return take_if_abandoned(word);
}
