/*
 * Which of the stores that share a keyring is its own, and so may destroy keys. A copy has the same
 * bytes as the original, so only names can tell: the owner is the store X beside a keyring X.keys,
 * or else the last that claimed the keyring, for as long as both stay where they were.
 */
#ifndef TAGS_OWNER_H
#define TAGS_OWNER_H

#include "base/format.h"

#include <tags/tags.h>

#include <string.h>

#define KEYRING_SUFFIX ".keys"

static inline bool same_keyring(const struct keyring_identity *a, const struct keyring_identity *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

/* Whether the file at `store` uses this keyring; or may, since it cannot be read. */
bool store_uses(const char *store, const struct keyring_identity *identity);

/* Names `store` in the header of the keyring at `path`; or gives the path of its owner, to free. */
tags_status owner_choose(const char *path, const char *store, struct keyring_header *header,
                         char **other);

#endif
