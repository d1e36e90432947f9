#include "sorted.h"

#include "cli/report.h"

enum {
    KEYS_PER_CURSOR = 65536, /* it reads ahead, so bytes can be released only between two */
    FEW_KEYS = 100000        /* take less time to sort again than a gathering takes to write */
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

static bool gather(sorted_listing *list, tagkv_cursor *cursor, size_t least_bytes)
{
    output *out = list->out;
    for (size_t count = 1; list->limit > 0; list->limit--, count++) {
        tagkv_pair pair;
        tags_status status =
            list->reverse ? tagkv_cursor_previous(cursor, &pair) : tagkv_cursor_next(cursor, &pair);
        if (status == TAGS_NOT_FOUND) {
            break;
        }
        if (!succeeded(status)) {
            return false;
        }
        list->add_key(list->context, pair.key);
        if (out->pending.failed || !output_flush_to_file(out)) {
            return false;
        }
        if (count == KEYS_PER_CURSOR || is_due(list, least_bytes)) {
            list->limit--;
            return resume_after(list, pair.key);
        }
    }
    list->done = true;
    return true;
}

bool sorted_gather(sorted_listing *list, workspace *work)
{
    /* With no index each opening sorts again, so each then lists as much as all before it. */
    size_t least_bytes = work->unordered > FEW_KEYS ? list->piped : 0;
    bool ok = true;
    do {
        tagkv_cursor *cursor = NULL;
        ok = succeeded(tagkv_cursor_open(&work->txn, &list->range, false, &cursor)) &&
             gather(list, cursor, least_bytes);
        tagkv_cursor_close(cursor);
        tagkv_txn_release(&work->txn);
    } while (ok && !list->done && !is_due(list, least_bytes));
    list->piped += list->out->pending.size;
    return ok;
}
