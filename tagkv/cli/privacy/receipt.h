/* What an erasure has reached, and what it has not. */
#ifndef TAGKV_CLI_PRIVACY_RECEIPT_H
#define TAGKV_CLI_PRIVACY_RECEIPT_H

#include "printer.h"

typedef struct erasure {
    const char *store;
    const tagkv_query *query;
    tagkv_receipt total;  /* of all its namespaces, with the latest time and ledger entry */
    buffer namespaces;    /* their names, with commas between them */
    bool was_known;       /* the subject, to one of them */
    bool is_for_tenant;   /* who is not to learn of the owner's files, or of others' erasures */
    bool left_namespaces; /* the store has others */
} erasure;

/* Whether the query erases a subject, rather than deleting records. */
static inline bool erases_subject(const tagkv_query *query)
{
    return query->subject != NULL && query->term_count == 0 && query->expires_before_ms == 0;
}

/* Adds the receipt to `to`, in STYLE_JSON or else as text. Reports a failure. */
bool receipt_write(printer *to, tagkv *owner, const erasure *done);

#endif
