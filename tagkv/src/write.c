/* Puts and deletes. Every one of them goes through write_changes. */
#include "records/write.h"
#include "catalog.h"
#include "order/index.h"
#include "quota.h"
#include "records/screen.h"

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
static inline tags_status write_pairs(tagkv_txn *txn, tagkv_change *changes, size_t count,
                                      bool lone_put)
{
    const tagkv *db = txn->db;
    if (has_quota(&db->rules.settings)) {
        TRY(quota_check(txn, changes, count));
    }
    if (lone_put && !index_is_watching(db)) {
        return tags_put_leaf(txn_group(txn), db->keys, key_label(db, changes->key), VALUE_MAGIC,
                             changes->value, NULL);
    }
    return apply(txn, changes, count);
}

/* For a principal or an audited store, in a namespace that has no records. */
static tags_status write_watched(tagkv_txn *txn, tagkv_change *changes, size_t count, bool lone_put)
{
    tagkv_action action = count > 0 && changes->remove ? TAGKV_ACT_DELETE : TAGKV_ACT_WRITE;
    struct permit permit;
    TRY(gate_pass(txn, TAGKV_MAY_WRITE, action, &permit));
    if (permit.bound) {
        return records_write(txn, changes, NULL, count);
    }
    tags_status status = write_pairs(txn, changes, count, lone_put);
    if (status != TAGS_OK || !is_audited(txn->db)) {
        return audit_entry(txn, action, status, NULL);
    }
    for (size_t i = 0; i < count; i++) {
        struct entry pair = {.state = ENTRY_PLAIN, .record.key = changes[i].key};
        TRY(audit_entry(txn, changes[i].remove ? TAGKV_ACT_DELETE : TAGKV_ACT_WRITE, TAGS_OK,
                        changes[i].remove && !changes[i].found ? NULL : &pair));
    }
    return audit_spill(txn);
}

static bool makes_records(const tagkv_metadata *metadata, size_t count)
{
    for (size_t i = 0; metadata != NULL && i < count; i++) {
        if ((metadata[i].subject != NULL && metadata[i].subject[0] != '\0') ||
            metadata[i].add_count > 0 ||
            (metadata[i].expires_ms != 0 && metadata[i].expires_ms < TAGKV_BY_DEFAULT)) {
            return true;
        }
    }
    return false;
}

static inline tags_status write_changes(tagkv_txn *txn, tagkv_change *changes,
                                        const tagkv_metadata *metadata, size_t count, bool lone_put)
{
    TRY(txn_check_writing(txn));
    txn->db->shared->writes++;
    TRY(catalog_refresh_rules(txn));
    if (is_id(txn->db->rules.annex) || makes_records(metadata, count)) {
        return records_write(txn, changes, metadata, count);
    }
    return is_watched(txn) ? write_watched(txn, changes, count, lone_put)
                           : write_pairs(txn, changes, count, lone_put);
}

tags_status tagkv_txn_write(tagkv_txn *txn, tagkv_change *changes, size_t count)
{
    return write_changes(txn, changes, NULL, count, false);
}

tags_status tagkv_txn_write_records(tagkv_txn *txn, tagkv_change *changes,
                                    const tagkv_metadata *metadata, size_t count)
{
    return write_changes(txn, changes, metadata, count, false);
}

tags_status tagkv_txn_put(tagkv_txn *txn, tags_bytes key, tags_bytes value)
{
    return write_changes(txn, &(tagkv_change){.key = key, .value = value}, NULL, 1, true);
}

tags_status tagkv_txn_put_record(tagkv_txn *txn, tags_bytes key, tags_bytes value,
                                 const tagkv_metadata *metadata)
{
    return write_changes(txn, &(tagkv_change){.key = key, .value = value}, metadata, 1, true);
}

tags_status tagkv_txn_delete(tagkv_txn *txn, tags_bytes key)
{
    tagkv_change change = {.key = key, .remove = true};
    TRY(write_changes(txn, &change, NULL, 1, false));
    return change.found ? TAGS_OK : tags_fail(TAGS_NOT_FOUND, "no such key");
}

tags_status tagkv_txn_expect(tagkv_txn *txn, tags_bytes key, const tags_bytes *expected)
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

tags_status tagkv_put_record(tagkv *db, tags_bytes key, tags_bytes value,
                             const tagkv_metadata *metadata)
{
    tagkv_txn txn;
    TRY(tagkv_begin(db, &txn));
    return txn_finish(&txn, tagkv_txn_put_record(&txn, key, value, metadata));
}

tags_status tagkv_delete(tagkv *db, tags_bytes key)
{
    tagkv_txn txn;
    TRY(tagkv_begin(db, &txn));
    return txn_finish(&txn, tagkv_txn_delete(&txn, key));
}

static tags_status put_if(tagkv *db, tags_bytes key, const tags_bytes *expected, tags_bytes value)
{
    tagkv_txn txn;
    TRY(tagkv_begin(db, &txn));
    tags_status status = tagkv_txn_expect(&txn, key, expected);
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
