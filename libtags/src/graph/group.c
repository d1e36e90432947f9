#include "graph/group.h"

static tags_status check_open(const tags_group *group)
{
    if (group == NULL || !group->open) {
        return fail_plainly(TAGS_INVALID, "the group has ended");
    }
    if (group->writing && group->index + 1 != group->store->depth) {
        return fail_plainly(TAGS_INVALID, "a group nested in this one has not ended");
    }
    return TAGS_OK;
}

tags_status group_enter(tags_group *group, bool to_write)
{
    TRY(check_open(group));
    if (!group->writing) {
        group->view->status = TAGS_OK; /* damage in one place says nothing of another */
        if (to_write) {
            return fail_plainly(TAGS_DENIED, "a reading group cannot make changes");
        }
    } else if (group->view->status != TAGS_OK) {
        return fail_plainly(group->view->status, "an earlier call in this group failed; abort it");
    }
    return group->session == NULL ? TAGS_OK : session_touch(group->session);
}

tags_status group_enter_as_owner(tags_group *group, bool to_write)
{
    TRY(group_enter(group, to_write));
    return group->session == NULL ? TAGS_OK
                                  : fail_plainly(TAGS_DENIED, "a session cannot make this call");
}

static tags_group *push_writer(tags_store *store, tags_session *session, struct savepoint savepoint)
{
    tags_group *group = &store->writers[store->depth];
    group->store = store;
    group->view = &store->engine.writer.heap.view;
    group->recent = &store->recent;
    group->session = session;
    group->open = true;
    group->writing = true;
    group->index = store->depth++;
    group->savepoint = savepoint;
    group->plaintext_mark = workspace_mark(store->workspace);
    return group;
}

static tags_status begin_writing(tags_store *store, uint32_t wait_ms, tags_group **group)
{
    *group = NULL;
    if (!store->engine.device.writable) {
        return fail(TAGS_DENIED, "%s: opened read-only", store->engine.device.path);
    }
    struct savepoint savepoint;
    TRY(engine_begin(&store->engine, wait_ms, &savepoint));
    if (store->aborts_seen != store->engine.writer.aborts) { /* a commit failed */
        store->aborts_seen = store->engine.writer.aborts;
        store->recent = (struct recent){0};
    }
    *group = push_writer(store, NULL, savepoint);
    return TAGS_OK;
}

tags_status tags_begin(tags_store *store, tags_group **group)
{
    return begin_writing(store, WAIT_FOR_EVER, group);
}

tags_status tags_try_begin(tags_store *store, tags_group **group)
{
    return begin_writing(store, 0, group);
}

tags_status tags_begin_within(tags_store *store, uint32_t wait_ms, tags_group **group)
{
    return begin_writing(store, wait_ms, group);
}

uint64_t tags_group_version(const tags_group *group)
{
    return group->writing ? group->view->pager->group_start : group->view->version;
}

void tags_yield(tags_store *store)
{
    engine_yield(&store->engine);
}

tags_status tags_begin_nested(tags_group *parent, tags_group **group)
{
    *group = NULL;
    TRY(group_enter(parent, true));
    if (parent->store->depth == TAGS_MAX_NESTING) {
        return fail(TAGS_LIMIT, "groups nest at most %d deep", TAGS_MAX_NESTING);
    }
    *group = push_writer(parent->store, parent->session, writer_nest(group_writer(parent)));
    return TAGS_OK;
}

tags_status tags_begin_read(tags_store *store, tags_group **group)
{
    struct pager *pager = &store->engine.pager;
    unsigned slot = 0;
    uint64_t version = 0;
    if (!readers_enter(&pager->readers, &slot, &version)) {
        *group = NULL;
        return fail(TAGS_LIMIT, "at most %d reading groups may be open", TAGS_MAX_READERS);
    }
    tags_group *reader = &store->readers[slot];
    if (store->ring != NULL && reader->own_view.workspace == NULL) {
        tags_status status = workspace_create(store->ring, &reader->own_view.workspace);
        if (status != TAGS_OK) {
            readers_leave(&pager->readers, slot);
            *group = NULL;
            return status;
        }
    }
    if (reader->own_view.version != version) {
        *reader = (tags_group){.store = store,
                               .view = &reader->own_view,
                               .index = slot,
                               .own_view = {pager, version, TAGS_OK, reader->own_view.node_bytes,
                                            reader->own_view.workspace},
                               .recent = &reader->own_recent};
    }
    reader->session = NULL;
    reader->open = true;
    *group = reader;
    return TAGS_OK;
}

static tags_status begin_in(tags_session *session,
                            tags_status (*begin)(tags_store *, tags_group **), tags_group **group)
{
    *group = NULL;
    TRY(session_touch(session));
    session_hold(session); /* it may be closed while we wait for the writer's turn */
    tags_status status = begin(session->store, group);
    if (*group == NULL) {
        session_release(session);
    } else {
        (*group)->session = session;
    }
    return status;
}

tags_status tags_session_begin(tags_session *session, tags_group **group)
{
    return begin_in(session, tags_begin, group);
}

tags_status tags_session_begin_read(tags_session *session, tags_group **group)
{
    return begin_in(session, tags_begin_read, group);
}

/* Closes the handles of a group and those inside it. Returns whether it was an outermost one. */
static bool pop(tags_group *group)
{
    tags_store *store = group->store;
    while (group->writing && store->depth > group->index) {
        store->writers[--store->depth].open = false;
    }
    group->open = false;
    if (group->writing && group->index > 0) {
        writer_unnest(group_writer(group), store->writers[group->index - 1].savepoint);
        return false;
    }
    workspace_rewind(group->view->workspace, 0);
    if (group->session != NULL) {
        session_release(group->session);
    }
    return true;
}

void tags_release(tags_group *group)
{
    if (group != NULL && group->view->workspace != NULL && check_open(group) == TAGS_OK) {
        workspace_rewind(group->view->workspace, group->plaintext_mark);
    }
}

void tags_abort(tags_group *group)
{
    if (group == NULL || !group->open) {
        return;
    }
    struct engine *engine = &group->store->engine;
    bool outermost = pop(group);
    if (!group->writing) {
        readers_leave(&engine->pager.readers, group->index);
        return;
    }
    *group->recent = (struct recent){0};
    if (outermost) {
        engine_abort(engine);
    } else {
        writer_rollback(&engine->writer, group->savepoint);
        upkeep_request(&engine->upkeep, false);
    }
}

tags_status tags_commit(tags_group *group)
{
    TRY(check_open(group));
    tags_status status = group_enter(group, false);
    if (status != TAGS_OK || !group->writing) {
        tags_abort(group);
        return status;
    }
    if (!pop(group)) {
        return TAGS_OK;
    }
    return engine_commit(&group->store->engine);
}
