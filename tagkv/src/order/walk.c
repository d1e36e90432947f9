/* Finding a key's place in the tree, and moving from page to page. */
#include "tree.h"

tags_status page_from(const tags_edge *leaf, struct page *page)
{
    *page = (struct page){.marks = leaf->bytes.data,
                          .count = leaf->bytes.size / sizeof(struct mark),
                          .number = (uint32_t)leaf->label.number,
                          .level = leaf->magic - PAGE_MAGIC};
    size_t least = page->number != ROOT_PAGE ? PAGE_LEAST : page->level > 0 ? 2 : 0;
    bool sound = leaf->found && page->level < MAX_LEVELS && page->count >= least &&
                 page->count <= PAGE_MOST && leaf->bytes.size % sizeof(struct mark) == 0;
    return sound ? TAGS_OK : order_damaged();
}

tags_status page_child(const struct order *order, const struct page *parent, size_t at,
                       struct page *child)
{
    tags_edge leaf;
    leaf.label = tags_numbered(order->type, parent->marks[at].child);
    TRY(tags_follow(order->group, order->index, &leaf, 1));
    TRY(page_from(&leaf, child));
    return child->level + 1 == parent->level ? TAGS_OK : order_damaged();
}

/* Finds the first entry from *at to before `end` with a live key under it, and the first such. */
static tags_status find_live(const struct order *order, const struct page *page, size_t *at,
                             size_t end, tags_bytes *key)
{
    for (key->data = NULL; *at < end; ++*at) {
        TRY(mark_key(order, page->marks[*at], key));
        if (key->data == NULL && page->level > 0) {
            struct page child;
            TRY(page_child(order, page, *at, &child));
            TRY(find_live(order, &child, &child.at, child.count, key));
        }
        if (key->data != NULL) {
            break;
        }
    }
    return TAGS_OK;
}

tags_status page_search(const struct order *order, struct page *page, tags_bytes key)
{
    for (size_t end = page->count; page->at < end;) {
        size_t middle = page->at + (end - page->at) / 2;
        size_t live = middle;
        tags_bytes found;
        TRY(find_live(order, page, &live, end, &found));
        if (found.data != NULL && key_compare(found, key) < 0) {
            page->at = live + 1;
        } else {
            end = middle;
        }
    }
    return TAGS_OK;
}

/* Leaves the path at the start of the bottom page that has the last live key below `key`. */
static tags_status descend(const struct order *order, const struct page *root, tags_bytes key,
                           struct path *path)
{
    path->top = root->level;
    path->pages[path->top] = *root;
    for (struct page *page = &path->pages[path->top]; page != path->pages; page--) {
        page->at = 1; /* the first child is taken unless another is */
        TRY(page_search(order, page, key));
        TRY(page_child(order, page, --page->at, page - 1));
    }
    return TAGS_OK;
}

tags_status path_seek_gap(const struct order *order, const struct page *root, tags_bytes key,
                          struct path *path)
{
    TRY(descend(order, root, key, path));
    return page_search(order, path->pages, key);
}

tags_status path_seek(const struct order *order, const struct page *root, tags_bytes key,
                      struct path *path)
{
    TRY(descend(order, root, key, path));
    /* The bottom page's keys are the least likely to be cached, so first try the key's own mark. */
    struct page *page = path->pages;
    struct mark mark = mark_of(order, key);
    for (size_t at = 0; at < smaller(page->count, PAGE_MOST); at++) {
        if (same_mark(page->marks[at], mark)) {
            page->at = at;
            return TAGS_OK;
        }
    }
    return key.size == 0 ? TAGS_OK : page_search(order, page, key);
}

/* Goes down from the child that the path takes at `level`, to its start or to its end. */
static tags_status descend_edge(const struct order *order, struct path *path, unsigned level,
                                bool to_end)
{
    for (; level > 0; level--) {
        struct page *child = &path->pages[level - 1];
        TRY(page_child(order, &path->pages[level], path->pages[level].at, child));
        child->at = to_end ? child->count - (child->level > 0) : 0;
    }
    return TAGS_OK;
}

tags_status path_seek_end(const struct order *order, const struct page *root, struct path *path)
{
    path->top = root->level;
    path->pages[path->top] = *root;
    path->pages[path->top].at = root->count - (root->level > 0);
    return descend_edge(order, path, path->top, true);
}

static size_t entries_ahead(const struct page *page, bool backward)
{
    return backward ? page->at : page->count - page->at - (page->level > 0);
}

tags_status path_turn(const struct order *order, struct path *path, bool backward, size_t *ahead)
{
    unsigned level = 0;
    while (level <= path->top && entries_ahead(&path->pages[level], backward) == 0) {
        level++;
    }
    if (level > 0 && level <= path->top) {
        struct page *page = &path->pages[level];
        page->at = backward ? page->at - 1 : page->at + 1;
        TRY(descend_edge(order, path, level, backward));
    }
    *ahead = entries_ahead(path->pages, backward);
    return TAGS_OK;
}
