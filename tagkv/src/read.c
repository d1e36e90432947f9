/* Gets and scans. */
#include "access/gate.h"
#include "records/screen.h"

#include <stdlib.h>

static tags_status get_all_screened(tagkv_txn *txn, tagkv_pair *pairs, size_t count)
{
    return screen_get(txn, pairs, count, SIZE_MAX, &(size_t){0});
}

static tags_status get_screened(tagkv_txn *txn, tags_bytes key, tags_bytes *value)
{
    tagkv_pair pair = {.key = key};
    TRY(get_all_screened(txn, &pair, 1));
    if (!pair.found) {
        return TAGS_NOT_FOUND;
    }
    *value = pair.value;
    return TAGS_OK;
}

tags_status tagkv_txn_get(tagkv_txn *txn, tags_bytes key, tags_bytes *value)
{
    const tagkv *db = txn->db;
    if (!db->has_namespace) {
        return TAGS_NOT_FOUND;
    }
    if (is_watched(txn)) {
        return get_screened(txn, key, value);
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
    if (edge.veiled) {
        return get_screened(txn, key, value);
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
        if (edges[i].found && edges[i].veiled) {
            return get_all_screened(txn, pairs + i, count - i);
        }
        pairs[i].found = edges[i].found;
        pairs[i].value = edges[i].found ? edges[i].bytes : (tags_bytes){NULL, 0};
    }
    return TAGS_OK;
}

tags_status tagkv_txn_get_many(tagkv_txn *txn, tagkv_pair *pairs, size_t count)
{
    if (txn->db->has_namespace && is_watched(txn)) {
        return get_all_screened(txn, pairs, count);
    }
    tags_status status = TAGS_OK;
    for (size_t done = 0; done < count && status == TAGS_OK; done += SLICE) {
        status = get_slice(txn, pairs + done, slice_size(count - done));
    }
    return status;
}

tags_status tagkv_txn_get_some(tagkv_txn *txn, tagkv_pair *pairs, size_t count, size_t most_bytes,
                               size_t *done)
{
    *done = count;
    return txn->db->has_namespace ? screen_get(txn, pairs, count, most_bytes, done)
                                  : tagkv_txn_get_many(txn, pairs, count);
}

static tags_status scan(tagkv_txn *txn, tags_cursor *cursor, bool with_values, tagkv_pair *pairs,
                        size_t capacity, size_t *count)
{
    const tagkv *db = txn->db;
    TRY(gate_pass(txn, TAGKV_MAY_READ, with_values ? TAGKV_ACT_READ : TAGKV_ACT_LIST,
                  &(struct permit){0}));
    cursor->done |= !db->has_namespace;
    while (*count < capacity && !cursor->done) {
        tags_edge edges[SLICE];
        size_t listed = 0;
        size_t plain = 0;
        size_t screened = 0;
        TRY(explain_read(tags_list_edges(txn_group(txn), db->keys, cursor, with_values, edges,
                                         slice_size(capacity - *count), &listed)));
        for (size_t end = is_watched(txn) ? 0 : listed; plain < end && !edges[plain].veiled;
             plain++) {
            pairs[*count + plain] = (tagkv_pair){edges[plain].label.name, edges[plain].bytes, true};
        }
        *count += plain;
        TRY(screen_listed(txn, edges + plain, listed - plain, with_values, pairs + *count,
                          &screened));
        *count += screened;
    }
    return TAGS_OK;
}

tags_status tagkv_txn_scan(tagkv_txn *txn, tags_cursor *cursor, bool with_values, tagkv_pair *pairs,
                           size_t capacity, size_t *count)
{
    *count = 0;
    return audit_settle(txn, scan(txn, cursor, with_values, pairs, capacity, count));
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
