/* `tagkv get`. Unless it goes to a file, the value is written after the store is closed. */
#include "cli/maintenance.h"
#include "cli/report.h"
#include "commands.h"
#include "printer.h"
#include "privacy/options.h"
#include "store.h"

const command_option metadata_option = {"metadata", 0, NULL,
                                        "get: print the metadata, and not the value"};

static bool fetch(const invocation *call, tagkv *db, tags_bytes key, printer *to, bool *found)
{
    bool with_value = option_value(call, &metadata_option) == NULL;
    tagkv_txn txn;
    if (!succeeded(tagkv_begin_read(db, &txn))) {
        return false;
    }
    tagkv_record record;
    tags_status status = tagkv_txn_get_record(&txn, key, with_value, &record);
    *found = status == TAGS_OK;
    bool ok = status == TAGS_NOT_FOUND || succeeded(status);
    if (*found && (!with_value || printer_is_json(to))) {
        printer_record(to, namespace_named_by(call), &record, with_value);
    } else if (*found && to->out.is_file) {
        ok = output_write(record.value);
    } else if (*found) {
        output_text(&to->out, record.value, true);
    }
    tagkv_abort(&txn);
    return ok;
}

exit_code command_get(const invocation *call)
{
    tags_bytes key;
    const char *purpose = NULL;
    tenant opened;
    if (!key_from_argument(call->arguments[0], &key) ||
        !option_text(call, &purpose_option, &purpose) ||
        !tenant_open(&opened, call, STORE_READ, purpose)) {
        return EXIT_ERROR;
    }
    printer to;
    bool found = false;
    bool ok = printer_open(&to, style_asked_for(call, STYLE_FIELDS)) &&
              fetch(call, opened.db, key, &to, &found);
    if (!printer_close(&to, tenant_close(&opened, ok))) {
        return EXIT_ERROR;
    }
    if (found) {
        return EXIT_OK;
    }
    report_missing_key(call, key);
    return EXIT_MISSING;
}
