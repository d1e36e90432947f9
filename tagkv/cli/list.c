/*
 * `tagkv list`. Whatever reads the keys may want to change the store, as `xargs tagkv del` does,
 * and would wait for us while we waited for it to empty the pipe. So the store is closed during
 * every write that can block, and the cursor carries the listing from one opening to the next.
 */
#include <inttypes.h>

#include "cli/escape.h"
#include "cli/report.h"
#include "commands.h"
#include "output.h"
#include "store.h"

enum {
    SCAN_KEYS = 256
};

typedef struct listing {
    output out;
    tags_cursor cursor;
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

/* Lists until the end, or until the output is due for a write that can block. */
static bool gather(listing *list, tagkv *db)
{
    tagkv_txn txn;
    bool ok = succeeded(tagkv_begin_read(db, &txn));
    while (ok && !list->cursor.done && !output_is_full(&list->out)) {
        tagkv_pair pairs[SCAN_KEYS];
        size_t count = 0;
        ok = succeeded(tagkv_txn_scan(&txn, &list->cursor, false, pairs, SCAN_KEYS, &count));
        for (size_t i = 0; i < count; i++) {
            add_key(list, pairs[i].key);
        }
        if (ok && list->out.is_file && output_is_full(&list->out)) {
            ok = output_flush(&list->out);
        }
    }
    tagkv_abort(&txn);
    return ok;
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
    listing list = {.out = output_open(),
                    .separator = option_value(call, &null_option) != NULL ? '\0' : '\n'};
    bool ok = true;
    while (ok && !list.cursor.done) {
        tagkv *db = store_open(call, STORE_READ);
        ok = db != NULL && store_close(db, gather(&list, db)) && output_flush(&list.out);
    }
    ok = output_close(&list.out) && ok;
    if (list.left_out > 0) {
        ok = report_left_out(&list);
    }
    return ok ? EXIT_OK : EXIT_ERROR;
}
