/*
 * Personal data in SQLite: one table, with an index on each item of metadata, as tagkv has. It
 * promises less than tagkv: a row has room for one purpose and one objection, the log is a table
 * with no chain, and the write-ahead log is cut off rather than zeroed.
 */
#include "engines/sql.h"
#include "privacy/engine.h"

#define METADATA "SELECT key, subject, purpose, objection, expires"

/* The plus keeps the planner from choosing the index of expiries, which would select nothing. */
#define WHERE(condition) " WHERE +expires > ?2 AND " condition

static struct statements {
    sqlite3_stmt *insert, *read, *update, *remove, *erase;
    sqlite3_stmt *find[2][2];       /* by subject or not; with values or not */
    sqlite3_stmt *set_objection[2]; /* by subject or not */
    sqlite3_stmt *log_listing, *log_reading, *read_log;
} prepared;

static void create(const char *path)
{
    sql_create(path);
    sql_execute("PRAGMA cache_size = -2097152;"
                "PRAGMA mmap_size = 2147418112;"
                "PRAGMA temp_store = MEMORY;"
                "PRAGMA secure_delete = ON;"
                "CREATE TABLE record (key BLOB NOT NULL, subject TEXT, purpose TEXT,"
                "                     objection TEXT, expires INTEGER, value BLOB);"
                "BEGIN");
    prepared.insert = sql_prepare("INSERT INTO record VALUES (?, ?, ?, ?, ?, ?)");
}

/* Indexes that are built after the load are packed. WAL with NORMAL survives a kill. */
static void loaded(void)
{
    sql_execute("CREATE UNIQUE INDEX by_key ON record (key);"
                "CREATE INDEX by_subject ON record (subject);"
                "CREATE INDEX by_purpose ON record (purpose);"
                "CREATE INDEX by_objection ON record (objection);"
                "CREATE INDEX by_expiry ON record (expires);"
                "COMMIT;"
                "PRAGMA journal_mode = WAL;"
                "PRAGMA synchronous = NORMAL;"
                "PRAGMA wal_autocheckpoint = 262144");
    prepared.read = sql_prepare(METADATA ", value FROM record" WHERE("key = ?1"));
    prepared.update = sql_prepare("UPDATE record SET value = ?3" WHERE("key = ?1"));
    prepared.remove = sql_prepare("DELETE FROM record WHERE key = ?");
    prepared.erase = sql_prepare("DELETE FROM record WHERE subject = ?");
    prepared.find[true][false] = sql_prepare(METADATA " FROM record" WHERE("subject = ?1"));
    prepared.find[true][true] = sql_prepare(METADATA ", value FROM record" WHERE("subject = ?1"));
    prepared.find[false][false] = sql_prepare(METADATA " FROM record" WHERE("purpose = ?1"));
    prepared.find[false][true] =
        sql_prepare(METADATA ", value FROM record" WHERE("purpose = ?1 AND objection <> ?1"));
    prepared.set_objection[true] =
        sql_prepare("UPDATE record SET objection = ?3" WHERE("subject = ?1"));
    prepared.set_objection[false] =
        sql_prepare("UPDATE record SET objection = ?3" WHERE("purpose = ?1"));
}

static void bind_key(sqlite3_stmt *statement, const char *key)
{
    sqlite3_bind_blob(statement, 1, key, KEY_SIZE, SQLITE_STATIC);
}

static void bind_text(sqlite3_stmt *statement, int place, const char *text)
{
    sqlite3_bind_text(statement, place, text, -1, SQLITE_STATIC);
}

static void bind_value(sqlite3_stmt *statement, int place, const struct pair *pair)
{
    sqlite3_bind_blob64(statement, place, pair->value, pair->value_size, SQLITE_STATIC);
}

static void bind_time(sqlite3_stmt *statement)
{
    sqlite3_bind_int64(statement, 2, (sqlite3_int64)now_ms());
}

static void bind_selection(sqlite3_stmt *statement, struct selection selection)
{
    bind_text(statement, 1, selection.subject != NULL ? selection.subject : selection.purpose);
    bind_time(statement);
}

static const char *text_at(sqlite3_stmt *statement, int column)
{
    return (const char *)sqlite3_column_text(statement, column);
}

static void insert(const struct record *records, size_t count)
{
    for (const struct record *record = records; record < records + count; record++) {
        bind_key(prepared.insert, record->pair.key);
        bind_text(prepared.insert, 2, record->subject);
        bind_text(prepared.insert, 3, record->purpose);
        bind_text(prepared.insert, 4, record->objection);
        sqlite3_bind_int64(prepared.insert, 5, (sqlite3_int64)record->expires_ms);
        bind_value(prepared.insert, 6, &record->pair);
        sql_run(prepared.insert);
    }
}

static uint64_t digest_rows(sqlite3_stmt *statement, bool with_values)
{
    uint64_t digest = 0;
    while (sql_next(statement)) {
        struct record record = {.subject = text_at(statement, 1),
                                .purpose = text_at(statement, 2),
                                .objection = text_at(statement, 3),
                                .expires_ms = (uint64_t)sqlite3_column_int64(statement, 4)};
        memcpy(record.pair.key, sqlite3_column_blob(statement, 0), KEY_SIZE);
        if (with_values) {
            record.pair.value = sqlite3_column_blob(statement, 5);
            record.pair.value_size = (size_t)sqlite3_column_bytes(statement, 5);
        }
        digest += record_digest(&record);
    }
    return digest;
}

static uint64_t read_key(const char *key)
{
    bind_key(prepared.read, key);
    bind_time(prepared.read);
    return digest_rows(prepared.read, true);
}

static void update(const struct pair *pair)
{
    bind_key(prepared.update, pair->key);
    bind_time(prepared.update);
    bind_value(prepared.update, 3, pair);
    sql_run(prepared.update);
}

static void remove_key(const char *key)
{
    bind_key(prepared.remove, key);
    sql_run(prepared.remove);
}

static uint64_t find(struct selection selection, bool with_values)
{
    sqlite3_stmt *statement = prepared.find[selection.subject != NULL][with_values];
    bind_selection(statement, selection);
    uint64_t digest = digest_rows(statement, with_values);
    if (prepared.log_listing != NULL) {
        bind_selection(prepared.log_listing, selection);
        sql_run(prepared.log_listing);
    }
    return digest;
}

static uint64_t set_objection(struct selection selection, const char *objection)
{
    sqlite3_stmt *statement = prepared.set_objection[selection.subject != NULL];
    bind_selection(statement, selection);
    bind_text(statement, 3, objection);
    return (uint64_t)sql_run(statement);
}

/* Until the checkpoint, deleted rows are in the file; until the truncation, in the log. */
static void sync_store(void)
{
    sql_execute("PRAGMA wal_checkpoint(TRUNCATE)");
}

static uint64_t erase(const char *subject)
{
    bind_text(prepared.erase, 1, subject);
    uint64_t count = (uint64_t)sql_run(prepared.erase);
    sync_store();
    return count;
}

static void start_log(void)
{
    sql_execute("CREATE TABLE log (time INTEGER, principal TEXT, action INTEGER, subject TEXT,"
                "                  key BLOB)");
    prepared.log_listing = sql_prepare(
        "INSERT INTO log SELECT ?2, 'owner', 1, subject, key FROM record" WHERE("subject = ?1"));
    prepared.log_reading = sql_prepare("INSERT INTO log VALUES (?2, 'owner', 2, NULL, NULL)");
    prepared.read_log = sql_prepare("SELECT subject, key, time, principal, action FROM log"
                                    " WHERE rowid > (SELECT max(rowid) FROM log) - ?");
}

static void read_log(uint32_t last, event_visitor *visit)
{
    sqlite3_bind_int64(prepared.read_log, 1, last);
    while (sql_next(prepared.read_log)) {
        visit(text_at(prepared.read_log, 0), sqlite3_column_blob(prepared.read_log, 1));
    }
    bind_time(prepared.log_reading);
    sql_run(prepared.log_reading);
}

const struct records_engine sqlite_records = {
    .name = "sqlite",
    .create = create,
    .insert = insert,
    .loaded = loaded,
    .read = read_key,
    .update = update,
    .remove = remove_key,
    .find = find,
    .set_objection = set_objection,
    .erase = erase,
    .start_log = start_log,
    .read_log = read_log,
    .sync = sync_store,
    .close = sql_close,
};
