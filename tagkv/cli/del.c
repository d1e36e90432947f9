/* `tagkv del`. */
#include <inttypes.h>
#include <stdlib.h>

#include "cli/report.h"
#include "commands.h"
#include "privacy/options.h"
#include "range.h"
#include "store.h"

/* Small transactions fit in the space that a store holds back, so a full device can be emptied. */
enum {
    KEYS_PER_COMMIT = 1000
};

static bool open_for_deleting(tenant *opened, const invocation *call)
{
    const char *purpose = NULL;
    if (!option_text(call, &purpose_option, &purpose)) {
        return false;
    }
    if (purpose != NULL && principal_named_by(call) == NULL) {
        return report("in del, --purpose is what the principal of --as acts for; to delete the "
                      "records of a purpose, use erase");
    }
    return tenant_open(opened, call, STORE_WRITE, purpose);
}

static bool delete_keys(tagkv *db, tagkv_change *changes, size_t count)
{
    size_t most = KEYS_PER_COMMIT;
    for (size_t done = 0; done < count;) {
        size_t size = count - done < most ? count - done : most;
        tags_status status = tagkv_write(db, changes + done, size);
        if (status == TAGS_FULL && size > 1) { /* large values take more to record */
            most = size / 2;
            continue;
        }
        if (succeeded(status)) {
            done += size;
            continue;
        }
        if (done > 0) {
            report("the first %zu of the %zu keys were deleted", done, count);
        }
        return false;
    }
    return true;
}

static exit_code delete_arguments(const invocation *call, tagkv_change *changes)
{
    size_t count = call->argument_count;
    for (size_t i = 0; i < count; i++) {
        changes[i].remove = true;
        if (!key_from_argument(call->arguments[i], &changes[i].key)) {
            return EXIT_ERROR;
        }
    }
    tenant opened = {0};
    if (!open_for_deleting(&opened, call) ||
        !tenant_close(&opened, delete_keys(opened.db, changes, count))) {
        return EXIT_ERROR;
    }

    exit_code code = EXIT_OK;
    for (size_t i = 0; i < count; i++) {
        if (!changes[i].found) {
            report_missing_key(call, changes[i].key);
            code = EXIT_MISSING;
        }
    }
    return code;
}

static bool delete_range(const invocation *call, const tagkv_range *range)
{
    if (call->argument_count > 0) {
        return report("give either keys or --prefix, --from and --to, not both");
    }
    /* An unset variable in a script must not widen what is deleted. */
    if ((range->prefix.data != NULL && range->prefix.size == 0) ||
        (range->from.data != NULL && range->from.size == 0)) {
        return report("an empty --prefix or --from matches every key, so nothing was deleted");
    }
    tenant opened = {0};
    if (!open_for_deleting(&opened, call)) {
        return false;
    }
    uint64_t deleted = 0;
    tags_status status = tagkv_delete_range(opened.db, range, &deleted);
    if (!tenant_close(&opened, succeeded(status))) {
        return status == TAGS_FULL &&
               report("nothing was deleted; 'tagkv list' into 'xargs tagkv del' needs no room");
    }
    report("deleted %" PRIu64 " %s", deleted, deleted == 1 ? "key" : "keys");
    return true;
}

exit_code command_del(const invocation *call)
{
    tagkv_range range;
    if (!range_from_options(call, &range)) {
        return EXIT_ERROR;
    }
    if (range_is_given(&range)) {
        return delete_range(call, &range) ? EXIT_OK : EXIT_ERROR;
    }
    /* One spare, because there are no keys when xargs is given an empty listing. */
    tagkv_change *changes = calloc(call->argument_count + 1, sizeof *changes);
    if (changes == NULL) {
        report("out of memory");
        return EXIT_ERROR;
    }
    exit_code code = delete_arguments(call, changes);
    free(changes);
    return code;
}
