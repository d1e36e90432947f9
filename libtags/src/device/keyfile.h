/* The keyring's file. It is never mapped, so its bytes are in memory only where they are asked for.
 */
#ifndef TAGS_KEYFILE_H
#define TAGS_KEYFILE_H

#include <tags/tags.h>

struct keyfile {
    char *path; /* NULL if it was never opened */
    int fd;
    int error; /* of the first write or sync that failed, but for want of space */
};

/* Whether these succeed or not, the file must be closed. */
tags_status keyfile_open(struct keyfile *file, const char *path, bool writable);

/* The file is locked, and holds these bytes durably, before it has a name. */
tags_status keyfile_create(struct keyfile *file, const char *path, const void *bytes, size_t size);
void keyfile_close(struct keyfile *file);

/* Shuts out other writers; readers take no lock. TAGS_NOT_FOUND if the file has been removed. */
tags_status keyfile_lock(struct keyfile *file);
void keyfile_unlock(struct keyfile *file);

/* What lies past the end reads as zeroes. */
tags_status keyfile_read(const struct keyfile *file, uint64_t offset, void *bytes, size_t size);
tags_status keyfile_size(const struct keyfile *file, uint64_t *size);

/* One thread at a time. After a failure other than TAGS_FULL, these and the lock refuse. */
tags_status keyfile_write(struct keyfile *file, uint64_t offset, const void *bytes, size_t size);
tags_status keyfile_sync(struct keyfile *file);

tags_status keyfile_remove(const struct keyfile *file);

#endif
