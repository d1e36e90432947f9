/* The simulated folder: the calls that open, name and describe its files. */
#ifndef POWER_NAMES_H
#define POWER_NAMES_H

#include <errno.h>
#include <stddef.h>

enum role {
    REAL,
    FOLDER,
    PLAIN_FILE,
    SYNCED_FILE, /* opened with O_DSYNC */
};

enum role role_of(int fd);

/* The number in cache.h of a descriptor's file; and of the file that has a path, or MAX_FILES. */
size_t file_of(int fd);
size_t names_find(const char *path);

static inline int refuse(int error)
{
    errno = error;
    return -1;
}

#endif
