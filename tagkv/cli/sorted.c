#include "sorted.h"

#include "cli/report.h"

enum {
    KEYS_AT_ONCE = 1024,
    FEW_KEYS = 100000 /* take less time to sort again than a gathering takes to write */
};

/* The least key after another is that key and a NUL. */
static bool resume_after(sorted_listing *list, tags_bytes key)
{
    list->resume.size = 0;
    if (!buffer_append(&list->resume, key.data, key.size) ||
        !buffer_append(&list->resume, "", list->reverse ? 0 : 1)) {
        return false;
    }
    *(list->reverse ? &list->range.to : &list->range.from) = buffer_bytes(&list->resume);
    return true;
}

static bool is_due(const sorted_listing *list, size_t least_bytes)
{
    return output_is_full(list->out) && list->out->pending.size >= least_bytes;
}

static bool gather(sorted_listing *list, tagkv_txn *txn, tagkv_cursor *cursor, size_t least_bytes)
{
    while (!list->done) {
        tagkv_pair pairs[KEYS_AT_ONCE];
        size_t count = 0;
        size_t wanted = list->limit < KEYS_AT_ONCE ? list->limit : KEYS_AT_ONCE;
        if (!succeeded(tagkv_cursor_take(cursor, list->reverse, pairs, wanted, &count))) {
            return false;
        }
        for (size_t i = 0; i < count; i++) {
            list->add_key(list->context, pairs[i].key);
        }
        list->limit -= count;
        list->done = count < wanted || list->limit == 0;
        if (list->out->pending.failed || !output_flush_to_file(list->out)) {
            return false;
        }
        if (!list->done && is_due(list, least_bytes)) {
            return resume_after(list, pairs[count - 1].key);
        }
        tagkv_txn_release(txn);
    }
    return true;
}

bool sorted_gather(sorted_listing *list, workspace *work)
{
    /* With no index each opening sorts again, so each then lists as much as all before it. */
    size_t least_bytes = work->unordered > FEW_KEYS ? list->piped : 0;
    tagkv_cursor *cursor = NULL;
    bool ok = succeeded(tagkv_cursor_open(&work->txn, &list->range, false, &cursor)) &&
              gather(list, &work->txn, cursor, least_bytes);
    tagkv_cursor_close(cursor);
    list->piped += list->out->pending.size;
    return ok;
}
