#include "reconcile.h"

#include "../access/gate.h"
#include "../access/revocation.h"
#include "../keeper.h"
#include "../records/erase.h"
#include "../records/objection.h"
#include "ledger.h"
#include "outbox.h"

#include <stdlib.h>

static tags_status read_arrears(tagkv_txn *txn, struct arrears *arrears)
{
    struct policy policy;
    char path[PATH_BYTES];
    TRY(office_policy(txn, &policy));
    ledger_path(txn->db->shared->path, &policy, path);
    return ledger_read(txn, path, arrears);
}

bool reconcile_is_behind(tagkv *owner)
{
    struct arrears arrears = {0};
    tagkv_txn txn;
    bool behind = tagkv_begin_read(owner, &txn) == TAGS_OK &&
                  read_arrears(&txn, &arrears) == TAGS_OK && arrears.count > 0;
    tagkv_abort(&txn);
    arrears_free(&arrears);
    return behind;
}

/*
 * A notice that is in the outbox too was posted just before a crash or a backup. The store has had
 * that one, and to apply it again would take away a grant that was given in its place. Each attempt
 * to post it may have left an entry, and sorting has put those together.
 */
static tags_status leave_out_own(tagkv_txn *txn, struct arrears *arrears)
{
    tags_status status = TAGS_OK;
    size_t kept = 0;
    bool is_own = false;
    for (size_t i = 0; i < arrears->count; i++) {
        const uint8_t *hash = arrears->entries[i].hash;
        if (status == TAGS_OK &&
            !(is_own && memcmp(hash, arrears->entries[i - 1].hash, NOTICE_HASH_BYTES) == 0)) {
            status = outbox_take(txn, hash, &is_own);
        }
        if (is_own) {
            free(arrears->entries[i].objection);
        } else {
            arrears->entries[kept++] = arrears->entries[i];
        }
    }
    arrears->count = kept;
    return status;
}

/* Erasures go first, since a subject may have come back and objected after theirs. */
static tags_status catch_up(tagkv_txn *txn, struct arrears *arrears, tagkv_restored *counts)
{
    TRY(read_arrears(txn, arrears));
    if (arrears->count == 0) {
        return TAGS_OK;
    }
    TRY(leave_out_own(txn, arrears));
    TRY(erasures_apply(txn, arrears, &counts->erasures));
    TRY(objections_apply(txn, arrears, &counts->objections));
    TRY(revocations_apply(txn, arrears, &counts->revocations));
    return ledger_set_applied(txn, arrears->last);
}

tags_status reconcile_store(tagkv *owner, tagkv_restored *counts)
{
    struct arrears arrears = {0};
    tagkv_txn txn;
    TRY(txn_begin_with(owner, tags_begin, &txn));
    tags_status status = txn_finish(&txn, catch_up(&txn, &arrears, counts));
    arrears_free(&arrears);
    actors_revoke(owner->shared, NULL);
    return status != TAGS_OK ? status : erase_finish(owner);
}

/* Nothing depends on it yet, so a failure is left for the first entry to meet. */
static tags_status make_ahead(tagkv_txn *txn)
{
    const char *path = NULL;
    uint64_t applied = 0;
    tagkv_txn attempt;
    TRY(office_has_secrets(txn, &txn->db->shared->wants_ledger)); /* not if that was aborted */
    TRY(ledger_state(txn, &applied, &path));
    if (txn->db->shared->wants_ledger && path[0] == '\0') {
        TRY(tagkv_txn_nest(txn, &attempt));
        (void)txn_finish(&attempt, ledger_append(&attempt, NULL, &applied, &(bool){false}));
    }
    return TAGS_OK;
}

static tags_status post(tagkv_txn *txn, bool *behind)
{
    uint64_t count = 0;
    TRY(outbox_count(txn, &count));
    if (!ledger_has_place(txn)) {
        return TAGS_OK;
    }
    return count > 0 ? ledger_append(txn, NULL, &(uint64_t){0}, behind) : make_ahead(txn);
}

tags_status reconcile_ledger(tagkv *owner)
{
    tagkv_txn txn;
    bool behind = false;
    TRY(keeper_begin(owner, &txn));
    TRY(txn_finish(&txn, post(&txn, &behind)));
    return behind ? reconcile_store(owner, &(tagkv_restored){0}) : TAGS_OK;
}
