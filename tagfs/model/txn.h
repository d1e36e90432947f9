/*
 * One operation's group. It is written as a loop, because a full disk may take several tries:
 *
 *     struct txn txn = txn_for(fs, TXN_GROW);
 *     while (txn_next(&txn)) {
 *         txn.error = do_the_work(&txn);
 *     }
 *     return txn.error;
 *
 * Nodes are written once, so even a delete needs room, for the directory's new times. The store
 * therefore holds a reserve, which an operation may give up as far as its kind allows.
 */
#ifndef TAGFS_MODEL_TXN_H
#define TAGFS_MODEL_TXN_H

#include "model/fs.h"
#include "model/layout.h"

#include <errno.h>
#include <time.h>

struct fs {
    tags_store *store;
    struct fs_options options;
    tags_id anchor; /* the store's root */
    fs_id root;
    tags_type types[EDGE_KINDS];
    unsigned reserve; /* pieces that the store holds now */
};

enum txn_kind {
    TXN_READ,
    TXN_GROW,    /* needs the whole reserve in place */
    TXN_REWRITE, /* frees about as much as it takes, and may use half */
    TXN_FREE,    /* may use it all */
};

struct txn {
    struct fs *fs;
    enum txn_kind kind;
    tags_group *group;
    struct timespec now;
    int error;
    bool synced; /* to get back the space of earlier deletes */
};

static inline struct txn txn_for(struct fs *fs, enum txn_kind kind)
{
    return (struct txn){.fs = fs, .kind = kind};
}

/* Ends the previous try, by commit unless `error` is set, and returns whether to make another. */
bool txn_next(struct txn *txn);

static inline tags_label txn_numbered(const struct txn *txn, enum edge_kind kind, uint64_t number)
{
    return tags_numbered(txn->fs->types[kind], number);
}

/* Finds a leaf's checked bytes. If there is none, `data` is NULL. */
int txn_get(struct txn *txn, tags_id source, tags_label label, tags_bytes *bytes);

/* Puts a leaf, or with NULL `data` removes it if it is there. */
int txn_put(struct txn *txn, tags_id source, tags_label label, tags_bytes bytes);

/*
 * Calls `visit` for each edge of a source from `cursor` on, until one returns other than 0. Bytes
 * that a visit gets do not outlast it; nor, in a reading txn, do any from before.
 */
int txn_each_edge(struct txn *txn, tags_id source, tags_cursor cursor,
                  int (*visit)(void *context, const tags_edge *edge), void *context);

/* Whether a file was deleted, with the secure bit, from the store that this is an old copy of. */
bool txn_is_erased(struct txn *txn, tags_id snode);

/* The errno value for a status. Keeps libtags' message for fs_message. */
int error_from(tags_status status);

/* Sets fs_message, and returns EIO. */
int error_saying(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define TRY(call)                                                                                  \
    do {                                                                                           \
        int try_error = (call);                                                                    \
        if (try_error != 0) {                                                                      \
            return try_error;                                                                      \
        }                                                                                          \
    } while (0)

#define TRY_TAGS(call) TRY(error_from(call))

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

#endif
