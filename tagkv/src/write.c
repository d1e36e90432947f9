/* Puts and deletes. Every one of them goes through write_changes. */
#include "catalog.h"
#include "order/index.h"
#include "quota.h"

static tags_status apply_slice(tagkv_txn *txn, tagkv_change *changes, size_t count)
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
    tags_status status = tags_apply(txn_group(txn), db->keys, converted, count);
    for (size_t i = 0; i < count; i++) {
        changes[i].found = converted[i].found;
    }
    return status;
}

static tags_status apply(tagkv_txn *txn, tagkv_change *changes, size_t count)
{
    bool watched = index_is_watching(txn->db);
    for (size_t done = 0; done < count; done += SLICE) {
        TRY(apply_slice(txn, changes + done, slice_size(count - done)));
        TRY(watched ? index_note(txn, changes + done, slice_size(count - done)) : TAGS_OK);
    }
    return TAGS_OK;
}

/* `lone_put` says that there is one change, a put, and that the caller will not read `found`. */
static inline tags_status write_changes(tagkv_txn *txn, tagkv_change *changes, size_t count,
                                        bool lone_put)
{
    const tagkv *db = txn->db;
    if (!txn_is_writing(txn)) {
        return txn_group(txn) == NULL ? tags_fail(TAGS_INVALID, "the transaction has ended")
                                      : tags_fail(TAGS_DENIED, "a snapshot cannot make changes");
    }
    db->shared->writes++;
    if (db->rules_epoch != db->shared->epoch) {
        TRY(catalog_load_rules(txn));
    }
    if (db->rules.settings.max_keys != 0 || db->rules.settings.max_bytes != 0) {
        TRY(quota_check(txn, changes, count));
    }
    if (lone_put && !index_is_watching(db)) {
        return tags_put_leaf(txn_group(txn), db->keys, key_label(db, changes->key), VALUE_MAGIC,
                             changes->value, NULL);
    }
    return apply(txn, changes, count);
}

tags_status tagkv_txn_write(tagkv_txn *txn, tagkv_change *changes, size_t count)
{
    return write_changes(txn, changes, count, false);
}

tags_status tagkv_txn_put(tagkv_txn *txn, tags_bytes key, tags_bytes value)
{
    tagkv_change change = {.key = key, .value = value};
    return write_changes(txn, &change, 1, true);
}

tags_status tagkv_txn_delete(tagkv_txn *txn, tags_bytes key)
{
    tagkv_change change = {.key = key, .remove = true};
    TRY(write_changes(txn, &change, 1, false));
    return change.found ? TAGS_OK : tags_fail(TAGS_NOT_FOUND, "no such key");
}

/* ---- Calls that are each a transaction ---- */

tags_status tagkv_write(tagkv *db, tagkv_change *changes, size_t count)
{
    tagkv_txn txn;
    TRY(tagkv_begin(db, &txn));
    return txn_finish(&txn, tagkv_txn_write(&txn, changes, count));
}

tags_status tagkv_put(tagkv *db, tags_bytes key, tags_bytes value)
{
    tagkv_txn txn;
    TRY(tagkv_begin(db, &txn));
    return txn_finish(&txn, tagkv_txn_put(&txn, key, value));
}

tags_status tagkv_delete(tagkv *db, tags_bytes key)
{
    tagkv_txn txn;
    TRY(tagkv_begin(db, &txn));
    return txn_finish(&txn, tagkv_txn_delete(&txn, key));
}

/* `expected` is NULL for a key that must be absent. */
static tags_status expect(tagkv_txn *txn, tags_bytes key, const tags_bytes *expected)
{
    if (expected != NULL && expected->data == NULL && expected->size > 0) {
        return tags_fail(TAGS_INVALID, "bytes have a size but no data");
    }
    tags_bytes value = {0};
    tags_status status = tagkv_txn_get(txn, key, &value);
    if (status == TAGS_NOT_FOUND) {
        return expected == NULL ? TAGS_OK : tags_fail(TAGS_NOT_FOUND, "no such key");
    }
    TRY(status);
    if (expected == NULL) {
        return tags_fail(TAGS_EXISTS, "the key is already there");
    }
    bool same = value.size == expected->size &&
                (value.size == 0 || memcmp(value.data, expected->data, value.size) == 0);
    return same ? TAGS_OK : tags_fail(TAGS_EXISTS, "the key has another value");
}

static tags_status put_if(tagkv *db, tags_bytes key, const tags_bytes *expected, tags_bytes value)
{
    tagkv_txn txn;
    TRY(tagkv_begin(db, &txn));
    tags_status status = expect(&txn, key, expected);
    return txn_finish(&txn, status == TAGS_OK ? tagkv_txn_put(&txn, key, value) : status);
}

tags_status tagkv_put_if_absent(tagkv *db, tags_bytes key, tags_bytes value)
{
    return put_if(db, key, NULL, value);
}

tags_status tagkv_compare_and_swap(tagkv *db, tags_bytes key, tags_bytes expected, tags_bytes value)
{
    return put_if(db, key, &expected, value);
}
