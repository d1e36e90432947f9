/* The checksum of checksum.h, with the widest vector code that the processor has. */
#ifndef TAGS_CHECKSUM_LONG_H
#define TAGS_CHECKSUM_LONG_H

#include <stddef.h>
#include <stdint.h>

uint64_t checksum_long(const void *bytes, size_t size, uint64_t seed);

#endif
