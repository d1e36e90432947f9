/* An open store, and a transaction that can move from one of its namespaces to another. */
#ifndef TAGKV_CLI_WORKSPACE_H
#define TAGKV_CLI_WORKSPACE_H

#include "buffer.h"
#include "output.h"
#include "store.h"

/* Zeroed but for `call` and `purpose`, it is closed. It must not move while open. Every failure
 * is reported. */
typedef struct workspace {
    const invocation *call;
    const char *purpose; /* of all that is done in a namespace, or NULL */
    tagkv *owner;        /* NULL while closed */
    store_access access;
    bool has_changes; /* were committed since it was opened */
    tagkv_txn origin;
    buffer tenants; /* handles, which cannot be closed before the transaction ends */

    /* The namespace that was entered last, and the transaction's view of it. */
    tagkv *db;
    tagkv_txn txn;
    uint64_t unordered; /* keys that workspace_read_in_order could not get into the index */
} workspace;

/* Opens the store, unless it is open for that kind of access. */
bool workspace_open(workspace *work, store_access access);

/* The same, and begins a transaction. */
bool workspace_begin(workspace *work, store_access access);

/* Acts there as the principal of --as. Only the owner can `create` a namespace. */
bool workspace_enter(workspace *work, tags_bytes name, bool create);

/* Begins a snapshot and enters a namespace. */
bool workspace_read(workspace *work, tags_bytes name);

/* The same for a cursor. A read-only handle cannot store the index, so a writer first tries to. */
bool workspace_read_in_order(workspace *work, tags_bytes name);

/* Commits, or aborts. Returns whether it committed. */
bool workspace_end(workspace *work, bool commit);

/* Flushes between transactions, and lets go of the store before a write that blocks. */
bool workspace_rest(workspace *work, output *out);

/* Aborts any transaction. A store that was created, and has had no commit, is removed. */
bool workspace_close(workspace *work);

#endif
