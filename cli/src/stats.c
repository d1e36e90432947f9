/* The command `stats`. */
#include <inttypes.h>

#include "cli/console.h"
#include "cli/maintenance.h"

const command_option json_option = {"json", 0, NULL, "print JSON"};

static void print_rows(const stats_row *rows, size_t count, bool json)
{
    for (size_t i = 0; i < count && rows[i].name != NULL; i++) {
        print(json ? "\"%s\":%" PRIu64 "," : "%-15s %" PRIu64 "\n", rows[i].name, rows[i].number);
    }
}

static void print_stats(const stats_row *own_rows, const tags_stats *stats, bool json)
{
    const stats_row rows[] = {
        {"file_bytes", stats->file_bytes},         {"data_bytes", stats->node_bytes},
        {"index_bytes", stats->index_bytes},       {"pending_bytes", stats->pending_bytes},
        {"format_version", stats->format_version},
    };
    print("%s", json ? "{" : "");
    print_rows(own_rows, MAX_STATS_ROWS, json);
    print_rows(rows, sizeof rows / sizeof *rows, json);
    print(json ? "\"%s\":%s," : "%-15s %s\n", "encrypted", stats->encrypted ? "true" : "false");
    print(json ? "\"%s\":%s}\n" : "%-15s %s\n", "needs_recovery",
          stats->needs_recovery ? "true" : "false");
}

static exit_code run_stats(const invocation *call)
{
    tags_store *store = open_store(call, true);
    if (store == NULL) {
        return EXIT_ERROR;
    }
    tags_stats stats;
    stats_row own_rows[MAX_STATS_ROWS] = {{0}};
    tags_status status = tags_get_stats(store, &stats);
    if (status == TAGS_OK && call->application->stats != NULL) {
        status = call->application->stats(store, own_rows);
    }
    if (!close_store(store, status)) {
        return EXIT_ERROR;
    }
    print_stats(own_rows, &stats, option_value(call, &json_option) != NULL);
    return EXIT_OK;
}

const command stats_command = {
    .name = "stats",
    .run = run_stats,
    .synopsis = "STORE [--json]",
    .summary = "print the counts and sizes",
    .details = "Prints how much the store holds, and what the file's bytes are used for.\n",
    .options = {&json_option}};
