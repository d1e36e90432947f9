#include "names.h"

#include "leaf.h"

#include <stdlib.h>

struct name {
    uint64_t packed;
    uint8_t size;
    uint8_t bytes[TAGKV_MAX_NAMESPACE_NAME];
};

struct loading {
    struct names *names;
    uint64_t room;
};

static tags_status add(tagkv_txn *txn, const tags_edge *edge, void *context)
{
    (void)txn;
    const struct loading *loading = context;
    tags_bytes name = edge->label.name;
    if (name.data == NULL) { /* a shelf */
        return TAGS_OK;
    }
    if (name.size > TAGKV_MAX_NAMESPACE_NAME || loading->names->count == loading->room) {
        return malformed("the list of namespaces");
    }
    struct name *copy = &loading->names->names[loading->names->count++];
    copy->packed = tags_pack_snode(edge->dest);
    copy->size = (uint8_t)name.size;
    memcpy(copy->bytes, name.data, name.size);
    return TAGS_OK;
}

static int by_id(const void *a, const void *b)
{
    uint64_t one = *(const uint64_t *)a;
    uint64_t other = *(const uint64_t *)b;
    return (one > other) - (one < other);
}

tags_status names_load(tagkv_txn *txn, struct names *names)
{
    tags_id root;
    tags_info info;
    TRY(tags_root(txn_group(txn), &root));
    TRY(tags_get_info(txn_group(txn), root, &info));
    names->names = reallocarray(NULL, info.edges + 1, sizeof *names->names);
    if (names->names == NULL) {
        return out_of_memory();
    }
    TRY(catalog_each(txn, root, add, &(struct loading){names, info.edges}));
    qsort(names->names, names->count, sizeof *names->names, by_id);
    return TAGS_OK;
}

void names_free(struct names *names)
{
    free(names->names);
}

tags_bytes names_find(const struct names *names, uint64_t packed)
{
    const struct name *name = bsearch(&packed, names->names, names->count, sizeof *name, by_id);
    return name != NULL ? (tags_bytes){name->bytes, name->size} : (tags_bytes){0};
}
