/*
 * The graph:
 *
 *     root --"default"--> namespace s-node --key--> leaf that holds the value
 *                                          --key--> leaf
 *
 * The namespace is secure, so libtags erases keys and values. It is never deleted, so its ID is
 * looked up once and the handle never changes after opening.
 */
#ifndef TAGKV_DATABASE_H
#define TAGKV_DATABASE_H

#include <tags/tagkv.h>

#include <string.h>

#define EDGE_TYPE "key"
#define NAMESPACE "default"

enum {
    VALUE_MAGIC = 0, /* untyped, so that values are packed without padding */
    SLICE = 256      /* items converted on the stack for one call into libtags */
};

struct tagkv {
    tags_store *store;
    bool has_namespace; /* false only on a read-only handle, if the store's creator was killed */
    tags_id keys;
    tags_type type;
};

static inline tags_label key_label(const tagkv *db, tags_bytes key)
{
    return tags_named(db->type, key.data, key.size);
}

static inline tags_label namespace_label(const tagkv *db)
{
    return tags_named(db->type, NAMESPACE, strlen(NAMESPACE));
}

/* Fills in `keys` and `type`. TAGS_NOT_FOUND if no writer has made them yet. */
tags_status tagkv_find_namespace(tagkv *db);

#endif
