/*
 * Work that outlives a group. A file with no name, or with a cut, has an edge from the store's
 * root until it is dealt with, so that the next mount can carry on after a crash.
 */
#ifndef TAGFS_MODEL_ORPHANS_H
#define TAGFS_MODEL_ORPHANS_H

#include "model/inode.h"

/* Frees the cut, if any, that `inode` was committed with. */
int orphans_finish_cut(struct fs *fs, const struct inode *inode);

#endif
