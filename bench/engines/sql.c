#include "engines/sql.h"

#include "harness/fail.h"

static sqlite3 *db;

static void expect(int result, int expected)
{
    if (result != expected) {
        fail("sqlite: %s", sqlite3_errmsg(db));
    }
}

void sql_create(const char *path)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
    expect(sqlite3_open_v2(path, &db, flags, NULL), SQLITE_OK);
    sql_execute("PRAGMA locking_mode = EXCLUSIVE");
}

void sql_close(void)
{
    for (sqlite3_stmt *statement; (statement = sqlite3_next_stmt(db, NULL)) != NULL;) {
        sqlite3_finalize(statement);
    }
    expect(sqlite3_close(db), SQLITE_OK);
}

void sql_execute(const char *sql)
{
    expect(sqlite3_exec(db, sql, NULL, NULL, NULL), SQLITE_OK);
}

sqlite3_stmt *sql_prepare(const char *sql)
{
    sqlite3_stmt *statement;
    expect(sqlite3_prepare_v2(db, sql, -1, &statement, NULL), SQLITE_OK);
    return statement;
}

bool sql_next(sqlite3_stmt *statement)
{
    if (sqlite3_step(statement) == SQLITE_ROW) {
        return true;
    }
    expect(sqlite3_reset(statement), SQLITE_OK);
    return false;
}

void sql_first(sqlite3_stmt *statement)
{
    expect(sqlite3_step(statement), SQLITE_ROW);
}

int sql_run(sqlite3_stmt *statement)
{
    expect(sqlite3_step(statement), SQLITE_DONE);
    sqlite3_reset(statement);
    return sqlite3_changes(db);
}
