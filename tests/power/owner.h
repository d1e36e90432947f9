/* The owner's handle, for a workload of tagkv, and the functions of workload.h that act on it. */
#ifndef POWER_OWNER_H
#define POWER_OWNER_H

#include "database.h" /* the simulator checks the store behind the handle */

extern tagkv *the_owner;

tags_status owner_open(const char *path, const tags_options *options, tags_store **store);
tags_status owner_sync(tags_store *store);
tags_status owner_close(tags_store *store);

#endif
