/* pwrite, to the end. Both return 0 or an errno. */
#ifndef TAGS_WRITE_H
#define TAGS_WRITE_H

#include <stddef.h>
#include <stdint.h>

int write_all(int fd, uint64_t offset, const uint8_t *bytes, size_t size);
int write_zeroes(int fd, uint64_t offset, uint64_t size);

#endif
