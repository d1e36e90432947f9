/* The command `backup`. */
#include "cli/maintenance.h"
#include "cli/passphrase.h"
#include "cli/report.h"

const command_option force_option = {"force", 0, NULL,
                                     "replace the file that has the new store's name"};

bool copy_succeeded(const invocation *call, tags_status status)
{
    if (status == TAGS_EXISTS) {
        return report("%s exists; --force would replace it", call->arguments[0]);
    }
    return succeeded(status);
}

bool plan_backup(const invocation *call, backup_plan *plan)
{
    *plan = (backup_plan){.source = *call,
                          .path = call->arguments[0],
                          .flags = option_value(call, &force_option) != NULL ? TAGS_REPLACE : 0};
    bool wanted = call->passphrase.data != NULL || option_value(call, &encrypt_option) != NULL;
    if (!wanted || tags_is_encrypted(call->store)) {
        return true;
    }
    plan->passphrase = call->passphrase;
    plan->keyring = call->keyring;
    plan->source.passphrase = (tags_bytes){0};
    plan->source.keyring = NULL;
    return plan->passphrase.data != NULL ||
           passphrase_ask_new(plan->path, "--passphrase-file", &plan->passphrase);
}

static tags_status write_backup(tags_store *store, const backup_plan *plan)
{
    return plan->passphrase.data == NULL ? tags_backup(store, plan->path, plan->flags)
                                         : tags_backup_encrypted(store, plan->path, plan->flags,
                                                                 plan->passphrase, plan->keyring);
}

static exit_code run_backup(const invocation *call)
{
    backup_plan plan;
    tags_store *store = plan_backup(call, &plan) ? open_store(&plan.source, true) : NULL;
    if (store == NULL) {
        return EXIT_ERROR;
    }
    bool copied = copy_succeeded(call, write_backup(store, &plan));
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
               "appears only when it is whole and durable. Damage to the data fails the backup.\n"
               "The copy of an encrypted store holds no keys: open it with --keyring STORE.keys.\n"
               "For a plain STORE, --encrypt or --passphrase-file makes COPY an encrypted store,\n"
               "with a new keyring in COPY.keys or at --keyring.\n",
    .options = {&force_option, &encrypt_option}};
