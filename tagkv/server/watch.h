/*
 * The keys that clients WATCH. A change through a client's command *touches* a watch. Expiry,
 * erasure and jobs change keys without saying which, so a watch also keeps a fingerprint of the
 * record, which EXEC takes again. If that is the same, so is all that the client can have read.
 */
#ifndef TAGKV_SERVER_WATCH_H
#define TAGKV_SERVER_WATCH_H

#include "login.h"

enum {
    MAX_WATCHES = 1024
};

typedef struct watch_table watch_table;

/* A client's watches. Zeroed, it is empty. */
typedef struct watch_list {
    struct watch **items;
    size_t count;
    size_t bytes;
} watch_list;

/* Those of the list that are in force. The rest are kept until the turn cannot be taken back. */
typedef struct watch_window {
    size_t first;
    size_t end;
} watch_window;

watch_table *watch_table_create(void);
void watch_table_free(watch_table *table);

/* `txn` is a view of the namespace of `user`. */
tags_status watch_add(watch_table *table, watch_list *list, watch_window *window, login *user,
                      tagkv_txn *txn, tags_bytes key);

static inline void watch_forget(watch_window *window)
{
    window->first = window->end;
}

tags_status watch_is_broken(const watch_list *list, watch_window window, tagkv_txn *txn,
                            const char *purpose, bool *is_broken);

void watch_touch(watch_table *table, const login *user, tags_bytes key);

/* Says whether the touches since the last call were committed, or are to be forgotten. */
void watch_end_transaction(watch_table *table, bool committed);

/* Frees the watches that came after `window`, which a client is going back to. */
void watch_rewind(watch_list *list, watch_window window);

/* Frees those before it. */
void watch_settle(watch_list *list, watch_window *window);

void watch_free(watch_list *list);

#endif
