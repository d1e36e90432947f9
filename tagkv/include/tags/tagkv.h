/*
 * tagkv: a key-value store, kept as a graph in libtags.
 *
 * Keys and values are any bytes, and may be empty. Whatever is deleted, overwritten or aborted is
 * zeroed on the device by the time tagkv_sync or tagkv_close returns.
 *
 * A database may be shared by threads, under the rules that tags.h gives for stores and groups.
 * tags_message() describes every failure but two, which need no words: TAGS_NOT_FOUND for a key,
 * and TAGS_NO_MEMORY for tagkv's own handle or copy.
 */
#ifndef TAGS_TAGKV_H
#define TAGS_TAGKV_H

#include <tags/tags.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define TAGKV_APPLICATION "tagkv"
#define TAGKV_MAX_KEY_SIZE TAGS_MAX_NAME_SIZE
#define TAGKV_MAX_VALUE_SIZE TAGS_MAX_NODE_SIZE

/* ---- Databases ---- */

typedef struct tagkv tagkv;

/* As tags_open. `options` may be NULL, and its `application` is ignored. */
tags_status tagkv_open(const char *path, const tags_options *options, tagkv **db);

/* Syncs and frees the handle, which may be NULL. Only TAGS_IN_USE leaves it open. */
tags_status tagkv_close(tagkv *db);

/* As tagkv_close, but also removes the file if this handle created it. For a failed import. */
tags_status tagkv_abandon(tagkv *db);

/* Makes every commit durable, and every deleted byte zero on the device. */
tags_status tagkv_sync(tagkv *db);

typedef struct tagkv_stats {
    uint64_t keys;
    tags_stats store;
} tagkv_stats;

tags_status tagkv_get_stats(tagkv *db, tagkv_stats *stats);

/* ---- Maintenance ---- */

/* tags_check, and then tagkv_check_graph. */
tags_status tagkv_check(tagkv *db, tags_reporter *report, void *context);

/* As tags_compact. */
tags_status tagkv_compact(tagkv *db);

/* For tools that open the store with tags_open, since a damaged one may be no database. */
tags_status tagkv_count_keys(tags_store *store, uint64_t *keys);

/* TAGS_DAMAGED, described only through `report`, if the graph holds anything but pairs. */
tags_status tagkv_check_graph(tags_store *store, tags_reporter *report, void *context);

/* ---- Calls that are each a transaction ---- */

/* Adds the key, or replaces its value. */
tags_status tagkv_put(tagkv *db, tags_bytes key, tags_bytes value);

/* Copies a value, followed by a NUL that `size` does not count. The caller frees `*value`. */
tags_status tagkv_get(tagkv *db, tags_bytes key, void **value, size_t *size);

/* TAGS_NOT_FOUND if the key is not there. */
tags_status tagkv_delete(tagkv *db, tags_bytes key);

typedef struct tagkv_change {
    tags_bytes key;
    tags_bytes value;
    bool remove; /* delete the key if it is there, and ignore `value` */
    bool found;  /* set by the call: whether the key was there before */
} tagkv_change;

/* Makes all of the changes, in order, or none of them. */
tags_status tagkv_write(tagkv *db, tagkv_change *changes, size_t count);

/* ---- Transactions ---- */

/* Allocated by the caller, usually on the stack. Its fields are private. */
typedef struct tagkv_txn {
    const tagkv *db;
    tags_group *group;
} tagkv_txn;

/* Begins a transaction that sees its own writes. Waits while another thread has one open. */
tags_status tagkv_begin(tagkv *db, tagkv_txn *txn);

/* Begins a transaction that reads one committed version throughout. It never waits. */
tags_status tagkv_begin_read(tagkv *db, tagkv_txn *txn);

/* Ends a transaction and keeps its changes. One that cannot commit is aborted. */
tags_status tagkv_commit(tagkv_txn *txn);

/* Ends a transaction and erases what it wrote. Does nothing if it has ended or failed to begin. */
void tagkv_abort(tagkv_txn *txn);

/* Gets a value without a copy. Like all bytes returned below, it lasts until `txn` ends. */
tags_status tagkv_txn_get(tagkv_txn *txn, tags_bytes key, tags_bytes *value);

typedef struct tagkv_pair {
    tags_bytes key;
    tags_bytes value;
    bool found;
} tagkv_pair;

/* Looks up each `key` and fills in the rest, far faster than one by one. Missing is no error. */
tags_status tagkv_txn_get_many(tagkv_txn *txn, tagkv_pair *pairs, size_t count);

/* Makes the changes in order. After a failure the transaction can only be aborted. */
tags_status tagkv_txn_write(tagkv_txn *txn, tagkv_change *changes, size_t count);

/*
 * Returns the next `capacity` pairs, in no useful order, or fewer at the end. Start from a zeroed
 * cursor and call until `cursor->done`. The cursor may be carried to a later transaction or
 * handle: a key that exists for the whole of the scan is returned exactly once.
 */
tags_status tagkv_txn_scan(tagkv_txn *txn, tags_cursor *cursor, bool with_values, tagkv_pair *pairs,
                           size_t capacity, size_t *count);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
