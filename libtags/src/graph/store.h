/* The steps of opening a store, for those who take them in another way than tags_open. */
#ifndef TAGS_STORE_H
#define TAGS_STORE_H

#include "graph/group.h"

/* Refuses bad options, and puts the defaults in place of NULL. */
tags_status store_check_options(const tags_options **given);

/* A zeroed handle, or NULL. */
tags_store *store_allocate(const tags_options *options);
void store_destroy(tags_store *store);

/* Makes a nameless store, and leaves open the group that holds its first s-nodes. */
tags_status store_format(tags_store *store, const char *path, const tags_options *options,
                         tags_group **group);

#endif
