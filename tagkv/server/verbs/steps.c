#include "verbs/steps.h"

#include "job.h"

enum {
    WRITING_US = 2000,
    READING_US = 50000
};

static tags_status step_until(call *asked, tagkv_txn *txn, uint64_t until_us, work_step *step,
                              void *context, const bool *done)
{
    do {
        TRY(step(asked, txn, context));
        TRY(asked->out->status);
        TRY(call_check_time(asked));
        tagkv_txn_release(txn);
    } while (!*done && monotonic_us() < until_us);
    return TAGS_OK;
}

tags_status steps_run(call *asked, tagkv *handle, work_step *step, void *context, const bool *done)
{
    if (asked->txn != NULL) {
        return step_until(asked, asked->txn, UINT64_MAX, step, context, done);
    }
    bool writes = (asked->verb->flags & VERB_CHANGES) != 0;
    uint64_t span_us = writes ? WRITING_US : READING_US;
    while (!*done) {
        tagkv_txn txn;
        TRY(writes ? tagkv_begin(handle, &txn) : tagkv_begin_read(handle, &txn));
        tags_status status = tagkv_txn_set_purpose(&txn, asked->purpose);
        if (status == TAGS_OK) {
            status = step_until(asked, &txn, monotonic_us() + span_us, step, context, done);
        }
        if (status != TAGS_OK) {
            tagkv_abort(&txn);
            return status;
        }
        TRY(tagkv_commit(&txn));
        if (writes && !*done) {
            job_pause();
        }
    }
    return TAGS_OK;
}
