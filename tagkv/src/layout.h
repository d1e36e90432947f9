/*
 * What the privacy features add to the graph of catalog.h. docs/format.md describes it in prose.
 *
 * A key with metadata is a *record*. It lies in its subject's s-node, which alone holds the bytes
 * of the key, the value, the terms and the subject's name. Records without a subject have a
 * nameless one. Everything else holds *references*: leaves with a key's veil and a subject's packed
 * ID.
 *
 *     namespace --veil of key--> reference
 *     annex     --veil of subject's name--> subject
 *               --veil of a term--> heading --veil of key--> reference
 *               --#tick of expiry--> heading --veil of key--> reference
 *               --#leaving--> heading --#ID--> subject who is being erased, and cannot be read
 *               --#tally, #rules, #words of the timeline--> leaves
 *     subject   --key--> record
 *               --#card--> card
 *               --#bulk--> heading --veil of key--> a large value
 *     office    --#policy, #secrets, #ledger, "p" + principal, "b" + path of a backup--> leaves
 *               --#outbox--> heading --start of its hash--> notice
 *     log       --#0--> head    --#n--> block of events
 *
 * Integers are little-endian, as libtags requires of the machine.
 */
#ifndef TAGKV_LAYOUT_H
#define TAGKV_LAYOUT_H

#include <tags/privacy.h>

/* They align the leaves' bytes, and tell a salvage what each is. Records and references have none.
 */
enum {
    HEADING_MAGIC = 0x70727600,
    CARD_MAGIC,
    TALLY_MAGIC,
    RULES_MAGIC,
    POLICY_MAGIC,
    SECRETS_MAGIC,
    LEDGER_MAGIC,
    PRINCIPAL_MAGIC,
    BACKUP_MAGIC,
    LOG_HEAD_MAGIC,
    LOG_BLOCK_MAGIC
};

enum {
    MAC_BYTES = 32,
    TEXT_BYTES = TAGKV_MAX_TEXT + 1,
    /* A list of terms has for each a byte of kind, the text, and a NUL. */
    MOST_TERMS_BYTES = TAGKV_MAX_TERMS * (1 + TEXT_BYTES)
};

/* ---- Annex ---- */

enum annex_label {
    ANNEX_TALLY,
    ANNEX_RULES,
    ANNEX_LEAVING
};

/* The numbers above those: 1 + a level, over a word's place; or below all levels, a tick. */
#define TICK_LABEL(tick) (UINT64_C(1) << 56 | (tick))
#define TIMELINE_LABEL(level, place) ((uint64_t)((level) + 2) << 56 | (place))

/* It is left out if the disk is too full to rewrite it, and then counted again when needed. */
struct tally {
    uint64_t bytes;      /* of the records' keys and values, less those of their references */
    uint64_t restricted; /* records that name regions */
};

struct stored_rule {
    uint64_t ttl_ms;
    uint64_t kind;
    char text[TEXT_BYTES];
};

/* ---- Subjects ---- */

enum subject_label {
    SUBJECT_CARD,
    SUBJECT_BULK
};

/* Followed by the subject's name and its NUL, and by their objections as a list of terms. */
struct stored_card {
    uint64_t ns; /* packed */
    uint64_t since_ms;
    tags_veil name;
    uint32_t name_size; /* 0 once nothing needs the name */
    uint8_t secret[16]; /* random; masks their keys in the log */
};

/* A larger value lies apart, so that a change of metadata need not copy it. */
#define MOST_INLINE_VALUE 2048

/* Followed by the subject's name and its NUL, if any; the terms; and the value, unless apart. */
struct stored_record {
    uint64_t expires_ms;
    uint32_t value_size;
    uint8_t subject_size; /* without the NUL */
    uint8_t grain;        /* of the tick that it is filed under; see records/timeline.h */
    uint16_t terms_size;
};

/* ---- Office ---- */

enum office_label {
    OFFICE_POLICY,
    OFFICE_SECRETS,
    OFFICE_LEDGER,
    OFFICE_OUTBOX
};

#define PRINCIPAL_PREFIX 'p'
#define BACKUP_PREFIX 'b'

/* Followed by the ledger's path, if one was chosen, and a NUL. */
struct stored_policy {
    uint64_t audit;
    uint64_t retention_ms;
    char region[TEXT_BYTES];
};

struct secrets {
    uint8_t log_key[MAC_BYTES];
    uint8_t ledger_key[MAC_BYTES];
};

/* Followed by the path that the ledger last had, and a NUL. */
struct stored_ledger {
    uint64_t applied; /* the number of the last entry that this store has had */
};

struct stored_grant {
    uint64_t ns; /* packed */
    uint64_t from_ms;
    uint64_t until_ms;
    uint64_t operations;
    char purpose[TEXT_BYTES];
};

struct stored_principal {
    uint64_t identity; /* random; tells apart those who have had one name */
    uint64_t has_secret;
    uint8_t salt[MAC_BYTES];
    uint8_t digest[MAC_BYTES];
    struct stored_grant grants[];
};

struct stored_backup {
    uint64_t time_ms;
    uint64_t shares_keys;
    char region[TEXT_BYTES];
};

/* ---- Notices, in the outbox and the ledger. See office/notice.h. ---- */

enum {
    NOTICE_HASH_BYTES = 16
};

/* It is sealed up to the purpose's NUL. */
struct stored_objection {
    uint64_t ns; /* packed */
    tags_veil subject;
    char purpose[TEXT_BYTES];
};

/* Only an objection has more than the hash. */
struct stored_notice {
    uint8_t hash[NOTICE_HASH_BYTES];
    uint8_t sealed[offsetof(struct stored_objection, purpose) + TAGKV_MAX_TEXT];
};

enum {
    REVOKED_PRINCIPAL = 1,
    REVOKED_SECRET,
    REVOKED_GRANT
};

/* What the notice of a revocation is the hash of. The rest is zeroes. */
struct revoked {
    uint64_t kind;
    uint64_t identity;       /* the principal's */
    uint64_t ns;             /* a grant's, packed */
    char detail[TEXT_BYTES]; /* a grant's purpose in lower case, or a secret's salt */
};

/* ---- Log. Each `mac` covers all that follows it in its leaf. ---- */

#define LOG_HEAD 0

struct log_head {
    uint8_t mac[MAC_BYTES];
    uint8_t last[MAC_BYTES]; /* the mac of the last block, even if that has been dropped */
    uint64_t number;         /* LOG_HEAD */
    uint64_t sealed_ms;
    uint64_t first; /* block that has not been dropped */
    uint64_t next;
};

/* Followed by runs. */
struct log_block {
    uint8_t mac[MAC_BYTES];
    uint8_t previous[MAC_BYTES];
    uint64_t number;
    uint64_t sealed_ms; /* never less than an earlier block's, or than any of its runs' times */
    uint64_t earliest_ms;
};

/* Events that share all this. Followed by the three texts, each with its NUL, and by the notes. */
struct stored_run {
    uint64_t time_ms;
    uint64_t ns; /* packed, or 0 */
    uint16_t principal_size;
    uint16_t purpose_size;
    uint16_t detail_size;
    uint16_t count;
};

#define NOTE_ACTION_SHIFT 58
#define NOTE_OUTCOME_SHIFT 62

struct __attribute__((packed)) stored_note {
    uint64_t word; /* an outcome and an action, above a subject's packed ID or 0 */
    tags_veil key; /* or zeroes; masked if there is a subject */
};

_Static_assert(sizeof(struct tally) == 16 && sizeof(struct stored_rule) == 272 &&
                   sizeof(struct stored_card) == 48 && sizeof(struct stored_record) == 16 &&
                   sizeof(struct stored_policy) == 272 && sizeof(struct stored_grant) == 288 &&
                   sizeof(struct stored_principal) == 80 && sizeof(struct stored_backup) == 272 &&
                   sizeof(struct log_head) == 96 && sizeof(struct log_block) == 88 &&
                   sizeof(struct stored_run) == 24 && sizeof(struct stored_note) == 20 &&
                   sizeof(struct stored_notice) == 291 && sizeof(struct revoked) == 280,
               "the file format");

#endif
