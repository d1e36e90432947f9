/* Rewriting one page of the tree, with the splits and joins that this leads to. */
#include "tree.h"

enum {
    MOST_PARTS = SPLICE_MOST / PAGE_MOST
};

/* What takes the place of some entries of a page. */
struct parts {
    size_t first; /* of the entries that go */
    size_t replaced;
    uint32_t numbers[2]; /* of their pages, to be used again */
    size_t count;
    struct mark marks[MOST_PARTS];
};

tags_status page_write(const struct order *order, uint32_t number, unsigned level,
                       const struct mark *marks, size_t count)
{
    return tags_put_leaf(order->group, order->index, tags_numbered(order->type, number),
                         PAGE_MAGIC + level, (tags_bytes){marks, count * sizeof *marks}, NULL);
}

static tags_status page_delete(const struct order *order, uint32_t number)
{
    return tags_delete_edge(order->group, order->index, tags_numbered(order->type, number));
}

/* Starting from a hash, there is no counter to keep, or to run out. */
static tags_status unused_number(const struct order *order, struct mark first, uint32_t *number)
{
    for (*number = first.check;; ++*number) {
        tags_edge leaf;
        leaf.label = tags_numbered(order->type, *number);
        TRY(tags_follow(order->group, order->index, &leaf, 1));
        if (!leaf.found) {
            return TAGS_OK;
        }
    }
}

/* Shares the marks evenly among as few pages as will hold them. */
static tags_status write_parts(const struct order *order, unsigned level, const struct mark *marks,
                               size_t count, struct parts *parts)
{
    parts->count = (count + PAGE_MOST - 1) / PAGE_MOST;
    for (size_t i = 0; i < parts->count; i++) {
        size_t start = count * i / parts->count;
        size_t end = count * (i + 1) / parts->count;
        struct mark *entry = &parts->marks[i];
        *entry = marks[start];
        if (i < parts->replaced) {
            entry->child = parts->numbers[i];
        } else {
            TRY(unused_number(order, *entry, &entry->child));
        }
        TRY(page_write(order, entry->child, level, marks + start, end - start));
    }
    return parts->count < parts->replaced ? page_delete(order, parts->numbers[1]) : TAGS_OK;
}

static struct mark *append(struct mark *end, const struct mark *marks, size_t count)
{
    memcpy(end, marks, count * sizeof *marks);
    return end + count;
}

/* For marks too few to make a page of their own. */
static tags_status join_sibling(const struct order *order, const struct page *parent,
                                const struct mark *marks, size_t count, struct parts *parts)
{
    struct mark joined[PAGE_MOST + PAGE_LEAST];
    struct page sibling;
    bool before = parent->at > 0;
    TRY(page_child(order, parent, before ? parent->at - 1 : 1, &sibling));
    append(joined + (before ? 0 : count), sibling.marks, sibling.count);
    append(joined + (before ? sibling.count : 0), marks, count);
    parts->first -= before;
    parts->numbers[parts->replaced++] = sibling.number;
    return write_parts(order, sibling.level, joined, sibling.count + count, parts);
}

static tags_status write_root(const struct order *order, unsigned level, const struct mark *marks,
                              size_t count)
{
    if (count > PAGE_MOST) {
        struct parts parts = {0};
        TRY(level + 1 < MAX_LEVELS ? TAGS_OK : order_damaged());
        TRY(write_parts(order, level, marks, count, &parts));
        return page_write(order, ROOT_PAGE, level + 1, parts.marks, parts.count);
    }
    if (count == 1 && level > 0) {
        struct page only;
        TRY(page_child(order, &(struct page){.marks = marks, .level = level}, 0, &only));
        TRY(page_write(order, ROOT_PAGE, only.level, only.marks, only.count));
        return page_delete(order, only.number);
    }
    return page_write(order, ROOT_PAGE, level, marks, count);
}

tags_status path_splice(const struct order *order, const struct path *path,
                        const struct mark *marks, size_t count)
{
    struct mark entries[PAGE_MOST + MOST_PARTS];
    for (unsigned level = 0; level < path->top; level++) {
        const struct page *parent = &path->pages[level + 1];
        struct parts parts = {parent->at, 1, {path->pages[level].number}, 0, {{0}}};
        TRY(count < PAGE_LEAST ? join_sibling(order, parent, marks, count, &parts)
                               : write_parts(order, level, marks, count, &parts));
        if (parts.replaced == 1 && parts.count == 1 &&
            same_mark(parts.marks[0], parent->marks[parent->at])) {
            return TAGS_OK;
        }
        size_t kept = parts.first + parts.replaced;
        struct mark *end = append(entries, parent->marks, parts.first);
        end = append(end, parts.marks, parts.count);
        end = append(end, parent->marks + kept, parent->count - kept);
        marks = entries;
        count = (size_t)(end - entries);
    }
    return write_root(order, path->top, marks, count);
}
