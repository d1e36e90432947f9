#include "principal.h"

#include "../audit/log.h"
#include "../crypto.h"
#include "../leaf.h"
#include "../names.h"
#include "../office/office.h"
#include "../text.h"
#include "gate.h"
#include "revocation.h"

#include <inttypes.h>
#include <openssl/crypto.h>
#include <stdlib.h>

enum {
    ALL_OPERATIONS = TAGKV_MAY_READ | TAGKV_MAY_WRITE | TAGKV_MAY_MANAGE | TAGKV_MAY_AUDIT
};

tags_status principal_decode(const tags_edge *edge, struct principal *principal)
{
    const struct stored_principal *stored = edge->bytes.data;
    size_t count = (edge->bytes.size - sizeof *stored) / sizeof *stored->grants;
    bool sound = edge->magic == PRINCIPAL_MAGIC && count <= TAGKV_MAX_GRANTS;
    for (size_t i = 0; sound && i < count; i++) {
        sound = text_is_closed(stored->grants[i].purpose, TEXT_BYTES);
    }
    *principal = (struct principal){stored, count};
    return sound ? TAGS_OK : malformed("a principal");
}

tags_status principal_find(tagkv_txn *txn, const char *name, struct principal *principal)
{
    tags_edge edge;
    *principal = (struct principal){0};
    TRY(office_get_named(txn, PRINCIPAL_PREFIX, name, &edge));
    return edge.found ? principal_decode(&edge, principal) : TAGS_OK;
}

tags_status principal_store(tagkv_txn *txn, const char *name, struct principal principal)
{
    const struct stored_principal *stored = principal.stored;
    tags_bytes bytes = {stored, sizeof *stored + principal.count * sizeof *stored->grants};
    return office_put_named(txn, PRINCIPAL_PREFIX, name, PRINCIPAL_MAGIC,
                            stored != NULL ? &bytes : NULL);
}

void principal_clear_secret(struct stored_principal *stored)
{
    stored->has_secret = false;
    memset(stored->digest, 0, sizeof stored->digest);
}

static tags_status no_such_principal(void)
{
    return tags_fail(TAGS_NOT_FOUND, "no such principal");
}

/* ---- Changes ---- */

/* A copy with room for one more grant. */
struct editing {
    tagkv_txn *txn;
    const char *name;
    struct stored_principal *stored;
    size_t count;
    bool is_new;
    bool removed;
};

typedef tags_status editor(struct editing *editing, const void *argument);

/* Grants for namespaces that have been destroyed are left behind. */
static tags_status copy(struct editing *editing, struct principal old)
{
    struct stored_principal *made =
        calloc(1, sizeof *made + (old.count + 1) * sizeof *made->grants);
    if (made == NULL) {
        return out_of_memory();
    }
    editing->stored = made;
    editing->is_new = old.stored == NULL;
    if (editing->is_new) {
        TRY(random_fill(&made->identity, sizeof made->identity));
        made->identity |= 1;
        return TAGS_OK;
    }
    *made = *old.stored;
    for (size_t i = 0; i < old.count; i++) {
        tags_info info;
        tags_id ns = tags_unpack_snode(old.stored->grants[i].ns);
        tags_status status = catalog_usage(editing->txn, ns, &info);
        TRY(status == TAGS_BAD_ID ? TAGS_OK : status);
        made->grants[editing->count] = old.stored->grants[i];
        editing->count += status == TAGS_OK;
    }
    return TAGS_OK;
}

static tags_status edit_in(struct editing *editing, editor *change, const void *argument)
{
    struct principal old;
    TRY(principal_find(editing->txn, editing->name, &old));
    TRY(copy(editing, old));
    TRY(change(editing, argument));
    struct principal made = {editing->removed ? NULL : editing->stored, editing->count};
    TRY(revocations_note(editing->txn, old, made));
    return principal_store(editing->txn, editing->name, made);
}

static tags_status edit(tagkv *owner, const char *name, editor *change, const void *argument)
{
    tagkv_txn txn;
    struct editing editing = {.txn = &txn, .name = name};
    TRY(require_owner(owner));
    TRY(text_check(name, "principal"));
    TRY(tagkv_begin(owner, &txn));
    tags_status status = txn_finish(&txn, edit_in(&editing, change, argument));
    free(editing.stored);
    actors_revoke(owner->shared, name);
    return status;
}

/* `ns` may be no_id(), and `purpose` NULL, for all. Returns whether it removed any. */
static bool remove_grants(struct editing *editing, tags_id ns, const char *purpose)
{
    struct stored_grant *grants = editing->stored->grants;
    size_t before = editing->count;
    editing->count = 0;
    for (size_t i = 0; i < before; i++) {
        if ((is_id(ns) && grants[i].ns != tags_pack_snode(ns)) ||
            (purpose != NULL && !text_same(grants[i].purpose, purpose))) {
            grants[editing->count++] = grants[i];
        }
    }
    return editing->count < before;
}

static tags_status check_grant(const char *principal, const tagkv_grant *grant)
{
    if (strcmp(principal, TAGKV_OWNER) == 0) {
        return tags_fail(TAGS_INVALID, "the owner may do everything, and takes no grants");
    }
    if (grant->operations == 0 || (grant->operations & ~(unsigned)ALL_OPERATIONS) != 0) {
        return tags_fail(TAGS_INVALID, "a grant must name operations, and only known ones");
    }
    if (grant->until_ms != 0 && grant->until_ms <= grant->from_ms) {
        return tags_fail(TAGS_INVALID, "the grant ends before it begins");
    }
    if (grant->purpose != NULL && (grant->operations & (TAGKV_MAY_MANAGE | TAGKV_MAY_AUDIT)) != 0) {
        return tags_fail(TAGS_INVALID, "only reading and writing can be limited to a purpose");
    }
    return grant->purpose != NULL ? text_check(grant->purpose, "purpose") : TAGS_OK;
}

static tags_status add_grant(struct editing *editing, const void *argument)
{
    const tagkv_grant *grant = argument;
    const char *purpose = grant->purpose != NULL ? grant->purpose : "";
    unsigned may = grant->operations;
    tags_id ns = no_id();
    TRY(check_grant(editing->name, grant));
    TRY(catalog_find(editing->txn, grant->ns, &ns));
    remove_grants(editing, ns, purpose);
    if (editing->count == TAGKV_MAX_GRANTS) {
        return tags_fail(TAGS_LIMIT, "a principal has at most %d grants", TAGKV_MAX_GRANTS);
    }
    struct stored_grant *made = &editing->stored->grants[editing->count++];
    *made = (struct stored_grant){tags_pack_snode(ns), grant->from_ms, grant->until_ms, may, ""};
    stpncpy(made->purpose, purpose, TAGKV_MAX_TEXT);
    return audit_rule(
        editing->txn, ns, "%s may%s%s%s%s%s%s, from %" PRIu64 " until %" PRIu64, editing->name,
        may & TAGKV_MAY_READ ? " read" : "", may & TAGKV_MAY_WRITE ? " write" : "",
        may & TAGKV_MAY_MANAGE ? " manage" : "", may & TAGKV_MAY_AUDIT ? " audit" : "",
        purpose[0] != '\0' ? " for " : "", purpose, grant->from_ms, grant->until_ms);
}

tags_status tagkv_add_grant(tagkv *owner, const char *principal, const tagkv_grant *grant)
{
    return edit(owner, principal, add_grant, grant);
}

static tags_status revoke_grants(struct editing *editing, const void *argument)
{
    const tagkv_grant *which = argument;
    tags_id ns = no_id();
    TRY(editing->is_new ? no_such_principal() : TAGS_OK);
    TRY(which->ns.data != NULL ? catalog_find(editing->txn, which->ns, &ns) : TAGS_OK);
    if (!remove_grants(editing, ns, which->purpose)) {
        return tags_fail(TAGS_NOT_FOUND, "the principal has no such grant");
    }
    return audit_rule(editing->txn, ns, "revoked the grants of %s%s%s", editing->name,
                      which->purpose != NULL ? " for " : "",
                      which->purpose != NULL ? which->purpose : "");
}

tags_status tagkv_revoke(tagkv *owner, const char *principal, tags_bytes ns, const char *purpose)
{
    TRY(purpose != NULL ? text_check(purpose, "purpose") : TAGS_OK);
    return edit(owner, principal, revoke_grants, &(tagkv_grant){.ns = ns, .purpose = purpose});
}

static tags_status remove_principal(struct editing *editing, const void *argument)
{
    (void)argument;
    editing->removed = true;
    return editing->is_new ? no_such_principal()
                           : audit_rule(editing->txn, no_id(), "removed %s", editing->name);
}

tags_status tagkv_remove_principal(tagkv *owner, const char *principal)
{
    return edit(owner, principal, remove_principal, NULL);
}

/* ---- Secrets ---- */

static tags_status match_secret(const struct stored_principal *stored, tags_bytes secret, bool *has)
{
    uint8_t digest[MAC_BYTES];
    TRY(keyed_digest(stored->salt, secret, digest));
    *has = CRYPTO_memcmp(digest, stored->digest, MAC_BYTES) == 0 && stored->has_secret;
    return TAGS_OK;
}

static tags_status set_secret(struct editing *editing, const void *argument)
{
    const tags_bytes *secret = argument;
    struct stored_principal *stored = editing->stored;
    if (secret->data == NULL) {
        principal_clear_secret(stored);
        return editing->is_new
                   ? no_such_principal()
                   : audit_rule(editing->txn, no_id(), "removed the secret of %s", editing->name);
    }
    if (secret->size < TAGKV_LEAST_SECRET) {
        return tags_fail(TAGS_INVALID, "a secret has at least %d bytes", TAGKV_LEAST_SECRET);
    }
    bool is_same = false; /* to set it again revokes nothing */
    TRY(match_secret(stored, *secret, &is_same));
    TRY(is_same ? TAGS_OK : random_fill(stored->salt, sizeof stored->salt));
    TRY(keyed_digest(stored->salt, *secret, stored->digest));
    stored->has_secret = true;
    return audit_rule(editing->txn, no_id(), "set the secret of %s", editing->name);
}

tags_status tagkv_set_secret(tagkv *owner, const char *principal, tags_bytes secret)
{
    return edit(owner, principal, set_secret, &secret);
}

/* It does the same work for a name that is not known. */
static tags_status try_secret(tagkv_txn *txn, const char *name, tags_bytes secret, bool *known)
{
    static const struct stored_principal nobody = {0};
    struct principal found = {0};
    bool is_right = false;
    TRY(text_check(name, "principal") == TAGS_OK ? principal_find(txn, name, &found) : TAGS_OK);
    *known = found.stored != NULL;
    TRY(match_secret(*known ? found.stored : &nobody, secret, &is_right));
    return is_right ? TAGS_OK : tags_fail(TAGS_DENIED, "the principal or the secret is wrong");
}

tags_status tagkv_authenticate(tagkv *owner, const char *principal, tags_bytes secret)
{
    tagkv_txn txn;
    bool known = false;
    TRY(require_owner(owner));
    TRY(tagkv_begin_read(owner, &txn));
    tags_status verdict = txn_finish(&txn, try_secret(&txn, principal, secret, &known));
    /* What was typed for a name that is none may well be a secret. */
    struct lone_event login = {TAGKV_ACT_LOGIN, .principal = known ? principal : "(unknown)"};
    return audit_alone(owner, login, verdict);
}

/* ---- Listing ---- */

struct listing {
    struct names names;
    tagkv_grant_visitor *visit;
    void *context;
};

static tags_status list_one(const char *name, const tags_edge *edge, void *context)
{
    const struct listing *listing = context;
    struct principal principal;
    bool has_grants = false;
    TRY(principal_decode(edge, &principal));
    bool has_secret = principal.stored->has_secret != 0;
    for (size_t i = 0; i < principal.count; i++) {
        const struct stored_grant *stored = &principal.stored->grants[i];
        tagkv_grant grant = {names_find(&listing->names, stored->ns), (unsigned)stored->operations,
                             stored->purpose[0] != '\0' ? stored->purpose : NULL, stored->from_ms,
                             stored->until_ms};
        if (grant.ns.data != NULL) {
            has_grants = true;
            TRY(listing->visit(listing->context, name, has_secret, &grant));
        }
    }
    return has_grants ? TAGS_OK : listing->visit(listing->context, name, has_secret, NULL);
}

static tags_status list(tagkv_txn *txn, const char *name, struct listing *listing)
{
    TRY(names_load(txn, &listing->names));
    if (name == NULL) {
        return office_each_named(txn, PRINCIPAL_PREFIX, list_one, listing);
    }
    tags_edge edge;
    TRY(text_check(name, "principal"));
    TRY(office_get_named(txn, PRINCIPAL_PREFIX, name, &edge));
    return edge.found ? list_one(name, &edge, listing) : no_such_principal();
}

tags_status tagkv_list_grants(tagkv *owner, const char *principal, tagkv_grant_visitor *visit,
                              void *context)
{
    struct listing listing = {.visit = visit, .context = context};
    tagkv_txn txn;
    TRY(require_owner(owner));
    TRY(tagkv_begin_read(owner, &txn));
    tags_status status = list(&txn, principal, &listing);
    names_free(&listing.names);
    return txn_finish(&txn, status);
}
