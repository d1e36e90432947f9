/* Adding marks to the tree and removing dead ones, a page at a time. */
#include "tree.h"

static tags_status seek_gap(const struct order *order, tags_bytes key, struct path *path)
{
    struct page root;
    tags_edge leaf;
    leaf.label = tags_numbered(order->type, ROOT_PAGE);
    TRY(tags_follow(order->group, order->index, &leaf, 1));
    TRY(page_from(&leaf, &root));
    return path_seek_gap(order, &root, key, path);
}

/* Removes the dead marks of the path's bottom page. */
static tags_status sweep(const struct order *order, const struct path *path)
{
    const struct page *page = path->pages;
    struct mark live[PAGE_MOST];
    tags_edge pairs[PAGE_MOST];
    size_t count = 0;
    TRY(marks_follow(order, page->marks, page->count, pairs));
    for (size_t i = 0; i < page->count; i++) {
        live[count] = page->marks[i];
        count += pairs[i].found;
    }
    return count == page->count ? TAGS_OK : path_splice(order, path, live, count);
}

/*
 * Finds a key's place, and sees to it that no dead mark lies there. Sets *upper to the key that
 * follows, whose `data` is NULL if there is none.
 */
static tags_status clear_gap(const struct order *order, tags_bytes key, struct path *path,
                             tags_bytes *upper)
{
    for (;;) {
        TRY(seek_gap(order, key, path));
        struct path next = *path;
        size_t ahead = 0;
        TRY(path_turn(order, &next, false, &ahead));
        *upper = (tags_bytes){NULL, 0};
        if (ahead > 0) {
            TRY(mark_key(order, next.pages[0].marks[next.pages[0].at], upper));
        }
        if (ahead == 0 || upper->data != NULL) {
            return TAGS_OK;
        }
        TRY(sweep(order, &next));
    }
}

tags_status tree_purge(const struct order *order, tags_bytes key, bool whole_page)
{
    struct path path;
    tags_bytes upper;
    TRY(clear_gap(order, key, &path, &upper));
    return whole_page ? sweep(order, &path) : TAGS_OK;
}

/* A page on its way to being rewritten, and the marks that are yet to be added to the tree. */
struct merger {
    struct page added; /* `at` is the next of them */
    size_t count;
    struct mark marks[SPLICE_MOST];
};

static void keep(struct merger *merger, const struct mark *marks, size_t count)
{
    memcpy(merger->marks + merger->count, marks, count * sizeof *marks);
    merger->count += count;
}

/* Takes up to `room` of the marks below `upper`, with steps that double, since most runs are short.
 */
static tags_status take_below(const struct order *order, struct merger *merger, tags_bytes upper,
                              size_t room)
{
    struct page *added = &merger->added;
    struct page step = *added;
    size_t end = smaller(added->count, added->at + room);
    step.at = upper.data == NULL ? end : added->at;
    for (size_t width = 1; step.at < end; width *= 2) {
        step.count = smaller(step.at + width, end);
        TRY(page_search(order, &step, upper));
        if (step.at < step.count) {
            break;
        }
    }
    keep(merger, added->marks + added->at, step.at - added->at);
    added->at = step.at;
    return TAGS_OK;
}

static tags_status next_key(const struct order *order, const struct page *added, tags_bytes *key)
{
    TRY(mark_key(order, added->marks[added->at], key));
    return key->data != NULL ? TAGS_OK : order_damaged();
}

/* Adds the next mark, and as many after it as are seen to belong in the same page. */
static tags_status merge_page(const struct order *order, struct merger *merger)
{
    struct page *added = &merger->added;
    struct path path;
    tags_bytes key;
    tags_bytes upper;
    TRY(next_key(order, added, &key));
    TRY(clear_gap(order, key, &path, &upper));
    int side = upper.data == NULL ? -1 : key_compare(key, upper);
    if (side >= 0) {
        added->at++;
        return side == 0 ? TAGS_OK : order_damaged();
    }
    struct page *page = path.pages;
    size_t kept = 0;
    merger->count = 0;
    do {
        keep(merger, page->marks + kept, page->at - kept);
        kept = page->at;
        keep(merger, added->marks + added->at++, 1);
        size_t room = SPLICE_MOST - merger->count - (page->count - kept);
        TRY(take_below(order, merger, upper, room));
        if (added->at == added->count || merger->count + page->count - kept == SPLICE_MOST) {
            break;
        }
        TRY(next_key(order, added, &key));
        TRY(page_search(order, page, key));
        upper.data = NULL;
        if (page->at < page->count) {
            TRY(mark_key(order, page->marks[page->at], &upper));
        }
    } while (upper.data != NULL && key_compare(key, upper) < 0);
    keep(merger, page->marks + kept, page->count - kept);
    return path_splice(order, &path, merger->marks, merger->count);
}

tags_status tree_merge(const struct order *order, const struct mark *marks, size_t count)
{
    struct merger merger;
    merger.added = (struct page){.marks = marks, .count = count};
    while (merger.added.at < count) {
        TRY(merge_page(order, &merger));
    }
    return TAGS_OK;
}
