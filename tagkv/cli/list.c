/*
 * `tagkv list`. Whatever reads the keys may want to change the store, as `xargs tagkv del` does,
 * and would wait for us while we waited for it to empty the pipe. So the store is closed during
 * every write that can block, and a cursor, or in a sorted listing the last key, carries the
 * listing from one opening to the next.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "cli/escape.h"
#include "cli/report.h"
#include "commands.h"
#include "output.h"
#include "range.h"
#include "store.h"

const command_option sorted_option = {"sorted", 0, NULL, "list: in the order of the keys' bytes"};
const command_option reverse_option = {"reverse", 0, NULL, "list: sorted, from the last key down"};
const command_option limit_option = {"limit", 0, "COUNT", "list: sorted, and at most COUNT keys"};

enum {
    SCAN_KEYS = 256,
    FEW_KEYS = 100000 /* take less time to sort again than a gathering takes to write */
};

typedef struct listing {
    output out;
    bool done;
    tags_cursor cursor;

    bool sorted;
    bool reverse;
    tagkv_range range; /* of the keys that are yet to come */
    uint64_t limit;    /* on those */
    buffer resume;     /* holds the bound of `range` that moves */
    size_t piped;      /* bytes written between openings */

    char separator;
    uint64_t left_out; /* keys that contain the separator */
    excerpt first_left_out;
} listing;

static void add_key(listing *list, tags_bytes key)
{
    if (memchr(key.data, list->separator, key.size) == NULL) {
        output_text(&list->out, key, false);
        buffer_append(&list->out.pending, &list->separator, 1);
        return;
    }
    if (list->left_out == 0) {
        list->first_left_out = excerpt_of(key);
    }
    list->left_out++;
}

static bool flush_to_file(listing *list)
{
    return !list->out.is_file || !output_is_full(&list->out) || output_flush(&list->out);
}

static bool gather_unsorted(listing *list, tagkv_txn *txn)
{
    bool ok = true;
    while (ok && !list->done && !output_is_full(&list->out)) {
        tagkv_pair pairs[SCAN_KEYS];
        size_t count = 0;
        ok = succeeded(tagkv_txn_scan(txn, &list->cursor, false, pairs, SCAN_KEYS, &count));
        for (size_t i = 0; i < count; i++) {
            add_key(list, pairs[i].key);
        }
        list->done = list->cursor.done;
        ok = ok && flush_to_file(list);
    }
    return ok;
}

/* The least key after another is that key and a NUL. */
static bool resume_after(listing *list, tags_bytes key)
{
    list->resume.size = 0;
    if (!buffer_append(&list->resume, key.data, key.size) ||
        !buffer_append(&list->resume, "", list->reverse ? 0 : 1)) {
        return false;
    }
    *(list->reverse ? &list->range.to : &list->range.from) =
        (tags_bytes){list->resume.data, list->resume.size};
    return true;
}

static bool gather_sorted(listing *list, tagkv_cursor *cursor, size_t least_bytes)
{
    for (; list->limit > 0; list->limit--) {
        tagkv_pair pair;
        tags_status status =
            list->reverse ? tagkv_cursor_previous(cursor, &pair) : tagkv_cursor_next(cursor, &pair);
        if (status == TAGS_NOT_FOUND) {
            break;
        }
        if (!succeeded(status)) {
            return false;
        }
        add_key(list, pair.key);
        if (list->out.pending.failed || !flush_to_file(list)) {
            return false;
        }
        if (output_is_full(&list->out) && list->out.pending.size >= least_bytes) {
            list->limit--;
            return resume_after(list, pair.key);
        }
    }
    list->done = true;
    return true;
}

/* Lists until the end, or until the output is due for a write that can block. */
static bool gather(listing *list, tagkv *db, uint64_t unordered)
{
    tagkv_txn txn;
    tagkv_cursor *cursor = NULL;
    bool ok = succeeded(tagkv_begin_read(db, &txn));
    if (list->sorted) {
        /* With no index each opening sorts again, so each then lists as much as all before it. */
        ok = ok && succeeded(tagkv_cursor_open(&txn, &list->range, false, &cursor)) &&
             gather_sorted(list, cursor, unordered > FEW_KEYS ? list->piped : 0);
    } else {
        ok = ok && gather_unsorted(list, &txn);
    }
    tagkv_cursor_close(cursor);
    tagkv_abort(&txn);
    return ok;
}

/* For the sake of later listings. If the store is read-only, full or in use, this one does without.
 */
static void try_to_leave_index(const invocation *call)
{
    const char *name = option_value(call, &ns_option);
    name = name == NULL ? TAGKV_DEFAULT_NAMESPACE : name;
    tags_options options = store_options(call);
    options.lock_wait_ms = 0;
    tagkv *owner = NULL;
    tagkv *ns = NULL;
    if (tagkv_open(call->store, &options, &owner) == TAGS_OK &&
        tagkv_open_namespace(owner, (tags_bytes){name, strlen(name)}, &ns) == TAGS_OK) {
        (void)tagkv_build_order(ns);
    }
    (void)tagkv_close(ns);
    (void)tagkv_close(owner);
}

/* Returns NULL after reporting why. A sorted listing also learns how far behind the index is. */
static tagkv *open_to_list(const invocation *call, const listing *list, uint64_t *unordered)
{
    tagkv *db = store_open(call, STORE_READ);
    if (db != NULL && list->sorted && !succeeded(tagkv_count_unordered(db, unordered))) {
        store_close(db, false);
        return NULL;
    }
    return db;
}

static bool list_some(const invocation *call, listing *list)
{
    uint64_t unordered = 0;
    tagkv *db = open_to_list(call, list, &unordered);
    if (db != NULL && unordered > 0) {
        store_close(db, true);
        try_to_leave_index(call);
        db = open_to_list(call, list, &unordered);
    }
    if (db == NULL || !store_close(db, gather(list, db, unordered))) {
        return false;
    }
    list->piped += list->out.pending.size;
    return output_flush(&list->out);
}

static bool parse_limit(const char *text, uint64_t *limit)
{
    char *end = NULL;
    errno = 0;
    *limit = strtoull(text, &end, 10);
    return (*text >= '0' && *text <= '9' && *end == '\0' && errno == 0) ||
           report("--limit takes a whole number of keys, not '%s'",
                  excerpt_of((tags_bytes){text, strlen(text)}).text);
}

static bool read_options(const invocation *call, listing *list)
{
    const char *limit = option_value(call, &limit_option);
    if (!range_from_options(call, &list->range)) {
        return false;
    }
    list->separator = option_value(call, &null_option) != NULL ? '\0' : '\n';
    list->reverse = option_value(call, &reverse_option) != NULL;
    list->sorted = list->reverse || limit != NULL || range_is_given(&list->range) ||
                   option_value(call, &sorted_option) != NULL;
    return limit == NULL || parse_limit(limit, &list->limit);
}

static bool report_left_out(const listing *list)
{
    bool by_line = list->separator == '\n';
    return report("left out %" PRIu64 " %s a %s, such as '%s'; use %s", list->left_out,
                  list->left_out == 1 ? "key that contains" : "keys that contain",
                  by_line ? "newline" : "NUL", list->first_left_out.text,
                  by_line ? "'tagkv list -0' or 'tagkv dump'" : "'tagkv dump'");
}

exit_code command_list(const invocation *call)
{
    listing list = {.out = output_open(), .limit = UINT64_MAX};
    bool ok = read_options(call, &list);
    while (ok && !list.done) {
        ok = list_some(call, &list);
    }
    buffer_free(&list.resume);
    ok = output_close(&list.out) && ok;
    if (list.left_out > 0) {
        ok = report_left_out(&list);
    }
    return ok ? EXIT_OK : EXIT_ERROR;
}
