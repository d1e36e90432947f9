/* `tagkv amend` and `tagkv object`. Each is one transaction, over all of its namespaces. */
#include <inttypes.h>

#include "cli/report.h"
#include "options.h"
#include "privacy_commands.h"
#include "scope.h"
#include "workspace.h"

/* ---- amend ---- */

typedef struct amendment {
    draft changes;
    draft removals;
    tagkv_term added[TAGKV_MAX_TERMS];
    tagkv_term removed[TAGKV_MAX_TERMS];
} amendment;

static bool read_amendment(const invocation *call, amendment *asked)
{
    if (!changes_from_options(call, &asked->changes)) {
        return false;
    }
    unsigned replaced = asked->changes.named;
    if (!pairs_from_option(call, &add_option, &asked->changes) ||
        !pairs_from_option(call, &remove_option, &asked->removals)) {
        return false;
    }
    unsigned adjusted = (asked->changes.named & ~replaced) | asked->removals.named;
    asked->changes.named = replaced;
    if ((adjusted & ATTRIBUTE_BIT(ATTRIBUTE_SUBJECT)) != 0) {
        return report("a record has one subject; use --set subject=ID or --clear subject");
    }
    return (replaced | adjusted) != 0 ||
           report("amend needs a change: --set, --add, --remove, --clear, --ttl or --expires");
}

static tagkv_metadata metadata_of(amendment *asked)
{
    tagkv_metadata metadata = draft_metadata(&asked->changes, asked->added);
    metadata.remove = asked->removed;
    metadata.remove_count = draft_metadata(&asked->removals, asked->removed).add_count;
    return metadata;
}

static exit_code amend_key(const invocation *call, amendment *asked)
{
    workspace work = {.call = call};
    tags_bytes key;
    tags_status status = TAGS_OK;
    bool ok = key_from_argument(call->arguments[0], &key) && workspace_begin(&work, STORE_WRITE) &&
              workspace_enter(&work, namespace_named_by(call), false);
    if (ok) {
        tagkv_metadata metadata = metadata_of(asked);
        status = tagkv_txn_amend(&work.txn, key, &metadata);
        ok = status == TAGS_NOT_FOUND || (succeeded(status) && workspace_end(&work, true));
    }
    if (!workspace_close(&work) || !ok) {
        return EXIT_ERROR;
    }
    if (status == TAGS_NOT_FOUND) {
        report_missing_key(call, key);
    }
    return status == TAGS_OK ? EXIT_OK : EXIT_MISSING;
}

static bool amend_results(const invocation *call, const tagkv_query *query, amendment *asked)
{
    workspace work = {.call = call};
    scope covered = {0};
    bool ok = workspace_open(&work, STORE_WRITE) &&
              scope_from_options(&covered, call, work.owner, query->subject) &&
              workspace_begin(&work, STORE_WRITE);
    tagkv_metadata metadata = metadata_of(asked);
    uint64_t total = 0;
    tags_bytes ns;
    for (size_t at = 0; ok && scope_next(&covered, &at, &ns);) {
        uint64_t count = 0;
        ok = workspace_enter(&work, ns, false) &&
             succeeded(tagkv_txn_amend_all(&work.txn, query, &metadata, &count));
        total += count;
    }
    scope_free(&covered);
    ok = ok && workspace_end(&work, true);
    if (!workspace_close(&work) || !ok) {
        return false;
    }
    report("amended %" PRIu64 " %s", total, total == 1 ? "record" : "records");
    return true;
}

static bool check_target(const invocation *call, const selection *chosen)
{
    if (call->argument_count == 0) {
        return selection_check(chosen, "without a key, amend");
    }
    return (selection_is_empty(chosen) && option_value(call, &all_namespaces_option) == NULL) ||
           report("give a key or the conditions of a search, not both; a change is written as "
                  "--add purpose=P or --set subject=ID");
}

static exit_code run_amend(const invocation *call)
{
    selection chosen;
    amendment asked = {0};
    exit_code code = EXIT_ERROR;
    bool ok = selection_from_options(call, true, &chosen) && check_target(call, &chosen) &&
              read_amendment(call, &asked);
    if (ok && call->argument_count > 0) {
        code = amend_key(call, &asked);
    } else if (ok && amend_results(call, &chosen.query, &asked)) {
        code = EXIT_OK;
    }
    draft_free(&asked.changes);
    draft_free(&asked.removals);
    return code;
}

const command amend_command = {
    .name = "amend",
    .run = run_amend,
    .most_arguments = 1,
    .synopsis = "STORE [KEY]",
    .summary = "change the metadata of a key or a search's results",
    .details =
        "Changes the metadata of KEY, or of all the records that --subject, --purpose and the\n"
        "like select, and keeps their values. --set, --add, --remove, --clear, --ttl and\n"
        "--expires are the changes. KIND is subject, purpose, objection, origin,\n"
        "recipient, decision or region:\n"
        "  tagkv amend STORE --subject ID --add recipient=bank --remove purpose=ads\n",
    .options = {SELECTION_OPTIONS, &set_option, &add_option, &remove_option, &clear_option,
                &ttl_option, &expires_option, &ns_option, &as_option}};

/* ---- object ---- */

static const command_option withdraw_option = {"withdraw", 0, NULL,
                                               "object: take the objection back"};

static bool choose_namespaces(workspace *work, const char *subject, scope *covered, bool *is_known)
{
    const invocation *call = work->call;
    if (!scope_from_options(covered, call, work->owner, subject)) {
        return false;
    }
    if (option_value(call, &all_namespaces_option) == NULL) {
        return namespace_knows(call, work->owner, namespace_named_by(call), subject, is_known);
    }
    /* The others should not learn the subject's name from this. */
    *is_known = true;
    return scope_narrow(covered, call, work->owner, subject) &&
           (covered->names.size > 0 ||
            report("%s: no namespace knows the subject '%s'; name one with --ns", call->store,
                   subject));
}

static bool record_objections(workspace *work, const scope *covered, const char *subject,
                              const text_list *purposes)
{
    bool objects = option_value(work->call, &withdraw_option) == NULL;
    bool ok = workspace_begin(work, STORE_WRITE);
    tags_bytes ns;
    for (size_t at = 0; ok && scope_next(covered, &at, &ns);) {
        ok = workspace_enter(work, ns, false);
        for (size_t i = 0; ok && i < purposes->count; i++) {
            ok = succeeded(tagkv_txn_object(&work->txn, subject, purposes->texts[i], objects));
        }
    }
    return ok && workspace_end(work, true);
}

static exit_code run_object(const invocation *call)
{
    const char *subject = NULL;
    text_list purposes;
    if (!option_text(call, &subject_option, &subject) ||
        !option_texts(call, &purpose_option, &purposes)) {
        return EXIT_ERROR;
    }
    if (subject == NULL || purposes.count == 0) {
        report("object needs --subject and --purpose");
        return EXIT_ERROR;
    }
    workspace work = {.call = call};
    scope covered = {0};
    bool is_known = false;
    bool ok = workspace_open(&work, STORE_WRITE) &&
              choose_namespaces(&work, subject, &covered, &is_known) &&
              record_objections(&work, &covered, subject, &purposes);
    scope_free(&covered);
    if (!workspace_close(&work) || !ok) {
        return EXIT_ERROR;
    }
    if (!is_known) {
        report("note: no subject was called '%s'; names are matched exactly", subject);
    }
    return EXIT_OK;
}

const command object_command = {
    .name = "object",
    .run = run_object,
    .synopsis = "STORE --subject ID",
    .summary = "record a subject's objection to a --purpose",
    .details =
        "Records that the subject objects to each --purpose. Their records are then refused\n"
        "to every read for it, and so are any that they get later.\n",
    .options = {&subject_option, &purpose_option, &withdraw_option, &ns_option,
                &all_namespaces_option, &as_option}};
