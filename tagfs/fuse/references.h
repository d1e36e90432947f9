/*
 * How many references the kernel holds to each file. It sends no opens or closes, so a file that
 * has lost its last name is reclaimed when this count falls to zero. 8 bytes for each inode number.
 */
#ifndef TAGFS_FUSE_REFERENCES_H
#define TAGFS_FUSE_REFERENCES_H

#include "model/fs.h"

struct references {
    uint64_t *words; /* by inode number: twice the count, plus 1 for an orphan */
};

bool references_init(struct references *references);
void references_free(struct references *references);

void references_add(struct references *references, fs_id id);

/* These return whether the file is now an orphan with no references. */
bool references_drop(struct references *references, fs_id id, uint64_t count);
bool references_orphan(struct references *references, fs_id id);

#endif
