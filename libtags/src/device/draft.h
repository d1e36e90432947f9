/*
 * A new file that gets its name only when it is complete. Until then it has no name at all, so
 * neither a kill nor a power cut leaves any of it behind. Only where the system cannot do that
 * does it have a hidden name meanwhile.
 */
#ifndef TAGS_DRAFT_H
#define TAGS_DRAFT_H

#include <stdbool.h>

struct draft_file {
    char *name;    /* opens the file, until it is published; NULL if there is no draft */
    bool hidden;   /* `name` is an entry in the directory, not in /proc */
    bool replaces; /* it may take the name from a file that has it */
};

/* These return 0 or an errno. */
int draft_open(struct draft_file *draft, const char *directory, int *fd);

/* Makes the name durable, or fails and leaves no name. EEXIST if `path` is taken. */
int draft_publish(struct draft_file *draft, int fd, const char *directory, const char *path);
int draft_sync_name(int fd, const char *directory);

void draft_discard(struct draft_file *draft);

#endif
