#include "check.h"

#include "index.h"
#include "lane.h"

#include <stdlib.h>

struct tally {
    uint64_t leaves; /* of the index that are yet to be accounted for */
    uint64_t keys;
    tags_bytes last;
};

static tags_status require(bool holds, const char *fault)
{
    return holds ? TAGS_OK : tags_fail(TAGS_DAMAGED, "the ordered index %s", fault);
}

static tags_status check_bottom(const struct order *order, const struct page *page,
                                struct tally *tally)
{
    tags_edge pairs[PAGE_MOST];
    TRY(marks_follow(order, page->marks, page->count, pairs));
    for (size_t i = 0; i < page->count; i++) {
        if (pairs[i].found) {
            TRY(require(tally->keys++ == 0 || key_compare(tally->last, pairs[i].label.name) < 0,
                        "is out of order"));
            tally->last = pairs[i].label.name;
        }
    }
    return TAGS_OK;
}

static tags_status check_page(const struct order *order, const struct page *page,
                              struct tally *tally)
{
    TRY(require(tally->leaves-- > 0, "has a page in two places"));
    if (page->level == 0) {
        return check_bottom(order, page, tally);
    }
    for (size_t i = 0; i < page->count; i++) {
        struct page child;
        TRY(page_child(order, page, i, &child));
        TRY(require(same_mark(page->marks[i], child.marks[0]), "misnames a page's first key"));
        TRY(check_page(order, &child, tally));
    }
    return TAGS_OK;
}

/* Counts the keys of the backlog that the tree lacks. */
static tags_status count_backlog(const struct index *index, struct run *run, struct tally *tally)
{
    const struct order *order = &index->order;
    TRY(backlog_sort(order, &index->backlog, NULL, 0, run));
    struct lane lane;
    const tags_edge *pair = NULL;
    TRY(lane_aim(order, &index->root, (tags_bytes){"", 0}, false, SIZE_MAX, &lane));
    for (size_t i = 0; i < run->count; i++) {
        tags_bytes key;
        TRY(mark_key(order, run->marks[i], &key));
        TRY(lane_peek(order, &lane, &pair));
        while (pair != NULL && key_compare(pair->label.name, key) < 0) {
            lane.next++;
            TRY(lane_peek(order, &lane, &pair));
        }
        tally->keys += pair == NULL || key_compare(pair->label.name, key) != 0;
    }
    return TAGS_OK;
}

tags_status order_check(const struct order *order, bool has_shut)
{
    struct index index = {.order = *order};
    tags_info keys;
    tags_info leaves;
    TRY(index_read(&index));
    if (!index.sound) { /* it was given up, and will be dropped before it is made again */
        return TAGS_OK;
    }
    TRY(tags_get_info(order->group, order->keys, &keys));
    TRY(tags_get_info(order->group, order->index, &leaves));
    struct tally tally = {.leaves = leaves.edges};
    TRY(check_page(order, &index.root, &tally));
    TRY(require(tally.leaves == index.backlog.sheets + (index.backlog.count > 0),
                "has lost track of a page"));
    struct run run = {0};
    tags_status status = count_backlog(&index, &run, &tally);
    free(run.marks);
    TRY(status);
    return require(has_shut || tally.keys == keys.edges, "lacks a key");
}
