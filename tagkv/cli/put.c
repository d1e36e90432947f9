/* `tagkv put`. The value is read before the store is opened, so a slow pipe holds up no one. */
#include "cli/escape.h"
#include "cli/report.h"
#include "commands.h"
#include "formats/text.h"
#include "input.h"
#include "privacy/options.h"
#include "store.h"

const command_option if_absent_option = {"if-absent", 0, NULL, "put: only if the key is not there"};
const command_option if_value_option = {"if-value", 0, "OLD", "put: only if the value is now OLD"};

static bool has_condition(const invocation *call)
{
    return option_value(call, &if_absent_option) != NULL ||
           option_value(call, &if_value_option) != NULL;
}

static tags_status put_as_asked(const invocation *call, tagkv *db, tags_bytes key, tags_bytes value,
                                const draft *asked)
{
    const char *old = option_value(call, &if_value_option);
    tags_bytes expected = text_of(old != NULL ? old : "");
    tagkv_term terms[TAGKV_MAX_TERMS];
    tagkv_metadata metadata = draft_metadata(asked, terms);
    tagkv_txn txn;
    tags_status status = tagkv_begin(db, &txn);
    if (status == TAGS_OK && has_condition(call)) {
        status = tagkv_txn_expect(&txn, key, old != NULL ? &expected : NULL);
    }
    if (status == TAGS_OK) {
        status = tagkv_txn_put_record(&txn, key, value, asked->named != 0 ? &metadata : NULL);
    }
    if (status == TAGS_OK) {
        status = tagkv_commit(&txn);
    }
    tagkv_abort(&txn);
    return status;
}

static exit_code put(const invocation *call, tags_bytes key, tags_bytes value, const draft *asked)
{
    bool replaces = option_value(call, &if_value_option) != NULL;
    tenant opened;
    if (!tenant_open(&opened, call, replaces ? STORE_WRITE : STORE_CREATE,
                     purpose_of_write(call))) {
        return EXIT_ERROR;
    }
    tags_status status = put_as_asked(call, opened.db, key, value, asked);
    bool declined = status == TAGS_EXISTS || status == TAGS_NOT_FOUND;
    if (declined) {
        report("%s: %s: '%s'", call->store, tags_message(), excerpt_of(key).text);
    }
    if (!tenant_close(&opened, declined || succeeded(status))) {
        return EXIT_ERROR;
    }
    return declined ? EXIT_MISSING : EXIT_OK;
}

static exit_code put_standard_input(const invocation *call, tags_bytes key, const draft *asked)
{
    input in;
    if (!input_open(&in, "-")) {
        return EXIT_ERROR;
    }
    bool ok = input_read_all(&in, TAGKV_MAX_VALUE_SIZE);
    if (ok && in.held.size > TAGKV_MAX_VALUE_SIZE) {
        ok = report("the value on standard input is over the limit of 1 GiB");
    }
    exit_code code =
        ok ? put(call, key, (tags_bytes){in.held.data, in.held.size}, asked) : EXIT_ERROR;
    input_close(&in);
    return code;
}

exit_code command_put(const invocation *call)
{
    if (option_value(call, &if_absent_option) != NULL &&
        option_value(call, &if_value_option) != NULL) {
        report("--if-absent and --if-value cannot both hold");
        return EXIT_ERROR;
    }
    tags_bytes key;
    draft asked = {0};
    exit_code code = EXIT_ERROR;
    if (key_from_argument(call->arguments[0], &key) && metadata_from_options(call, true, &asked)) {
        code = call->argument_count == 1 ? put_standard_input(call, key, &asked)
                                         : put(call, key, text_of(call->arguments[1]), &asked);
    }
    draft_free(&asked);
    return code;
}
