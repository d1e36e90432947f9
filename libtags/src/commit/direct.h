/*
 * Filling a store that has no name yet. Nothing can see it and no crash can leave it behind, so it
 * needs no journal or leases: its lines go straight to the file, and its header is written last.
 */
#ifndef TAGS_DIRECT_H
#define TAGS_DIRECT_H

#include "commit/engine.h"

/* For the engine_create'd store's first group, which stays open throughout. */
void direct_start(struct engine *engine);

/* Writes the lines out if enough have been edited. Pointers from pager_edit end here. */
void direct_step(struct engine *engine);

/* Makes the store durable, and then names it. */
tags_status direct_publish(struct engine *engine);

/* Zeroes a store that will not be published: freeing its blocks would not. */
void direct_wipe(struct engine *engine);

#endif
