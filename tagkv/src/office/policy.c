/* tagkv_get_policy and tagkv_set_policy. */
#include "../access/gate.h"
#include "../audit/chain.h"
#include "../audit/log.h"
#include "../keeper.h"
#include "../records/rules.h"
#include "../text.h"
#include "ledger.h"

#include <inttypes.h>

static tags_status get(tagkv_txn *txn, tagkv_policy *out)
{
    struct policy policy;
    TRY(office_policy(txn, &policy));
    *out = (tagkv_policy){.audit = policy.audit, .retention_ms = policy.retention_ms};
    stpncpy(out->region, policy.region, TAGKV_MAX_TEXT);
    ledger_path(txn->db->shared->path, &policy, out->ledger);
    return TAGS_OK;
}

tags_status tagkv_get_policy(tagkv *db, tagkv_policy *policy)
{
    tagkv_txn txn;
    TRY(tagkv_begin_read(db, &txn));
    return txn_finish(&txn, get(&txn, policy));
}

static tags_status check(const tagkv_policy *policy)
{
    if ((unsigned)policy->audit > TAGKV_STRICT) {
        return tags_fail(TAGS_INVALID, "the mode of auditing is not a known one");
    }
    if (memchr(policy->ledger, '\0', sizeof policy->ledger) == NULL) {
        return tags_fail(TAGS_LIMIT, "the ledger's path is too long");
    }
    return policy->region[0] != '\0' ? text_check(policy->region, "region") : TAGS_OK;
}

/* Gives the path to store: "" for the default, which must follow the store where that goes. */
static tags_status move_ledger(tagkv_txn *txn, const struct policy *old, const char *wanted,
                               char *chosen)
{
    const char *store = txn->db->shared->path;
    char from[PATH_BYTES];
    char usual[PATH_BYTES];
    ledger_path(store, old, from);
    ledger_path(store, &(struct policy){.ledger = ""}, usual);
    TRY(absolute_path(wanted[0] != '\0' ? wanted : usual, chosen));
    TRY(strcmp(from, chosen) != 0 ? ledger_copy(txn, from, chosen) : TAGS_OK);
    if (strcmp(chosen, usual) == 0) {
        chosen[0] = '\0';
    }
    return TAGS_OK;
}

static tags_status set(tagkv_txn *txn, const tagkv_policy *policy)
{
    static const char *const modes[] = {"off", "batched", "strict"};
    struct stored_policy stored = {policy->audit, policy->retention_ms, ""};
    struct policy old;
    char ledger[PATH_BYTES];
    stored.retention_ms =
        stored.retention_ms != 0 ? stored.retention_ms : TAGKV_DEFAULT_RETENTION_MS;
    stpncpy(stored.region, policy->region, TAGKV_MAX_TEXT);
    TRY(office_policy(txn, &old));
    if (old.audit != TAGKV_UNAUDITED && policy->audit == TAGKV_UNAUDITED) {
        return tags_fail(TAGS_DENIED, "auditing cannot be turned off");
    }
    TRY(store_allows_region(txn, policy->region));
    TRY(move_ledger(txn, &old, policy->ledger, ledger));
    TRY(office_put(txn, OFFICE_POLICY, POLICY_MAGIC, (tags_bytes){&stored, sizeof stored}, ledger));
    if (policy->audit == TAGKV_UNAUDITED) {
        return TAGS_OK;
    }
    TRY(old.audit == TAGKV_UNAUDITED ? chain_create(txn) : TAGS_OK);
    atomic_store(&txn->db->shared->audit, policy->audit); /* before any other writer's turn */
    TRY(keeper_advance(txn->db, 0));
    return audit_rule(txn, no_id(), "audit %s, kept for %" PRIu64 " ms; region %s",
                      modes[policy->audit], stored.retention_ms,
                      stored.region[0] != '\0' ? stored.region : "unknown");
}

tags_status tagkv_set_policy(tagkv *owner, const tagkv_policy *policy)
{
    tagkv_txn txn;
    TRY(require_owner(owner));
    TRY(check(policy));
    TRY(tagkv_begin(owner, &txn));
    tagkv_audit_mode before = atomic_load(&owner->shared->audit);
    tags_status status = txn_finish(&txn, set(&txn, policy));
    if (status == TAGS_OK) {
        status = audit_flush(owner); /* the policy holds now, even if events must wait for room */
        return status == TAGS_FULL || status == TAGS_NO_MEMORY ? TAGS_OK : status;
    }
    atomic_store(&owner->shared->audit, before);
    return audit_alone(owner, (struct lone_event){TAGKV_ACT_RULE, .detail = "policy"}, status);
}
