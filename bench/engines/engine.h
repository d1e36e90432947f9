/* What the suites ask of a key-value store. An engine that meets an error calls fail. */
#ifndef BENCH_ENGINES_ENGINE_H
#define BENCH_ENGINES_ENGINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    KEY_SIZE = 16,
    WRITE_BATCH = 1000,
    READ_BATCH = 100
};

struct pair {
    char key[KEY_SIZE];
    const char *value; /* NULL to delete the key, or to expect that it is missing */
    size_t value_size;
    const char *other_key; /* takes the place of `key`, unless it is NULL */
    size_t other_key_size;
};

static inline const char *pair_key(const struct pair *pair)
{
    return pair->other_key != NULL ? pair->other_key : pair->key;
}

static inline size_t pair_key_size(const struct pair *pair)
{
    return pair->other_key != NULL ? pair->other_key_size : (size_t)KEY_SIZE;
}

/* How a store is to be opened. */
struct setup {
    uint32_t records;
    size_t value_size;
    bool durable;        /* each put ends with a sync */
    uint64_t memory_cap; /* of the process, page cache included; or 0 */
    bool encrypted;      /* for tagkv alone */
    bool audited;        /* likewise; the log is synced once a second */
};

/* A peer's caches: as large as is useful, or well within the cap. */
static inline size_t cache_size(const struct setup *setup)
{
    return setup->memory_cap != 0 ? setup->memory_cap / 4 : (size_t)2 << 30;
}

static inline size_t write_buffer_size(const struct setup *setup)
{
    return setup->memory_cap != 0 ? setup->memory_cap / 8 : (size_t)64 << 20;
}

/* Is shown each pair of a scan. */
typedef void scan_visitor(const char *key, size_t key_size, const char *value, size_t value_size);

/* A trial has one store open at a time, so each engine keeps its handle to itself. */
struct kv_engine {
    const char *name;

    /* Creates the store if need be. */
    void (*open)(const char *path, const struct setup *setup);

    void (*put)(const struct pair *pair);
    void (*write_batch)(const struct pair *pairs, size_t count);

    /* Both return whether the store agrees with the pairs. `check_batch` may be NULL. */
    bool (*check)(const struct pair *pair);
    bool (*check_batch)(const struct pair *pairs, size_t count);

    /* Up to `count` pairs in order from a key; and all pairs in any order. Both may be NULL. */
    void (*scan_from)(const char *key, size_t count, scan_visitor *visit);
    void (*scan_all)(scan_visitor *visit);

    void (*sync)(void);
    void (*close)(void);
};

/* `value` is what a store returned, or NULL if it did not have the key. */
static inline bool pair_matches(const struct pair *pair, const void *value, size_t size)
{
    if (value == NULL || pair->value == NULL) {
        return value == pair->value;
    }
    return size == pair->value_size && memcmp(value, pair->value, size) == 0;
}

extern const struct kv_engine tagkv_engine;
extern const struct kv_engine tagkv_device_engine;
extern const struct kv_engine leveldb_engine;
extern const struct kv_engine rocksdb_engine;
extern const struct kv_engine lmdb_engine;
extern const struct kv_engine tkrzw_engine;

/* All that were built, ending with NULL. */
extern const struct kv_engine *const kv_engines[];

/* Exits if the command line names an engine that was not built, or a workload not in the list. */
void engines_check_names(const char *workloads);
bool engine_runs(const struct kv_engine *engine);

#endif
