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
#include "range.h"
#include "sorted.h"

const command_option sorted_option = {"sorted", 0, NULL, "list: in the order of the keys' bytes"};
const command_option reverse_option = {"reverse", 0, NULL, "list: sorted, from the last key down"};
const command_option limit_option = {"limit", 0, "COUNT", "list: sorted, and at most COUNT keys"};

enum {
    SCAN_KEYS = 256
};

typedef struct listing {
    output out;
    bool is_sorted;
    sorted_listing sorted;
    tags_cursor cursor; /* if it is not */

    char separator;
    uint64_t left_out; /* keys that contain the separator */
    excerpt first_left_out;
} listing;

static void add_key(void *context, tags_bytes key)
{
    listing *list = context;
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

static bool gather_unsorted(listing *list, tagkv_txn *txn)
{
    bool ok = true;
    while (ok && !list->cursor.done && !output_is_full(&list->out)) {
        tagkv_pair pairs[SCAN_KEYS];
        size_t count = 0;
        ok = succeeded(tagkv_txn_scan(txn, &list->cursor, false, pairs, SCAN_KEYS, &count));
        for (size_t i = 0; i < count; i++) {
            add_key(list, pairs[i].key);
        }
        ok = ok && output_flush_to_file(&list->out);
    }
    return ok;
}

/* Lists until the end, or until the output is due for a write that can block. */
static bool list_some(const invocation *call, listing *list)
{
    workspace work = {.call = call};
    tags_bytes name = namespace_named_by(call);
    bool ok = list->is_sorted
                  ? workspace_read_in_order(&work, name) && sorted_gather(&list->sorted, &work)
                  : workspace_read(&work, name) && gather_unsorted(list, &work.txn);
    return workspace_close(&work) && ok && output_flush(&list->out);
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
    sorted_listing *sorted = &list->sorted;
    *sorted = (sorted_listing){.limit = UINT64_MAX,
                               .reverse = option_value(call, &reverse_option) != NULL,
                               .out = &list->out,
                               .add_key = add_key,
                               .context = list};
    if (!range_from_options(call, &sorted->range)) {
        return false;
    }
    list->separator = option_value(call, &null_option) != NULL ? '\0' : '\n';
    list->is_sorted = sorted->reverse || limit != NULL || range_is_given(&sorted->range) ||
                      option_value(call, &sorted_option) != NULL;
    return limit == NULL || parse_limit(limit, &sorted->limit);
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
    listing list = {.out = output_open()};
    bool ok = read_options(call, &list);
    while (ok && !list.sorted.done && !list.cursor.done) {
        ok = list_some(call, &list);
    }
    buffer_free(&list.sorted.resume);
    ok = output_close(&list.out) && ok;
    if (list.left_out > 0) {
        ok = report_left_out(&list);
    }
    return ok ? EXIT_OK : EXIT_ERROR;
}
