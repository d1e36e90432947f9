/* The names of the namespaces by their IDs, which the graph finds only the other way round. */
#ifndef TAGKV_NAMES_H
#define TAGKV_NAMES_H

#include "catalog.h"

/* It holds copies. Zeroed, it is empty; free it whatever loading it returns. */
struct names {
    struct name *names;
    size_t count;
};

tags_status names_load(tagkv_txn *txn, struct names *names);
void names_free(struct names *names);

/* Gives NULL `data` for what is no living namespace. */
tags_bytes names_find(const struct names *names, uint64_t packed);

#endif
