/* Handles. catalog.h draws the graph that they work on. */
#ifndef TAGKV_DATABASE_H
#define TAGKV_DATABASE_H

#include "order/state.h"

#include <tags/tagkv.h>

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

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
};

/* What the handles of one store have in common. */
struct shared {
    tagkv *owner;
    atomic_size_t tenants;      /* open handles other than the owner's */
    atomic_size_t destructions; /* begun, as far as these handles know */
    atomic_size_t finished;     /* how many of those are known to be complete */
    pthread_t finisher;         /* completes what an earlier writer left half destroyed */
    bool has_finisher;
    bool read_only;

    /* Guarded by the writer's turn. */
    uint64_t epoch;  /* never 0; moves on whenever any namespace's rules may have changed */
    bool unsettled;  /* the latest writing transaction changed some, and may have been aborted */
    uint64_t writes; /* moves on with each write, which tells a cursor to look again */
};

struct tagkv {
    tags_store *store;
    struct shared *shared;
    bool has_namespace; /* false only on a read-only handle, if the store's creator was killed */
    tags_id keys;       /* the namespace's s-node */
    tags_type type;

    /* Guarded by the writer's turn. A copy, so that a put need not look them up. */
    struct rules rules;
    uint64_t rules_epoch;

    struct order_state order;
};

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

static inline tags_status require_owner(const tagkv *db)
{
    return is_owner(db) ? TAGS_OK
                        : tags_fail(TAGS_DENIED, "only the store's owner may do this, and this "
                                                 "handle is confined to one namespace");
}

/* Fills in `keys` and `type` for "default". TAGS_NOT_FOUND if no writer has made them yet. */
tags_status tagkv_find_namespace(tagkv *db);

#endif
