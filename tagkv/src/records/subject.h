/* The life of a subject's s-node, and the card that it holds beside its records. */
#ifndef TAGKV_RECORDS_SUBJECT_H
#define TAGKV_RECORDS_SUBJECT_H

#include "entry.h"

#define LEAVING_MODE TAGS_SECURE

struct card {
    tags_id subject; /* no_id() if there is none */
    struct stored_card stored;
    const char *name; /* "" for the nameless subject, and for one without records */
    tags_bytes objections;
};

/* `name` is "" for the nameless subject. One whose key is gone is taken for none. */
tags_status subject_find(const struct annex *annex, const char *name, struct card *card);
tags_status subject_find_veiled(const struct annex *annex, const tags_veil *name,
                                struct card *card);

tags_status subject_read_card(const struct annex *annex, tags_id subject, struct card *card);

/* Makes a subject that was not found. The caller must write their card. */
tags_status subject_create(tagkv_txn *txn, const struct annex *annex, const tags_veil *name,
                           struct card *card);

/* Makes the subject that subject_find did not find, or gives back a name that it had given up. */
tags_status subject_enrol(tagkv_txn *txn, const struct annex *annex, const char *name,
                          struct card *card);

tags_status subject_write_card(const struct annex *annex, const struct card *card);

/* Counts their records, expired or not. */
tags_status subject_count(const struct annex *annex, tags_id subject, uint64_t *records);

/* Lists up to ENTRY_WINDOW more of them, or at times none. */
tags_status subject_list(const struct annex *annex, tags_id subject, tags_cursor *cursor,
                         struct entry *entries, size_t capacity, size_t *count);

/*
 * Forgets a subject who has neither records nor objections, unless the audit log must name them.
 * In an encrypted store only the name goes: their key must stay, for an erasure to destroy.
 */
tags_status subject_prune(tagkv_txn *txn, const struct annex *annex, tags_id subject);

#endif
