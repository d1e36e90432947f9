#include "gate.h"

#include "../audit/log.h"
#include "../clock.h"
#include "../leaf.h"
#include "../text.h"
#include "principal.h"

#include <stdlib.h>

struct ticket {
    struct stored_grant grant;
    tags_session *session;
};

struct actor {
    LIST_ENTRY(actor) others;
    char principal[TEXT_BYTES];
    uint64_t identity; /* 0 until it is known */

    pthread_mutex_t lock; /* guards the rest; taken after the list's */
    bool has_tickets;
    struct ticket *tickets;
    size_t count;
};

const char *principal_of(const tagkv *db)
{
    return db->actor != NULL ? db->actor->principal : TAGKV_OWNER;
}

tags_status require_owner(tagkv *db)
{
    if (is_owner(db)) {
        return TAGS_OK;
    }
    return audit_alone(db, (struct lone_event){TAGKV_ACT_RULE, .ns = db->keys},
                       tags_fail(TAGS_DENIED, "only the store's owner may do this, and this "
                                              "handle is confined to one namespace"));
}

/* ---- Tickets ---- */

static void drop_tickets(struct actor *actor)
{
    while (actor->count > 0) {
        tags_close_session(actor->tickets[--actor->count].session);
    }
    free(actor->tickets);
    actor->tickets = NULL;
    actor->has_tickets = false;
}

static unsigned access_for(uint64_t operations)
{
    const unsigned writing = TAGKV_MAY_WRITE | TAGKV_MAY_MANAGE;
    return ((operations & ~(uint64_t)TAGKV_MAY_WRITE) != 0 ? TAGS_READ : 0U) |
           ((operations & writing) != 0 ? TAGS_WRITE : 0U);
}

static tags_status issue(tagkv_txn *txn, struct actor *actor)
{
    const tagkv *db = txn->db;
    struct principal found;
    TRY(principal_find(txn, actor->principal, &found));
    if (found.stored == NULL ||
        (actor->identity != 0 && actor->identity != found.stored->identity)) {
        return TAGS_OK;
    }
    actor->identity = found.stored->identity;
    for (size_t i = 0; i < found.count; i++) {
        const struct stored_grant *grant = &found.stored->grants[i];
        if (grant->ns != tags_pack_snode(db->keys)) {
            continue;
        }
        struct ticket *more = reallocarray(actor->tickets, actor->count + 1, sizeof *more);
        if (more == NULL) {
            return out_of_memory();
        }
        actor->tickets = more;
        more[actor->count].grant = *grant;
        TRY(explain_read(tags_open_session(db->store, db->keys, access_for(grant->operations), 0,
                                           &more[actor->count].session)));
        actor->count++;
    }
    return TAGS_OK;
}

static tags_status renew(tagkv *db)
{
    tagkv_txn latest;
    TRY(tagkv_begin_read(db, &latest));
    tags_status status = txn_finish(&latest, issue(&latest, db->actor));
    if (status != TAGS_OK) {
        drop_tickets(db->actor);
    }
    db->actor->has_tickets = status == TAGS_OK;
    return status;
}

static bool is_in_force(const struct stored_grant *grant, const char *purpose)
{
    uint64_t now = grant->from_ms != 0 || grant->until_ms != 0 ? clock_now_ms() : 0;
    return now >= grant->from_ms && (grant->until_ms == 0 || now < grant->until_ms) &&
           (grant->purpose[0] == '\0' || (purpose != NULL && text_same(grant->purpose, purpose)));
}

static tags_status present(tagkv_txn *txn, unsigned operations, tagkv_action action,
                           struct permit *permit)
{
    tagkv *db = txn->db;
    const struct ticket *best = NULL;
    TRY(db->actor->has_tickets ? TAGS_OK : renew(db));
    *permit = (struct permit){0};
    for (size_t i = 0; i < db->actor->count; i++) {
        const struct ticket *ticket = &db->actor->tickets[i];
        if (!is_in_force(&ticket->grant, txn->purpose)) {
            continue;
        }
        permit->manages |= (ticket->grant.operations & TAGKV_MAY_MANAGE) != 0;
        if ((ticket->grant.operations & operations) != 0 && (best == NULL || permit->bound)) {
            best = ticket;
            permit->bound = ticket->grant.purpose[0] != '\0';
        }
    }
    if (best == NULL) {
        return tags_fail(TAGS_DENIED, "no grant in force lets '%s' %s here%s%s",
                         db->actor->principal, tagkv_action_name(action),
                         txn->purpose != NULL ? " for the purpose " : " without a purpose",
                         txn->purpose != NULL ? txn->purpose : "");
    }
    return explain_read(tags_session_permits(best->session, txn_group(txn), db->keys,
                                             access_for(best->grant.operations & operations)));
}

tags_status gate_ask(tagkv_txn *txn, unsigned operations, tagkv_action action,
                     struct permit *permit)
{
    struct actor *actor = txn->db->actor;
    pthread_mutex_lock(&actor->lock);
    tags_status status = present(txn, operations, action, permit);
    pthread_mutex_unlock(&actor->lock);
    return status == TAGS_OK ? TAGS_OK : audit_entry(txn, action, status, NULL);
}

/* ---- Actors ---- */

tags_status actor_attach(tagkv *handle, const char *principal)
{
    struct shared *shared = handle->shared;
    struct actor *actor = malloc(sizeof *actor);
    if (actor == NULL) {
        return out_of_memory();
    }
    *actor = (struct actor){.lock = PTHREAD_MUTEX_INITIALIZER};
    stpncpy(actor->principal, principal, TAGKV_MAX_TEXT);
    handle->actor = actor;
    pthread_mutex_lock(&shared->actors_lock);
    LIST_INSERT_HEAD(&shared->actors, actor, others);
    pthread_mutex_unlock(&shared->actors_lock);

    pthread_mutex_lock(&actor->lock);
    tags_status status = renew(handle);
    bool granted = actor->count > 0;
    pthread_mutex_unlock(&actor->lock);
    return status == TAGS_OK && !granted ? TAGS_DENIED : status;
}

void actor_detach(tagkv *handle)
{
    struct actor *actor = handle->actor;
    if (actor == NULL) {
        return;
    }
    pthread_mutex_lock(&handle->shared->actors_lock);
    LIST_REMOVE(actor, others);
    pthread_mutex_unlock(&handle->shared->actors_lock);
    drop_tickets(actor);
    pthread_mutex_destroy(&actor->lock);
    free(actor);
}

void actors_revoke(struct shared *shared, const char *principal)
{
    pthread_mutex_lock(&shared->actors_lock);
    for (struct actor *actor = LIST_FIRST(&shared->actors); actor != NULL;
         actor = LIST_NEXT(actor, others)) {
        if (principal == NULL || strcmp(actor->principal, principal) == 0) {
            pthread_mutex_lock(&actor->lock);
            drop_tickets(actor);
            pthread_mutex_unlock(&actor->lock);
        }
    }
    pthread_mutex_unlock(&shared->actors_lock);
}
