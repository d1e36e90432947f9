#include "store.h"

#include <inttypes.h>
#include <string.h>

#include "cli/escape.h"
#include "cli/report.h"

const command_option ns_option = {"ns", 0, "NAME", "work in this namespace, not in 'default'"};

/* A command has one store open at a time. This is its owner's handle, while --ns is in effect. */
static _Thread_local tagkv *owner;

bool namespace_succeeded(const invocation *call, tags_bytes name, tags_status status)
{
    if (status == TAGS_NOT_FOUND) {
        return report("%s: no such namespace: '%s'; 'tagkv ns list' shows them", call->store,
                      excerpt_of(name).text);
    }
    if (status == TAGS_EXISTS) {
        return report("%s: the namespace '%s' already exists", call->store, excerpt_of(name).text);
    }
    return succeeded(status);
}

static bool is_all_of_the_store(const invocation *call, tagkv *db)
{
    tagkv_stats stats;
    return succeeded(tagkv_get_stats(db, &stats)) &&
           (stats.namespaces <= 1 ||
            report("%s has %" PRIu64 " namespaces, and this would cover only one; choose it with "
                   "--ns NAME or --ns default, or copy them all with 'tagkv backup'",
                   call->store, stats.namespaces));
}

static tagkv *enter_namespace(const invocation *call, tagkv *db, tags_bytes name)
{
    tagkv *ns = NULL;
    if (namespace_succeeded(call, name, tagkv_open_namespace(db, name, &ns))) {
        owner = db;
    } else {
        store_close(db, false);
    }
    return ns;
}

tagkv *store_open(const invocation *call, store_access access)
{
    const char *name = option_value(call, &ns_option);
    bool is_default = name == NULL || strcmp(name, TAGKV_DEFAULT_NAMESPACE) == 0;
    tags_options options = store_options(call);
    options.read_only = access == STORE_READ || access == STORE_EXPORT;
    options.create = access == STORE_CREATE && is_default;
    tagkv *db = NULL;
    if (!succeeded(tagkv_open(call->store, &options, &db))) {
        return NULL;
    }
    if (access == STORE_EXPORT && name == NULL && !is_all_of_the_store(call, db)) {
        store_close(db, false);
        return NULL;
    }
    return is_default ? db : enter_namespace(call, db, (tags_bytes){name, strlen(name)});
}

bool store_close(tagkv *db, bool work_succeeded)
{
    if (owner != NULL) {
        (void)tagkv_close(db); /* the owner's close meets any failure again */
        db = owner;
        owner = NULL;
    }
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
