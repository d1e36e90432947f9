#include "model/txn.h"

#include <stdarg.h>
#include <stdio.h>

#define EDGES_PER_CALL 32

static _Thread_local char message[512];

const char *fs_message(void)
{
    return message;
}

int error_saying(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return EIO;
}

int error_from(tags_status status)
{
    if (status == TAGS_OK) {
        return 0;
    }
    error_saying("%s", tags_message());
    switch (status) {
    case TAGS_BAD_ID:
        return ESTALE;
    case TAGS_ERASED:
        return ENOENT;
    case TAGS_FULL:
    case TAGS_LIMIT:
        return ENOSPC;
    case TAGS_NO_MEMORY:
        return ENOMEM;
    default:
        return EIO;
    }
}

int txn_get(struct txn *txn, tags_id source, tags_label label, tags_bytes *bytes)
{
    tags_edge edge = {.label = label};
    TRY_TAGS(tags_follow(txn->group, source, &edge, 1));
    *bytes = edge.bytes;
    return 0;
}

int txn_put(struct txn *txn, tags_id source, tags_label label, tags_bytes bytes)
{
    tags_change change = {.label = label, .remove = bytes.data == NULL, .bytes = bytes};
    return error_from(tags_apply(txn->group, source, &change, 1));
}

bool txn_is_erased(struct txn *txn, tags_id snode)
{
    tags_info info;
    return tags_get_info(txn->group, snode, &info) == TAGS_OK && info.erased;
}

static int visit_edges(struct txn *txn, tags_id source, tags_cursor cursor,
                       int (*visit)(void *context, const tags_edge *edge), void *context)
{
    while (!cursor.done) {
        tags_edge edges[EDGES_PER_CALL];
        size_t count = 0;
        TRY_TAGS(
            tags_list_edges(txn->group, source, &cursor, false, edges, EDGES_PER_CALL, &count));
        for (size_t i = 0; i < count; i++) {
            TRY(visit(context, &edges[i]));
        }
        tags_release(txn->group);
    }
    return 0;
}

static int end_group(tags_group *group, int error)
{
    if (error != 0) {
        tags_abort(group);
        return error;
    }
    return error_from(tags_commit(group));
}

/* A nested group releases only its own bytes, and so spares the tail of a file being edited. */
int txn_each_edge(struct txn *txn, tags_id source, tags_cursor cursor,
                  int (*visit)(void *context, const tags_edge *edge), void *context)
{
    tags_group *outer = txn->group;
    tags_group *inner = NULL;
    if (txn->kind == TXN_READ) {
        return visit_edges(txn, source, cursor, visit, context);
    }
    TRY_TAGS(tags_begin_nested(outer, &inner));
    txn->group = inner;
    int error = end_group(inner, visit_edges(txn, source, cursor, visit, context));
    txn->group = outer;
    return error;
}

/* Adds one piece to the reserve, or gives one up. */
static int step_reserve(struct fs *fs, bool add)
{
    static char filler[RESERVE_PIECE_BYTES]; /* not const, to keep it out of the binary */
    struct txn txn = {.fs = fs};
    unsigned piece = add ? fs->reserve : fs->reserve - 1;
    TRY_TAGS(tags_begin(fs->store, &txn.group));
    int error = txn_put(&txn, fs->anchor, txn_numbered(&txn, EDGE_RESERVE, piece),
                        (tags_bytes){add ? filler : NULL, sizeof filler});
    TRY(end_group(txn.group, error));
    fs->reserve = add ? piece + 1 : piece;
    return 0;
}

static unsigned reserve_floor(enum txn_kind kind)
{
    return kind == TXN_GROW ? RESERVE_PIECES : kind == TXN_REWRITE ? RESERVE_PIECES / 2 : 0;
}

static int begin(struct txn *txn)
{
    struct fs *fs = txn->fs;
    if (txn->kind == TXN_READ) {
        return error_from(tags_begin_read(fs->store, &txn->group));
    }
    if (fs->options.read_only) {
        return EROFS;
    }
    while (fs->reserve < reserve_floor(txn->kind)) {
        TRY(step_reserve(fs, true));
    }
    clock_gettime(CLOCK_REALTIME, &txn->now);
    return error_from(tags_begin(fs->store, &txn->group));
}

/* Deleted space comes back only with a sync. If that is not enough, the reserve is next. */
static bool make_room(struct txn *txn)
{
    struct fs *fs = txn->fs;
    if (txn->error != ENOSPC || txn->kind == TXN_READ) {
        return false;
    }
    if (txn->synced && (fs->reserve <= reserve_floor(txn->kind) || step_reserve(fs, false) != 0)) {
        return false;
    }
    txn->synced = true;
    return fs_sync(fs) == 0;
}

bool txn_next(struct txn *txn)
{
    if (txn->group != NULL) {
        txn->error = end_group(txn->group, txn->error);
        txn->group = NULL;
        if (!make_room(txn)) {
            return false;
        }
    }
    do {
        txn->error = begin(txn);
    } while (make_room(txn));
    return txn->error == 0;
}

int fs_sync(struct fs *fs)
{
    tags_status status = fs->options.read_only ? TAGS_OK : TAGS_PENDING;
    while (status == TAGS_PENDING) { /* no reader here outlasts one call */
        status = tags_sync(fs->store);
        tags_stats stats;
        if (status == TAGS_PENDING && tags_get_stats(fs->store, &stats) == TAGS_OK &&
            stats.keyring_owner != NULL) {
            return 0; /* a copy spares the keys of files that its original may still have */
        }
    }
    return error_from(status);
}
