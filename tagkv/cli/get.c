/* `tagkv get`. Unless it goes to a file, the value is written after the store is closed. */
#include "cli/report.h"
#include "commands.h"
#include "output.h"
#include "store.h"

static bool fetch(tagkv *db, tags_bytes key, output *out, bool *found)
{
    tagkv_txn txn;
    if (!succeeded(tagkv_begin_read(db, &txn))) {
        return false;
    }
    tagkv_pair pair = {.key = key};
    bool ok = succeeded(tagkv_txn_get_many(&txn, &pair, 1));
    *found = ok && pair.found;
    if (*found && out->is_file) {
        ok = output_write(pair.value);
    } else if (*found) {
        output_text(out, pair.value, true);
    }
    tagkv_abort(&txn);
    return ok;
}

exit_code command_get(const invocation *call)
{
    tags_bytes key;
    if (!key_from_argument(call->arguments[0], &key)) {
        return EXIT_ERROR;
    }
    tenant opened;
    if (!tenant_open(&opened, call, STORE_READ)) {
        return EXIT_ERROR;
    }
    output out = output_open();
    bool found = false;
    bool ok = tenant_close(&opened, fetch(opened.db, key, &out, &found));
    if (!output_close(&out) || !ok) {
        return EXIT_ERROR;
    }
    if (found) {
        return EXIT_OK;
    }
    report_missing_key(call, key);
    return EXIT_MISSING;
}
