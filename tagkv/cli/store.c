#include "store.h"

#include <string.h>

#include "cli/escape.h"
#include "cli/report.h"

tagkv *store_open(const invocation *call, store_access access)
{
    tags_options options = store_options(call);
    options.read_only = access == STORE_READ;
    options.create = access == STORE_CREATE;
    tagkv *db = NULL;
    return succeeded(tagkv_open(call->store, &options, &db)) ? db : NULL;
}

bool store_close(tagkv *db, bool work_succeeded)
{
    return succeeded(work_succeeded ? tagkv_close(db) : tagkv_abandon(db)) && work_succeeded;
}

bool key_from_argument(const char *argument, tags_bytes *key)
{
    *key = (tags_bytes){argument, strlen(argument)};
    if (key->size > TAGKV_MAX_KEY_SIZE) {
        return report("a key of %zu bytes is over the limit of %d", key->size, TAGKV_MAX_KEY_SIZE);
    }
    return true;
}

void report_missing_key(const invocation *call, tags_bytes key)
{
    report("%s: no such key: '%s'", call->store, excerpt_of(key).text);
}
