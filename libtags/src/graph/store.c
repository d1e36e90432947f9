/* Opening and closing stores and sessions. */
#include "graph/store.h"

#include "base/bits.h"
#include "graph/encryption.h"
#include "graph/registry.h"
#include "graph/vertex.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* With calloc, the reader slots that are never used are never touched. */
tags_store *store_allocate(const tags_options *options)
{
    uint8_t *allocation = calloc(1, sizeof(tags_store) + _Alignof(tags_store));
    if (allocation == NULL) {
        return NULL;
    }
    tags_store *store = (void *)(allocation + -(uintptr_t)allocation % _Alignof(tags_store));
    store->allocation = allocation;
    store->erase_wait_ms = options->erase_wait_ms;
    store->passphrase_cost = options->passphrase_cost;
    store->label_secret = store->engine.header.now.secret;
    return store;
}

void store_destroy(tags_store *store)
{
    engine_destroy(&store->engine);
    encryption_destroy(store);
    free(store->allocation);
}

static tags_status seed_generations(tags_store *store)
{
    return device_random(&store->engine.device, &store->generation, sizeof store->generation);
}

tags_status store_format(tags_store *store, const char *path, const tags_options *options,
                         tags_group **group)
{
    tags_id id;
    TRY(engine_create(&store->engine, path, options));
    TRY(encryption_create(store, options, NULL));
    TRY(seed_generations(store));
    TRY(tags_begin(store, group));
    heap_format(&store->engine.writer.heap);
    for (unsigned number = TYPES_SNODE; number <= ROOT_SNODE; number++) {
        tags_create_snode(*group, TAGS_DEFAULT_MODE, &id); /* a failure fails the commit */
    }
    return TAGS_OK;
}

static tags_status start_writing(tags_store *store)
{
    TRY(encryption_claim(store));
    return upkeep_start(&store->engine.upkeep);
}

/* The keyring goes last, so that no store is ever left without one. */
static tags_status remove_files(tags_store *store)
{
    struct engine *engine = &store->engine;
    TRY(device_remove(&engine->device, engine->writer.journal.tail.heap_end));
    return store->ring == NULL ? TAGS_OK : keyfile_remove(&store->ring->file);
}

/* The file gets its name only when it is a whole store, so no crash leaves half of one. */
static tags_status create(tags_store *store, const char *path, const tags_options *options)
{
    tags_group *group = NULL;
    TRY(store_format(store, path, options, &group));
    TRY(tags_commit(group));
    store->created = true;
    TRY(engine_publish(&store->engine));
    tags_status status = start_writing(store);
    if (status != TAGS_OK) {
        char cause[MESSAGE_BYTES];
        snprintf(cause, sizeof cause, "%s", tags_message());
        remove_files(store);
        return fail(status, "%s", cause);
    }
    return TAGS_OK;
}

static tags_status open_existing(tags_store *store, const char *path, const tags_options *options)
{
    TRY(engine_open(&store->engine, path, options));
    TRY(encryption_unlock(store, options, !options->read_only));
    TRY(options->read_only ? TAGS_OK : encryption_check_keyring(store));
    TRY(engine_recover(&store->engine, options));
    if (options->read_only) {
        return TAGS_OK;
    }
    TRY(seed_generations(store));
    return start_writing(store);
}

static tags_status attempt(tags_status (*how)(tags_store *, const char *, const tags_options *),
                           const char *path, const tags_options *options, tags_store **store)
{
    tags_store *made = store_allocate(options);
    if (made == NULL) {
        return fail_system(ENOMEM, path, "open");
    }
    tags_status status = how(made, path, options);
    if (status == TAGS_OK) {
        *store = made;
    } else {
        store_destroy(made);
    }
    return status;
}

tags_status store_check_options(const tags_options **given)
{
    static const tags_options defaults = TAGS_OPTIONS_INIT;
    const tags_options *options = *given != NULL ? *given : &defaults;
    *given = options;
    if (options->size != sizeof *options) {
        return fail_plainly(TAGS_INVALID, "options must start from TAGS_OPTIONS_INIT");
    }
    if (options->create && options->read_only) {
        return fail_plainly(TAGS_INVALID, "a store cannot be created read-only");
    }
    if (options->init && !options->create) {
        return fail_plainly(TAGS_INVALID, "the option `init` needs `create`");
    }
    if (options->application != NULL &&
        strlen(options->application) >= sizeof((struct header){0}).application) {
        return fail_plainly(TAGS_LIMIT, "an application's name has at most 15 bytes");
    }
    if (options->passphrase_cost > MAX_PASSPHRASE_COST) {
        return fail_plainly(TAGS_LIMIT, "a passphrase's cost is a number from 1 to 20");
    }
    return TAGS_OK;
}

tags_status tags_open(const char *path, const tags_options *options, tags_store **store)
{
    *store = NULL;
    TRY(store_check_options(&options));
    if (options->init) {
        return attempt(create, path, options, store);
    }
    tags_status status = TAGS_EXISTS;
    /* Another process may create the store, or abandon it, between our two steps. */
    for (unsigned tries = 0; status == TAGS_EXISTS && tries < 8; tries++) {
        status = attempt(open_existing, path, options, store);
        if (status == TAGS_NOT_FOUND && options->create) {
            status = attempt(create, path, options, store);
        }
    }
    return status;
}

tags_status tags_sync(tags_store *store)
{
    struct engine *engine = &store->engine;
    if (!engine->device.writable) {
        return TAGS_OK;
    }
    TRY(upkeep_settle(&engine->upkeep, store->erase_wait_ms));
    return encryption_settled(store);
}

tags_status tags_flush(tags_store *store)
{
    struct engine *engine = &store->engine;
    return engine->device.writable ? flusher_catch_up(&engine->flusher) : TAGS_OK;
}

static tags_status close_store(tags_store *store, bool abandon)
{
    if (store == NULL) {
        return TAGS_OK;
    }
    struct engine *engine = &store->engine;
    if (store->depth > 0 || readers_survey(&engine->pager.readers).count > 0) {
        return fail(TAGS_IN_USE, "%s: cannot close while a group is open", engine->device.path);
    }
    tags_status status = engine_shut_down(engine);
    if (abandon && store->created) {
        tags_status removal = remove_files(store);
        status = removal != TAGS_OK ? removal : status;
    }
    store_destroy(store);
    return status;
}

tags_status tags_close(tags_store *store)
{
    return close_store(store, false);
}

tags_status tags_abandon(tags_store *store)
{
    return close_store(store, true);
}

tags_status tags_get_stats(tags_store *store, tags_stats *stats)
{
    tags_group *group = NULL;
    struct heap_usage heap;
    struct pool_root pool;
    TRY(tags_begin_read(store, &group));
    struct view view = {.pager = group->view->pager, .version = group->view->version};
    pager_read(&view, ROOT_USAGE, &heap);
    pager_read(&view, ROOT_POOL, &pool);
    *stats = (tags_stats){.format_version = FORMAT_VERSION,
                          .needs_recovery = store->engine.crashed,
                          .snodes = registry_count(&view, ROOT_SNODES) - 1, /* not the types' */
                          .edge_types = registry_count(&view, ROOT_TYPES),
                          .file_bytes = device_size(&store->engine.device),
                          .node_bytes = heap.live_bytes,
                          .index_bytes = (pool.total_pages - pool.spare_pages) * PAGE_BYTES,
                          .pending_bytes = heap.dead_bytes};
    if (store->ring != NULL) {
        stats->encrypted = true;
        stats->has_erased = keys_are_stale(&view, store->ring);
        stats->keyring = store->ring->file.path;
        stats->keyring_owner = store->ring->owner;
    }
    tags_abort(group);
    return view.status;
}

tags_status tags_open_session(tags_store *store, tags_id root, unsigned access, uint64_t idle_ms,
                              tags_session **session)
{
    *session = NULL;
    if (access == 0 || (access & ~(unsigned)(TAGS_READ | TAGS_WRITE)) != 0) {
        return fail_plainly(TAGS_INVALID, "a session's access is TAGS_READ, TAGS_WRITE or both");
    }
    tags_group *group = NULL;
    struct place place;
    TRY(tags_begin_read(store, &group));
    tags_status status = group_enter(group, false);
    status = status != TAGS_OK ? status : resolve(group, root, 0, &place);
    tags_abort(group);
    TRY(status);
    return session_create(store, root, access, idle_ms, session);
}

tags_status tags_session_permits(tags_session *session, tags_group *group, tags_id snode,
                                 unsigned access)
{
    struct place place;
    TRY(group_enter_as_owner(group, false));
    TRY(session_touch(session));
    if (session->store != group->store || !tags_same_id(session->root, snode) ||
        (access & ~session->access) != 0) {
        return fail_plainly(TAGS_DENIED, "the session does not allow this");
    }
    return resolve_snode(group, snode, access, &place);
}
