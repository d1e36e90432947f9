/* `tagkv put`. The value is read before the store is opened, so a slow pipe holds up no one. */
#include "cli/escape.h"
#include "cli/report.h"
#include "commands.h"
#include "input.h"
#include "store.h"

const command_option if_absent_option = {"if-absent", 0, NULL, "put: only if the key is not there"};
const command_option if_value_option = {"if-value", 0, "OLD", "put: only if the value is now OLD"};

static tags_status put_as_asked(const invocation *call, tagkv *db, tags_bytes key, tags_bytes value)
{
    const char *old = option_value(call, &if_value_option);
    if (old != NULL) {
        return tagkv_compare_and_swap(db, key, (tags_bytes){old, strlen(old)}, value);
    }
    return option_value(call, &if_absent_option) != NULL ? tagkv_put_if_absent(db, key, value)
                                                         : tagkv_put(db, key, value);
}

static exit_code put(const invocation *call, tags_bytes key, tags_bytes value)
{
    bool replaces = option_value(call, &if_value_option) != NULL;
    tenant opened;
    if (!tenant_open(&opened, call, replaces ? STORE_WRITE : STORE_CREATE)) {
        return EXIT_ERROR;
    }
    tags_status status = put_as_asked(call, opened.db, key, value);
    bool declined = status == TAGS_EXISTS || status == TAGS_NOT_FOUND;
    if (declined) {
        report("%s: %s: '%s'", call->store, tags_message(), excerpt_of(key).text);
    }
    if (!tenant_close(&opened, declined || succeeded(status))) {
        return EXIT_ERROR;
    }
    return declined ? EXIT_MISSING : EXIT_OK;
}

static exit_code put_standard_input(const invocation *call, tags_bytes key)
{
    input in;
    if (!input_open(&in, "-")) {
        return EXIT_ERROR;
    }
    bool ok = input_read_all(&in, TAGKV_MAX_VALUE_SIZE);
    if (ok && in.held.size > TAGKV_MAX_VALUE_SIZE) {
        ok = report("the value on standard input is over the limit of 1 GiB");
    }
    exit_code code = ok ? put(call, key, (tags_bytes){in.held.data, in.held.size}) : EXIT_ERROR;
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
    if (!key_from_argument(call->arguments[0], &key)) {
        return EXIT_ERROR;
    }
    if (call->argument_count == 1) {
        return put_standard_input(call, key);
    }
    tags_bytes value = {call->arguments[1], strlen(call->arguments[1])};
    return put(call, key, value);
}
