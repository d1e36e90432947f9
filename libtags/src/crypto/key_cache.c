#include "crypto/key_cache.h"

#include "crypto/secret.h"
#include "crypto/wrap.h"

#define ENTRIES (UINT64_C(1) << 20)

struct cached_key {
    uint64_t id; /* 0 if there is none */
    uint8_t key[KEY_BYTES];
};

bool key_cache_init(struct key_cache *cache)
{
    for (size_t i = 0; i < KEY_CACHE_STRIPES; i++) {
        cache->stripes[i].lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    }
    cache->entries = secret_map(ENTRIES * sizeof *cache->entries);
    return cache->entries != NULL;
}

void key_cache_destroy(struct key_cache *cache)
{
    uint64_t end = 0;
    for (size_t i = 0; i < KEY_CACHE_STRIPES; i++) {
        end = max_u64(end, cache->stripes[i].end);
    }
    secret_unmap(cache->entries, ENTRIES * sizeof *cache->entries, end * sizeof *cache->entries);
}

bool key_cache_get(struct key_cache *cache, uint64_t id, uint8_t key[KEY_BYTES])
{
    uint64_t index = slot_of_key(id) % ENTRIES;
    pthread_mutex_t *lock = &cache->stripes[index % KEY_CACHE_STRIPES].lock;
    pthread_mutex_lock(lock);
    bool found = id != 0 && cache->entries[index].id == id;
    if (found) {
        memcpy(key, cache->entries[index].key, KEY_BYTES);
    }
    pthread_mutex_unlock(lock);
    return found;
}

void key_cache_put(struct key_cache *cache, uint64_t id, const uint8_t key[KEY_BYTES])
{
    uint64_t index = slot_of_key(id) % ENTRIES;
    size_t stripe = index % KEY_CACHE_STRIPES;
    pthread_mutex_lock(&cache->stripes[stripe].lock);
    cache->entries[index].id = id;
    memcpy(cache->entries[index].key, key, KEY_BYTES);
    cache->stripes[stripe].end = max_u64(cache->stripes[stripe].end, index + 1);
    pthread_mutex_unlock(&cache->stripes[stripe].lock);
}
