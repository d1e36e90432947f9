/* RocksDB tuned for point lookups, with a 64 MiB write buffer and no compression. */
#include <rocksdb/c.h>

#include "engines/engine.h"
#include "harness/fail.h"

static rocksdb_t *db;
static rocksdb_column_family_handle_t *family;
static rocksdb_readoptions_t *reading;
static rocksdb_writeoptions_t *writing;
static rocksdb_writebatch_t *batch;

static void require(const char *error)
{
    if (error != NULL) {
        fail("rocksdb: %s", error);
    }
}

static void open_store(const char *path, const struct setup *setup)
{
    rocksdb_options_t *tuning = rocksdb_options_create();
    rocksdb_options_set_create_if_missing(tuning, true);
    /* Bloom filters in the tables and the write buffer, a hash index in each block, a cache. */
    rocksdb_options_optimize_for_point_lookup(tuning, cache_size(setup) >> 20);
    rocksdb_options_set_write_buffer_size(tuning, write_buffer_size(setup));
    rocksdb_options_set_compression(tuning, rocksdb_no_compression);
    const char *names[] = {"default"};
    const rocksdb_options_t *tunings[] = {tuning};
    char *error = NULL;
    db = rocksdb_open_column_families(tuning, path, 1, names, tunings, &family, &error);
    require(error);
    rocksdb_options_destroy(tuning);

    reading = rocksdb_readoptions_create();
    writing = rocksdb_writeoptions_create();
    rocksdb_writeoptions_set_sync(writing, setup->durable);
    batch = rocksdb_writebatch_create();
}

static void write_batch(const struct pair *pairs, size_t count)
{
    rocksdb_writebatch_clear(batch);
    for (size_t i = 0; i < count; i++) {
        if (pairs[i].value == NULL) {
            rocksdb_writebatch_delete(batch, pair_key(&pairs[i]), pair_key_size(&pairs[i]));
        } else {
            rocksdb_writebatch_put(batch, pair_key(&pairs[i]), pair_key_size(&pairs[i]),
                                   pairs[i].value, pairs[i].value_size);
        }
    }
    char *error = NULL;
    rocksdb_write(db, writing, batch, &error);
    require(error);
}

static void put(const struct pair *pair)
{
    write_batch(pair, 1);
}

static bool match_and_release(const struct pair *pair, rocksdb_pinnableslice_t *pinned)
{
    if (pinned == NULL) {
        return pair_matches(pair, NULL, 0);
    }
    size_t size;
    const char *value = rocksdb_pinnableslice_value(pinned, &size);
    bool matches = pair_matches(pair, value, size);
    rocksdb_pinnableslice_destroy(pinned);
    return matches;
}

static bool check(const struct pair *pair)
{
    char *error = NULL;
    rocksdb_pinnableslice_t *pinned =
        rocksdb_get_pinned(db, reading, pair_key(pair), pair_key_size(pair), &error);
    require(error);
    return match_and_release(pair, pinned);
}

static bool check_batch(const struct pair *pairs, size_t count)
{
    const char *keys[READ_BATCH] = {0};
    size_t sizes[READ_BATCH] = {0};
    char *errors[READ_BATCH] = {0};
    rocksdb_pinnableslice_t *pinned[READ_BATCH];
    for (size_t i = 0; i < count; i++) {
        keys[i] = pair_key(&pairs[i]);
        sizes[i] = pair_key_size(&pairs[i]);
    }
    rocksdb_batched_multi_get_cf(db, reading, family, count, keys, sizes, pinned, errors, false);
    bool matches = true;
    for (size_t i = 0; i < count; i++) {
        require(errors[i]);
        matches &= match_and_release(&pairs[i], pinned[i]);
    }
    return matches;
}

static void sync_store(void)
{
    char *error = NULL;
    rocksdb_flush_wal(db, true, &error);
    require(error);
}

static void close_store(void)
{
    rocksdb_column_family_handle_destroy(family);
    rocksdb_close(db);
    rocksdb_writebatch_destroy(batch);
    rocksdb_writeoptions_destroy(writing);
    rocksdb_readoptions_destroy(reading);
}

const struct kv_engine rocksdb_engine = {
    .name = "rocksdb",
    .open = open_store,
    .put = put,
    .write_batch = write_batch,
    .check = check,
    .check_batch = check_batch,
    .sync = sync_store,
    .close = close_store,
};
