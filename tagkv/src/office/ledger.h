/*
 * The ledger of erasures, objections and revocations. It must outlive the store that it speaks of,
 * so it is a small store of its own. Each entry is a notice under a number; a store records the
 * last number that it has had, and so a copy knows what it has missed.
 *
 *     root --section, n--> leaf that holds entry n
 *          --section, 0--> leaf that holds the last n
 *          --section, -k--> leaf that holds the path of an *heir*: a ledger that began as a copy
 *
 * A section is a hash of the store's key, so one file can serve several stores.
 */
#ifndef TAGKV_OFFICE_LEDGER_H
#define TAGKV_OFFICE_LEDGER_H

#include "arrears.h"

#define PATH_BYTES (TAGKV_MAX_PATH + 1)

/* Where the ledger of the store at `store` is. */
void ledger_path(const char *store, const struct policy *policy, char path[PATH_BYTES]);

tags_status absolute_path(const char *path, char absolute[PATH_BYTES]);

/* What the store knows of its ledger. `path` is "" before the first entry or backup. */
tags_status ledger_state(tagkv_txn *txn, uint64_t *applied, const char **path);
tags_status ledger_set_applied(tagkv_txn *txn, uint64_t applied);

/* False for a store on a block device, until its policy gives a path. */
bool ledger_has_place(tagkv_txn *txn);

/*
 * Makes durable entries of the outbox and then of `notice`, which may be NULL, and gives the last
 * number. *behind says that the ledger has earlier entries which the store has not had.
 */
tags_status ledger_append(tagkv_txn *txn, const struct notice *notice, uint64_t *number,
                          bool *behind);

/* Whatever this returns, arrears_free must follow. */
tags_status ledger_read(tagkv_txn *txn, const char *path, struct arrears *arrears);

/* Adds the store's entries in one ledger, if there is one, to another. */
tags_status ledger_copy(tagkv_txn *txn, const char *from, const char *to);

tags_status ledger_note_heir(tagkv_txn *txn, const char *path, const char *heir);

/* Gives the path of heir `index`, or "" past the last. */
tags_status ledger_heir(tagkv_txn *txn, const char *path, uint64_t index, char heir[PATH_BYTES]);

#endif
