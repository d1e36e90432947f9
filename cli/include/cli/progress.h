/* A status line for long work, shown only if standard error is a terminal. */
#ifndef TAGS_CLI_PROGRESS_H
#define TAGS_CLI_PROGRESS_H

#include <stdint.h>

/* Shows "VERB COUNT THINGS", and a percentage unless `total` is 0. Cheap enough for each batch. */
void progress_show(const char *verb, uint64_t count, const char *things, uint64_t done,
                   uint64_t total);

void progress_clear(void);

#endif
