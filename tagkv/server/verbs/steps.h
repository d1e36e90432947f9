/* Long work on a namespace, done in steps so that it keeps neither writers nor erasure waiting. */
#ifndef TAGKV_SERVER_STEPS_H
#define TAGKV_SERVER_STEPS_H

#include "verbs/call.h"

/* Does a bounded amount of the work. */
typedef tags_status work_step(call *asked, tagkv_txn *txn, void *context);

/*
 * Takes steps until *done. In a job they have short transactions on `handle`, which write if the
 * verb has VERB_CHANGES. Inside EXEC they share its transaction, and its time limit.
 */
tags_status steps_run(call *asked, tagkv *handle, work_step *step, void *context, const bool *done);

#endif
