/* On its own, because checksum.h inlines xxHash and this file calls its shared library. */
#include "base/checksum_long.h"

#include <xxhash.h>
#ifdef TAGS_XXHASH_DISPATCH
#include <xxh_x86dispatch.h> /* redirects the call below */
#endif

uint64_t checksum_long(const void *bytes, size_t size, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes, size, seed);
}
