/*
 * Which of a file's blocks are stored. Edges are hashed and have no order, so this is what lets a
 * seek or a truncation skip a hole of any length.
 *
 * It is a tree of 64-bit words. At level 0 a bit stands for a block, and at each level above for a
 * word that is not zero. The first word of each level is in the inode, so a file of up to 64 blocks
 * needs no more. Each other word that is not zero is a leaf.
 */
#ifndef TAGFS_MODEL_BLOCKMAP_H
#define TAGFS_MODEL_BLOCKMAP_H

#include "model/inode.h"

#define MAP_WORD_BITS 64
#define BLOCK_LIMIT (UINT64_C(1) << 48) /* past the last block of the largest file */

int blockmap_word(struct txn *txn, const struct inode *inode, unsigned level, uint64_t index,
                  uint64_t *word);

/* Marks the blocks from `first` up to `end`. */
int blockmap_mark(struct txn *txn, struct inode *inode, uint64_t first, uint64_t end, bool stored);

/* The first stored block at or after `from`, or BLOCK_LIMIT. */
int blockmap_next_stored(struct txn *txn, const struct inode *inode, uint64_t from,
                         uint64_t *block);

/* The first block at or after `from` that is not stored. */
int blockmap_next_missing(struct txn *txn, const struct inode *inode, uint64_t from,
                          uint64_t *block);

#endif
