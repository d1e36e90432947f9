/* WordNet in SQLite: a table of nodes, and a table of edges that is clustered on their labels. */
#include <sqlite3.h>

#include "graph/engine.h"
#include "harness/fail.h"

static sqlite3 *db;
static sqlite3_stmt *following;
static sqlite3_stmt *reading;
static sqlite3_stmt *listing;

static void expect(int result, int expected)
{
    if (result != expected) {
        fail("sqlite: %s", sqlite3_errmsg(db));
    }
}

static void execute(const char *sql)
{
    expect(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
}

static sqlite3_stmt *prepare(const char *sql)
{
    sqlite3_stmt *statement;
    expect(sqlite3_prepare_v2(db, sql, -1, &statement, NULL), SQLITE_OK);
    return statement;
}

/* The rollback journal suits a load into an empty file: WAL would write every page twice. */
static void create(const char *path)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    expect(sqlite3_open_v2(path, &db, flags, NULL), SQLITE_OK);
    execute("PRAGMA locking_mode = EXCLUSIVE;"
            "PRAGMA cache_size = -262144;"
            "PRAGMA mmap_size = 1073741824;"
            "CREATE TABLE node (id INTEGER PRIMARY KEY, text BLOB);"
            "CREATE TABLE edge (source INTEGER, relation INTEGER, ordinal INTEGER, dest INTEGER,"
            "                   PRIMARY KEY (source, relation, ordinal)) WITHOUT ROWID");
}

static void insert(sqlite3_stmt *statement)
{
    expect(sqlite3_step(statement), SQLITE_DONE);
    sqlite3_reset(statement);
}

static void load(const struct wordnet *net, tags_id *ids)
{
    execute("BEGIN");
    sqlite3_stmt *node = prepare("INSERT INTO node VALUES (?, ?)");
    for (uint32_t i = 0; i < net->synset_count; i++) {
        const struct synset *synset = &net->synsets[i];
        sqlite3_bind_int64(node, 1, i);
        sqlite3_bind_blob64(node, 2, synset->text, synset->text_size, SQLITE_STATIC);
        insert(node);
        ids[i] = (tags_id){.address = i};
    }
    sqlite3_finalize(node);

    sqlite3_stmt *edge = prepare("INSERT INTO edge VALUES (?, ?, ?, ?)");
    for (uint32_t i = 0; i < net->pointer_count; i++) {
        const struct pointer *pointer = &net->pointers[i];
        sqlite3_bind_int64(edge, 1, pointer->source);
        sqlite3_bind_int(edge, 2, pointer->relation);
        sqlite3_bind_int(edge, 3, pointer->ordinal);
        sqlite3_bind_int64(edge, 4, pointer->dest);
        insert(edge);
    }
    sqlite3_finalize(edge);
    execute("COMMIT");
}

static void begin_read(void)
{
    following = prepare("SELECT text FROM edge JOIN node ON id = dest"
                        " WHERE source = ? AND relation = ? AND ordinal = ?");
    reading = prepare("SELECT text FROM node WHERE id = ?");
    listing = prepare("SELECT dest FROM edge WHERE source = ?");
    execute("BEGIN");
}

static uint64_t select_digest(sqlite3_stmt *statement)
{
    expect(sqlite3_step(statement), SQLITE_ROW);
    const void *text = sqlite3_column_blob(statement, 0);
    uint64_t result = digest(text, (size_t)sqlite3_column_bytes(statement, 0));
    sqlite3_reset(statement);
    return result;
}

static uint64_t follow(tags_id source, uint16_t relation, uint16_t ordinal)
{
    sqlite3_bind_int64(following, 1, (sqlite3_int64)source.address);
    sqlite3_bind_int(following, 2, relation);
    sqlite3_bind_int(following, 3, ordinal);
    return select_digest(following);
}

static uint64_t read_node(tags_id node)
{
    sqlite3_bind_int64(reading, 1, (sqlite3_int64)node.address);
    return select_digest(reading);
}

static size_t list(tags_id source, tags_id *neighbours)
{
    size_t count = 0;
    sqlite3_bind_int64(listing, 1, (sqlite3_int64)source.address);
    while (count < MAX_NEIGHBOURS && sqlite3_step(listing) == SQLITE_ROW) {
        neighbours[count++] = (tags_id){.address = (uint64_t)sqlite3_column_int64(listing, 0)};
    }
    expect(sqlite3_reset(listing), SQLITE_OK);
    return count;
}

static void close_store(void)
{
    sqlite3_finalize(following);
    sqlite3_finalize(reading);
    sqlite3_finalize(listing);
    expect(sqlite3_close(db), SQLITE_OK);
}

const struct graph_engine sqlite_engine = {
    .name = "sqlite",
    .create = create,
    .load = load,
    .begin_read = begin_read,
    .follow = follow,
    .read = read_node,
    .list = list,
    .close = close_store,
};
