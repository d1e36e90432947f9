/* What hangs from the store's root. Each call fills in its part of `txn->fs`. */
#ifndef TAGFS_MODEL_ANCHOR_H
#define TAGFS_MODEL_ANCHOR_H

#include "model/txn.h"

/* The edge types, the anchor itself and the reserve. */
int anchor_find(struct txn *txn);

int anchor_find_root(struct txn *txn);
int anchor_make_root(struct txn *txn);

#endif
