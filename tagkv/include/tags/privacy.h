/*
 * tagkv's features for personal data: metadata and its index, expiry, erasure, principals, the
 * audit log and regions. Encryption is an option of tags_open. All that tagkv.h says holds here,
 * and its calls obey what is set here: a plain put keeps a record's metadata, and no read returns
 * what has expired or is refused.
 *
 * A *text* has 1 to 255 bytes, no control character, and no space at either end. Subjects and
 * principals are matched exactly; other texts without regard to ASCII case. Times are milliseconds
 * since 1970, by the system's clock.
 */
#ifndef TAGS_PRIVACY_H
#define TAGS_PRIVACY_H

#include <tags/tagkv.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define TAGKV_MAX_TEXT 255
#define TAGKV_MAX_TERMS 64    /* of a record or a query; and a subject's objections */
#define TAGKV_MAX_RULES 1024  /* of a namespace */
#define TAGKV_MAX_GRANTS 1024 /* of a principal */
#define TAGKV_NEVER UINT64_MAX
#define TAGKV_BY_DEFAULT (UINT64_MAX - 1)

/* ---- Records ---- */

typedef enum tagkv_kind {
    TAGKV_PURPOSE = 1, /* for which the record may be read */
    TAGKV_OBJECTION,   /* a purpose for which it may not */
    TAGKV_ORIGIN,
    TAGKV_RECIPIENT,
    TAGKV_DECISION, /* an automated decision that uses it */
    TAGKV_REGION    /* where it may be kept; with none, anywhere */
} tagkv_kind;

#define TAGKV_KIND_BIT(kind) (1U << (kind))

/* "purpose", "objection" and so on; NULL for what is no kind. */
const char *tagkv_kind_name(tagkv_kind kind);

/* One of the terms on which a record is held. */
typedef struct tagkv_term {
    tagkv_kind kind;
    const char *text;
} tagkv_term;

/* A key and all that is stored for it. Its pointers last until the transaction ends. */
typedef struct tagkv_record {
    tags_bytes key;
    tags_bytes value;
    const char *subject; /* or NULL */
    uint64_t expires_ms; /* or TAGKV_NEVER */
    tags_bytes terms;    /* for tagkv_next_term */
} tagkv_record;

/* Takes the first term off `terms`. False if there is none. */
bool tagkv_next_term(tags_bytes *terms, tagkv_term *term);

/* A change to a record's metadata. Zeroed, it changes none, and a new record gets none. */
typedef struct tagkv_metadata {
    const char *subject; /* NULL keeps the record's; "" takes it away */
    uint64_t expires_ms; /* 0 keeps the record's, and gives a new one TAGKV_BY_DEFAULT */
    unsigned clear;      /* the TAGKV_KIND_BIT of each kind whose terms all go first */
    const tagkv_term *remove;
    size_t remove_count;
    const tagkv_term *add;
    size_t add_count;
} tagkv_metadata;

/*
 * As tagkv_txn_write, with an item of `metadata` for each change. An expiry that has passed deletes
 * the key. TAGS_DENIED if a record may not be kept in the store's region. A refusal of any kind
 * changes nothing, and the transaction may go on.
 */
tags_status tagkv_txn_write_records(tagkv_txn *txn, tagkv_change *changes,
                                    const tagkv_metadata *metadata, size_t count);

/* The same for one put. */
tags_status tagkv_txn_put_record(tagkv_txn *txn, tags_bytes key, tags_bytes value,
                                 const tagkv_metadata *metadata);
tags_status tagkv_put_record(tagkv *db, tags_bytes key, tags_bytes value,
                             const tagkv_metadata *metadata);

/* Changes a key's metadata and keeps its value. TAGS_NOT_FOUND if the key is not there. */
tags_status tagkv_txn_amend(tagkv_txn *txn, tags_bytes key, const tagkv_metadata *metadata);

/* Moves a value and its metadata to another key, replacing all of what that had. */
tags_status tagkv_txn_rename(tagkv_txn *txn, tags_bytes key, tags_bytes new_key);

/* As tagkv_txn_get. Without `with_value`, a large value is not read and only its size is given. */
tags_status tagkv_txn_get_record(tagkv_txn *txn, tags_bytes key, bool with_value,
                                 tagkv_record *record);

/* Whether the namespace holds any metadata, or any subject: what a dump of pairs could lose. */
tags_status tagkv_txn_has_metadata(tagkv_txn *txn, bool *has);

/* The time by which `txn` judges expiry: now, but in a writing one, when it first asked. */
uint64_t tagkv_txn_time(tagkv_txn *txn);

/*
 * Sets the life of new records that name no expiry, for a purpose or (NULL) for a whole namespace;
 * 0 removes the rule. A record lives as long as the longest-lived of its purposes, and a purpose
 * without a rule takes the namespace's. Records that exist are not changed. For the owner only.
 */
tags_status tagkv_set_ttl(tagkv *owner, tags_bytes ns, const char *purpose, uint64_t ttl_ms);

/* Sets where a namespace may be kept; none for anywhere. One of them must be the store's region. */
tags_status tagkv_set_regions(tagkv *owner, tags_bytes ns, const char *const *regions,
                              size_t count);

/* A TAGKV_REGION, or a TAGKV_PURPOSE with its time to live. The namespace's own has "". */
typedef tags_status tagkv_rule_visitor(void *context, tagkv_term term, uint64_t ttl_ms);
tags_status tagkv_txn_list_rules(tagkv_txn *txn, tagkv_rule_visitor *visit, void *context);

/* ---- Searches ---- */

/* The records that meet every condition. Zeroed, it is all keys, with or without metadata. */
typedef struct tagkv_query {
    const char *subject;
    const tagkv_term *terms;
    size_t term_count;
    uint64_t expires_before_ms;
} tagkv_query;

/* A position among a query's results; zeroed, it is the start. It is carried like a tags_cursor. */
typedef struct tagkv_search {
    tags_cursor cursor;
    uint64_t position[2];
    bool done;
} tagkv_search;

/*
 * Returns more of the results, in no useful order. Each call does work in proportion to `capacity`,
 * and so may return fewer or none; call until `search->done`. The whole search takes time in
 * proportion to the records that meet its rarest subject or term. Those that are refused are left
 * out.
 */
tags_status tagkv_txn_find(tagkv_txn *txn, const tagkv_query *query, tagkv_search *search,
                           bool with_values, tagkv_record *records, size_t capacity, size_t *count);

/*
 * The same with values, for handing them over in `region`, or with NULL in the store's. The first
 * call returns TAGS_DENIED if any of the results may not go there.
 */
tags_status tagkv_txn_export(tagkv_txn *txn, const tagkv_query *query, const char *region,
                             tagkv_search *search, tagkv_record *records, size_t capacity,
                             size_t *count);

/* Changes the metadata of all the results, or of none. `count` may be NULL. */
tags_status tagkv_txn_amend_all(tagkv_txn *txn, const tagkv_query *query,
                                const tagkv_metadata *metadata, uint64_t *count);

/*
 * Deletes up to a few hundred more of the results, and adds to *count. Call until `search->done`.
 * A grant that is limited to a purpose passes over the records that lack it.
 */
tags_status tagkv_txn_delete_some(tagkv_txn *txn, const tagkv_query *query, tagkv_search *search,
                                  uint64_t *count);

/* ---- Subjects. Each namespace has its own. ---- */

/*
 * Records that a subject objects to a purpose, or no longer does: in each of their records, and in
 * any that they get later, whatever its writer says. Like a revocation, an objection is in the
 * ledger within a second of its commit, and before a sync or close succeeds.
 */
tags_status tagkv_txn_object(tagkv_txn *txn, const char *subject, const char *purpose,
                             bool objects);

typedef struct tagkv_subject {
    uint64_t since_ms;     /* when the namespace first held anything of theirs */
    tags_bytes objections; /* for tagkv_next_term */
} tagkv_subject;

/* TAGS_NOT_FOUND if the namespace knows nothing of them. */
tags_status tagkv_txn_get_subject(tagkv_txn *txn, const char *subject, tagkv_subject *found);

/* Visits the subjects who have objections and whose names the namespace holds, as for a dump. */
typedef tags_status tagkv_subject_visitor(void *context, const char *name,
                                          const tagkv_subject *subject);
tags_status tagkv_txn_list_objectors(tagkv_txn *txn, tagkv_subject_visitor *visit, void *context);

typedef struct tagkv_receipt {
    uint64_t records; /* that were deleted */
    uint64_t time_ms;
    uint64_t ledger_entry; /* its number in the ledger; 0 unless a subject was erased */
    bool key_destroyed;    /* so the store's encrypted copies have lost the subject too */
} tagkv_receipt;

/*
 * Deletes the results of a query that is not empty, and succeeds only once they are zero on the
 * device. It works in small transactions, between which other threads write.
 *
 * A query of a subject and nothing else *erases the subject*: all their records vanish in one
 * commit, the ledger gets an entry, their key is destroyed, and the audit log stops naming them.
 * If that is interrupted, the next writer finishes it. A subject that is not known is no error.
 *
 * TAGS_PENDING, and no receipt, if a snapshot still holds the bytes. It is always safe to repeat.
 */
tags_status tagkv_erase(tagkv *db, const tagkv_query *query, tagkv_receipt *receipt);

/* ---- Principals. Only the owner manages them. ---- */

#define TAGKV_OWNER "owner" /* in the audit log, and for its secret; it takes no grants */
#define TAGKV_LEAST_SECRET 16

enum {
    TAGKV_MAY_READ = 1,   /* get, scan, find and count */
    TAGKV_MAY_WRITE = 2,  /* put, rename and delete, and set expiries */
    TAGKV_MAY_MANAGE = 4, /* change a record's subject or terms; object, export and erase */
    TAGKV_MAY_AUDIT = 8   /* read the namespace's part of the log */
};

typedef struct tagkv_grant {
    tags_bytes ns;
    unsigned operations;
    const char *purpose; /* that must be named, to read or write; NULL for any or none */
    uint64_t from_ms;
    uint64_t until_ms; /* 0 for no end */
} tagkv_grant;

/* Makes the principal if need be, and replaces their grant for that namespace and purpose. */
tags_status tagkv_add_grant(tagkv *owner, const char *principal, const tagkv_grant *grant);

/*
 * Takes away the grants for a namespace and purpose; a NULL `ns.data` or `purpose` stands for all.
 * It holds at once, in open handles and snapshots too. TAGS_NOT_FOUND if there was none.
 */
tags_status tagkv_revoke(tagkv *owner, const char *principal, tags_bytes ns, const char *purpose);

/* Their open handles are refused from then on, even if the name is used again. */
tags_status tagkv_remove_principal(tagkv *owner, const char *principal);

/* Visits each grant of one principal or (NULL) of all. One without grants gets a NULL `grant`. */
typedef tags_status tagkv_grant_visitor(void *context, const char *principal, bool has_secret,
                                        const tagkv_grant *grant);
tags_status tagkv_list_grants(tagkv *owner, const char *principal, tagkv_grant_visitor *visit,
                              void *context);

/*
 * Sets what a principal, or TAGKV_OWNER, logs in with; NULL `secret.data` removes it. It is stored
 * as a fast salted hash, so make it random and at least TAGKV_LEAST_SECRET bytes long.
 */
tags_status tagkv_set_secret(tagkv *owner, const char *principal, tags_bytes secret);

/* TAGS_DENIED, in the same words whatever was wrong. The attempt is logged. */
tags_status tagkv_authenticate(tagkv *owner, const char *principal, tags_bytes secret);

/*
 * Gives a handle to a namespace that acts as `principal`, or with NULL or TAGKV_OWNER as the owner.
 * TAGS_DENIED if they have no grant for it, whether or not it exists. Unless `purpose` is NULL, its
 * transactions begin with that purpose.
 */
tags_status tagkv_open_as(tagkv *owner, const char *principal, tags_bytes ns, const char *purpose,
                          tagkv **handle);

/*
 * Names the purpose of what `txn` does next; NULL for none. The text must outlast that use.
 *
 * With a purpose, a record is refused unless it has that purpose and no objection to it. With none,
 * the owner reads everything, and a principal only what has neither purposes nor objections. Gets
 * return TAGS_DENIED for a refused record, and listings leave it out.
 */
tags_status tagkv_txn_set_purpose(tagkv_txn *txn, const char *purpose);

/* ---- The store's policy ---- */

typedef enum tagkv_audit_mode {
    TAGKV_UNAUDITED,
    TAGKV_BATCHED, /* an event is durable within a second */
    TAGKV_STRICT   /* before its call returns; in a writing transaction, before that has ended */
} tagkv_audit_mode;

#define TAGKV_MAX_PATH 4095
#define TAGKV_DEFAULT_RETENTION_MS (UINT64_C(365) * 24 * 60 * 60 * 1000)

typedef struct tagkv_policy {
    tagkv_audit_mode audit;
    uint64_t retention_ms;           /* of the log; 0 for TAGKV_DEFAULT_RETENTION_MS */
    char region[TAGKV_MAX_TEXT + 1]; /* where the store is; "" if unknown */
    char ledger[TAGKV_MAX_PATH + 1]; /* of erasures; "" for STORE.erasures. A device needs one */
} tagkv_policy;

/* Any handle may ask. The defaults are filled in. */
tags_status tagkv_get_policy(tagkv *db, tagkv_policy *policy);

/*
 * Auditing cannot be turned off, nor the region changed to one where some record may not be.
 *
 * tagkv_open takes the writer's lock on an audited store even with `read_only`, since reading is
 * logged; and on one that its ledger is ahead of, to catch up first.
 */
tags_status tagkv_set_policy(tagkv *owner, const tagkv_policy *policy);

/* Opens a store read-only and logs nothing, as for one on a read-only medium. */
tags_status tagkv_open_unaudited(const char *path, const tags_options *options, tagkv **db);

/* ---- The audit log ---- */

typedef enum tagkv_action {
    TAGKV_ACT_READ,
    TAGKV_ACT_LIST, /* a key and its metadata, without the value */
    TAGKV_ACT_WRITE,
    TAGKV_ACT_DELETE,
    TAGKV_ACT_AMEND,
    TAGKV_ACT_EXPIRE,
    TAGKV_ACT_EXPORT,
    TAGKV_ACT_ERASE,
    TAGKV_ACT_OBJECT,
    TAGKV_ACT_RULE, /* a change of policy, grants, defaults or namespaces */
    TAGKV_ACT_LOGIN,
    TAGKV_ACT_BACKUP,
    TAGKV_ACT_RESTORE,
    TAGKV_ACT_AUDIT
} tagkv_action;

typedef enum tagkv_outcome {
    TAGKV_DONE,
    TAGKV_REFUSED,
    TAGKV_UNDONE /* a change in a transaction that was aborted */
} tagkv_outcome;

/* "read", "list" and so on; "done", "refused" or "undone". NULL for what is neither. */
const char *tagkv_action_name(tagkv_action action);
const char *tagkv_outcome_name(tagkv_outcome outcome);

/* The log holds references, so a namespace, subject or key is named only while it exists. */
typedef struct tagkv_event {
    uint64_t time_ms;
    tagkv_action action;
    tagkv_outcome outcome;
    const char *principal;
    const char *purpose; /* or NULL */
    const char *detail;  /* or NULL */
    tags_bytes ns;       /* `data` is NULL if there was none, or it has been destroyed */
    const char *subject; /* or NULL */
    bool erased;         /* there was a subject, who has been erased */
    tags_bytes key;      /* `data` is NULL if there was none, or it is gone */
} tagkv_event;

/* Zeroed, it is all events. */
typedef struct tagkv_filter {
    const char *subject;
    const char *principal;
    uint64_t since_ms;
    uint64_t until_ms; /* before this */
    uint64_t last;     /* only so many of the latest that meet the rest */
    bool without_keys; /* is faster, for a caller that will not look at them */
} tagkv_filter;

/* `event` lasts for the call. Any status but TAGS_OK ends the listing, which returns it. */
typedef tags_status tagkv_event_visitor(void *context, const tagkv_event *event);

/* Visits events in the log's order: all for the owner's handle, else those of its namespace. */
tags_status tagkv_read_audit(tagkv *db, const tagkv_filter *filter, tagkv_event_visitor *visit,
                             void *context);

typedef struct tagkv_verdict {
    uint64_t blocks;
    uint64_t events;
    char anchor[96]; /* names the log's end; keep it elsewhere, to notice a rollback */
} tagkv_verdict;

/*
 * Follows the log's chain. TAGS_DAMAGED, saying where, if it was edited, reordered or cut short; or
 * if it no longer holds `anchor`, that of an earlier verdict or NULL. TAGS_NOT_FOUND if the chain
 * is sound but the anchor is older than the retention period.
 */
tags_status tagkv_verify_audit(tagkv *owner, const char *anchor, tagkv_verdict *verdict);

/* ---- Copies ---- */

/* Zeroed, it is a copy like the store, in the same region. */
typedef struct tagkv_destination {
    unsigned flags;        /* TAGS_REPLACE */
    const char *region;    /* TAGS_DENIED if anything in the store may not be kept there */
    tags_bytes passphrase; /* encrypts the copy of a plain store */
    const char *keyring;   /* for that; NULL for COPY.keys */
} tagkv_destination;

/* As tagkv_backup. A store that uses this header's features notes it, unless opened read-only. */
tags_status tagkv_backup_to(tagkv *owner, const char *path, const tagkv_destination *destination);

/* Whether the store notes its backups, and so is better opened for writing to make one. */
tags_status tagkv_notes_backups(tagkv *owner, bool *notes);

typedef struct tagkv_copy {
    const char *path;
    const char *region; /* or NULL */
    uint64_t time_ms;
    bool shares_keys; /* it is encrypted under the store's keyring, so erasures reach it */
} tagkv_copy;

typedef tags_status tagkv_copy_visitor(void *context, const tagkv_copy *copy);
tags_status tagkv_list_backups(tagkv *owner, tagkv_copy_visitor *visit, void *context);

typedef struct tagkv_restoration {
    unsigned flags;      /* TAGS_REPLACE */
    const char *region;  /* of the restored store; NULL for the original's */
    const char *ledger;  /* to apply as well as the original's and that of `path`; or NULL */
    bool without_ledger; /* go on if it is missing or incomplete, and so undo what it held */
} tagkv_restoration;

/* What a restore has carried over from the time since the backup. */
typedef struct tagkv_restored {
    uint64_t erasures; /* of subjects */
    uint64_t objections;
    uint64_t revocations;             /* of principals, grants and secrets */
    char keyring[TAGKV_MAX_PATH + 1]; /* that the store goes on with; empty if it is plain */
} tagkv_restored;

/*
 * Makes the store `path` from a backup, and repeats in it the later erasures of subjects,
 * objections and revocations. A grant that has been narrowed is left out, and so is a secret that
 * has been replaced. `options` open the backup, which is not changed; `how` and `restored` may be
 * NULL.
 */
tags_status tagkv_restore(const char *backup, const tags_options *options, const char *path,
                          const tagkv_restoration *how, tagkv_restored *restored);

/*
 * For a store that tags_salvage has made from `origin`, once it is mended: gives it the ledger,
 * repeats what that calls for, and logs where it came from.
 */
tags_status tagkv_adopt(const char *path, const tags_options *options, const char *origin);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
