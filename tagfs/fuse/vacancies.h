/*
 * Names that a secure file has just left. Vim and Emacs save by renaming the old file aside and
 * creating a new one, which would otherwise lose the bit.
 */
#ifndef TAGFS_FUSE_VACANCIES_H
#define TAGFS_FUSE_VACANCIES_H

#include "model/fs.h"

#define VACANCIES 64 /* the oldest is forgotten first */

struct vacancies {
    struct vacancy {
        fs_id directory; /* 0 if unused */
        char name[FS_MAX_NAME + 1];
    } at[VACANCIES];
    unsigned next;
};

void vacancies_add(struct vacancies *vacancies, struct fs_name name);

/* Forgets the name, and returns whether it was there. */
bool vacancies_take(struct vacancies *vacancies, struct fs_name name);

#endif
