/* The patterns of KEYS and SCAN. fnmatch will not do: keys and patterns may hold NULs. */
#ifndef TAGKV_SERVER_GLOB_H
#define TAGKV_SERVER_GLOB_H

#include <tags/tags.h>

/*
 * `*`, `?`, `[a-z]`, `[^a]` and `\`, on bytes. At worst it takes time in proportion to the product
 * of the two sizes.
 */
bool glob_matches(tags_bytes pattern, tags_bytes text);

#endif
