/* The handles behind the public API. */
#ifndef TAGS_GROUP_H
#define TAGS_GROUP_H

#include "base/error.h"
#include "commit/engine.h"
#include "crypto/workspace.h"
#include "graph/session.h"

/* What an ID names, once it has been found to be valid. */
struct place {
    tags_id id;          /* untranslated */
    uint64_t line;       /* of its vertex; 0 for a leaf */
    uint64_t snode_line; /* equal to `line` for an s-node */
    uint32_t snode;
    uint32_t mode;
    uint64_t key; /* the ID of the s-node's; 0 in a plain store */
};

/* The last s-node and edge type that a group used. They spare most calls half of their reads. */
struct recent {
    struct place snode; /* `line` is 0 if there is none */
    tags_type type;
    uint64_t type_line; /* 0 if there is none */
};

struct tags_group {
    _Alignas(128) tags_store *store;
    struct view *view;
    tags_session *session; /* or NULL */
    bool open;
    bool writing;
    unsigned index; /* a writing group's depth; a reading group's slot */
    struct savepoint savepoint;
    uint64_t plaintext_mark; /* where a nested group's own begins */
    struct view own_view;    /* a reading group's */
    struct recent *recent;   /* the store's, if writing */
    struct recent own_recent;
};

struct tags_store {
    struct engine engine;
    bool created;
    uint32_t erase_wait_ms;
    void *allocation;
    const uint8_t *label_secret;

    struct keyring *ring;        /* NULL in a plain store */
    bool borrows_ring;           /* from the store that it is a copy of */
    struct workspace *workspace; /* the writer's */
    uint32_t passphrase_cost;
    bool began_stale;       /* it may have had erased s-nodes when it was opened */
    uint64_t doomed_before; /* how many keys had been doomed when it was opened */

    /* Guarded by the writer's turn. */
    _Alignas(128) uint32_t generation;
    unsigned depth; /* how many writing groups are open */
    struct recent recent;
    uint64_t aborts_seen;
    tags_group writers[TAGS_MAX_NESTING];

    tags_group readers[TAGS_MAX_READERS]; /* each goes with a slot of the pager's */
};

/* Every call on a group starts here. */
tags_status group_enter(tags_group *group, bool to_write);

/* For calls that a session may not make. */
tags_status group_enter_as_owner(tags_group *group, bool to_write);

static inline struct writer *group_writer(tags_group *group)
{
    return &group->store->engine.writer;
}

/* Never 0. It starts anywhere and is not rolled back, so an aborted node's ID stays dead. */
static inline uint32_t group_next_generation(tags_group *group)
{
    tags_store *store = group->store;
    store->generation += store->generation == UINT32_MAX ? 2 : 1;
    return store->generation;
}

static inline tags_id group_outward(const tags_group *group, tags_id id)
{
    return group->session == NULL ? id : session_outward(group->session, id);
}

#endif
