/* `tagkv stats`. */
#include <inttypes.h>
#include <stdio.h>

#include "command.h"
#include "report.h"
#include "store.h"

static void print_stats(const tagkv_stats *stats, bool json)
{
    const struct {
        const char *name;
        uint64_t number;
    } rows[] = {
        {"keys", stats->keys},
        {"file_bytes", stats->store.file_bytes},
        {"data_bytes", stats->store.node_bytes},
        {"index_bytes", stats->store.index_bytes},
        {"pending_bytes", stats->store.pending_bytes},
        {"format_version", stats->store.format_version},
    };
    const size_t count = sizeof rows / sizeof *rows;
    const char *needs_recovery = stats->store.needs_recovery ? "true" : "false";
    if (json) {
        putchar('{');
        for (size_t i = 0; i < count; i++)
            printf("\"%s\":%" PRIu64 ",", rows[i].name, rows[i].number);
        printf("\"needs_recovery\":%s}\n", needs_recovery);
    } else {
        for (size_t i = 0; i < count; i++)
            printf("%-16s%" PRIu64 "\n", rows[i].name, rows[i].number);
        printf("%-16s%s\n", "needs_recovery", needs_recovery);
    }
}

exit_code command_stats(const invocation *call)
{
    tagkv_stats stats;
    tagkv *db = store_open(call, STORE_READ);
    if (db == NULL || !store_close(db, succeeded(tagkv_get_stats(db, &stats))))
        return EXIT_ERROR;
    print_stats(&stats, call->json);
    return EXIT_OK;
}
