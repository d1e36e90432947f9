/* The command `rekey`. */
#include "cli/maintenance.h"
#include "cli/passphrase.h"
#include "cli/report.h"

static const command_option new_passphrase_option = {
    "new-passphrase-file", 0, "F", "rekey: read the new passphrase from F, not the terminal"};

static bool rekey(const invocation *call, tags_store *store)
{
    tags_stats stats;
    tags_bytes passphrase;
    const char *file = option_value(call, &new_passphrase_option);
    if (!succeeded(tags_get_stats(store, &stats))) {
        return false;
    }
    if (!stats.encrypted) {
        return report("%s: not encrypted; 'backup --encrypt' makes an encrypted copy", call->store);
    }
    return (file != NULL ? passphrase_from_file(file, &passphrase)
                         : passphrase_ask_new(call->store, "--new-passphrase-file", &passphrase)) &&
           succeeded(tags_rekey(store, passphrase));
}

static exit_code run_rekey(const invocation *call)
{
    tags_store *store = open_store(call, false);
    bool done = store != NULL && rekey(call, store);
    return close_store(store, TAGS_OK) && done ? EXIT_OK : EXIT_ERROR;
}

const command rekey_command = {
    .name = "rekey",
    .run = run_rekey,
    .synopsis = "STORE",
    .summary = "replace the passphrase and the master key",
    .details = "Wraps every key in the keyring under a new master key and passphrase, and\n"
               "overwrites the old. Backups then open with the new passphrase. If it is\n"
               "interrupted, one of the two passphrases works.\n",
    .options = {&new_passphrase_option}};
