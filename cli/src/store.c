/* Opening and closing the store that a command line names. */
#include "cli/maintenance.h"
#include "cli/passphrase.h"
#include "cli/report.h"

tags_options store_options(const invocation *call)
{
    tags_options options = TAGS_OPTIONS_INIT;
    options.lock_wait_ms = call->wait_ms;
    options.application = call->application->name;
    options.passphrase = call->passphrase;
    options.keyring = call->keyring;
    options.passphrase_cost = passphrase_cost();
    if (options.passphrase.data == NULL && tags_is_encrypted(call->store)) {
        options.passphrase = passphrase_ask(call->store);
    }
    return options;
}

tags_store *open_store(const invocation *call, bool read_only)
{
    tags_options options = store_options(call);
    options.read_only = read_only;
    tags_store *store = NULL;
    return succeeded(tags_open(call->store, &options, &store)) ? store : NULL;
}

bool close_store(tags_store *store, tags_status status)
{
    bool worked = succeeded(status);
    return succeeded(worked ? tags_close(store) : tags_abandon(store)) && worked;
}
