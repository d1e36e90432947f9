/* A look at a store that is not ours to open or to lock. */
#ifndef TAGS_PEEK_H
#define TAGS_PEEK_H

#include "base/format.h"

#include <stdbool.h>

/* Gives zeroes unless the file is a store of this format. Returns an errno. */
int peek_header(int fd, struct header *header);

/* Which keyring the store at `path` uses: zeroes if it is plain, or no store. Returns an errno. */
int peek_keyring(const char *path, struct keyring_identity *identity);

bool is_same_file(const char *path, const char *other);

#endif
