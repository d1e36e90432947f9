#include "graph/registry.h"

#include "heap/array.h"

struct registry_root registry_read(struct view *view, enum root_line registry)
{
    struct registry_root root;
    pager_read(view, registry, &root);
    if (root.highest > device_size(view->pager->device) / LINE_BYTES) {
        view_damaged(view, "size of a registry", registry * LINE_BYTES);
        root.highest = 0;
    }
    return root;
}

uint64_t registry_line_in(struct view *view, const struct registry_root *root, uint64_t number)
{
    return number - 1 < root->highest ? array_line(view, root->array, number - 1) : 0;
}

uint64_t registry_line(struct view *view, enum root_line registry, uint64_t number)
{
    struct registry_root root = registry_read(view, registry);
    return registry_line_in(view, &root, number);
}

uint64_t registry_count(struct view *view, enum root_line registry)
{
    struct registry_root root;
    pager_read(view, registry, &root);
    return root.count;
}

uint32_t registry_add(struct heap *heap, enum root_line registry, uint64_t *line)
{
    struct view *view = &heap->view;
    struct registry_root *root = pager_edit(view, registry);
    uint64_t number = root->first_free;
    if (number != 0) {
        *line = array_line(view, root->array, number - 1);
        root->first_free = pager_word(view, *line, 0);
    } else if (root->highest % PAGE_LINES != 0 || heap_reserve_lines(heap, 0)) {
        *line = array_extend(view, &root->array, root->highest);
        number = ++root->highest;
    }
    root->count++;
    if (view->status != TAGS_OK) {
        return 0;
    }
    pager_fresh(view, *line);
    return (uint32_t)number;
}

void registry_remove(struct view *view, enum root_line registry, uint64_t number)
{
    uint64_t *words = pager_fresh(view, registry_line(view, registry, number));
    struct registry_root *root = pager_edit(view, registry);
    words[0] = root->first_free;
    root->first_free = number;
    root->count--;
}
