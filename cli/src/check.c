/* The command `check`. */
#include <inttypes.h>

#include "cli/console.h"
#include "cli/maintenance.h"
#include "cli/report.h"
#include "findings.h"

static tags_status check(const invocation *call, tags_store *store, uint64_t *findings)
{
    tags_status status = tags_check(store, print_finding, findings);
    if (status == TAGS_OK && call->application->check != NULL) {
        status = call->application->check(store, print_finding, findings);
    }
    tags_stats stats;
    if (status == TAGS_OK && tags_get_stats(store, &stats) == TAGS_OK) {
        print("%s\n", stats.needs_recovery
                          ? "sound; its writer crashed, and the next will finish erasing"
                          : "sound");
    }
    return status;
}

static exit_code run_check(const invocation *call)
{
    tags_store *store = NULL;
    uint64_t findings = 0;
    tags_status status = acquire_store(call, true, &store);
    if (status == TAGS_OK) {
        status = check(call, store, &findings);
    } else if (status == TAGS_DAMAGED) {
        print_finding(&findings, tags_message());
    }
    if (status != TAGS_DAMAGED) {
        return close_store(store, status) ? EXIT_OK : EXIT_ERROR;
    }
    close_store(store, TAGS_OK);
    print_flush();
    report("%s: damaged: %" PRIu64 " finding%s; '%s salvage' copies what is intact", call->store,
           findings, findings == 1 ? "" : "s", call->application->name);
    return EXIT_MISSING;
}

const command check_command = {
    .name = "check",
    .run = run_check,
    .synopsis = "STORE",
    .summary = "verify every checksum and invariant",
    .details = "Verifies every checksum and invariant, that no space is leaked, and that erased\n"
               "space is zero. Prints what is damaged and where, one finding a line, and changes\n"
               "nothing. Exits with 0 if the store is sound, and with 1 if it is damaged.\n"};
