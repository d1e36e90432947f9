/* One writing opener or many reading ones. The kernel drops the lock with its holder. */
#ifndef TAGS_LOCK_H
#define TAGS_LOCK_H

#include <tags/tags.h>

/* Waits up to `wait_ms`, then fails with a message that names the holder. */
tags_status lock_acquire(int fd, const char *path, bool exclusive, uint32_t wait_ms);

/* Unlocks even if a forked child still shares the descriptor. */
void lock_release(int fd);

#endif
