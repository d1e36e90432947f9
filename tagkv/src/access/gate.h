/*
 * Whether a handle may do a thing. A principal's handle holds each of their grants for its
 * namespace as a libtags session, and every call presents one. Revoking closes the sessions; the
 * next call then opens new ones from the latest grants, whatever version its transaction reads.
 */
#ifndef TAGKV_ACCESS_GATE_H
#define TAGKV_ACCESS_GATE_H

#include "../layout.h"
#include "../transaction.h"

struct permit {
    bool bound;   /* to records that have the transaction's purpose */
    bool manages; /* may change subjects and terms */
};

tags_status gate_ask(tagkv_txn *txn, unsigned operations, tagkv_action action,
                     struct permit *permit);

/* Any one of `operations` will do. A refusal is logged as one of `action`. */
static inline tags_status gate_pass(tagkv_txn *txn, unsigned operations, tagkv_action action,
                                    struct permit *permit)
{
    *permit = (struct permit){.manages = true};
    if (!txn_is_writing(txn)) {
        origin_of(txn)->time_ms = 0; /* a snapshot looks at the clock again for each call */
    }
    return txn->db->actor == NULL ? TAGS_OK : gate_ask(txn, operations, action, permit);
}

tags_status require_owner(tagkv *db);

const char *principal_of(const tagkv *db);

/* Makes a new handle act as a principal. TAGS_DENIED if they have no grant for its namespace. */
tags_status actor_attach(tagkv *handle, const char *principal);

/* Accepts a handle that has no actor. */
void actor_detach(tagkv *handle);

/* Closes the sessions of a principal's handles, or with NULL of all, once their grants are
 * committed. */
void actors_revoke(struct shared *shared, const char *principal);

#endif
