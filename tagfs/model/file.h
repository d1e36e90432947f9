/* A regular file's contents: its blocks and its tail together. */
#ifndef TAGFS_MODEL_FILE_H
#define TAGFS_MODEL_FILE_H

#include "model/inode.h"

/* As inode_edit, for a change to the contents of a regular file. Sets its mtime too. */
int file_edit(struct txn *txn, fs_id id, struct inode *inode);

/* May leave a cut, for orphans_finish_cut once the group has committed. */
int file_resize(struct txn *txn, struct inode *inode, uint64_t size);

#endif
