/* The destruction of namespaces. */
#ifndef TAGKV_DESTROY_H
#define TAGKV_DESTROY_H

#include "catalog.h"

/* Deletes a namespace's name, and shuts every handle out of it. */
tags_status destroy_begin(tagkv_txn *txn, tags_bytes name, tags_id ns);

/* Deletes a namespace that has been shut, in many transactions. Threads may share the work. */
tags_status destroy_contents(tagkv *db, tags_id ns);

/* Completes every destruction that has begun. It costs nothing if there is none. */
tags_status destroy_finish(tagkv *db);

/* At open: sets a thread to complete what an earlier writer left, if it left anything. */
tags_status destroy_resume(tagkv *owner);

/* At close: waits for that thread. The caller must not have the writer's turn. */
void destroy_stop(tagkv *owner);

#endif
