/*
 * tagkv: a key-value store, kept as a graph in libtags.
 *
 * Keys and values are any bytes, and may be empty. Whatever is deleted, overwritten or aborted is
 * zeroed on the device by the time tagkv_sync or tagkv_close returns.
 *
 * A database may be shared by threads, under the rules that tags.h gives for stores and groups.
 * tags_message() describes every failure but two, which need no words: TAGS_NOT_FOUND for a key,
 * and TAGS_NO_MEMORY for tagkv's own handle or copy.
 *
 * privacy.h has the calls for personal data.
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
#define TAGKV_MAX_NAMESPACE_NAME 255
#define TAGKV_DEFAULT_NAMESPACE "default"

/* ---- Databases ---- */

/* A handle to one namespace of a store. */
typedef struct tagkv tagkv;

/*
 * As tags_open. `options` may be NULL, and its `application` is ignored. Gives the owner's handle,
 * which reads and writes the namespace "default", and alone may manage the store and its
 * namespaces.
 */
tags_status tagkv_open(const char *path, const tags_options *options, tagkv **db);

/*
 * Syncs and frees the handle, which may be NULL. Only TAGS_IN_USE leaves it open: the owner's is
 * closed last, after every transaction has ended. End a handle's transactions before closing it.
 */
tags_status tagkv_close(tagkv *db);

/* Frees a namespace's handle, which may be NULL, and leaves the syncing to the owner's. */
void tagkv_detach(tagkv *ns);

/* As tagkv_close, but zeroes and removes the file if this handle created it. For a failed import.
 */
tags_status tagkv_abandon(tagkv *db);

/*
 * Makes every commit durable, and every deleted byte zero on the device. TAGS_PENDING if a snapshot
 * still holds some: call it again once that has ended.
 */
tags_status tagkv_sync(tagkv *db);

/* What the owner decides for a namespace. Zeroed, it is the default: secure, with no quota. */
typedef struct tagkv_settings {
    uint64_t max_keys;  /* 0 for no limit */
    uint64_t max_bytes; /* of keys and values together; 0 for no limit */
    bool insecure;      /* spare the work of zeroing large values once they are deleted */
} tagkv_settings;

typedef struct tagkv_stats {
    uint64_t keys;    /* in the handle's namespace */
    tags_stats store; /* zeroes, except for the owner */
    uint64_t bytes;   /* of the namespace's keys and values */
    tagkv_settings settings;
    uint64_t namespaces; /* in the store, "default" included; 0 except for the owner */
} tagkv_stats;

tags_status tagkv_get_stats(tagkv *db, tagkv_stats *stats);

/* ---- Namespaces. These calls return TAGS_DENIED to any handle but the owner's. ---- */

/* A name is any 1 to 255 bytes. `settings` may be NULL. TAGS_EXISTS if the name is taken. */
tags_status tagkv_create_namespace(tagkv *owner, tags_bytes name, const tagkv_settings *settings);

/*
 * Gives a handle that reaches this namespace and no other, or TAGS_NOT_FOUND. Once the namespace is
 * destroyed, the handle's reads and writes return TAGS_BAD_ID, even if the name is used again.
 */
tags_status tagkv_open_namespace(tagkv *owner, tags_bytes name, tagkv **ns);

/*
 * Replaces the settings, at once for handles that are open. A quota may be below the usage. A write
 * that would leave the keys or the bytes both over their quota and more than before returns
 * TAGS_LIMIT and changes nothing.
 */
tags_status tagkv_set_namespace(tagkv *owner, tags_bytes name, const tagkv_settings *settings);

/*
 * Hides a namespace at once, then deletes its contents in small transactions, between which other
 * threads write. Like any deletion, it is zeroed by the time tagkv_sync or tagkv_close succeeds; if
 * it is interrupted, the next writer finishes it. "default" cannot be destroyed.
 */
tags_status tagkv_destroy_namespace(tagkv *owner, tags_bytes name);

typedef struct tagkv_namespace {
    tags_bytes name;
    uint64_t keys;
    uint64_t bytes;
    tagkv_settings settings;
} tagkv_namespace;

/* `ns` lasts for the call. Any status but TAGS_OK ends the listing, which returns it. */
typedef tags_status tagkv_namespace_visitor(void *context, const tagkv_namespace *ns);

/* Visits the namespaces of one committed version, in no useful order. */
tags_status tagkv_list_namespaces(tagkv *owner, tagkv_namespace_visitor *visit, void *context);

/* ---- Maintenance. Of the handles, only the owner's will do. ---- */

/* tags_check, and then tagkv_check_graph. */
tags_status tagkv_check(tagkv *db, tags_reporter *report, void *context);

/* As tags_backup and tags_compact. */
tags_status tagkv_backup(tagkv *db, const char *path, unsigned flags);
tags_status tagkv_compact(tagkv *db);

/* The store beneath, for the maintenance calls of tags.h. NULL except for the owner's handle. */
tags_store *tagkv_store_of(tagkv *db);

/* For tools that open the store with tags_open, since a damaged one may be no database. */
tags_status tagkv_count_keys(tags_store *store, uint64_t *keys); /* in all namespaces */
tags_status tagkv_count_namespaces(tags_store *store, uint64_t *namespaces);

/* TAGS_DAMAGED if the graph holds anything but namespaces, their pairs and their catalog. */
tags_status tagkv_check_graph(tags_store *store, tags_reporter *report, void *context);

/*
 * Makes a database again of what tags_salvage has written, if that reported losses. A namespace
 * whose name is lost is named "lost-NUMBER", and reported.
 */
tags_status tagkv_mend_graph(tags_store *store, tags_reporter *report, void *context);

/* ---- Calls that are each a transaction ---- */

/* Adds the key, or replaces its value. */
tags_status tagkv_put(tagkv *db, tags_bytes key, tags_bytes value);

/* Copies a value, followed by a NUL that `size` does not count. The caller frees `*value`. */
tags_status tagkv_get(tagkv *db, tags_bytes key, void **value, size_t *size);

/* TAGS_NOT_FOUND if the key is not there. */
tags_status tagkv_delete(tagkv *db, tags_bytes key);

/* TAGS_EXISTS, and no change, if the key is there. */
tags_status tagkv_put_if_absent(tagkv *db, tags_bytes key, tags_bytes value);

/* Replaces a value that equals `expected`. TAGS_EXISTS if it differs; TAGS_NOT_FOUND if none. */
tags_status tagkv_compare_and_swap(tagkv *db, tags_bytes key, tags_bytes expected,
                                   tags_bytes value);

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
    tagkv *db;
    tags_group *group;
    struct tagkv_txn *origin;
    struct tagkv_txn *outermost;
    struct tagkv_overlay *overlay;
    struct tagkv_trail *trail;
    const char *purpose;
    uint64_t time_ms;
    size_t trail_start;
    uint64_t releases;
    bool writing;
    uint64_t reserved[2]; /* so that it can grow without a new ABI */
} tagkv_txn;

/* Begins a transaction that sees its own writes. Waits while another thread has one open. */
tags_status tagkv_begin(tagkv *db, tagkv_txn *txn);

/* The same, but TAGS_BUSY after `wait_ms`. For a thread that has other work to get on with. */
tags_status tagkv_begin_within(tagkv *db, uint32_t wait_ms, tagkv_txn *txn);

/*
 * Takes a snapshot: a transaction that reads one committed version throughout. It never waits, and
 * no writer waits for it, but what it can see is not zeroed until it ends.
 */
tags_status tagkv_begin_read(tagkv *db, tagkv_txn *txn);

/*
 * Begins a savepoint in a writing transaction, which must stay where it is and cannot be used until
 * `nested` ends. Committing `nested` makes its changes part of `txn`; aborting it undoes only
 * those.
 */
tags_status tagkv_txn_nest(tagkv_txn *txn, tagkv_txn *nested);

/*
 * Says that no bytes returned so far are needed, so that an encrypted store can free its copies.
 * An open cursor keeps its place.
 */
void tagkv_txn_release(tagkv_txn *txn);

/*
 * Makes `joined` a view of the same transaction in the namespace of `ns`, a handle to the same
 * store. `txn` must stay where it is while the view is used. Ending either ends both.
 */
tags_status tagkv_txn_join(tagkv_txn *txn, tagkv *ns, tagkv_txn *joined);

/*
 * As tagkv_open_namespace, in a transaction of the owner's. A namespace that `or_create` makes is
 * one of the transaction's changes. Close the handle after the transaction has ended.
 */
tags_status tagkv_txn_open_namespace(tagkv_txn *txn, tags_bytes name, bool or_create, tagkv **ns);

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

/* The same, but stops once it has `most_bytes` of values, and says how many pairs it got to. */
tags_status tagkv_txn_get_some(tagkv_txn *txn, tagkv_pair *pairs, size_t count, size_t most_bytes,
                               size_t *done);

/* Counts the keys of the transaction's namespace. */
tags_status tagkv_txn_count(tagkv_txn *txn, uint64_t *keys);

/*
 * Makes the changes in order; a quota judges their net effect. A call refused by a quota changes
 * nothing, and the transaction may go on. After any other failure, abort it.
 */
tags_status tagkv_txn_write(tagkv_txn *txn, tagkv_change *changes, size_t count);

/* The same for one change. Deleting a key that is not there is a harmless TAGS_NOT_FOUND. */
tags_status tagkv_txn_put(tagkv_txn *txn, tags_bytes key, tags_bytes value);
tags_status tagkv_txn_delete(tagkv_txn *txn, tags_bytes key);

/* The condition of tagkv_compare_and_swap; or, if `expected` is NULL, of tagkv_put_if_absent. */
tags_status tagkv_txn_expect(tagkv_txn *txn, tags_bytes key, const tags_bytes *expected);

/*
 * Returns the next `capacity` pairs, in no useful order, or fewer at the end. Start from a zeroed
 * cursor and call until `cursor->done`. The cursor may be carried to a later transaction or
 * handle: a key that exists for the whole of the scan is returned exactly once.
 */
tags_status tagkv_txn_scan(tagkv_txn *txn, tags_cursor *cursor, bool with_values, tagkv_pair *pairs,
                           size_t capacity, size_t *count);

/* ---- Order ---- */

/*
 * Keys are ordered by their bytes, as by memcmp, with a key before those that it is a prefix of. A
 * namespace gets an index when order is first asked of it, and until then pays nothing. A snapshot
 * stores the index, or catches it up, only if it can do so without waiting for a writer; otherwise,
 * as on a read-only handle, it sorts what the index lacks in memory.
 */

/* The keys that meet every condition whose `data` is not NULL. Zeroed, it is all keys. */
typedef struct tagkv_range {
    tags_bytes prefix;
    tags_bytes from; /* the key is at least this */
    tags_bytes to;   /* the key is less than this */
} tagkv_range;

typedef struct tagkv_cursor tagkv_cursor;

/*
 * Opens a cursor over the keys in `range`, which is copied and may be NULL. `txn` must stay where
 * it is while the cursor moves. In a writing transaction, each move sees all the writes before it.
 */
tags_status tagkv_cursor_open(tagkv_txn *txn, const tagkv_range *range, bool with_values,
                              tagkv_cursor **cursor);

/* Hints how many pairs will be read from each start, so that just those are fetched ahead. */
void tagkv_cursor_expect(tagkv_cursor *cursor, size_t count);

/* Frees a cursor, before or after its transaction ends. Accepts NULL. */
void tagkv_cursor_close(tagkv_cursor *cursor);

/*
 * Each of these moves the cursor and gives the pair there, whose bytes last until the transaction
 * ends. If there is none it returns TAGS_NOT_FOUND, and the cursor stands just off that end of its
 * range. From a new cursor, next goes to the first key and previous to the last.
 */
tags_status tagkv_cursor_first(tagkv_cursor *cursor, tagkv_pair *pair);
tags_status tagkv_cursor_last(tagkv_cursor *cursor, tagkv_pair *pair);
tags_status tagkv_cursor_next(tagkv_cursor *cursor, tagkv_pair *pair);
tags_status tagkv_cursor_previous(tagkv_cursor *cursor, tagkv_pair *pair);

/* The same, to the first key in range that is at least `key`. */
tags_status tagkv_cursor_seek(tagkv_cursor *cursor, tags_bytes key, tagkv_pair *pair);

/*
 * Moves on, or with `backward` back, up to `capacity` times; fewer only at the end of the range. In
 * a strictly audited store, the pairs share one sync.
 */
tags_status tagkv_cursor_take(tagkv_cursor *cursor, bool backward, tagkv_pair *pairs,
                              size_t capacity, size_t *count);

/* Deletes all the keys in `range`, or none. `range` and `deleted`, their count, may be NULL. */
tags_status tagkv_delete_range(tagkv *db, const tagkv_range *range, uint64_t *deleted);
tags_status tagkv_txn_delete_range(tagkv_txn *txn, const tagkv_range *range, uint64_t *deleted);

/* Makes the index or catches it up now, waiting for the writer's turn, so that no cursor has to. */
tags_status tagkv_build_order(tagkv *db);

/* Deletes the index, so that writes pay nothing for it until order is asked for again. */
tags_status tagkv_drop_order(tagkv *db);

/* How many keys, at most, the index has yet to put in order: all of them if there is no index. */
tags_status tagkv_count_unordered(tagkv *db, uint64_t *count);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
