/*
 * The life of a namespace's index, which is its companion s-node. The index is sound if it has a
 * root page, and every key then has a mark in the tree or in the backlog, or in both.
 */
#ifndef TAGKV_ORDER_INDEX_H
#define TAGKV_ORDER_INDEX_H

#include "backlog.h"
#include "tree.h"

struct index {
    struct order order;
    bool sound;
    struct page root; /* empty unless it is sound */
    struct backlog backlog;
};

/* Loads the index of the transaction's namespace. That there is none is no error. */
tags_status index_load(tagkv_txn *txn, struct index *index);

/* Loads it from the companion that `index->order` names. */
tags_status index_read(struct index *index);

/* Stops treating the index as sound if sorting all the keys would be faster than catching it up. */
tags_status index_weigh(struct index *index);

/*
 * Makes the index, or empties its backlog into its tree. `all`, if not NULL, is the sorted run of
 * all keys. A failure changes nothing, and the transaction may go on.
 */
tags_status index_catch_up(tagkv_txn *txn, const struct run *all);

/* Deletes the index, if there is one. */
tags_status index_drop(tagkv_txn *txn);

/* Whether writes must be passed to index_note. A namespace that never asks for order pays this. */
static inline bool index_is_watching(const tagkv *db)
{
    return db->rules.has_companion || atomic_load_explicit(&db->order.wanted, memory_order_relaxed);
}

/* Tells the index of up to SLICE changes that have just been made. */
tags_status index_note(tagkv_txn *txn, const tagkv_change *changes, size_t count);

/* The same for an erasure's deletions, whose marks must go now, if need be with the whole index. */
tags_status index_forget(tagkv_txn *txn, const tagkv_change *deletions, size_t count);

#endif
