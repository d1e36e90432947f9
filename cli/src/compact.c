/* The command `compact`. */
#include "cli/maintenance.h"

static exit_code run_compact(const invocation *call)
{
    tags_store *store = open_store(call, false);
    return store != NULL && close_store(store, tags_compact(store)) ? EXIT_OK : EXIT_ERROR;
}

const command compact_command = {
    .name = "compact",
    .run = run_compact,
    .synopsis = "STORE",
    .summary = "pack the store in place, and give space back",
    .details = "Packs the store in place, and gives the space saved back to the file system.\n"
               "It is safe to interrupt, and works on a full disk.\n"};
