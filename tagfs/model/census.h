/* The files that a walk of the whole has met, and the names that lead to each. */
#ifndef TAGFS_MODEL_CENSUS_H
#define TAGFS_MODEL_CENSUS_H

#include "model/fs.h"

struct tally {
    fs_id id; /* 0 if the file has not been met */
    uint32_t names;
    uint32_t next; /* the number of the file that waits below this one, or 0 */
};

/* Starts zeroed. */
struct census {
    struct tally *tallies; /* by inode number */
    size_t capacity;
    uint64_t files;
    uint32_t waiting; /* the top of the stack of files that are yet to be visited */
};

bool census_has(const struct census *census, fs_id id);

/* Counts a way to a file. If it is the first, the file waits to be visited. */
int census_meet(struct census *census, fs_id id, bool by_name);

/* The next file to visit, or 0. */
fs_id census_take(struct census *census);

void census_free(struct census *census);

#endif
