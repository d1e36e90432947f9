/*
 * The store that a restore replaces, if it still opens and the backup is a copy of it. It is the
 * last witness of two things: how far the ledger had come, and which backups were made later.
 */
#ifndef TAGKV_OFFICE_PREDECESSOR_H
#define TAGKV_OFFICE_PREDECESSOR_H

#include "office.h"

struct later_backup;

/*
 * Refuses if the store at `path` has had entries that `ledger` lacks, unless that is NULL. Gives
 * its backups, which later_backups_free must follow whatever this returns.
 */
tags_status predecessor_ask(tagkv_txn *backup, const char *path, const tags_options *options,
                            const char *ledger, struct later_backup **backups);

/* Lists in the restored store those that are newer than `restored_from`. */
tags_status later_backups_list(tagkv_txn *txn, const struct later_backup *backups,
                               const char *restored_from);

void later_backups_free(struct later_backup *backups);

#endif
