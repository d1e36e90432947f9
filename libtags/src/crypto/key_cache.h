/* Unwrapped keys, shared by a store's threads. Each has one place, which its slot chooses. */
#ifndef TAGS_KEY_CACHE_H
#define TAGS_KEY_CACHE_H

#include "base/format.h"

#include <pthread.h>
#include <stdbool.h>

#define KEY_CACHE_STRIPES 32

struct key_cache {
    struct cached_key *entries;
    struct {
        _Alignas(64) pthread_mutex_t lock;
        uint64_t end; /* no entry of this stripe from here on has been used */
    } stripes[KEY_CACHE_STRIPES];
};

/* `cache` must be zeroed, and be destroyed afterwards whatever this returns. */
bool key_cache_init(struct key_cache *cache);
void key_cache_destroy(struct key_cache *cache);

bool key_cache_get(struct key_cache *cache, uint64_t id, uint8_t key[KEY_BYTES]);
void key_cache_put(struct key_cache *cache, uint64_t id, const uint8_t key[KEY_BYTES]);

#endif
