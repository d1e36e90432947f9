/*
 * The ledger of erasures. It must outlive the store that it speaks of, so it is a small store of
 * its own. Each entry is a keyed hash of a namespace and a subject, under a number; a store records
 * the last number that it has had, and so a copy knows what it has missed.
 *
 *     root --section, n--> leaf that holds entry n
 *          --section, 0--> leaf that holds the last n
 *          --section, -k--> leaf that holds the path of an *heir*: a ledger that began as a copy
 *
 * A section is a hash of the store's key, so one file can serve several stores.
 */
#ifndef TAGKV_OFFICE_LEDGER_H
#define TAGKV_OFFICE_LEDGER_H

#include "office.h"

#define PATH_BYTES (TAGKV_MAX_PATH + 1)

struct erasure {
    uint8_t hash[16];
};

/* Where the ledger of the store at `store` is. */
void ledger_path(const char *store, const struct policy *policy, char path[PATH_BYTES]);

tags_status absolute_path(const char *path, char absolute[PATH_BYTES]);

/* What the store knows of its ledger. `path` is "" before the first erasure or backup. */
tags_status ledger_state(tagkv_txn *txn, uint64_t *applied, const char **path);
tags_status ledger_set_applied(tagkv_txn *txn, uint64_t applied);

/* NULL `subject` stands for all of the namespace's. */
tags_status erasure_of(tagkv_txn *txn, const tags_veil *subject, struct erasure *erasure);

/*
 * Makes an entry durable, and gives its number. With NULL it only sees to it that the ledger is
 * there. *behind says that the ledger has earlier entries which the store has not had.
 */
tags_status ledger_append(tagkv_txn *txn, const struct erasure *erasure, uint64_t *number,
                          bool *behind);

/* The entries that the store has not had. */
struct arrears {
    bool has_section; /* the ledger is there, and is this store's */
    bool has_gaps;
    uint64_t last;
    struct erasure *erasures; /* sorted; the caller frees them */
    size_t count;
};

tags_status ledger_read(tagkv_txn *txn, const char *path, struct arrears *arrears);
bool arrears_have(const struct arrears *arrears, const struct erasure *erasure);

/* Adds the store's entries in one ledger, if there is one, to another. */
tags_status ledger_copy(tagkv_txn *txn, const char *from, const char *to);

tags_status ledger_note_heir(tagkv_txn *txn, const char *path, const char *heir);

/* Gives the path of heir `index`, or "" past the last. */
tags_status ledger_heir(tagkv_txn *txn, const char *path, uint64_t index, char heir[PATH_BYTES]);

#endif
