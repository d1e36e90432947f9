#include "backlog.h"

enum {
    HEAD_MAGIC = 0x6f726468,
    SHEET_MAGIC = 0x6f726473,
    LATEST_MOST = 13 /* the head is written for each new key, so it is kept to 256 bytes */
};

/* As it is stored, but cut short after the marks that it has. */
struct head {
    uint64_t count;
    uint64_t sheets;
    struct mark marks[LATEST_MOST + BACKLOG_APPEND_MOST];
};

#define HEAD_BYTES offsetof(struct head, marks)

static tags_label sheet_label(const struct order *order, uint64_t sheet)
{
    return tags_numbered(order->type, BACKLOG_HEAD + 1 + sheet);
}

tags_status backlog_from(const tags_edge *head, struct backlog *backlog)
{
    *backlog = (struct backlog){0};
    if (!head->found) {
        return TAGS_OK;
    }
    if (head->magic != HEAD_MAGIC || head->bytes.size < HEAD_BYTES) {
        return order_damaged();
    }
    const uint64_t *words = head->bytes.data;
    *backlog = (struct backlog){words[0], words[1], (const struct mark *)(words + 2),
                                (head->bytes.size - HEAD_BYTES) / sizeof(struct mark)};
    bool sound =
        backlog->latest_count <= smaller(LATEST_MOST, backlog->count) && backlog->count > 0;
    return sound ? TAGS_OK : order_damaged();
}

static void copy_marks(struct mark *to, size_t *count, const struct mark *from, size_t more)
{
    if (more > 0) {
        memcpy(to + *count, from, more * sizeof *from);
        *count += more;
    }
}

tags_status backlog_append(const struct order *order, const struct backlog *backlog,
                           const struct mark *marks, size_t count)
{
    struct head head;
    size_t held = 0;
    head.count = backlog->count + count;
    head.sheets = backlog->sheets;
    copy_marks(head.marks, &held, backlog->latest, backlog->latest_count);
    copy_marks(head.marks, &held, marks, count);
    if (held > LATEST_MOST) {
        TRY(tags_put_leaf(order->group, order->index, sheet_label(order, head.sheets++),
                          SHEET_MAGIC, (tags_bytes){head.marks, held * sizeof *marks}, NULL));
        held = 0;
    }
    return tags_put_leaf(order->group, order->index, tags_numbered(order->type, BACKLOG_HEAD),
                         HEAD_MAGIC, (tags_bytes){&head, HEAD_BYTES + held * sizeof *marks}, NULL);
}

tags_status backlog_sort(const struct order *order, const struct backlog *backlog,
                         const struct mark *marks, size_t count, struct run *run)
{
    tags_info index;
    TRY(tags_get_info(order->group, order->index, &index));
    TRY(backlog->count <= index.bytes / sizeof *marks ? TAGS_OK : order_damaged());
    TRY(run_allocate(run, backlog->count + count));
    copy_marks(run->marks, &run->count, backlog->latest, backlog->latest_count);
    for (uint64_t sheet = 0; sheet < backlog->sheets; sheet++) {
        tags_edge leaf;
        leaf.label = sheet_label(order, sheet);
        TRY(tags_follow(order->group, order->index, &leaf, 1));
        size_t held = leaf.bytes.size / sizeof *marks;
        if (leaf.magic != SHEET_MAGIC || held > backlog->count - run->count) {
            return order_damaged();
        }
        copy_marks(run->marks, &run->count, leaf.bytes.data, held);
    }
    if (run->count != backlog->count) {
        return order_damaged();
    }
    copy_marks(run->marks, &run->count, marks, count);
    return sort_marks(order, run);
}

tags_status backlog_clear(const struct order *order, const struct backlog *backlog)
{
    for (uint64_t sheet = 0; sheet < backlog->sheets; sheet++) {
        TRY(tags_delete_edge(order->group, order->index, sheet_label(order, sheet)));
    }
    return backlog->count == 0 ? TAGS_OK
                               : tags_delete_edge(order->group, order->index,
                                                  tags_numbered(order->type, BACKLOG_HEAD));
}
