/* A status line for long work, shown only if standard error is a terminal. */
#ifndef TAGKV_CLI_PROGRESS_H
#define TAGKV_CLI_PROGRESS_H

#include <stdint.h>

/* Shows "VERB COUNT pairs", and a percentage unless `total` is 0. Cheap enough for every batch. */
void progress_show(const char *verb, uint64_t count, uint64_t done, uint64_t total);

void progress_clear(void);

#endif
