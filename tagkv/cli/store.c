#include "store.h"

#include <string.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/escape.h"
#include "cli/maintenance.h"
#include "cli/report.h"
#include "formats/text.h"

const command_option ns_option = {"ns", 0, "NAME", "work in this namespace, not in 'default'"};
const command_option as_option = {"as", 0, "PRINCIPAL", "act with only this principal's grants"};
const command_option unaudited_option = {"unaudited", 0, NULL,
                                         "read without logging, as on a read-only medium"};

tags_status store_acquire(const invocation *call, store_access access, tagkv **owner)
{
    tags_options options;
    const loan *lent = loan_take(call->store, access == STORE_READ);
    *owner = lent != NULL ? lent->handle : NULL;
    if (lent != NULL) {
        return TAGS_OK;
    }
    if (option_value(call, &unaudited_option) != NULL) {
        options = store_options(call);
        return access == STORE_READ ? tagkv_open_unaudited(call->store, &options, owner)
                                    : tags_fail(TAGS_DENIED, "--unaudited is only for reading");
    }
    if (access != STORE_INIT) {
        options = store_options(call);
        options.read_only = access == STORE_READ;
        options.create = access == STORE_CREATE;
    } else if (!creation_options(call, &options)) {
        return tags_fail(TAGS_INVALID, "%s was not made", call->store);
    }
    return tagkv_open(call->store, &options, owner);
}

tags_status store_release(tagkv *owner, bool keep)
{
    bool must_sync = false;
    if (loan_return(owner, &must_sync)) {
        return must_sync ? tagkv_sync(owner) : TAGS_OK;
    }
    return keep ? tagkv_close(owner) : tagkv_abandon(owner);
}

static bool is_read_only_medium(const invocation *call, tags_status status)
{
    return (status == TAGS_IO || status == TAGS_DENIED) &&
           option_value(call, &unaudited_option) == NULL && access(call->store, R_OK) == 0 &&
           access(call->store, W_OK) != 0;
}

tagkv *store_open(const invocation *call, store_access access)
{
    tagkv *owner = NULL;
    tags_status status = store_acquire(call, access, &owner);
    if (!succeeded(status) && access == STORE_READ && is_read_only_medium(call, status)) {
        report("--unaudited reads it without writing, and so leaves no trace in a log");
    }
    return owner;
}

bool store_close(tagkv *owner, bool work_succeeded)
{
    return succeeded(store_release(owner, work_succeeded)) && work_succeeded;
}

tags_bytes namespace_named_by(const invocation *call)
{
    const char *name = option_value(call, &ns_option);
    return text_of(name != NULL ? name : TAGKV_DEFAULT_NAMESPACE);
}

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

const char *principal_named_by(const invocation *call)
{
    const char *name = option_value(call, &as_option);
    return name != NULL && strcmp(name, TAGKV_OWNER) != 0 ? name : NULL;
}

bool namespace_open(const invocation *call, tagkv *owner, tags_bytes name, const char *purpose,
                    tagkv **db)
{
    const char *principal = principal_named_by(call);
    bool is_owners = principal == NULL && purpose == NULL && text_is(name, TAGKV_DEFAULT_NAMESPACE);
    *db = is_owners ? owner : NULL;
    return is_owners ||
           namespace_succeeded(call, name, tagkv_open_as(owner, principal, name, purpose, db));
}

void namespace_close(tagkv *owner, tagkv *db)
{
    if (db != owner) {
        tagkv_detach(db);
    }
}

bool tenant_open(tenant *opened, const invocation *call, store_access access, const char *purpose)
{
    tags_bytes name = namespace_named_by(call);
    bool is_default = text_is(name, TAGKV_DEFAULT_NAMESPACE);
    opened->owner = store_open(call, access == STORE_CREATE && !is_default ? STORE_WRITE : access);
    return opened->owner != NULL &&
           (namespace_open(call, opened->owner, name, purpose, &opened->db) ||
            store_close(opened->owner, false));
}

bool tenant_close(tenant *opened, bool work_succeeded)
{
    namespace_close(opened->owner, opened->db);
    return store_close(opened->owner, work_succeeded);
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
