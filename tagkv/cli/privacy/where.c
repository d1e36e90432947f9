/* `tagkv where`: each file that holds the store's data, or what it takes to read that. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/maintenance.h"
#include "cli/report.h"
#include "options.h"
#include "printer.h"
#include "privacy_commands.h"
#include "scope.h"
#include "workspace.h"

typedef struct locator {
    workspace work;
    const char *subject; /* or NULL */
    const char *region;  /* of the store, or NULL */
    uint64_t since_ms;   /* when it first held the subject; 0 if it does not */
    printer to;
} locator;

static void print_place(locator *where, const char *what, tags_bytes name, const char *region,
                        uint64_t time_ms, const char *note)
{
    printer_text(&where->to, "what", what);
    printer_bytes(&where->to, "name", name);
    printer_text(&where->to, "region", region);
    printer_time(&where->to, "time", time_ms);
    printer_text(&where->to, "note", note);
    printer_end_row(&where->to);
}

static void print_file(locator *where, const char *what, const char *path, const char *region,
                       uint64_t time_ms, const char *note)
{
    char *whole = realpath(path, NULL);
    const char *shown = whole != NULL ? whole : path;
    print_place(where, what, (tags_bytes){shown, strlen(shown)}, region, time_ms, note);
    free(whole);
}

static bool print_own_files(locator *where, const tagkv_policy *policy)
{
    tagkv_stats stats;
    if (!succeeded(tagkv_get_stats(where->work.owner, &stats))) {
        return false;
    }
    print_file(where, "store", where->work.call->store, where->region, 0,
               stats.store.encrypted ? "encrypted" : "plain");
    if (stats.store.keyring != NULL) {
        print_file(where, "keyring", stats.store.keyring, NULL, 0,
                   "to lose it is to lose everything");
    }
    if (policy->ledger[0] != '\0') {
        print_file(where, "ledger", policy->ledger, NULL, 0,
                   access(policy->ledger, F_OK) == 0
                       ? "erasures, objections and revocations, without names"
                       : "not there");
    }
    return true;
}

static bool count_records(locator *where, uint64_t *total)
{
    tagkv_txn *txn = &where->work.txn;
    tagkv_query query = {.subject = where->subject};
    tagkv_search search = {0};
    bool ok = true;
    while (ok && !search.done) {
        tagkv_record records[SCAN_BATCH];
        size_t count = 0;
        ok = succeeded(tagkv_txn_find(txn, &query, &search, false, records, SCAN_BATCH, &count));
        *total += count;
        tagkv_txn_release(txn);
    }
    return ok;
}

static bool print_holding(locator *where, tags_bytes ns)
{
    tagkv_subject found;
    uint64_t records = 0;
    if (!workspace_enter(&where->work, ns, false) ||
        !succeeded(tagkv_txn_get_subject(&where->work.txn, where->subject, &found)) ||
        !count_records(where, &records)) {
        return false;
    }
    if (where->since_ms == 0 || found.since_ms < where->since_ms) {
        where->since_ms = found.since_ms;
    }
    char note[32];
    snprintf(note, sizeof note, "%" PRIu64 " %s", records, records == 1 ? "record" : "records");
    print_place(where, "namespace", ns, where->region, found.since_ms, note);
    return true;
}

static bool print_holdings(locator *where)
{
    workspace *work = &where->work;
    scope covered = {0};
    bool ok = scope_widest(&covered, work->call, work->owner) &&
              scope_narrow(&covered, work->call, work->owner, where->subject) &&
              workspace_begin(work, STORE_READ);
    tags_bytes ns;
    for (size_t at = 0; ok && scope_next(&covered, &at, &ns);) {
        ok = print_holding(where, ns);
    }
    workspace_end(work, false);
    scope_free(&covered);
    return ok;
}

/* An early backup is listed too: it may hold records of theirs that were all deleted since. */
static tags_status print_backup(void *context, const tagkv_copy *copy)
{
    locator *where = context;
    char note[128];
    snprintf(note, sizeof note, "%s%s%s",
             copy->shares_keys ? "erasures reach it" : "erasures reach it only through restore",
             copy->time_ms < where->since_ms ? "; older than the subject's present data" : "",
             access(copy->path, F_OK) == 0 ? "" : "; no longer there");
    print_file(where, "backup", copy->path, copy->region, copy->time_ms, note);
    return TAGS_OK;
}

static bool locate(locator *where)
{
    tagkv_policy policy;
    if (!workspace_open(&where->work, STORE_READ) ||
        !succeeded(tagkv_get_policy(where->work.owner, &policy))) {
        return false;
    }
    where->region = policy.region[0] != '\0' ? policy.region : NULL;
    bool ok = print_own_files(where, &policy) &&
              (where->subject == NULL || print_holdings(where)) &&
              succeeded(tagkv_list_backups(where->work.owner, print_backup, where));
    where->region = NULL;
    return ok;
}

static exit_code run_where(const invocation *call)
{
    static const char *const columns[] = {"what", "name", "region", "time", "note", NULL};
    locator where = {.work.call = call};
    bool ok = printer_open(&where.to, style_asked_for(call, STYLE_TABLE));
    printer_name_columns(&where.to, columns);
    ok = ok && option_text(call, &subject_option, &where.subject) && locate(&where);
    if (!printer_close(&where.to, workspace_close(&where.work) && ok)) {
        return EXIT_ERROR;
    }
    if (where.subject != NULL && where.since_ms == 0) {
        report("%s: no subject is called '%s'; a backup may still hold them", call->store,
               where.subject);
        return EXIT_MISSING;
    }
    return EXIT_OK;
}

const command where_command = {
    .name = "where",
    .run = run_where,
    .synopsis = "STORE",
    .summary = "list the store, its keyring, ledger and backups",
    .details =
        "Prints where the store, its keyring, its ledger and its backups are. --subject adds\n"
        "each namespace that holds that subject; if there is none, the status is 1.\n",
    .options = {&subject_option, &json_option, &ns_option, &unaudited_option}};
