#include "graph_edits.h"

#include "ledger.h"

/* A node of up to a page, with its head and label, is erased whatever its s-node says. */
#define ALWAYS_ERASED_BYTES 4000
#define LARGEST_CHURN 3000

bool edit_start(struct draft *draft)
{
    bool had_type = draft->graph.has_type;
    draft->graph.has_type = true;
    MUST(tags_root(draft->group, &draft->root));
    return WORKED(had_type ? tags_find_edge_type(draft->group, TYPE_NAME, &draft->type)
                           : tags_create_edge_type(draft->group, TYPE_NAME, &draft->type));
}

static bool add_snode(struct draft *draft, size_t edge, unsigned mode, tags_id *snode)
{
    tags_label label = tags_numbered(draft->type, edge);
    return WORKED(tags_create_snode(draft->group, mode, snode)) &&
           WORKED(tags_create_edge(draft->group, draft->root, label, *snode));
}

static bool drop_snode(struct draft *draft, size_t edge, tags_id snode)
{
    tags_label label = tags_numbered(draft->type, edge);
    return WORKED(tags_delete_edge(draft->group, draft->root, label)) &&
           WORKED(tags_drop_snode(draft->group, snode));
}

static bool open_folder(struct draft *draft, size_t number, tags_id *snode)
{
    struct folder *folder = &draft->graph.folders[number];
    if (folder->mode != 0) {
        tags_label label = tags_numbered(draft->type, number);
        return WORKED(tags_get_dest(draft->group, draft->root, label, snode));
    }
    folder->mode = one_in(2) ? TAGS_DEFAULT_MODE : TAGS_READ | TAGS_WRITE;
    return add_snode(draft, number, folder->mode, snode);
}

static void forget_value(struct graph *graph, const struct folder *folder, const struct item *item)
{
    if ((folder->mode & TAGS_SECURE) == 0 && item->size > ALWAYS_ERASED_BYTES) {
        secrets_add(&graph->stained, item->value);
    }
}

static bool put_node(tags_group *group, tags_id snode, tags_label label, tags_bytes bytes,
                     bool replaces)
{
    tags_id node;
    tags_id old;
    if (!WORKED(tags_create_node(group, snode, NODE_MAGIC, bytes, &node))) {
        return false;
    }
    if (!replaces) {
        return WORKED(tags_create_edge(group, snode, label, node));
    }
    return WORKED(tags_get_dest(group, snode, label, &old)) &&
           WORKED(tags_move_edge(group, snode, label, node)) &&
           WORKED(tags_delete_node(group, old));
}

bool edit_put(struct draft *draft, size_t folder_number, size_t number, size_t size)
{
    static uint8_t value[LARGEST_VALUE]; /* only the thread whose turn it is comes here */
    struct folder *folder = &draft->graph.folders[folder_number];
    struct item *item = &folder->items[number];
    tags_id snode;
    if (!open_folder(draft, folder_number, &snode)) {
        return false;
    }
    bool replaces = item->value != 0;
    if (replaces) {
        forget_value(&draft->graph, folder, item);
    } else {
        item->name = one_in(4) ? 0 : ledger_new_secret();
        item->magic = one_in(4) ? NODE_MAGIC : 0;
    }
    item->value = ledger_new_secret();
    item->size = (uint32_t)size;
    secret_spell(item->value, value, size);
    struct name name;
    tags_label label = graph_label(draft->type, number, item->name, &name);
    tags_bytes bytes = {value, size};
    return item->magic == NODE_MAGIC
               ? put_node(draft->group, snode, label, bytes, replaces)
               : WORKED(tags_put_leaf(draft->group, snode, label, 0, bytes, NULL));
}

bool edit_toggle_secure(struct draft *draft, size_t number)
{
    struct folder *folder = &draft->graph.folders[number];
    tags_id snode;
    if (!open_folder(draft, number, &snode)) {
        return false;
    }
    folder->mode ^= TAGS_SECURE;
    if ((folder->mode & TAGS_SECURE) != 0) {
        draft->graph.stained = (struct secrets){0};
    }
    return WORKED(tags_set_mode(draft->group, snode, folder->mode));
}

bool edit_delete(struct draft *draft, size_t folder_number, size_t number)
{
    struct folder *folder = &draft->graph.folders[folder_number];
    struct item item = folder->items[number];
    if (item.value == 0) {
        return true;
    }
    forget_value(&draft->graph, folder, &item);
    folder->items[number] = (struct item){0};
    struct name name;
    tags_label label = graph_label(draft->type, number, item.name, &name);
    tags_id snode;
    tags_id node;
    return open_folder(draft, folder_number, &snode) &&
           WORKED(tags_get_dest(draft->group, snode, label, &node)) &&
           WORKED(tags_delete_edge(draft->group, snode, label)) &&
           (item.magic != NODE_MAGIC || WORKED(tags_delete_node(draft->group, node)));
}

bool edit_drop(struct draft *draft, size_t number)
{
    struct folder *folder = &draft->graph.folders[number];
    tags_id snode;
    if (folder->mode == 0) {
        return true;
    }
    if (!open_folder(draft, number, &snode)) {
        return false;
    }
    for (size_t i = 0; i < ITEMS; i++) {
        forget_value(&draft->graph, folder, &folder->items[i]);
    }
    *folder = (struct folder){0};
    return drop_snode(draft, number, snode);
}

bool edit_crowd(struct draft *draft, size_t count)
{
    struct crowd *crowd = &draft->graph.crowd;
    tags_group *group = draft->group;
    tags_label edge = tags_numbered(draft->type, CROWD_EDGE);
    tags_id snode;
    if (!(crowd->value != 0 ? WORKED(tags_get_dest(group, draft->root, edge, &snode))
                            : add_snode(draft, CROWD_EDGE, TAGS_DEFAULT_MODE, &snode))) {
        return false;
    }
    if (count == 0) {
        *crowd = (struct crowd){0};
        return drop_snode(draft, CROWD_EDGE, snode);
    }
    uint8_t value[12 * MARKER_BYTES];
    crowd->value = crowd->value != 0 ? crowd->value : ledger_new_secret();
    secret_spell((secret)crowd->value, value, sizeof value);
    bool worked = true;
    while (worked && crowd->count < count) {
        tags_label label = tags_numbered(draft->type, crowd->count++);
        tags_bytes bytes = {value, random_between(MARKER_BYTES, sizeof value)};
        worked = WORKED(tags_put_leaf(group, snode, label, 0, bytes, NULL));
    }
    while (worked && crowd->count > count) {
        worked = WORKED(tags_delete_edge(group, snode, tags_numbered(draft->type, --crowd->count)));
    }
    return worked;
}

bool edit_churn(struct draft *draft)
{
    static tags_id snodes[LARGEST_CHURN];
    size_t count = random_between(LARGEST_CHURN / 2, LARGEST_CHURN);
    for (size_t i = 0; i < count; i++) {
        if (!WORKED(tags_create_snode(draft->group, TAGS_DEFAULT_MODE, &snodes[i]))) {
            return false;
        }
    }
    while (count > 0) {
        tags_id *snode = &snodes[random_below(count)];
        if (!WORKED(tags_delete_snode(draft->group, *snode))) {
            return false;
        }
        *snode = snodes[--count];
    }
    return true;
}
