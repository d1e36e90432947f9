/* The verbs for keys that are named, whatever their values. */
#include <stdlib.h>

#include "formats/text.h"
#include "verbs/table.h"

static tags_status run_del(call *asked)
{
    size_t count = asked->count - 1;
    tagkv_change *changes = calloc(count, sizeof *changes);
    if (changes == NULL) {
        return TAGS_NO_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        changes[i] = (tagkv_change){.key = asked->arguments[i + 1], .remove = true};
    }
    tags_status status = call_write(asked, changes, count, NULL);
    int64_t deleted = 0;
    for (size_t i = 0; i < count; i++) {
        deleted += changes[i].found;
    }
    free(changes);
    TRY(status);
    return answer_integer(asked, deleted);
}

static tags_status exists(call *asked, size_t argument, bool *found)
{
    return call_get_record(asked, asked->arguments[argument], &(tagkv_record){0}, found);
}

static tags_status run_exists(call *asked)
{
    int64_t count = 0;
    for (size_t i = 1; i < asked->count; i++) {
        bool found = false;
        TRY(exists(asked, i, &found));
        tagkv_txn_release(asked->txn);
        count += found;
    }
    return answer_integer(asked, count);
}

static tags_status run_type(call *asked)
{
    bool found = false;
    TRY(exists(asked, 1, &found));
    reply_status(asked->out, found ? "string" : "none");
    return TAGS_OK;
}

/* TAGS_NOT_FOUND if there is nothing to move. */
static tags_status move(call *asked)
{
    tags_bytes key = asked->arguments[1];
    tags_bytes new_key = asked->arguments[2];
    TRY(tagkv_txn_rename(asked->txn, key, new_key));
    if (!text_equals(key, new_key)) {
        watch_touch(asked->host->watches, asked->user, key);
        watch_touch(asked->host->watches, asked->user, new_key);
    }
    return TAGS_OK;
}

static tags_status run_rename(call *asked)
{
    tags_status status = move(asked);
    if (status == TAGS_NOT_FOUND) {
        return refuse(asked, "ERR no such key");
    }
    TRY(status);
    return answer_ok(asked);
}

static tags_status run_renamenx(call *asked)
{
    bool found = false;
    TRY(exists(asked, 1, &found));
    if (!found) {
        return refuse(asked, "ERR no such key");
    }
    TRY(exists(asked, 2, &found));
    TRY(found ? TAGS_OK : move(asked));
    return answer_integer(asked, !found);
}

const verb key_verbs[] = {
    {"del", run_del, -2, VERB_WRITES, ALL_KEYS, 0},
    {"unlink", run_del, -2, VERB_WRITES, ALL_KEYS, 0},
    {"exists", run_exists, -2, VERB_READS, ALL_KEYS, 0},
    {"touch", run_exists, -2, VERB_READS, ALL_KEYS, 0},
    {"type", run_type, 2, VERB_READS, ONE_KEY, 0},
    {"rename", run_rename, 3, VERB_WRITES, {1, 2, 1}, 0},
    {"renamenx", run_renamenx, 3, VERB_WRITES, {1, 2, 1}, 0},
    {0},
};
