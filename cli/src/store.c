/* Opening and closing the store that a command line names. */
#include "cli/console.h"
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
    options.memo = options.passphrase.data != NULL ? passphrase_memo() : NULL;
    return options;
}

tags_status acquire_store(const invocation *call, bool read_only, tags_store **store)
{
    const loan *lent = loan_take(call->store, read_only);
    if (lent != NULL) {
        *store = lent->store;
        return TAGS_OK;
    }
    tags_options options = store_options(call);
    options.read_only = read_only;
    return tags_open(call->store, &options, store);
}

tags_store *open_store(const invocation *call, bool read_only)
{
    tags_store *store = NULL;
    return succeeded(acquire_store(call, read_only, &store)) ? store : NULL;
}

bool close_store(tags_store *store, tags_status status)
{
    bool worked = succeeded(status);
    bool must_sync = false;
    if (loan_return(store, &must_sync)) {
        status = must_sync ? tags_sync(store) : TAGS_OK;
    } else {
        status = worked ? tags_close(store) : tags_abandon(store);
    }
    return succeeded(status) && worked;
}
