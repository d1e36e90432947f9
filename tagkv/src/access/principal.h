/* Principals as they are stored, with their grants and secrets. */
#ifndef TAGKV_ACCESS_PRINCIPAL_H
#define TAGKV_ACCESS_PRINCIPAL_H

#include "../layout.h"
#include "../transaction.h"

struct principal {
    const struct stored_principal *stored; /* NULL if there is none */
    size_t count;                          /* of its grants */
};

tags_status principal_find(tagkv_txn *txn, const char *name, struct principal *principal);

/* Takes an edge of the office that has been found with its bytes. */
tags_status principal_decode(const tags_edge *edge, struct principal *principal);

/* Replaces a principal, or with NULL `principal.stored` removes them. */
tags_status principal_store(tagkv_txn *txn, const char *name, struct principal principal);

void principal_clear_secret(struct stored_principal *stored);

#endif
