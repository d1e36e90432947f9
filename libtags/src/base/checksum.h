/* Checksums and keyed hashes, all from XXH3. */
#ifndef TAGS_CHECKSUM_H
#define TAGS_CHECKSUM_H

#include "base/checksum_long.h"
#include "base/format.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static inline uint64_t checksum(const void *bytes, size_t size, uint64_t seed)
{
    return size <= XXH3_MIDSIZE_MAX ? XXH3_64bits_withSeed(bytes, size, seed)
                                    : checksum_long(bytes, size, seed);
}

/* Covers the line's number too, so that a line which lands in the wrong place does not pass. */
__attribute__((flatten)) static inline uint64_t line_checksum(const uint64_t *words, uint64_t line,
                                                              uint64_t seed)
{
    return checksum(words, LINE_WORDS * sizeof *words, seed + line);
}

static inline uint64_t keyed_hash(const void *bytes, size_t size, const uint8_t *secret)
{
    return XXH3_64bits_withSecret(bytes, size, secret, SECRET_BYTES);
}

static inline uint64_t header_checksum(const struct header *header)
{
    return checksum(header, offsetof(struct header, checksum), 0);
}

static inline uint64_t keyring_checksum(const struct keyring_header *header)
{
    return checksum(header, offsetof(struct keyring_header, checksum), 0);
}

#endif
