/* The command `salvage`. */
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/maintenance.h"
#include "cli/report.h"
#include "findings.h"

static const command_option risk_option = {"risk-deleted", 0, NULL,
                                           "salvage: go on even if deleted records may come back"};

static bool mend(const invocation *copy, uint64_t *losses)
{
    tags_store *store = open_store(copy, false);
    return store != NULL &&
           close_store(store, copy->application->mend(store, print_finding, losses));
}

static bool put_in_order(const invocation *call, uint64_t *losses)
{
    invocation copy = *call;
    char keyring[PATH_MAX];
    copy.store = call->arguments[0];
    if (copy.keyring == NULL && tags_is_encrypted(copy.store)) {
        char *source = realpath(call->store, NULL);
        snprintf(keyring, sizeof keyring, "%s.keys", source != NULL ? source : call->store);
        free(source);
        copy.keyring = keyring;
    }
    const application *program = call->application;
    tags_options options = store_options(&copy);
    return (*losses == 0 || program->mend == NULL || mend(&copy, losses)) &&
           (program->adopt == NULL || succeeded(program->adopt(copy.store, &options, call->store)));
}

static exit_code run_salvage(const invocation *call)
{
    const char *copy = call->arguments[0];
    tags_options options = store_options(call);
    unsigned flags = (option_value(call, &force_option) != NULL ? TAGS_REPLACE : 0U) |
                     (option_value(call, &risk_option) != NULL ? TAGS_RISK_DELETED : 0U);
    uint64_t printed = 0;
    uint64_t losses = 0;
    tags_status status =
        tags_salvage(call->store, &options, copy, flags, print_finding, &printed, &losses);
    fflush(stdout);
    if (status == TAGS_PENDING) {
        report("%s; --risk-deleted accepts that", tags_message());
        return EXIT_ERROR;
    }
    if (!copy_succeeded(call, status)) {
        return EXIT_ERROR;
    }
    if (!put_in_order(call, &losses)) {
        report("%s holds what is intact, but could not be put in order", copy);
        return EXIT_ERROR;
    }
    if (losses == 0) {
        puts("nothing was lost");
        return EXIT_OK;
    }
    fflush(stdout);
    report("%s holds what is intact; %" PRIu64 " finding%s of loss", copy, losses,
           losses == 1 ? "" : "s");
    return EXIT_MISSING;
}

const command salvage_command = {
    .name = "salvage",
    .run = run_salvage,
    .least_arguments = 1,
    .most_arguments = 1,
    .synopsis = "STORE NEW",
    .summary = "copy what is intact out of a damaged store",
    .details =
        "Copies all that is intact to a new store, prints what is lost, and leaves STORE as\n"
        "it is. It never brings back what was deleted, and refuses if a damaged journal\n"
        "leaves that in doubt. Exits with 0 if nothing was lost, and with 1 if NEW was made\n"
        "but something was. If STORE is encrypted, NEW uses the same keyring.\n",
    .options = {&force_option, &risk_option},
    .is_local = true};
