/* The command `backup`. */
#include "cli/maintenance.h"
#include "cli/report.h"

const command_option force_option = {"force", 0, NULL, "backup, salvage: replace an existing file"};

bool copy_succeeded(const invocation *call, tags_status status)
{
    if (status == TAGS_EXISTS) {
        return report("%s exists; --force would replace it", call->arguments[0]);
    }
    return succeeded(status);
}

static exit_code run_backup(const invocation *call)
{
    tags_store *store = open_store(call, true);
    if (store == NULL) {
        return EXIT_ERROR;
    }
    unsigned flags = option_value(call, &force_option) != NULL ? TAGS_REPLACE : 0;
    bool copied = copy_succeeded(call, tags_backup(store, call->arguments[0], flags));
    return close_store(store, TAGS_OK) && copied ? EXIT_OK : EXIT_ERROR;
}

const command backup_command = {
    .name = "backup",
    .run = run_backup,
    .least_arguments = 1,
    .most_arguments = 1,
    .synopsis = "STORE COPY",
    .summary = "write a packed copy, without deleted data",
    .details = "Writes a packed copy of STORE, with mode 0600 and nothing that was deleted. COPY\n"
               "appears only when it is whole and durable. Damage to the data fails the backup.\n",
    .options = {&force_option}};
