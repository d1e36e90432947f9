/* tagkv with its defaults, but for `relaxed` in the relaxed rows. */
#include <tags/privacy.h>

#include "engines/engine.h"
#include "harness/options.h"
#include "harness/require.h"

#define PASSPHRASE "of a store that lasts for one trial"

static tagkv *db;

static tags_bytes key_of(const struct pair *pair)
{
    return (tags_bytes){pair_key(pair), pair_key_size(pair)};
}

static tags_bytes value_of(const struct pair *pair)
{
    return (tags_bytes){pair->value, pair->value_size};
}

static void create(const char *path, bool init, const struct setup *setup)
{
    tags_options settings = TAGS_OPTIONS_INIT;
    settings.create = true;
    settings.init = init;
    settings.relaxed = !setup->durable;
    if (setup->encrypted) {
        settings.passphrase = (tags_bytes){PASSPHRASE, strlen(PASSPHRASE)};
    }
    require(tagkv_open(path, &settings, &db));
    if (setup->audited) {
        require(tagkv_set_policy(db, &(tagkv_policy){.audit = TAGKV_BATCHED}));
    }
}

static void open_store(const char *path, const struct setup *setup)
{
    create(path, false, setup);
}

static void init_device(const char *path, const struct setup *setup)
{
    (void)path;
    create(options.device, true, setup);
}

static void put(const struct pair *pair)
{
    require(tagkv_put(db, key_of(pair), value_of(pair)));
}

static void write_batch(const struct pair *pairs, size_t count)
{
    static tagkv_change changes[WRITE_BATCH];
    for (size_t i = 0; i < count; i++) {
        changes[i] = (tagkv_change){
            .key = key_of(&pairs[i]),
            .value = value_of(&pairs[i]),
            .remove = pairs[i].value == NULL,
        };
    }
    require(tagkv_write(db, changes, count));
}

static bool check(const struct pair *pair)
{
    tagkv_txn txn;
    tags_bytes value = {NULL, 0};
    require(tagkv_begin_read(db, &txn));
    tags_status status = tagkv_txn_get(&txn, key_of(pair), &value);
    if (status != TAGS_NOT_FOUND) {
        require(status);
    }
    bool matches = pair_matches(pair, status == TAGS_OK ? value.data : NULL, value.size);
    tagkv_abort(&txn);
    return matches;
}

static bool check_batch(const struct pair *pairs, size_t count)
{
    static tagkv_pair results[READ_BATCH];
    for (size_t i = 0; i < count; i++) {
        results[i].key = key_of(&pairs[i]);
    }
    tagkv_txn txn;
    require(tagkv_begin_read(db, &txn));
    require(tagkv_txn_get_many(&txn, results, count));
    bool matches = true;
    for (size_t i = 0; i < count; i++) {
        tags_bytes value = results[i].value;
        matches &= pair_matches(&pairs[i], results[i].found ? value.data : NULL, value.size);
    }
    tagkv_abort(&txn);
    return matches;
}

static void visit_pairs(const tagkv_pair *pairs, size_t count, scan_visitor *visit)
{
    for (const tagkv_pair *pair = pairs; pair < pairs + count; pair++) {
        visit(pair->key.data, pair->key.size, pair->value.data, pair->value.size);
    }
}

static void scan_from(const char *key, size_t count, scan_visitor *visit)
{
    tagkv_txn txn;
    tagkv_cursor *cursor;
    tagkv_pair pair;
    require(tagkv_begin_read(db, &txn));
    require(tagkv_cursor_open(&txn, &(tagkv_range){.from = {key, KEY_SIZE}}, true, &cursor));
    tagkv_cursor_expect(cursor, count);
    tags_status status = TAGS_OK;
    while (count-- > 0 && (status = tagkv_cursor_next(cursor, &pair)) == TAGS_OK) {
        visit_pairs(&pair, 1, visit);
    }
    require(status == TAGS_NOT_FOUND ? TAGS_OK : status);
    tagkv_cursor_close(cursor);
    tagkv_abort(&txn);
}

static void scan_all(scan_visitor *visit)
{
    tagkv_txn txn;
    require(tagkv_begin_read(db, &txn));
    for (tags_cursor cursor = {0}; !cursor.done;) {
        tagkv_pair pairs[READ_BATCH];
        size_t count;
        require(tagkv_txn_scan(&txn, &cursor, true, pairs, READ_BATCH, &count));
        visit_pairs(pairs, count, visit);
    }
    tagkv_abort(&txn);
}

static void sync_store(void)
{
    require(tagkv_sync(db));
}

static void close_store(void)
{
    require(tagkv_close(db));
}

static void wipe_device(void)
{
    require(tagkv_abandon(db));
}

const struct kv_engine tagkv_engine = {
    .name = "tagkv",
    .open = open_store,
    .put = put,
    .write_batch = write_batch,
    .check = check,
    .check_batch = check_batch,
    .scan_from = scan_from,
    .scan_all = scan_all,
    .sync = sync_store,
    .close = close_store,
};

const struct kv_engine tagkv_device_engine = {
    .name = "tagkv-device",
    .open = init_device,
    .put = put,
    .write_batch = write_batch,
    .check = check,
    .check_batch = check_batch,
    .scan_from = scan_from,
    .scan_all = scan_all,
    .sync = sync_store,
    .close = wipe_device,
};
