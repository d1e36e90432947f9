/* The verbs for searches, subjects' rights and upkeep. Each is the command of the same name. */
#include "cli/report.h"
#include "privacy/options.h"
#include "verbs/capture.h"
#include "verbs/steps.h"
#include "verbs/table.h"

#define CONDITIONS                                                                                 \
    "subject", "purpose", "objection", "origin", "recipient", "decision", "region",                \
        "expires-before", "expires-within"

enum {
    RECORDS_PER_STEP = 128
};

typedef struct finder {
    selection chosen;
    tagkv_search search;
    size_t count;
} finder;

static tags_status find_some(call *asked, tagkv_txn *txn, void *context)
{
    finder *find = context;
    tagkv_record records[RECORDS_PER_STEP];
    size_t count = 0;
    TRY(tagkv_txn_find(txn, &find->chosen.query, &find->search, false, records, RECORDS_PER_STEP,
                       &count));
    for (size_t i = 0; i < count; i++) {
        reply_bulk(asked->out, records[i].key);
    }
    find->count += count;
    return TAGS_OK;
}

/* The command prints lines, and a key may hold any byte. */
static bool find_keys(call *asked, const invocation *line)
{
    finder find = {0};
    call search = *asked;
    size_t start = spool_size(&asked->out->bytes);
    if (!selection_from_options(line, true, &find.chosen) ||
        !selection_check(&find.chosen, "find") ||
        !selection_purpose(&find.chosen, &search.purpose)) {
        return false;
    }
    search.purpose = search.purpose != NULL ? search.purpose : asked->purpose;
    bool ok =
        succeeded(steps_run(&search, asked->user->handle, find_some, &find, &find.search.done));
    reply_enclose(asked->out, start, find.count);
    return ok;
}

static tags_status run_find(call *asked)
{
    static const char *const allowed[] = {CONDITIONS, NULL};
    return capture_run(asked, &(capture_plan){"find", allowed, .instead = find_keys});
}

static tags_status run_export(call *asked)
{
    static const char *const allowed[] = {CONDITIONS, "format", "all-namespaces", NULL};
    return capture_run(asked, &(capture_plan){"export", allowed, .prints_json = true});
}

static tags_status run_erase(call *asked)
{
    static const char *const allowed[] = {CONDITIONS, "all-namespaces", NULL};
    tags_status status = capture_run(asked, &(capture_plan){"erase", allowed, .prints_json = true});
    atomic_fetch_add(&asked->host->erasures_held_up, status == TAGS_PENDING);
    return status;
}

static tags_status run_object(call *asked)
{
    static const char *const allowed[] = {"subject", "purpose", "withdraw", "all-namespaces", NULL};
    return capture_run(asked, &(capture_plan){"object", allowed, .prints_json = false});
}

static tags_status run_audit(call *asked)
{
    static const char *const allowed[] = {"subject", "principal", "since",   "until",
                                          "action",  "last",      "summary", NULL};
    return capture_run(asked, &(capture_plan){"audit", allowed, .fixed_operand = "show",
                                              .prints_json = true, .covers_store = true});
}

static tags_status run_verify(call *asked)
{
    static const char *const allowed[] = {"anchor", NULL};
    return capture_run(asked, &(capture_plan){"audit", allowed, .fixed_operand = "verify",
                                              .prints_json = true, .covers_store = true});
}

/* It never replaces a file: a secret for the store is not to be a way into the server's machine. */
static tags_status run_backup(call *asked)
{
    static const char *const allowed[] = {"region", NULL};
    tags_bytes path = asked->arguments[1];
    if (path.size == 0 || *(const char *)path.data != '/') {
        return refuse(asked, "ERR the backup needs an absolute path, on the server's machine");
    }
    return capture_run(asked,
                       &(capture_plan){"backup", allowed, .operands = 1, .covers_store = true});
}

static tags_status run_compact(call *asked)
{
    TRY(tagkv_compact(asked->host->owner));
    return answer_ok(asked);
}

const verb rights_verbs[] = {
    {"tags.find", run_find, -3, VERB_LONG, NO_KEYS, 0},
    {"tags.export", run_export, -3, VERB_LONG, NO_KEYS, 0},
    {"tags.erase", run_erase, -3, VERB_LONG, NO_KEYS, VERB_CHANGES},
    {"tags.object", run_object, -5, VERB_LONG, NO_KEYS, VERB_CHANGES},
    {"tags.audit", run_audit, -1, VERB_LONG, NO_KEYS, 0},
    {"tags.verify", run_verify, -1, VERB_LONG, NO_KEYS, VERB_FOR_OWNER},
    {"tags.backup", run_backup, -2, VERB_LONG, NO_KEYS, VERB_FOR_OWNER},
    {"tags.compact", run_compact, 1, VERB_LONG, NO_KEYS, VERB_FOR_OWNER | VERB_CHANGES},
    {0},
};
