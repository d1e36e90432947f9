/* The one SQLite connection of a trial. An error stops the benchmark. */
#ifndef BENCH_ENGINES_SQL_H
#define BENCH_ENGINES_SQL_H

#include <sqlite3.h>
#include <stdbool.h>

/* Without locks between threads or processes, and without the statistics of its allocator. */
void sql_create(const char *path);

/* Also finalizes the statements. */
void sql_close(void);

void sql_execute(const char *sql);
sqlite3_stmt *sql_prepare(const char *sql);

/* Steps to the next row. If there is none, it resets the statement and returns false. */
bool sql_next(sqlite3_stmt *statement);

/* Steps to the first row, which must be there. The caller resets the statement. */
void sql_first(sqlite3_stmt *statement);

/* Runs a statement that gives no rows, and returns how many it changed. */
int sql_run(sqlite3_stmt *statement);

#endif
