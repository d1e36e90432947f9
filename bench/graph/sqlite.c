/* WordNet in SQLite: a table of nodes, and a table of edges that is clustered on their labels. */
#include "engines/sql.h"
#include "graph/engine.h"

static sqlite3_stmt *following;
static sqlite3_stmt *reading;
static sqlite3_stmt *listing;

/* The rollback journal suits a load into an empty file: WAL would write every page twice. */
static void create(const char *path)
{
    sql_create(path);
    sql_execute(
        "PRAGMA cache_size = -262144;"
        "PRAGMA mmap_size = 1073741824;"
        "CREATE TABLE node (id INTEGER PRIMARY KEY, text BLOB);"
        "CREATE TABLE edge (source INTEGER, relation INTEGER, ordinal INTEGER, dest INTEGER,"
        "                   PRIMARY KEY (source, relation, ordinal)) WITHOUT ROWID");
}

static void load(const struct wordnet *net, tags_id *ids)
{
    sql_execute("BEGIN");
    sqlite3_stmt *node = sql_prepare("INSERT INTO node VALUES (?, ?)");
    for (uint32_t i = 0; i < net->synset_count; i++) {
        const struct synset *synset = &net->synsets[i];
        sqlite3_bind_int64(node, 1, i);
        sqlite3_bind_blob64(node, 2, synset->text, synset->text_size, SQLITE_STATIC);
        sql_run(node);
        ids[i] = (tags_id){.address = i};
    }
    sqlite3_finalize(node);

    sqlite3_stmt *edge = sql_prepare("INSERT INTO edge VALUES (?, ?, ?, ?)");
    for (uint32_t i = 0; i < net->pointer_count; i++) {
        const struct pointer *pointer = &net->pointers[i];
        sqlite3_bind_int64(edge, 1, pointer->source);
        sqlite3_bind_int(edge, 2, pointer->relation);
        sqlite3_bind_int(edge, 3, pointer->ordinal);
        sqlite3_bind_int64(edge, 4, pointer->dest);
        sql_run(edge);
    }
    sqlite3_finalize(edge);
    sql_execute("COMMIT");
}

static void begin_read(void)
{
    following = sql_prepare("SELECT text FROM edge JOIN node ON id = dest"
                            " WHERE source = ? AND relation = ? AND ordinal = ?");
    reading = sql_prepare("SELECT text FROM node WHERE id = ?");
    listing = sql_prepare("SELECT dest FROM edge WHERE source = ?");
    sql_execute("BEGIN");
}

static uint64_t select_digest(sqlite3_stmt *statement)
{
    sql_first(statement);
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
    while (count < MAX_NEIGHBOURS && sql_next(listing)) {
        neighbours[count++] = (tags_id){.address = (uint64_t)sqlite3_column_int64(listing, 0)};
    }
    sqlite3_reset(listing);
    return count;
}

const struct graph_engine sqlite_engine = {
    .name = "sqlite",
    .create = create,
    .load = load,
    .begin_read = begin_read,
    .follow = follow,
    .read = read_node,
    .list = list,
    .close = sql_close,
};
