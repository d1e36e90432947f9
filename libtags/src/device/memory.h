/* How much memory this process may fill, page cache included. */
#ifndef TAGS_MEMORY_H
#define TAGS_MEMORY_H

#include <stdint.h>

/* The machine's, or the least that any control group above the process allows. */
uint64_t memory_limit(void);

#endif
