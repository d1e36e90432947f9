/* Databases and transactions. */
#include "database.h"

#include <stdlib.h>
#include <string.h>

static size_t slice_size(size_t left)
{
    return left < SLICE ? left : SLICE;
}

/* Commits the group if its work succeeded, and aborts it otherwise. */
static tags_status finish(tags_group *group, tags_status status)
{
    if (status == TAGS_OK) {
        return tags_commit(group);
    }
    tags_abort(group);
    return status;
}

/* ---- Databases ---- */

tags_status tagkv_find_namespace(tagkv *db)
{
    tags_group *group = NULL;
    tags_id root;
    tags_status status = tags_begin_read(db->store, &group);
    if (status != TAGS_OK) {
        return status;
    }
    status = tags_root(group, &root);
    if (status == TAGS_OK) {
        status = tags_find_edge_type(group, EDGE_TYPE, &db->type);
    }
    if (status == TAGS_OK) {
        status = tags_get_dest(group, root, namespace_label(db), &db->keys);
    }
    tags_abort(group);
    return status;
}

static tags_status create_namespace(tagkv *db)
{
    tags_group *group = NULL;
    tags_id root;
    tags_status status = tags_begin(db->store, &group);
    if (status != TAGS_OK) {
        return status;
    }
    status = tags_root(group, &root);
    if (status == TAGS_OK) {
        status = tags_create_edge_type(group, EDGE_TYPE, &db->type);
    }
    if (status == TAGS_OK) {
        status = tags_create_snode(group, TAGS_DEFAULT_MODE, &db->keys);
    }
    if (status == TAGS_OK) {
        status = tags_create_edge(group, root, namespace_label(db), db->keys);
    }
    return finish(group, status);
}

static tags_status attach_namespace(tagkv *db, bool read_only)
{
    tags_status status = tagkv_find_namespace(db);
    if (status == TAGS_NOT_FOUND && read_only) {
        return TAGS_OK;
    }
    if (status == TAGS_NOT_FOUND) {
        status = create_namespace(db);
    }
    db->has_namespace = status == TAGS_OK;
    return status;
}

tags_status tagkv_open(const char *path, const tags_options *options, tagkv **db)
{
    tags_options settings = TAGS_OPTIONS_INIT;
    if (options != NULL) {
        settings = *options;
    }
    settings.application = TAGKV_APPLICATION;

    *db = NULL;
    tagkv *opened = calloc(1, sizeof *opened);
    if (opened == NULL) {
        return TAGS_NO_MEMORY;
    }
    tags_status status = tags_open(path, &settings, &opened->store);
    if (status == TAGS_OK) {
        status = attach_namespace(opened, settings.read_only);
        if (status != TAGS_OK) {
            (void)tags_abandon(opened->store);
        }
    }
    if (status == TAGS_OK) {
        *db = opened;
    } else {
        free(opened);
    }
    return status;
}

static tags_status release(tagkv *db, tags_status (*release_store)(tags_store *))
{
    if (db == NULL) {
        return TAGS_OK;
    }
    tags_status status = release_store(db->store);
    if (status != TAGS_IN_USE) {
        free(db);
    }
    return status;
}

tags_status tagkv_close(tagkv *db)
{
    return release(db, tags_close);
}

tags_status tagkv_abandon(tagkv *db)
{
    return release(db, tags_abandon);
}

tags_status tagkv_sync(tagkv *db)
{
    return tags_sync(db->store);
}

/* ---- Transactions ---- */

tags_status tagkv_begin(tagkv *db, tagkv_txn *txn)
{
    *txn = (tagkv_txn){db, NULL};
    return tags_begin(db->store, &txn->group);
}

tags_status tagkv_begin_read(tagkv *db, tagkv_txn *txn)
{
    *txn = (tagkv_txn){db, NULL};
    return tags_begin_read(db->store, &txn->group);
}

tags_status tagkv_commit(tagkv_txn *txn)
{
    tags_group *group = txn->group;
    txn->group = NULL;
    return tags_commit(group);
}

void tagkv_abort(tagkv_txn *txn)
{
    tags_abort(txn->group);
    txn->group = NULL;
}

tags_status tagkv_txn_get(tagkv_txn *txn, tags_bytes key, tags_bytes *value)
{
    const tagkv *db = txn->db;
    if (!db->has_namespace) {
        return TAGS_NOT_FOUND;
    }
    tags_edge edge;
    edge.label = key_label(db, key);
    tags_status status = tags_follow(txn->group, db->keys, &edge, 1);
    if (status != TAGS_OK) {
        return status;
    }
    if (!edge.found) {
        return TAGS_NOT_FOUND;
    }
    *value = edge.bytes;
    return TAGS_OK;
}

static tags_status get_slice(tagkv_txn *txn, tagkv_pair *pairs, size_t count)
{
    const tagkv *db = txn->db;
    tags_edge edges[SLICE];
    for (size_t i = 0; i < count; i++) {
        edges[i].label = key_label(db, pairs[i].key);
        edges[i].found = false;
    }
    if (db->has_namespace) {
        tags_status status = tags_follow(txn->group, db->keys, edges, count);
        if (status != TAGS_OK) {
            return status;
        }
    }
    for (size_t i = 0; i < count; i++) {
        pairs[i].found = edges[i].found;
        pairs[i].value = edges[i].found ? edges[i].bytes : (tags_bytes){NULL, 0};
    }
    return TAGS_OK;
}

tags_status tagkv_txn_get_many(tagkv_txn *txn, tagkv_pair *pairs, size_t count)
{
    tags_status status = TAGS_OK;
    for (size_t done = 0; done < count && status == TAGS_OK; done += SLICE) {
        status = get_slice(txn, pairs + done, slice_size(count - done));
    }
    return status;
}

static tags_status write_slice(tagkv_txn *txn, tagkv_change *changes, size_t count)
{
    const tagkv *db = txn->db;
    tags_change converted[SLICE];
    for (size_t i = 0; i < count; i++) {
        converted[i].label = key_label(db, changes[i].key);
        converted[i].remove = changes[i].remove;
        converted[i].found = false;
        converted[i].magic = VALUE_MAGIC;
        converted[i].bytes = changes[i].value;
    }
    tags_status status = tags_apply(txn->group, db->keys, converted, count);
    for (size_t i = 0; i < count; i++) {
        changes[i].found = converted[i].found;
    }
    return status;
}

tags_status tagkv_txn_write(tagkv_txn *txn, tagkv_change *changes, size_t count)
{
    tags_status status = TAGS_OK;
    for (size_t done = 0; done < count && status == TAGS_OK; done += SLICE) {
        status = write_slice(txn, changes + done, slice_size(count - done));
    }
    return status;
}

tags_status tagkv_txn_scan(tagkv_txn *txn, tags_cursor *cursor, bool with_values, tagkv_pair *pairs,
                           size_t capacity, size_t *count)
{
    const tagkv *db = txn->db;
    *count = 0;
    if (!db->has_namespace) {
        cursor->done = true;
    }
    while (*count < capacity && !cursor->done) {
        tags_edge edges[SLICE];
        size_t listed = 0;
        tags_status status = tags_list_edges(txn->group, db->keys, cursor, with_values, edges,
                                             slice_size(capacity - *count), &listed);
        if (status != TAGS_OK) {
            return status;
        }
        for (size_t i = 0; i < listed; i++) {
            pairs[*count + i] = (tagkv_pair){edges[i].label.name, edges[i].bytes, true};
        }
        *count += listed;
    }
    return TAGS_OK;
}

/* ---- Calls that are each a transaction ---- */

tags_status tagkv_put(tagkv *db, tags_bytes key, tags_bytes value)
{
    tags_group *group = NULL;
    tags_status status = tags_begin(db->store, &group);
    if (status != TAGS_OK) {
        return status;
    }
    status = tags_put_leaf(group, db->keys, key_label(db, key), VALUE_MAGIC, value, NULL);
    return finish(group, status);
}

static tags_status copy_value(tags_bytes stored, void **value, size_t *size)
{
    char *copy = malloc(stored.size + 1);
    if (copy == NULL) {
        return TAGS_NO_MEMORY;
    }
    if (stored.size > 0) {
        memcpy(copy, stored.data, stored.size);
    }
    copy[stored.size] = '\0';
    *value = copy;
    *size = stored.size;
    return TAGS_OK;
}

tags_status tagkv_get(tagkv *db, tags_bytes key, void **value, size_t *size)
{
    *value = NULL;
    *size = 0;
    tagkv_txn txn;
    tags_bytes stored;
    tags_status status = tagkv_begin_read(db, &txn);
    if (status == TAGS_OK) {
        status = tagkv_txn_get(&txn, key, &stored);
    }
    if (status == TAGS_OK) {
        status = copy_value(stored, value, size);
    }
    tagkv_abort(&txn);
    return status;
}

tags_status tagkv_delete(tagkv *db, tags_bytes key)
{
    tags_group *group = NULL;
    tags_status status = tags_begin(db->store, &group);
    if (status != TAGS_OK) {
        return status;
    }
    return finish(group, tags_delete_edge(group, db->keys, key_label(db, key)));
}

tags_status tagkv_write(tagkv *db, tagkv_change *changes, size_t count)
{
    tagkv_txn txn;
    tags_status status = tagkv_begin(db, &txn);
    if (status != TAGS_OK) {
        return status;
    }
    return finish(txn.group, tagkv_txn_write(&txn, changes, count));
}
