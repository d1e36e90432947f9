/* Numbered lines, with reuse: one registry each for s-nodes, nodes and edge types. */
#ifndef TAGS_REGISTRY_H
#define TAGS_REGISTRY_H

#include "heap/heap.h"

/* The line for a number, which may be free; or 0 if that number has never been given out. */
uint64_t registry_line(struct view *view, enum root_line registry, uint64_t number);

/* The same in two steps, for many numbers. */
struct registry_root registry_read(struct view *view, enum root_line registry);
uint64_t registry_line_in(struct view *view, const struct registry_root *root, uint64_t number);

uint64_t registry_count(struct view *view, enum root_line registry);

/* Returns a number and its zeroed line; or 0, with the view spoiled. */
uint32_t registry_add(struct heap *heap, enum root_line registry, uint64_t *line);
void registry_remove(struct view *view, enum root_line registry, uint64_t number);

#endif
