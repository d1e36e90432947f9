#include "heap/pool.h"

#include "base/bits.h"

uint64_t pool_take(struct view *view, unsigned order)
{
    uint64_t line = pager_word(view, ROOT_POOL_LISTS, order);
    if (line != 0) {
        *pager_edit_word(view, ROOT_POOL_LISTS, order) = pager_word(view, line, 0);
    }
    if (order < RUN_ORDER) {
        return line;
    }
    struct pool_root *pool = pager_edit(view, ROOT_POOL);
    if (line == 0 && pool->next_line < pool->end_line) {
        line = pool->next_line;
        pool->next_line += RUN_LINES;
    }
    pool->spare_pages -= line != 0 ? RUN_PAGES : 0;
    return line;
}

bool pool_has(struct view *view, unsigned order)
{
    while (order < RUN_ORDER && pager_word(view, ROOT_POOL_LISTS, order) == 0) {
        order++;
    }
    return order < RUN_ORDER ||
           pager_word(view, ROOT_POOL, WORD_OF(struct pool_root, spare_pages)) > 0;
}

uint64_t pool_alloc(struct view *view, unsigned order)
{
    unsigned found = order;
    uint64_t line = pool_take(view, found);
    while (line == 0 && found < RUN_ORDER) {
        line = pool_take(view, ++found);
    }
    while (found > order) {
        found--;
        pool_free(view, line + bit(found), found);
    }
    for (uint64_t i = 0; i < bit(order); i++) {
        pager_fresh(view, line + i);
    }
    return line;
}

void pool_free(struct view *view, uint64_t line, unsigned order)
{
    uint64_t *first = pager_edit_word(view, ROOT_POOL_LISTS, order);
    *(uint64_t *)pager_fresh(view, line) = *first;
    *first = line;
    if (order == RUN_ORDER) {
        ((struct pool_root *)pager_edit(view, ROOT_POOL))->spare_pages += RUN_PAGES;
    }
}

void pool_add(struct view *view, struct range extent)
{
    struct pool_root *pool = pager_edit(view, ROOT_POOL);
    for (; pool->next_line < pool->end_line && view->status == TAGS_OK;
         pool->next_line += RUN_LINES) {
        pool->spare_pages -= RUN_PAGES;
        pool_free(view, pool->next_line, RUN_ORDER);
    }
    uint64_t pages = (extent.end - extent.start) / PAGE_BYTES;
    pool->next_line = extent.start / LINE_BYTES;
    pool->end_line = extent.end / LINE_BYTES;
    pool->spare_pages += pages;
    pool->total_pages += pages;
}
