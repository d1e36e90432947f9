/* Edge types. Their names are the labels of leaves under an s-node that no caller can name. */
#include "graph/edge.h"
#include "graph/registry.h"

#include <string.h>

struct name_search {
    struct place names;
    struct lookup lookup;
    struct node leaf; /* its label and data may be gone */
    bool found;
    tags_type type;
};

static tags_status search_name(tags_group *group, const void *name, size_t size,
                               struct name_search *search)
{
    search->found = false;
    if (size > TAGS_MAX_NAME_SIZE) {
        return fail_plainly(TAGS_LIMIT, "the name of an edge type has at most 65,535 bytes");
    }
    if (!place_of_snode(group, TYPES_SNODE, &search->names)) {
        view_damaged(group->view, "table of s-nodes", ROOT_SNODES * LINE_BYTES);
        return TAGS_DAMAGED;
    }
    search->lookup = (struct lookup){.label = {name, (uint32_t)size, 0, true}};
    lookup_aim(group, vertex_table(group->view, search->names.line), &search->lookup);
    lookup_advance(group, &search->lookup);
    uint64_t mark = workspace_mark(group->view->workspace);
    search->found = lookup_finish(group, &search->names, &search->lookup, &search->leaf) &&
                    search->leaf.size == sizeof(tags_type);
    if (search->found) {
        memcpy(&search->type, search->leaf.data, sizeof search->type);
    }
    workspace_rewind(group->view->workspace, mark);
    return group->view->status;
}

tags_status tags_find_edge_type(tags_group *group, const char *name, tags_type *type)
{
    struct name_search search;
    TRY(group_enter(group, false));
    TRY(search_name(group, name, strlen(name), &search));
    if (!search.found) {
        return fail_plainly(TAGS_NOT_FOUND, "no edge type has this name");
    }
    *type = search.type;
    return TAGS_OK;
}

tags_status tags_create_edge_type(tags_group *group, const char *name, tags_type *type)
{
    struct name_search search;
    TRY(group_enter_as_owner(group, true));
    TRY(search_name(group, name, strlen(name), &search));
    if (search.found) {
        return fail_plainly(TAGS_EXISTS, "an edge type has this name already");
    }
    if (registry_count(group->view, ROOT_TYPES) == TAGS_MAX_EDGE_TYPES) {
        return fail_plainly(TAGS_LIMIT, "a store has at most 65,535 edge types");
    }
    uint64_t line = 0;
    uint64_t generation = group_next_generation(group);
    tags_type made = generation << 32 | registry_add(&group_writer(group)->heap, ROOT_TYPES, &line);
    struct node leaf = {.role = ROLE_LEAF, .data = (const uint8_t *)&made, .size = sizeof made};
    edge_set(group, &search.names, &search.lookup, NULL, &leaf);
    *(struct edge_type *)pager_edit(group->view, line) =
        (struct edge_type){.generation = generation, .name_offset = offset_in(leaf.address)};
    *type = made;
    return group->view->status;
}

tags_status tags_delete_edge_type(tags_group *group, tags_type type)
{
    uint64_t line = 0;
    struct edge_type stored;
    struct node leaf;
    struct name_search search;
    TRY(group_enter_as_owner(group, true));
    TRY(edge_type_line(group, type, &line));
    pager_read(group->view, line, &stored);
    if (stored.edges != 0) {
        return fail_plainly(TAGS_IN_USE, "edges of this type still exist");
    }
    if (!node_load(group->view, address_of(TYPES_SNODE, stored.name_offset), &leaf) ||
        !node_open(group->view, keys_of(group->view, TYPES_SNODE), 0, &leaf)) {
        return group->view->status;
    }
    TRY(search_name(group, leaf.label.bytes, leaf.label.size, &search));
    if (!search.found) {
        return view_damaged(group->view, "name of an edge type", stored.name_offset);
    }
    edge_set(group, &search.names, &search.lookup, &search.leaf, NULL);
    registry_remove(group->view, ROOT_TYPES, (uint32_t)type);
    group->recent->type_line = 0;
    return group->view->status;
}
