/* S-nodes: the unit of permission and of erasure. */
#include "graph/edge.h"
#include "graph/registry.h"

static tags_status check_mode(unsigned mode)
{
    return (mode & ~(unsigned)KNOWN_MODES) == 0
               ? TAGS_OK
               : fail_plainly(TAGS_INVALID, "the mode has unknown bits");
}

tags_status tags_root(tags_group *group, tags_id *root)
{
    struct place place;
    TRY(group_enter(group, false));
    if (group->session != NULL) {
        *root = group_outward(group, group->session->root);
    } else if (place_of_snode(group, ROOT_SNODE, &place)) {
        *root = place.id;
    } else {
        return view_damaged(group->view, "table of s-nodes", ROOT_SNODES * LINE_BYTES);
    }
    return TAGS_OK;
}

tags_status tags_create_snode(tags_group *group, unsigned mode, tags_id *snode)
{
    TRY(group_enter(group, true));
    TRY(check_mode(mode));
    if (group->session != NULL && (group->session->access & TAGS_WRITE) == 0) {
        return fail_plainly(TAGS_DENIED, "the session does not allow writing");
    }
    if (registry_count(group->view, ROOT_SNODES) > TAGS_MAX_SNODES) {
        return fail_plainly(TAGS_LIMIT, "a store has at most 67,108,862 s-nodes");
    }
    struct keyring *ring = group->store->ring;
    uint64_t key = 0;
    uint64_t line = 0;
    TRY(ring == NULL ? TAGS_OK : view_fail(group->view, keyring_mint(ring, &key)));
    uint32_t number = registry_add(&group_writer(group)->heap, ROOT_SNODES, &line);
    uint32_t generation = group_next_generation(group);
    *vertex_edit(group->view, line) =
        (struct vertex){.generation = generation, .mode = (uint8_t)mode};
    if (ring != NULL) {
        keys_assign(&group_writer(group)->heap, number, key);
    }
    *snode = group_outward(group, snode_id(number, generation));
    return group->view->status;
}

/* Edges first, all of them, since an edge is counted at a destination that must still exist. */
static void empty_snode(tags_group *group, const struct place *snode)
{
    struct view *view = group->view;
    struct place member;
    uint32_t number = 0;
    do {
        place_of_member(group, snode, number, &member);
        edges_clear(group, &member);
        number = next_member(view, snode, number);
    } while (number != 0);
    while ((number = vertex_read(view, snode->line).next) != 0 && view->status == TAGS_OK) {
        place_of_member(group, snode, number, &member);
        delete_vertex(group, &member);
    }
}

/* To delete needs no key. */
static tags_status enter_to_delete(tags_group *group, tags_id snode, struct place *place)
{
    TRY(group_enter(group, true));
    TRY(resolve_snode(group, snode, 0, place));
    return check_access(group, place, TAGS_WRITE);
}

tags_status tags_empty_snode(tags_group *group, tags_id snode)
{
    struct place emptied;
    TRY(enter_to_delete(group, snode, &emptied));
    empty_snode(group, &emptied);
    return group->view->status;
}

static tags_status remove_snode(tags_group *group, tags_id snode, bool with_contents)
{
    struct place place;
    TRY(enter_to_delete(group, snode, &place));
    struct vertex vertex = vertex_read(group->view, place.line);
    if (place.snode == ROOT_SNODE) {
        return fail_plainly(TAGS_IN_USE, "the root cannot be deleted");
    }
    if (vertex.incoming != 0) {
        return fail_plainly(TAGS_IN_USE, "edges still lead to the s-node");
    }
    if (!with_contents && (vertex.nodes != 0 || vertex.edges != 0)) {
        return fail_plainly(TAGS_IN_USE, "the s-node still has nodes or edges");
    }
    empty_snode(group, &place);
    if (group->store->ring != NULL) {
        keys_retire(group->view, place.snode,
                    (place.mode & TAGS_SECURE) != 0 && check_key(group, &place) != TAGS_ERASED);
    }
    registry_remove(group->view, ROOT_SNODES, place.snode);
    group->recent->snode.line = 0;
    return group->view->status;
}

tags_status tags_delete_snode(tags_group *group, tags_id snode)
{
    return remove_snode(group, snode, false);
}

tags_status tags_drop_snode(tags_group *group, tags_id snode)
{
    return remove_snode(group, snode, true);
}

tags_status tags_set_mode(tags_group *group, tags_id snode, unsigned mode)
{
    struct place place;
    TRY(group_enter_as_owner(group, true));
    TRY(check_mode(mode));
    TRY(resolve_snode(group, snode, 0, &place));
    if ((mode & ~place.mode & TAGS_SECURE) != 0) {
        buddy_scrub(group->view, false); /* stained pages do not say whose they were */
    }
    vertex_edit(group->view, place.line)->mode = (uint8_t)mode;
    group->recent->snode.line = 0;
    return group->view->status;
}

tags_status tags_snode_of(tags_group *group, tags_id node, tags_id *snode)
{
    struct place place;
    TRY(group_enter_as_owner(group, false));
    TRY(resolve(group, node, 0, &place));
    place_of_snode(group, place.snode, &place);
    *snode = place.id;
    return group->view->status;
}

tags_status tags_next_snode(tags_group *group, tags_id *snode)
{
    struct place place;
    TRY(group_enter_as_owner(group, false));
    for (uint32_t number = (uint32_t)max_u64(snode_in(snode->address) + 1, ROOT_SNODE);
         registry_line(group->view, ROOT_SNODES, number) != 0 && group->view->status == TAGS_OK;
         number++) {
        if (place_of_snode(group, number, &place)) {
            *snode = place.id;
            return TAGS_OK;
        }
    }
    return view_refuse(group->view, TAGS_NOT_FOUND, "there are no more s-nodes");
}
