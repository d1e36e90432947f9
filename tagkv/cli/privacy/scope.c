#include "scope.h"

#include "cli/escape.h"
#include "cli/report.h"
#include "formats/text.h"
#include "options.h"
#include "store.h"

static bool add(scope *covered, tags_bytes name)
{
    if (name.size > TAGKV_MAX_NAMESPACE_NAME) {
        return report("the name of a namespace has up to %d bytes", TAGKV_MAX_NAMESPACE_NAME);
    }
    return buffer_append(&covered->names, &(uint8_t){(uint8_t)name.size}, 1) &&
           buffer_append(&covered->names, name.data, name.size);
}

static tags_status add_namespace(void *context, const tagkv_namespace *ns)
{
    return add(context, ns->name) ? TAGS_OK : TAGS_NO_MEMORY;
}

bool scope_add_all(scope *covered, tagkv *owner)
{
    return succeeded(tagkv_list_namespaces(owner, add_namespace, covered));
}

bool scope_next(const scope *covered, size_t *offset, tags_bytes *name)
{
    if (*offset == covered->names.size) {
        return false;
    }
    const char *entry = covered->names.data + *offset;
    *name = (tags_bytes){entry + 1, (uint8_t)entry[0]};
    *offset += name->size + 1;
    return true;
}

void scope_free(scope *covered)
{
    buffer_free(&covered->names);
}

bool namespace_knows(const invocation *call, tagkv *owner, tags_bytes name, const char *subject,
                     bool *knows)
{
    tagkv *ns = NULL;
    if (!namespace_succeeded(call, name, tagkv_open_namespace(owner, name, &ns))) {
        return false;
    }
    tagkv_txn txn;
    tags_status status = tagkv_begin_read(ns, &txn);
    if (status == TAGS_OK) {
        status = tagkv_txn_get_subject(&txn, subject, &(tagkv_subject){0});
    }
    *knows = status == TAGS_OK;
    bool ok = status == TAGS_NOT_FOUND || succeeded(status);
    tagkv_abort(&txn);
    tagkv_detach(ns);
    return ok;
}

bool scope_narrow(scope *covered, const invocation *call, tagkv *owner, const char *subject)
{
    if (subject == NULL) {
        return true;
    }
    scope kept = {0};
    bool ok = true;
    tags_bytes name;
    for (size_t at = 0; ok && scope_next(covered, &at, &name);) {
        bool knows = false;
        ok = namespace_knows(call, owner, name, subject, &knows) && (!knows || add(&kept, name));
    }
    scope_free(covered);
    *covered = kept;
    return ok;
}

static bool check_no_other_knows(const invocation *call, tagkv *owner, const char *subject)
{
    scope holders = {0};
    bool ok = scope_add_all(&holders, owner) && scope_narrow(&holders, call, owner, subject);
    tags_bytes name;
    for (size_t at = 0; ok && scope_next(&holders, &at, &name);) {
        ok = text_is(name, TAGKV_DEFAULT_NAMESPACE) ||
             report("%s: the namespace '%s' knows the subject '%s', and this would cover only "
                    "'default'; choose one with --ns NAME, or give --all-namespaces",
                    call->store, excerpt_of(name).text, subject);
    }
    scope_free(&holders);
    return ok;
}

bool scope_from_options(scope *covered, const invocation *call, tagkv *owner, const char *subject)
{
    bool is_named = option_value(call, &ns_option) != NULL;
    if (option_value(call, &all_namespaces_option) != NULL) {
        return is_named ? report("give --ns or --all-namespaces, not both")
                        : scope_add_all(covered, owner);
    }
    /* A principal is not to learn of other namespaces. */
    return (is_named || subject == NULL || principal_named_by(call) != NULL ||
            check_no_other_knows(call, owner, subject)) &&
           add(covered, namespace_named_by(call));
}

bool scope_widest(scope *covered, const invocation *call, tagkv *owner)
{
    return option_value(call, &ns_option) != NULL ? add(covered, namespace_named_by(call))
                                                  : scope_add_all(covered, owner);
}
