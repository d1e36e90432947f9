/* LMDB, with MDB_NOSYNC and MDB_WRITEMAP unless it is to be durable. */
#include <lmdb.h>

#include "engines/engine.h"
#include "harness/fail.h"

static MDB_env *environment;
static MDB_dbi table;
static MDB_txn *reader; /* renewed for each get, which is LMDB's cheapest way to begin a read */

static void require(int error)
{
    if (error != MDB_SUCCESS) {
        fail("lmdb: %s", mdb_strerror(error));
    }
}

static void open_store(const char *path, const struct setup *setup)
{
    unsigned flags = MDB_NOSUBDIR | MDB_NOTLS | (setup->durable ? 0 : MDB_NOSYNC | MDB_WRITEMAP);
    require(mdb_env_create(&environment));
    require(mdb_env_set_mapsize(environment,
                                ((setup->records * (setup->value_size + 28) >> 18) + 256) << 20));
    require(mdb_env_open(environment, path, flags, 0600));
    MDB_txn *writer;
    require(mdb_txn_begin(environment, NULL, 0, &writer));
    require(mdb_dbi_open(writer, NULL, 0, &table));
    require(mdb_txn_commit(writer));
    require(mdb_txn_begin(environment, NULL, MDB_RDONLY, &reader));
    mdb_txn_reset(reader);
}

static void write_batch(const struct pair *pairs, size_t count)
{
    MDB_txn *writer;
    require(mdb_txn_begin(environment, NULL, 0, &writer));
    for (size_t i = 0; i < count; i++) {
        MDB_val key = {pair_key_size(&pairs[i]), (void *)pair_key(&pairs[i])};
        MDB_val value = {pairs[i].value_size, (void *)pairs[i].value};
        if (pairs[i].value == NULL) {
            require(mdb_del(writer, table, &key, NULL));
        } else {
            require(mdb_put(writer, table, &key, &value, 0));
        }
    }
    require(mdb_txn_commit(writer));
}

static void put(const struct pair *pair)
{
    write_batch(pair, 1);
}

static bool check_batch(const struct pair *pairs, size_t count)
{
    bool matches = true;
    require(mdb_txn_renew(reader));
    for (size_t i = 0; i < count; i++) {
        MDB_val key = {pair_key_size(&pairs[i]), (void *)pair_key(&pairs[i])};
        MDB_val value = {0, NULL};
        int error = mdb_get(reader, table, &key, &value);
        if (error != MDB_NOTFOUND) {
            require(error);
        }
        matches &= pair_matches(&pairs[i], error == 0 ? value.mv_data : NULL, value.mv_size);
    }
    mdb_txn_reset(reader);
    return matches;
}

static bool check(const struct pair *pair)
{
    return check_batch(pair, 1);
}

static void scan_from(const char *start, size_t count, scan_visitor *visit)
{
    MDB_cursor *cursor;
    MDB_val key = {KEY_SIZE, (void *)start};
    MDB_val value;
    require(mdb_txn_renew(reader));
    require(mdb_cursor_open(reader, table, &cursor));
    for (MDB_cursor_op move = start == NULL ? MDB_FIRST : MDB_SET_RANGE;
         count > 0 && mdb_cursor_get(cursor, &key, &value, move) == MDB_SUCCESS;
         move = MDB_NEXT, count--) {
        visit(key.mv_data, key.mv_size, value.mv_data, value.mv_size);
    }
    mdb_cursor_close(cursor);
    mdb_txn_reset(reader);
}

static void scan_all(scan_visitor *visit)
{
    scan_from(NULL, SIZE_MAX, visit);
}

static void sync_store(void)
{
    require(mdb_env_sync(environment, true));
}

static void close_store(void)
{
    mdb_txn_abort(reader);
    mdb_env_close(environment);
}

const struct kv_engine lmdb_engine = {
    .name = "lmdb",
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
