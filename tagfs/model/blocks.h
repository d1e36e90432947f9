/*
 * The bytes of a file before its tail. These calls keep the block map and the inode's count of
 * bytes right, and leave its size, tail and saving to the caller.
 */
#ifndef TAGFS_MODEL_BLOCKS_H
#define TAGFS_MODEL_BLOCKS_H

#include "model/blockmap.h"

/* As many as one group frees, so that its record fits the journal of a full disk. */
#define BLOCKS_PER_CUT 256

#define BLOCKS_PER_READ (FS_MAX_READ / FS_BLOCK_BYTES + 1)

/* Each block may be followed by zeroes, and the last by the tail. */
struct pieces {
    struct iovec at[2 * BLOCKS_PER_READ + 1];
    int count;
};

void pieces_add(struct pieces *pieces, const void *data, size_t size);

/* Adds the bytes from `start` up to `end`, at most FS_MAX_READ of them. */
int blocks_read(struct txn *txn, const struct inode *inode, uint64_t start, uint64_t end,
                struct pieces *pieces);

int blocks_write(struct txn *txn, struct inode *inode, uint64_t offset, tags_bytes bytes);

/* Stores zeroes for whatever in the range is not stored. */
int blocks_fill(struct txn *txn, struct inode *inode, uint64_t start, uint64_t end);

/* Makes a range read as zeroes. Whole blocks that one group cannot free are left as the cut. */
int blocks_clear(struct txn *txn, struct inode *inode, uint64_t start, uint64_t end);

/* Frees the next BLOCKS_PER_CUT stored blocks of the cut. */
int blocks_advance_cut(struct txn *txn, struct inode *inode);

/* The first block at or after `from` that holds data, or that does not. The cut holds none. */
int blocks_seek(struct txn *txn, const struct inode *inode, uint64_t from, bool data,
                uint64_t *block);

/* The size of a block's leaf, or 0, without reading its bytes. */
int blocks_size_of(struct txn *txn, const struct inode *inode, uint64_t block, uint64_t *size);

#endif
