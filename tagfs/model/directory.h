/* A directory's entries. These calls keep its size, link count and times right, but do not save. */
#ifndef TAGFS_MODEL_DIRECTORY_H
#define TAGFS_MODEL_DIRECTORY_H

#include "model/inode.h"

/* As inode_edit, for a change to the entries of a directory that has a name. Sets its mtime too. */
int directory_edit(struct txn *txn, fs_id id, struct inode *directory);

/* Makes and saves one that belongs to this process's user. The caller gives it a name. */
int directory_make_empty(struct txn *txn, mode_t permissions, struct inode *directory);

bool directory_allows_name(tags_bytes name);

/* Sets *child to 0 if there is no such entry. */
int directory_find(struct txn *txn, const struct inode *directory, const char *name, fs_id *child);

/* A child that is a directory gets, or loses, its edge to its parent. Its own count is left. */
int directory_add(struct txn *txn, struct inode *directory, const char *name,
                  const struct inode *child);
int directory_remove(struct txn *txn, struct inode *directory, const char *name,
                     const struct inode *child);

/* The root is its own parent. */
int directory_parent(struct txn *txn, fs_id directory, fs_id *parent);

#endif
