/* The command `init`. */
#include "cli/maintenance.h"
#include "cli/passphrase.h"
#include "cli/report.h"

const command_option encrypt_option = {
    "encrypt", 0, NULL, "init, backup: encrypt the new store, and ask for a passphrase"};

bool creation_options(const invocation *call, tags_options *options)
{
    invocation unborn = *call;
    unborn.store = ""; /* if there is one, the open refuses it, and needs no passphrase for that */
    *options = store_options(&unborn);
    options->create = true;
    options->init = true;
    return options->passphrase.data != NULL || option_value(call, &encrypt_option) == NULL ||
           passphrase_ask_new(call->store, "--passphrase-file", &options->passphrase);
}

static exit_code run_init(const invocation *call)
{
    tags_options options;
    tags_store *store = NULL;
    if (!creation_options(call, &options) || !succeeded(tags_open(call->store, &options, &store))) {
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
               "to its end first, and refused if it is mounted or holds anything but zeroes.\n"
               "With --encrypt or --passphrase-file the store is encrypted. Its keys go to\n"
               "STORE.keys, or to --keyring: to lose that file is to lose everything.\n",
    .options = {&encrypt_option},
    .is_local = true};
