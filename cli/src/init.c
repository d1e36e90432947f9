/* The command `init`. */
#include "cli/maintenance.h"
#include "cli/report.h"

static exit_code run_init(const invocation *call)
{
    tags_options options = store_options(call);
    options.create = true;
    options.init = true;
    tags_store *store = NULL;
    if (!succeeded(tags_open(call->store, &options, &store))) {
        return EXIT_ERROR;
    }
    tags_status status = call->application->init != NULL ? call->application->init(store) : TAGS_OK;
    return close_store(store, status) ? EXIT_OK : EXIT_ERROR;
}

const command init_command = {
    .name = "init",
    .run = run_init,
    .synopsis = "STORE|DEVICE",
    .summary = "make an empty store, in a file or on a block device",
    .details = "Makes an empty store under an unused name, or on a block device. A device is read\n"
               "to its end first, and refused if it is mounted or holds anything but zeroes.\n"};
