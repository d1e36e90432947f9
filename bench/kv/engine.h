/* What suite kv asks of a key-value store. An engine that meets an error calls fail. */
#ifndef BENCH_KV_ENGINE_H
#define BENCH_KV_ENGINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    KEY_SIZE = 16,
    VALUE_SIZE = 100,
    WRITE_BATCH = 1000,
    READ_BATCH = 100
};

struct pair {
    char key[KEY_SIZE];
    const char *value; /* NULL to delete the key, or to expect that it is missing */
};

/* A trial has one store open at a time, so each engine keeps its handle to itself. */
struct kv_engine {
    const char *name;

    /* Creates the store if need be. When `durable`, each put ends with a sync. */
    void (*open)(const char *path, uint32_t records, bool durable);

    void (*put)(const struct pair *pair);
    void (*write_batch)(const struct pair *pairs, size_t count);

    /* Both return whether the store agrees with the pairs. `check_batch` may be NULL. */
    bool (*check)(const struct pair *pair);
    bool (*check_batch)(const struct pair *pairs, size_t count);

    void (*sync)(void);
    void (*close)(void);
};

/* `value` is what a store returned, or NULL if it did not have the key. */
static inline bool pair_matches(const struct pair *pair, const void *value, size_t size)
{
    if (value == NULL || pair->value == NULL)
        return value == pair->value;
    return size == VALUE_SIZE && memcmp(value, pair->value, VALUE_SIZE) == 0;
}

extern const struct kv_engine tagkv_engine;
extern const struct kv_engine tagkv_device_engine;
extern const struct kv_engine leveldb_engine;
extern const struct kv_engine rocksdb_engine;
extern const struct kv_engine lmdb_engine;
extern const struct kv_engine tkrzw_engine;

#endif
