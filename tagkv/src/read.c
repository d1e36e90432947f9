/* Gets and scans. */
#include "transaction.h"

#include <stdlib.h>

tags_status tagkv_txn_get(tagkv_txn *txn, tags_bytes key, tags_bytes *value)
{
    const tagkv *db = txn->db;
    if (!db->has_namespace) {
        return TAGS_NOT_FOUND;
    }
    tags_edge edge;
    edge.label = key_label(db, key);
    tags_status status = tags_follow(txn_group(txn), db->keys, &edge, 1);
    if (status != TAGS_OK) {
        return explain_read(status);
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
        tags_status status = tags_follow(txn_group(txn), db->keys, edges, count);
        if (status != TAGS_OK) {
            return explain_read(status);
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
        tags_status status = tags_list_edges(txn_group(txn), db->keys, cursor, with_values, edges,
                                             slice_size(capacity - *count), &listed);
        if (status != TAGS_OK) {
            return explain_read(status);
        }
        for (size_t i = 0; i < listed; i++) {
            pairs[*count + i] = (tagkv_pair){edges[i].label.name, edges[i].bytes, true};
        }
        *count += listed;
    }
    return TAGS_OK;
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
    tags_bytes stored = {0};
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
