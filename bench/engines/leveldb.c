/* LevelDB with a Bloom filter, a 64 MiB write buffer, a large cache and no compression. */
#include <leveldb/c.h>

#include "engines/engine.h"
#include "harness/fail.h"

static leveldb_t *db;
static leveldb_cache_t *cache;
static leveldb_filterpolicy_t *filter;
static leveldb_readoptions_t *reading;
static leveldb_writeoptions_t *writing;
static leveldb_writeoptions_t *syncing;
static leveldb_writebatch_t *batch;

static void require(const char *error)
{
    if (error != NULL) {
        fail("leveldb: %s", error);
    }
}

static void open_store(const char *path, const struct setup *setup)
{
    cache = leveldb_cache_create_lru(cache_size(setup));
    filter = leveldb_filterpolicy_create_bloom(10);
    leveldb_options_t *tuning = leveldb_options_create();
    leveldb_options_set_create_if_missing(tuning, true);
    leveldb_options_set_cache(tuning, cache);
    leveldb_options_set_filter_policy(tuning, filter);
    leveldb_options_set_write_buffer_size(tuning, write_buffer_size(setup));
    leveldb_options_set_compression(tuning, leveldb_no_compression);
    char *error = NULL;
    db = leveldb_open(tuning, path, &error);
    require(error);
    leveldb_options_destroy(tuning);

    reading = leveldb_readoptions_create();
    writing = leveldb_writeoptions_create();
    leveldb_writeoptions_set_sync(writing, setup->durable);
    syncing = leveldb_writeoptions_create();
    leveldb_writeoptions_set_sync(syncing, true);
    batch = leveldb_writebatch_create();
}

static void write_with(const leveldb_writeoptions_t *how, const struct pair *pairs, size_t count)
{
    leveldb_writebatch_clear(batch);
    for (size_t i = 0; i < count; i++) {
        if (pairs[i].value == NULL) {
            leveldb_writebatch_delete(batch, pair_key(&pairs[i]), pair_key_size(&pairs[i]));
        } else {
            leveldb_writebatch_put(batch, pair_key(&pairs[i]), pair_key_size(&pairs[i]),
                                   pairs[i].value, pairs[i].value_size);
        }
    }
    char *error = NULL;
    leveldb_write(db, how, batch, &error);
    require(error);
}

/* leveldb_put would allocate a batch of one each time. */
static void put(const struct pair *pair)
{
    write_with(writing, pair, 1);
}

static void write_batch(const struct pair *pairs, size_t count)
{
    write_with(writing, pairs, count);
}

static bool check(const struct pair *pair)
{
    char *error = NULL;
    size_t size;
    char *value = leveldb_get(db, reading, pair_key(pair), pair_key_size(pair), &size, &error);
    require(error);
    bool matches = pair_matches(pair, value, size);
    leveldb_free(value);
    return matches;
}

static void scan_from(const char *key, size_t count, scan_visitor *visit)
{
    leveldb_iterator_t *cursor = leveldb_create_iterator(db, reading);
    leveldb_iter_seek(cursor, key, key == NULL ? 0 : KEY_SIZE);
    for (; count > 0 && leveldb_iter_valid(cursor); leveldb_iter_next(cursor), count--) {
        size_t key_size;
        size_t value_size;
        const char *found = leveldb_iter_key(cursor, &key_size);
        const char *value = leveldb_iter_value(cursor, &value_size);
        visit(found, key_size, value, value_size);
    }
    leveldb_iter_destroy(cursor);
}

static void scan_all(scan_visitor *visit)
{
    scan_from(NULL, SIZE_MAX, visit);
}

/* LevelDB has no call to sync, but an empty synchronous write flushes its log. */
static void sync_store(void)
{
    write_with(syncing, NULL, 0);
}

static void close_store(void)
{
    leveldb_close(db);
    leveldb_writebatch_destroy(batch);
    leveldb_writeoptions_destroy(syncing);
    leveldb_writeoptions_destroy(writing);
    leveldb_readoptions_destroy(reading);
    leveldb_filterpolicy_destroy(filter);
    leveldb_cache_destroy(cache);
}

const struct kv_engine leveldb_engine = {
    .name = "leveldb",
    .open = open_store,
    .put = put,
    .write_batch = write_batch,
    .check = check,
    .scan_from = scan_from,
    .scan_all = scan_all,
    .sync = sync_store,
    .close = close_store,
};
