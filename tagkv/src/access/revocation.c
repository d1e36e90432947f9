#include "revocation.h"

#include "../audit/log.h"
#include "../leaf.h"
#include "../office/outbox.h"
#include "../text.h"

#include <stdlib.h>

static struct revoked whole(const struct stored_principal *stored)
{
    return (struct revoked){.kind = REVOKED_PRINCIPAL, .identity = stored->identity};
}

/* The salt tells this secret from those before and after it. */
static struct revoked secret_of(const struct stored_principal *stored)
{
    struct revoked what = {.kind = REVOKED_SECRET, .identity = stored->identity};
    memcpy(what.detail, stored->salt, sizeof stored->salt);
    return what;
}

/* A copy may have an earlier grant for that namespace and purpose, which must go as well. */
static struct revoked grant_of(const struct stored_principal *stored, size_t index)
{
    const struct stored_grant *grant = &stored->grants[index];
    struct revoked what = {.kind = REVOKED_GRANT, .identity = stored->identity, .ns = grant->ns};
    text_fold(grant->purpose, what.detail);
    return what;
}

/* ---- Noting ---- */

static tags_status note(tagkv_txn *txn, struct revoked what)
{
    struct notice notice;
    TRY(notice_of_bytes(txn, (tags_bytes){&what, sizeof what}, &notice));
    return outbox_add(txn, &notice);
}

static bool covers(const struct stored_grant *wide, const struct stored_grant *narrow)
{
    return wide->ns == narrow->ns && text_same(wide->purpose, narrow->purpose) &&
           (narrow->operations & ~wide->operations) == 0 && wide->from_ms <= narrow->from_ms &&
           (wide->until_ms == 0 || (narrow->until_ms != 0 && narrow->until_ms <= wide->until_ms));
}

static bool keeps(struct principal after, const struct stored_grant *grant)
{
    for (size_t i = 0; i < after.count; i++) {
        if (covers(&after.stored->grants[i], grant)) {
            return true;
        }
    }
    return false;
}

tags_status revocations_note(tagkv_txn *txn, struct principal before, struct principal after)
{
    const struct stored_principal *old = before.stored;
    TRY(office_secrets(txn, true, &(const struct secrets *){NULL})); /* a copy needs the key */
    if (old == NULL) {
        return TAGS_OK;
    }
    if (after.stored == NULL) {
        return note(txn, whole(old));
    }
    if (old->has_secret && memcmp(old->digest, after.stored->digest, MAC_BYTES) != 0) {
        TRY(note(txn, secret_of(old)));
    }
    for (size_t i = 0; i < before.count; i++) {
        TRY(keeps(after, &old->grants[i]) ? TAGS_OK : note(txn, grant_of(old, i)));
    }
    return TAGS_OK;
}

/* ---- Applying ---- */

struct review {
    tagkv_txn *txn;
    const struct arrears *arrears;
    uint64_t count;
};

static tags_status ask(struct review *review, struct revoked what, bool *is_revoked)
{
    struct notice notice;
    TRY(notice_of_bytes(review->txn, (tags_bytes){&what, sizeof what}, &notice));
    *is_revoked = arrears_latest(review->arrears, notice.stored.hash) != 0;
    review->count += *is_revoked;
    return TAGS_OK;
}

/* `made` has room for all of `old`. */
static tags_status strip(struct review *review, const char *name, struct principal old,
                         struct stored_principal *made)
{
    uint64_t counted = review->count;
    bool is_revoked = false;
    size_t kept = 0;
    *made = *old.stored;
    TRY(made->has_secret ? ask(review, secret_of(old.stored), &is_revoked) : TAGS_OK);
    if (is_revoked) {
        principal_clear_secret(made);
    }
    for (size_t i = 0; i < old.count; i++) {
        TRY(ask(review, grant_of(old.stored, i), &is_revoked));
        made->grants[kept] = old.stored->grants[i];
        kept += !is_revoked;
    }
    if (review->count == counted) {
        return TAGS_OK;
    }
    TRY(principal_store(review->txn, name, (struct principal){made, kept}));
    return audit_rule(review->txn, no_id(), "revoked from %s what the ledger says they lost", name);
}

static tags_status review_one(const char *name, const tags_edge *edge, void *context)
{
    struct review *review = context;
    struct principal old;
    bool is_revoked = false;
    TRY(principal_decode(edge, &old));
    TRY(ask(review, whole(old.stored), &is_revoked));
    if (is_revoked) {
        TRY(principal_store(review->txn, name, (struct principal){0}));
        return audit_rule(review->txn, no_id(), "removed %s, as the ledger says", name);
    }
    struct stored_principal *made = malloc(edge->bytes.size);
    tags_status status = made != NULL ? strip(review, name, old, made) : out_of_memory();
    free(made);
    return status;
}

tags_status revocations_apply(tagkv_txn *txn, const struct arrears *arrears, uint64_t *count)
{
    struct review review = {txn, arrears, 0};
    TRY(office_each_named(txn, PRINCIPAL_PREFIX, review_one, &review));
    *count += review.count;
    return TAGS_OK;
}
