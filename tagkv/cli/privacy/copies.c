/* `tagkv backup` and `tagkv restore`. */
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/maintenance.h"
#include "cli/report.h"
#include "options.h"
#include "privacy_commands.h"
#include "store.h"

/* ---- backup ---- */

/* It takes a writer to note a backup. A store with nothing to note keeps sharing with readers. */
static tagkv *open_source(const invocation *call, bool *is_unnoted)
{
    bool may_write = option_value(call, &unaudited_option) == NULL;
    tagkv *owner = NULL;
    if (!may_write || !tags_is_encrypted(call->store)) {
        owner = store_open(call, STORE_READ);
        if (owner == NULL || !succeeded(tagkv_notes_backups(owner, is_unnoted))) {
            store_close(owner, false);
            return NULL;
        }
        if (!may_write || !*is_unnoted) {
            return owner;
        }
        if (!store_close(owner, true)) {
            return NULL;
        }
    }
    tags_status status = store_acquire(call, STORE_WRITE, &owner);
    *is_unnoted =
        status == TAGS_DENIED || status == TAGS_IO || status == TAGS_BUSY || status == TAGS_FULL;
    if (*is_unnoted) {
        return store_open(call, STORE_READ);
    }
    return succeeded(status) ? owner : NULL;
}

static exit_code run_backup(const invocation *call)
{
    backup_plan plan;
    const char *region = NULL;
    bool is_unnoted = false;
    bool ok = option_text(call, &region_option, &region) && plan_backup(call, &plan);
    tagkv *owner = ok ? open_source(&plan.source, &is_unnoted) : NULL;
    if (owner == NULL) {
        return EXIT_ERROR;
    }
    tagkv_destination destination = {.flags = plan.flags,
                                     .region = region,
                                     .passphrase = plan.passphrase,
                                     .keyring = plan.keyring};
    if (!store_close(owner,
                     copy_succeeded(call, tagkv_backup_to(owner, plan.path, &destination)))) {
        return EXIT_ERROR;
    }
    if (is_unnoted) {
        report("note: %s was only read, so 'tagkv where' and receipts will not list this backup",
               call->store);
    }
    return EXIT_OK;
}

command backup_with_note(void)
{
    static const command_option *const added[] = {&region_option, &unaudited_option, NULL};
    return command_extended(&backup_command, run_backup, added);
}

/* ---- restore ---- */

static const command_option without_ledger_option = {
    "without-ledger", 0, NULL, "restore: go on, and undo what the ledger held"};

static exit_code run_restore(const invocation *call)
{
    tagkv_restoration how = {.flags = option_value(call, &force_option) != NULL ? TAGS_REPLACE : 0,
                             .ledger = option_value(call, &ledger_option),
                             .without_ledger = option_value(call, &without_ledger_option) != NULL};
    if (!option_text(call, &region_option, &how.region)) {
        return EXIT_ERROR;
    }
    tags_options options = store_options(call);
    tagkv_restored later = {0};
    tags_status status = tagkv_restore(call->store, &options, call->arguments[0], &how, &later);
    if (!copy_succeeded(call, status)) {
        if (status == TAGS_NOT_FOUND && !how.without_ledger && access(call->store, F_OK) == 0) {
            report("--ledger says where the ledger is; --without-ledger goes on without it");
        }
        return EXIT_ERROR;
    }
    report("restored %s, without %" PRIu64 " erased %s%s", call->arguments[0], later.erasures,
           later.erasures == 1 ? "subject" : "subjects",
           how.without_ledger ? "; others may have come back" : "");
    if (later.objections + later.revocations > 0) {
        report("repeated from the ledger: objections %" PRIu64 ", revocations %" PRIu64
               "; grants and secrets that are newer than the backup must be given again",
               later.objections, later.revocations);
    }
    if (later.keyring[0] != '\0') {
        report("note: its keyring is %s", later.keyring);
    }
    return EXIT_OK;
}

const command restore_command = {
    .name = "restore",
    .run = run_restore,
    .least_arguments = 1,
    .most_arguments = 1,
    .synopsis = "BACKUP STORE",
    .summary = "make a store of a backup, less those since erased",
    .details =
        "Makes STORE from BACKUP, which is not changed, and leaves out the subjects that the\n"
        "ledger says were erased since. Later objections and revocations hold too. The\n"
        "ledger is --ledger, or STORE's, or the original's; if it is missing or incomplete,\n"
        "nothing is restored. An encrypted BACKUP is opened with --keyring, BACKUP.keys or\n"
        "STORE.keys. --region says where STORE is.\n",
    .options = {&ledger_option, &region_option, &force_option, &without_ledger_option},
    .is_local = true};
