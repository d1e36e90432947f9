/* `tagkv audit`. */
#include "cli/escape.h"
#include "cli/maintenance.h"
#include "cli/report.h"
#include "formats/text.h"
#include "options.h"
#include "privacy_commands.h"
#include "store.h"
#include "summary.h"

static const command_option principal_option = {"principal", 0, "NAME",
                                                "audit: only what this principal did"};
static const command_option action_option = {"action", 0, "A,...",
                                             "audit: only these, such as read,export"};
static const command_option last_option = {"last", 0, "COUNT",
                                           "audit: only the latest COUNT events"};
static const command_option summary_option = {"summary", 0, NULL,
                                              "audit: count by principal, subject and action"};
static const command_option anchor_option = {"anchor", 0, "A",
                                             "audit: what an earlier verify printed"};

#define SHOW_OPTIONS                                                                               \
    &subject_option, &principal_option, &since_option, &until_option, &action_option,              \
        &last_option, &summary_option, &ns_option, &as_option

static bool check_is_audited(const invocation *call, tagkv *owner)
{
    tagkv_policy policy;
    return succeeded(tagkv_get_policy(owner, &policy)) &&
           (policy.audit != TAGKV_UNAUDITED ||
            report("%s has no audit log; 'tagkv policy --audit batched' starts one", call->store));
}

/* ---- show ---- */

typedef struct viewer {
    tagkv_filter filter;
    unsigned actions; /* the bit of each that is wanted; 0 for all */
    uint64_t last;
    uint64_t seen;  /* events of those actions */
    uint64_t first; /* of those to be shown */
    uint64_t end;
    bool sums_up;
    summary sums;
    printer to;
} viewer;

static bool take_action(tags_bytes name, unsigned *actions)
{
    name_list names = {0};
    for (tagkv_action action = 0; tagkv_action_name(action) != NULL; action++) {
        if (text_is(name, tagkv_action_name(action))) {
            *actions |= 1U << action;
            return true;
        }
        name_list_add(&names, text_of(tagkv_action_name(action)));
    }
    return report("'%s' is not an action; those are %s", excerpt_of(name).text, names.text);
}

static bool read_filter(const invocation *call, viewer *view)
{
    tagkv_filter *filter = &view->filter;
    filter->without_keys = view->sums_up;
    text_list actions;
    bool ok = option_text(call, &subject_option, &filter->subject) &&
              option_text(call, &principal_option, &filter->principal) &&
              option_time(call, &since_option, PAST, &filter->since_ms) &&
              option_time(call, &until_option, PAST, &filter->until_ms) &&
              option_count(call, &last_option, "events", &view->last) &&
              option_texts(call, &action_option, &actions);
    for (size_t i = 0; ok && i < actions.count; i++) {
        for (tags_bytes rest = text_of(actions.texts[i]); ok && rest.size > 0;) {
            ok = take_action(text_take_until(&rest, ","), &view->actions);
        }
    }
    return ok && (filter->until_ms == 0 || filter->since_ms < filter->until_ms ||
                  report("--since must be earlier than --until"));
}

static void print_event(printer *to, const tagkv_event *event)
{
    printer_time(to, "time", event->time_ms);
    printer_text(to, "principal", event->principal);
    printer_text(to, "action", tagkv_action_name(event->action));
    printer_text(to, "outcome", tagkv_outcome_name(event->outcome));
    printer_bytes(to, "namespace", event->ns);
    print_subject_of(to, event);
    printer_bytes(to, "key", event->key);
    printer_text(to, "purpose", event->purpose);
    printer_text(to, "detail", event->detail);
    printer_end_row(to);
}

static tags_status take_event(void *context, const tagkv_event *event)
{
    viewer *view = context;
    if (view->actions != 0 && (view->actions >> event->action & 1) == 0) {
        return TAGS_OK;
    }
    uint64_t number = view->seen++;
    if (number < view->first || number >= view->end) {
        return TAGS_OK;
    }
    if (view->sums_up) {
        return summary_add(&view->sums, event);
    }
    print_event(&view->to, event);
    return printer_go_on(&view->to);
}

static bool read_events(viewer *view, tagkv *db)
{
    if (view->last != UINT64_MAX && view->actions != 0) {
        /* The log's own filter knows no actions, so a first pass counts them. */
        if (!succeeded(tagkv_read_audit(db, &view->filter, take_event, view))) {
            return false;
        }
        view->end = view->seen;
        view->first = view->seen > view->last ? view->seen - view->last : 0;
        view->seen = 0;
    } else {
        view->filter.last = view->last != UINT64_MAX ? view->last : 0;
        view->end = view->last;
    }
    return succeeded(tagkv_read_audit(db, &view->filter, take_event, view));
}

/* The owner's handle reads the whole log, and any other a namespace's part. */
static bool show_log(const invocation *call, tagkv *owner, viewer *view)
{
    const char *principal = principal_named_by(call);
    tags_bytes name = namespace_named_by(call);
    if (option_value(call, &ns_option) == NULL && principal == NULL) {
        return read_events(view, owner);
    }
    tagkv *db = NULL;
    bool ok = namespace_succeeded(call, name, tagkv_open_as(owner, principal, name, NULL, &db)) &&
              read_events(view, db);
    tagkv_detach(db);
    return ok;
}

static exit_code run_show(const invocation *call)
{
    static const char *const columns[] = {"time",    "principal", "action",  "outcome", "namespace",
                                          "subject", "key",       "purpose", "detail",  NULL};
    viewer view = {.last = UINT64_MAX, .sums_up = option_value(call, &summary_option) != NULL};
    bool ok =
        printer_open(&view.to, style_asked_for(call, STYLE_TABLE)) && read_filter(call, &view) &&
        (option_value(call, &anchor_option) == NULL || report("--anchor is for audit verify"));
    printer_name_columns(&view.to, view.sums_up ? summary_columns : columns);
    tagkv *owner = ok ? store_open(call, STORE_READ) : NULL;
    ok = owner != NULL &&
         store_close(owner, check_is_audited(call, owner) && show_log(call, owner, &view));
    if (ok) {
        summary_print(&view.sums, &view.to);
    }
    summary_free(&view.sums);
    return printer_close(&view.to, ok) ? EXIT_OK : EXIT_ERROR;
}

/* ---- verify ---- */

static bool print_verdict(const invocation *call, const tagkv_verdict *verdict)
{
    printer to;
    bool ok = printer_open(&to, style_asked_for(call, STYLE_FIELDS));
    if (ok) {
        printer_text(&to, "chain", "sound");
        printer_number(&to, "events", verdict->events);
        printer_number(&to, "blocks", verdict->blocks);
        printer_text(&to, "anchor", verdict->anchor);
        printer_end_row(&to);
    }
    if (!printer_close(&to, ok)) {
        return false;
    }
    report("%skeep this anchor away from the store, and give it to the next verify as --anchor",
           option_value(call, &anchor_option) != NULL
               ? ""
               : "without an anchor, a rollback to an older copy goes unnoticed: ");
    return true;
}

static exit_code follow_chain(const invocation *call, tagkv *owner, tagkv_verdict *verdict)
{
    const char *anchor = option_value(call, &anchor_option);
    if (!check_is_audited(call, owner)) {
        return anchor != NULL ? EXIT_MISSING : EXIT_ERROR; /* an anchor says that there was a log */
    }
    tags_status status = tagkv_verify_audit(owner, anchor, verdict);
    if (succeeded(status)) {
        return EXIT_OK;
    }
    return status == TAGS_DAMAGED || status == TAGS_NOT_FOUND ? EXIT_MISSING : EXIT_ERROR;
}

static exit_code run_verify(const invocation *call)
{
    static const command_option *const others[] = {SHOW_OPTIONS};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        if (option_value(call, others[i]) != NULL) {
            report("--%s is for audit show; verify follows the whole log", others[i]->name);
            return EXIT_ERROR;
        }
    }
    tagkv *owner = NULL;
    tags_status status = store_acquire(call, STORE_READ, &owner);
    if (!succeeded(status)) {
        return status == TAGS_DAMAGED ? EXIT_MISSING : EXIT_ERROR;
    }
    tagkv_verdict verdict;
    exit_code code = follow_chain(call, owner, &verdict);
    if (!store_close(owner, code == EXIT_OK)) {
        return code == EXIT_OK ? EXIT_ERROR : code;
    }
    return print_verdict(call, &verdict) ? EXIT_OK : EXIT_ERROR;
}

static exit_code run_audit(const invocation *call)
{
    if (strcmp(call->arguments[0], "show") == 0) {
        return run_show(call);
    }
    if (strcmp(call->arguments[0], "verify") == 0) {
        return run_verify(call);
    }
    report("usage: tagkv audit STORE show|verify");
    return EXIT_ERROR;
}

const command audit_command = {
    .name = "audit",
    .run = run_audit,
    .least_arguments = 1,
    .most_arguments = 1,
    .synopsis = "STORE show|verify",
    .summary = "print the audit log, or follow its chain",
    .details =
        "  show    prints the events, oldest first. Whose data did clerk read last week?\n"
        "            tagkv audit STORE show --principal clerk --since 7d --summary\n"
        "  verify  exits with 1 if the log was edited, reordered or cut short. It prints\n"
        "          an anchor: keep that elsewhere, and a later --anchor notices a rollback.\n"
        "\n"
        "As in 'tagkv ns', the action may also come before STORE.\n",
    .options = {SHOW_OPTIONS, &anchor_option, &json_option, &unaudited_option},
    .actions = (const char *const[]){"show", "verify", NULL}};
