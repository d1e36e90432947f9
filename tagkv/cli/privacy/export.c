/* `tagkv export`: the answer to a request under Article 15 or 20, from one version of the store. */
#include <strings.h>

#include "cli/maintenance.h"
#include "cli/report.h"
#include "formats/text.h"
#include "formats/times.h"
#include "privacy_commands.h"
#include "rules.h"
#include "scope.h"
#include "summary.h"
#include "workspace.h"

/* clang-format off */
static const char *const columns[] = {
    "section", "namespace", "key", "value",
    "subject", "purposes", "objections", "origins", "recipients", "decisions", "regions", "expires",
    "since", "standing_objections", "region", "destination", "audited", "ttl",
    "principal", "action", "outcome", "purpose", "count", "first", "last",
    "time", "article", "text", NULL};
/* clang-format on */

static const char *const rights[][2] = {
    {"15", "You may ask for a copy of your data, and to be told how it is used."},
    {"16", "You may have data that is wrong or incomplete put right."},
    {"17", "You may ask for your data to be erased."},
    {"18", "You may ask for the use of your data to be restricted."},
    {"20", "You may take the data that you provided to another controller."},
    {"21", "You may object to a use of your data, and at any time to direct marketing."},
    {"22", "You may contest a significant decision that is wholly automated, and ask for a person "
           "to review it."},
    {"7", "Where a use rests on your consent, you may withdraw that at any time."},
    {"77", "You may complain to a supervisory authority."},
};

typedef struct dossier {
    workspace work;
    selection chosen;
    const char *destination;
    scope covered;
    tagkv_policy policy;
    printer to;
    uint64_t records;

    summary accesses;
    tags_bytes ns; /* that is being visited */
} dossier;

/* ---- The sections that each namespace adds to ---- */

static bool print_records(dossier *file)
{
    tagkv_txn *txn = &file->work.txn;
    tagkv_search search = {0};
    bool ok = true;
    while (ok && !search.done) {
        tagkv_record records[SCAN_BATCH];
        size_t count = 0;
        ok = succeeded(tagkv_txn_export(txn, &file->chosen.query, file->destination, &search,
                                        records, SCAN_BATCH, &count));
        for (size_t i = 0; ok && i < count; i++) {
            printer_record(&file->to, file->ns, &records[i], true);
            ok = printer_flush_if_full(&file->to);
        }
        file->records += count;
        tagkv_txn_release(txn);
    }
    return ok;
}

static bool print_subject(dossier *file)
{
    const char *subject = file->chosen.query.subject;
    printer *to = &file->to;
    tagkv_subject found;
    tags_status status = tagkv_txn_get_subject(&file->work.txn, subject, &found);
    if (status == TAGS_OK) {
        printer_bytes(to, "namespace", file->ns);
        printer_text(to, "subject", subject);
        printer_time(to, "since", found.since_ms);
        printer_terms(to, attribute_names[ATTRIBUTE_STANDING], found.objections, TAGKV_OBJECTION);
        printer_end_row(to);
    }
    return status == TAGS_NOT_FOUND || succeeded(status);
}

static bool print_rules(dossier *file)
{
    return rules_print(&file->to, &file->work.txn, file->ns);
}

static tags_status note_access(void *context, const tagkv_event *event)
{
    dossier *file = context;
    return text_equals(event->ns, file->ns) ? summary_add(&file->accesses, event) : TAGS_OK;
}

static bool gather_accesses(dossier *file)
{
    tagkv_filter filter = {.subject = file->chosen.query.subject, .without_keys = true};
    tags_status status = tagkv_read_audit(file->work.db, &filter, note_access, file);
    return succeeded(status) ||
           (status == TAGS_DENIED &&
            report("an export says who has accessed the data, so it needs a grant to audit too"));
}

static bool visit_namespaces(dossier *file, bool (*visit)(dossier *file))
{
    bool ok = true;
    for (size_t at = 0; ok && scope_next(&file->covered, &at, &file->ns);) {
        ok = workspace_enter(&file->work, file->ns, false) && visit(file);
    }
    return ok;
}

static bool print_section(dossier *file, const char *name, bool (*visit)(dossier *file))
{
    printer_begin_section(&file->to, name);
    return visit_namespaces(file, visit);
}

/* ---- The others ---- */

static void print_about(dossier *file)
{
    printer *to = &file->to;
    const char *region = file->policy.region[0] != '\0' ? file->policy.region : NULL;
    const char *subject = file->chosen.query.subject;
    bool is_partial =
        file->chosen.query.term_count > 0 || file->chosen.query.expires_before_ms != 0;
    printer_text(to, "subject", subject);
    printer_time(to, "time", time_now());
    printer_text(to, "region", region);
    printer_text(to, "destination", file->destination != NULL ? file->destination : region);
    printer_truth(to, "audited", file->policy.audit != TAGKV_UNAUDITED);
    printer_text(
        to, "text",
        is_partial
            ? "These are only the records that meet the conditions of a search."
            : "These are all of the subject's records in the namespaces that were searched.");
    printer_end_row(to);
}

/* Without its path, which is no business of the subject's. */
static tags_status print_backup(void *context, const tagkv_copy *copy)
{
    printer_time(context, "time", copy->time_ms);
    printer_text(context, "region", copy->region);
    printer_end_row(context);
    return TAGS_OK;
}

static bool print_rest_for_subject(dossier *file)
{
    printer *to = &file->to;
    if (file->policy.audit != TAGKV_UNAUDITED) { /* an empty list would say that no one had */
        printer_begin_section(to, "accesses");
        summary_print(&file->accesses, to);
    }
    printer_begin_section(to, "backups");
    if (!succeeded(tagkv_list_backups(file->work.owner, print_backup, to))) {
        return false;
    }
    printer_begin_section(to, "rights");
    for (size_t i = 0; i < sizeof rights / sizeof *rights; i++) {
        printer_text(to, "article", rights[i][0]);
        printer_text(to, "text", rights[i][1]);
        printer_end_row(to);
    }
    return true;
}

static bool print_all(dossier *file)
{
    bool has_subject = file->chosen.query.subject != NULL;
    /* First, so that a refusal comes before any record is handed over. */
    if (has_subject && file->policy.audit != TAGKV_UNAUDITED &&
        !visit_namespaces(file, gather_accesses)) {
        return false;
    }
    printer_name_columns(&file->to, columns);
    print_about(file);
    return print_section(file, "records", print_records) &&
           print_section(file, "rules", print_rules) &&
           (!has_subject ||
            (print_section(file, "subjects", print_subject) && print_rest_for_subject(file)));
}

static bool export_store(dossier *file, const invocation *call)
{
    workspace *work = &file->work;
    const char *subject = file->chosen.query.subject;
    /* Or the rules of every tenant would be shown to the subject. */
    bool narrows = option_value(call, &all_namespaces_option) != NULL;
    bool ok = workspace_open(work, STORE_READ) &&
              succeeded(tagkv_get_policy(work->owner, &file->policy)) &&
              scope_from_options(&file->covered, call, work->owner, subject) &&
              (!narrows || scope_narrow(&file->covered, call, work->owner, subject)) &&
              workspace_begin(work, STORE_READ) && print_all(file);
    summary_free(&file->accesses);
    scope_free(&file->covered);
    return workspace_close(work) && ok;
}

static bool choose_style(const invocation *call, print_style *style)
{
    const char *name = option_value(call, &format_option);
    *style = name != NULL && strcasecmp(name, "csv") == 0 ? STYLE_CSV : STYLE_JSON;
    if (*style == STYLE_CSV) {
        return option_value(call, &json_option) == NULL ||
               report("give --json or --format csv, not both");
    }
    return name == NULL || strcasecmp(name, "json") == 0 ||
           report("the --format of an export is json or csv, not '%s'", name);
}

static exit_code run_export(const invocation *call)
{
    dossier file = {.work.call = call};
    print_style style;
    if (!choose_style(call, &style) || !selection_from_options(call, false, &file.chosen) ||
        !selection_check(&file.chosen, "export") ||
        !selection_purpose(&file.chosen, &file.work.purpose) ||
        !option_text(call, &region_option, &file.destination)) {
        return EXIT_ERROR;
    }
    bool ok = printer_open(&file.to, style) && export_store(&file, call);
    if (!printer_close(&file.to, ok)) {
        return EXIT_ERROR;
    }
    if (file.records == 0) {
        report("note: no record was found, and the export says so");
    }
    return EXIT_OK;
}

const command export_command = {
    .name = "export",
    .run = run_export,
    .synopsis = "STORE --subject ID",
    .summary = "print all that is held on a subject, as JSON or CSV",
    .details =
        "Prints the records that meet every condition, with their values and metadata. For a\n"
        "subject it adds their objections, who has accessed their data, where backups are,\n"
        "and their rights. --purpose is also the purpose of the read. --region says where\n"
        "the export is going, which is refused if any record may not go there.\n",
    .options = {SELECTION_OPTIONS, &format_option, &json_option, &ns_option, &as_option,
                &unaudited_option}};
