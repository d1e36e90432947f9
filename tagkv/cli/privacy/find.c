/* `tagkv find`. Like `list`, it lets go of the store during every write that can block. */
#include "cli/maintenance.h"
#include "cli/report.h"
#include "formats/text.h"
#include "key_list.h"
#include "options.h"
#include "printer.h"
#include "privacy_commands.h"
#include "scope.h"
#include "workspace.h"

static const command_option values_option = {"values", 0, NULL,
                                             "find: print JSON, with the values"};
static const command_option count_option = {"count", 0, NULL,
                                            "find: print only how many there are"};

typedef struct finder {
    workspace work;
    selection chosen;
    scope covered;
    bool with_values;
    bool only_counts;
    uint64_t count;
    printer to;
    key_list keys;
} finder;

static void print_record(finder *find, tags_bytes ns, const tagkv_record *record)
{
    printer *to = &find->to;
    if (to->style != STYLE_JSON_LINES) {
        key_list_add(&find->keys, record->key);
        return;
    }
    printer_record(to, ns, record, find->with_values);
}

/* Goes on until the end, or until the output is due for a write that can block. */
static bool gather(finder *find, tags_bytes ns, tagkv_search *search)
{
    tagkv_txn *txn = &find->work.txn;
    bool ok = true;
    while (ok && !search->done && !output_is_full(&find->to.out)) {
        tagkv_record records[SCAN_BATCH];
        size_t count = 0;
        ok = succeeded(tagkv_txn_find(txn, &find->chosen.query, search, find->with_values, records,
                                      SCAN_BATCH, &count));
        for (size_t i = 0; ok && !find->only_counts && i < count; i++) {
            print_record(find, ns, &records[i]);
        }
        find->count += count;
        tagkv_txn_release(txn);
        ok = ok && output_flush_to_file(&find->to.out);
    }
    return ok;
}

static bool search_namespace(finder *find, tags_bytes ns)
{
    tagkv_search search = {0};
    bool ok = true;
    while (ok && !search.done) {
        ok = workspace_read(&find->work, ns) && gather(find, ns, &search);
        workspace_end(&find->work, false);
        ok = ok && (!output_is_full(&find->to.out) || workspace_rest(&find->work, &find->to.out));
    }
    return ok;
}

static bool search_all(finder *find, const invocation *call)
{
    workspace *work = &find->work;
    bool ok = workspace_open(work, STORE_READ) &&
              scope_from_options(&find->covered, call, work->owner, find->chosen.query.subject);
    tags_bytes ns;
    for (size_t at = 0; ok && scope_next(&find->covered, &at, &ns);) {
        ok = search_namespace(find, ns);
    }
    scope_free(&find->covered);
    return workspace_close(work) && ok;
}

static exit_code run_find(const invocation *call)
{
    finder find = {.work.call = call, .only_counts = option_value(call, &count_option) != NULL};
    find.with_values = !find.only_counts && option_value(call, &values_option) != NULL;
    /* A key alone would not say which namespace it is of. */
    bool needs_json = find.with_values || option_value(call, &all_namespaces_option) != NULL;
    print_style style =
        style_asked_for(call, needs_json && !find.only_counts ? STYLE_JSON_LINES : STYLE_TABLE);
    bool ok = printer_open(&find.to, style);
    find.keys = key_list_open(call, &find.to.out);
    ok = ok && selection_from_options(call, true, &find.chosen) &&
         selection_check(&find.chosen, "find") &&
         selection_purpose(&find.chosen, &find.work.purpose) && search_all(&find, call);
    if (ok && find.only_counts) {
        printer_number(&find.to, "count", find.count);
        printer_end_row(&find.to);
    }
    ok = printer_close(&find.to, ok) && key_list_is_whole(&find.keys, "find", "find --json");
    return ok ? EXIT_OK : EXIT_ERROR;
}

const command find_command = {
    .name = "find",
    .run = run_find,
    .synopsis = "STORE --subject ID",
    .summary = "print the keys of a subject, a purpose or the like",
    .details = "Prints the keys of the records that meet every condition, in no useful order.\n"
               "--purpose is also the purpose of the read, so it leaves out the records of those\n"
               "who have objected. --json adds the metadata, as does --all-namespaces.\n",
    .options = {SELECTION_OPTIONS, &null_option, &json_option, &values_option, &count_option,
                &ns_option, &as_option, &unaudited_option}};
