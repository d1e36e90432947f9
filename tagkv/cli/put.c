/* `tagkv put`. The value is read before the store is opened, so a slow pipe holds up no one. */
#include "cli/report.h"
#include "commands.h"
#include "input.h"
#include "store.h"

static bool put(const invocation *call, tags_bytes key, tags_bytes value)
{
    tagkv *db = store_open(call, STORE_CREATE);
    return db != NULL && store_close(db, succeeded(tagkv_put(db, key, value)));
}

static bool put_standard_input(const invocation *call, tags_bytes key)
{
    input in;
    if (!input_open(&in, "-")) {
        return false;
    }
    bool ok = input_read_all(&in, TAGKV_MAX_VALUE_SIZE);
    if (ok && in.held.size > TAGKV_MAX_VALUE_SIZE) {
        ok = report("the value on standard input is over the limit of 1 GiB");
    }
    ok = ok && put(call, key, (tags_bytes){in.held.data, in.held.size});
    input_close(&in);
    return ok;
}

exit_code command_put(const invocation *call)
{
    tags_bytes key;
    if (!key_from_argument(call->arguments[0], &key)) {
        return EXIT_ERROR;
    }
    if (call->argument_count == 1) {
        return put_standard_input(call, key) ? EXIT_OK : EXIT_ERROR;
    }
    tags_bytes value = {call->arguments[1], strlen(call->arguments[1])};
    return put(call, key, value) ? EXIT_OK : EXIT_ERROR;
}
