/* Numbered leaves on the root, each holding noise that its number gives, for filling a store. */
#ifndef TESTS_KEYS_H
#define TESTS_KEYS_H

#include "support.h"

/* Puts `count` leaves from `first` on, in one group. */
tags_status try_commit(uint64_t first, uint64_t count, size_t size);

/* The root must hold the keys from 0 up, and no others. Returns how many. */
uint64_t check_keys(size_t size);

/* Adds to the `count` keys that there are until not one more fits. Returns the new count. */
uint64_t fill_until_full(uint64_t count, size_t size);

/* Deletes the keys from `first` to `end`, so many to a group. */
void delete_keys(uint64_t first, uint64_t end, uint64_t batch);

#endif
