/* FLUSHDB and FLUSHALL. */
#include "cli/escape.h"
#include "formats/text.h"
#include "verbs/steps.h"
#include "verbs/table.h"

/* Without the purpose, a grant for only that one is refused, where it would leave some keys. */
static tags_status delete_some(call *asked, tagkv_txn *txn, void *search)
{
    uint64_t deleted = 0;
    TRY(tagkv_txn_set_purpose(txn, NULL));
    tags_status status = tagkv_txn_delete_some(txn, &(tagkv_query){0}, search, &deleted);
    TRY(tagkv_txn_set_purpose(txn, asked->purpose));
    return status;
}

static tags_status empty(call *asked, tagkv *handle)
{
    tagkv_search search = {0};
    return steps_run(asked, handle, delete_some, &search, &search.done);
}

static bool has_flush_options(const call *asked)
{
    return asked->count == 1 || (asked->count == 2 && (is_word(asked->arguments[1], "sync") ||
                                                       is_word(asked->arguments[1], "async")));
}

static tags_status run_flushdb(call *asked)
{
    if (!has_flush_options(asked)) {
        return refuse_syntax(asked);
    }
    TRY(empty(asked, asked->user->handle));
    return answer_ok(asked);
}

typedef struct targets {
    const login *user;
    spool names; /* each after a byte that gives its size */
} targets;

/* Whoever types FLUSHALL has Redis's databases in mind, and a named namespace may be a tenant's. */
static tags_status add_target(void *context, const tagkv_namespace *ns)
{
    targets *found = context;
    tags_bytes selected = found->user->ns;
    uint8_t size = (uint8_t)ns->name.size;
    if (text_is(ns->name, TAGKV_DEFAULT_NAMESPACE) || is_numbered_database(ns->name) ||
        (selected.size == size && memcmp(selected.data, ns->name.data, size) == 0)) {
        return spool_append(&found->names, &size, 1) &&
                       spool_append(&found->names, ns->name.data, size)
                   ? TAGS_OK
                   : TAGS_NO_MEMORY;
    }
    return ns->keys == 0
               ? TAGS_OK
               : tags_fail(TAGS_INVALID,
                           "the namespace '%s' has keys, and may be a tenant's, so nothing was "
                           "flushed; SELECT each one that is to be emptied, and FLUSHDB",
                           excerpt_of(ns->name).text);
}

static tags_status empty_every_namespace(call *asked)
{
    targets found = {.user = asked->user};
    spool *names = &found.names;
    tags_status status = tagkv_list_namespaces(asked->host->owner, add_target, &found);
    while (status == TAGS_OK && spool_size(names) > 0) {
        const uint8_t *entry = spool_from(names, 0).data;
        tagkv *ns = NULL;
        status = tagkv_open_namespace(asked->host->owner, (tags_bytes){entry + 1, *entry}, &ns);
        status = status == TAGS_OK ? empty(asked, ns) : status;
        status = status == TAGS_NOT_FOUND || status == TAGS_BAD_ID ? TAGS_OK : status;
        tagkv_detach(ns);
        spool_drain(names, 1 + (size_t)*entry);
    }
    spool_free(names);
    return status;
}

/* To a tenant, their namespace is all that there is. */
static tags_status run_flushall(call *asked)
{
    if (!asked->user->is_owner || !has_flush_options(asked)) {
        return run_flushdb(asked);
    }
    TRY(empty_every_namespace(asked));
    return answer_ok(asked);
}

const verb flush_verbs[] = {
    {"flushdb", run_flushdb, -1, VERB_LONG, NO_KEYS, VERB_ALSO_IN_EXEC | VERB_CHANGES},
    {"flushall", run_flushall, -1, VERB_LONG, NO_KEYS, VERB_CHANGES},
    {0},
};
