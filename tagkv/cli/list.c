/*
 * `tagkv list`. Whatever reads the keys may want to change the store, as `xargs tagkv del` does,
 * and would wait for us while we waited for it to empty the pipe. So the store is closed during
 * every write that can block, and a cursor, or in a sorted listing the last key, carries the
 * listing from one opening to the next.
 */
#include "cli/report.h"
#include "commands.h"
#include "key_list.h"
#include "privacy/options.h"
#include "range.h"
#include "sorted.h"

const command_option sorted_option = {"sorted", 0, NULL, "list: in the order of the keys' bytes"};
const command_option reverse_option = {"reverse", 0, NULL, "list: sorted, from the last key down"};
const command_option limit_option = {"limit", 0, "COUNT", "list: sorted, and at most COUNT keys"};

typedef struct listing {
    workspace work;
    output out;
    key_list keys;
    bool is_sorted;
    sorted_listing sorted;
    tags_cursor cursor; /* if it is not */
} listing;

static bool gather_unsorted(listing *list, tagkv_txn *txn)
{
    bool ok = true;
    while (ok && !list->cursor.done && !output_is_full(&list->out)) {
        tagkv_pair pairs[SCAN_BATCH];
        size_t count = 0;
        ok = succeeded(tagkv_txn_scan(txn, &list->cursor, false, pairs, SCAN_BATCH, &count));
        for (size_t i = 0; i < count; i++) {
            key_list_add(&list->keys, pairs[i].key);
        }
        tagkv_txn_release(txn);
        ok = ok && output_flush_to_file(&list->out);
    }
    return ok;
}

/* Lists until the end, or until the output is due for a write that can block. */
static bool list_some(listing *list)
{
    workspace *work = &list->work;
    tags_bytes name = namespace_named_by(work->call);
    bool ok = list->is_sorted
                  ? workspace_read_in_order(work, name) && sorted_gather(&list->sorted, work)
                  : workspace_read(work, name) && gather_unsorted(list, &work->txn);
    workspace_end(work, false);
    return ok;
}

static bool read_options(const invocation *call, listing *list)
{
    sorted_listing *sorted = &list->sorted;
    *sorted = (sorted_listing){.limit = UINT64_MAX,
                               .reverse = option_value(call, &reverse_option) != NULL,
                               .out = &list->out,
                               .add_key = key_list_add,
                               .context = &list->keys};
    if (!range_from_options(call, &sorted->range)) {
        return false;
    }
    list->is_sorted = sorted->reverse || range_is_given(&sorted->range) ||
                      option_value(call, &limit_option) != NULL ||
                      option_value(call, &sorted_option) != NULL;
    return option_count(call, &limit_option, "keys", &sorted->limit) &&
           option_text(call, &purpose_option, &list->work.purpose);
}

exit_code command_list(const invocation *call)
{
    listing list = {.work.call = call, .out = output_open()};
    list.keys = key_list_open(call, &list.out);
    bool ok = read_options(call, &list) && list_some(&list);
    while (ok && !list.sorted.done && !list.cursor.done) {
        ok = workspace_rest(&list.work, &list.out) && list_some(&list);
    }
    ok = workspace_close(&list.work) && ok;
    buffer_free(&list.sorted.resume);
    ok = output_close(&list.out) && ok;
    return key_list_is_whole(&list.keys, "list", "dump") && ok ? EXIT_OK : EXIT_ERROR;
}
