/* Handles. catalog.h draws the graph that they work on. */
#ifndef TAGKV_DATABASE_H
#define TAGKV_DATABASE_H

#include "order/state.h"

#include <tags/privacy.h>

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/queue.h>

#define EDGE_TYPE "key"

enum {
    VALUE_MAGIC = 0, /* untyped, so that values are packed without padding */
    SLICE = 256      /* items converted on the stack for one call into libtags */
};

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        tags_status tried_ = (call);                                                               \
        if (tried_ != TAGS_OK) {                                                                   \
            return tried_;                                                                         \
        }                                                                                          \
    } while (0)

/* What a write must know of its namespace. */
struct rules {
    tagkv_settings settings;
    bool has_companion;
    tags_id companion;
    tags_id annex; /* or no_id() */
};

/* See keeper.h. */
struct keeper {
    _Atomic uint64_t due_ms; /* of the next round, or TAGKV_NEVER */
    atomic_uint rounds;      /* under way */
    atomic_uint waiting;     /* for the writer's turn */
    atomic_uint leavers;     /* not 0 if a subject's erasure may have been interrupted */
    atomic_uint notices;     /* not 0 if this process has left work for reconcile_ledger */

    pthread_mutex_t lock; /* guards the rest; taken after the writer's turn */
    pthread_cond_t wake;
    pthread_t thread;
    bool running;
    bool stopping;
};

/* See audit/log.h. */
struct pending {
    pthread_mutex_t lock;
    struct tagkv_trail *trail;
    atomic_size_t size; /* of the trail, for a look without the lock */
};

/* What the handles of one store have in common. */
struct shared {
    tagkv *owner;
    atomic_size_t tenants;      /* open handles other than the owner's */
    atomic_size_t destructions; /* begun, as far as these handles know */
    atomic_size_t finished;     /* how many of those are known to be complete */
    pthread_t finisher;         /* completes what an earlier writer left half destroyed */
    bool has_finisher;
    bool read_only;      /* the store is open for reading only */
    bool refuses_writes; /* so the user asked, though it is open for writing */
    bool relaxed;
    bool encrypted;
    bool has_erased; /* it is an old copy, and some of its subjects may have lost their keys */
    _Atomic(tagkv_audit_mode) audit;
    atomic_uint transfers;    /* backups to another region that are under way */
    tagkv_restored caught_up; /* when it was opened */
    char path[PATH_MAX];      /* the real one */

    /* Guarded by the writer's turn. */
    uint64_t epoch;    /* never 0; moves on whenever any namespace's rules may have changed */
    bool unsettled;    /* the latest writing transaction changed some, and may have been aborted */
    uint64_t writes;   /* moves on with each write, which tells a cursor to look again */
    bool wants_ledger; /* the keeper has been asked to make it */
    struct plan *plan;
    struct forecast *forecasts; /* see records/expire.c */

    struct keeper keeper;
    struct pending pending;
    pthread_mutex_t actors_lock;
    LIST_HEAD(, actor) actors;
};

struct tagkv {
    tags_store *store;
    struct shared *shared;
    bool has_namespace; /* false only on a read-only handle, if the store's creator was killed */
    tags_id keys;       /* the namespace's s-node */
    tags_type type;
    struct actor *actor; /* NULL if it acts as the owner */
    const char *purpose; /* with which its transactions begin, or NULL */

    /* Guarded by the writer's turn. A copy, so that a put need not look them up. */
    struct rules rules;
    uint64_t rules_epoch;

    struct order_state order;
};

static inline tags_id no_id(void)
{
    return (tags_id){0, 0};
}

static inline bool is_id(tags_id id)
{
    return id.address != 0;
}

static inline bool is_snode(tags_id id)
{
    return is_id(id) && tags_same_id(id, tags_unpack_snode(tags_pack_snode(id)));
}

/* Zeroed, it is empty. Its user frees `ids`. */
struct id_list {
    tags_id *ids;
    size_t count;
};

tags_status id_list_add(struct id_list *list, tags_id id);

static inline size_t slice_size(size_t left)
{
    return left < SLICE ? left : SLICE;
}

static inline tags_label key_label(const tagkv *db, tags_bytes key)
{
    return tags_named(db->type, key.data, key.size);
}

static inline tags_label namespace_label(const tagkv *db)
{
    return tags_named(db->type, TAGKV_DEFAULT_NAMESPACE, strlen(TAGKV_DEFAULT_NAMESPACE));
}

static inline bool is_owner(const tagkv *db)
{
    return db->shared->owner == db;
}

/* Makes a handle that acts as the owner in a namespace of the store that `other` is a handle to. */
void handle_init(tagkv *db, const tagkv *other, tags_id keys);

/* The owner's handle, with what it shares. */
struct database {
    tagkv handle; /* first, so that freeing it frees both */
    struct shared shared;
};

/* For a store that is open. Destroying it does not close that. */
void database_init(struct database *database, tags_store *store);
void database_destroy(struct database *database);

/* Fills in `keys` and `type` for "default". TAGS_NOT_FOUND if no writer has made them yet. */
tags_status tagkv_find_namespace(tagkv *db);

#endif
