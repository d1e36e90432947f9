#include "predecessor.h"

#include "../leaf.h"
#include "ledger.h"
#include "outbox.h"

#include <stdlib.h>

struct later_backup {
    struct later_backup *next;
    struct stored_backup stored;
    char path[];
};

static tags_status keep(const char *path, const tags_edge *edge, void *context)
{
    struct later_backup **backups = context;
    if (edge->bytes.size != sizeof(struct stored_backup)) {
        return TAGS_OK;
    }
    size_t size = strlen(path) + 1;
    struct later_backup *backup = malloc(sizeof *backup + size);
    if (backup == NULL) {
        return out_of_memory();
    }
    backup->next = *backups;
    memcpy(&backup->stored, edge->bytes.data, sizeof backup->stored);
    memcpy(backup->path, path, size);
    *backups = backup;
    return TAGS_OK;
}

/* Only a store and its copies hash labels alike. */
static bool are_akin(tagkv_txn *one, tagkv_txn *other)
{
    tags_label label = tags_numbered(0, 0);
    return tags_rank(txn_group(one), label) == tags_rank(txn_group(other), label);
}

/* Damage is the usual reason for a restore, so what cannot be read counts for nothing. */
static bool is_ahead_of(tagkv_txn *txn, const char *ledger)
{
    const char *last_path = NULL;
    uint64_t applied = 0;
    uint64_t unposted = 0;
    struct arrears arrears = {0};
    bool ahead = ledger_state(txn, &applied, &last_path) == TAGS_OK &&
                 outbox_count(txn, &unposted) == TAGS_OK &&
                 ledger_read(txn, ledger, &arrears) == TAGS_OK &&
                 (arrears.last < applied || unposted > arrears.count);
    arrears_free(&arrears);
    return ahead;
}

tags_status predecessor_ask(tagkv_txn *backup, const char *path, const tags_options *options,
                            const char *ledger, struct later_backup **backups)
{
    tags_options settings = *options;
    tagkv *db = NULL;
    tagkv_txn txn = {0};
    bool ahead = false;
    settings.lock_wait_ms = 0; /* one that is in use will not be replaced */
    if (tagkv_open_unaudited(path, &settings, &db) == TAGS_OK &&
        tagkv_begin_read(db, &txn) == TAGS_OK && are_akin(backup, &txn)) {
        ahead = ledger != NULL && is_ahead_of(&txn, ledger);
        (void)office_each_named(&txn, BACKUP_PREFIX, keep, backups);
    }
    tagkv_abort(&txn);
    (void)tagkv_close(db);
    return ahead ? tags_fail(TAGS_NOT_FOUND,
                             "%s has had erasures, objections or revocations that the ledger %s "
                             "lacks, and to replace it would undo them",
                             path, ledger)
                 : TAGS_OK;
}

/* They may hold subjects under keys that this store never had, and so cannot destroy. */
tags_status later_backups_list(tagkv_txn *txn, const struct later_backup *backups,
                               const char *restored_from)
{
    char own_path[PATH_BYTES];
    TRY(absolute_path(restored_from, own_path));
    for (const struct later_backup *backup = backups; backup != NULL; backup = backup->next) {
        struct stored_backup stored = backup->stored;
        tags_edge listed;
        TRY(office_get_named(txn, BACKUP_PREFIX, backup->path, &listed));
        bool is_known = listed.found && listed.bytes.size == sizeof stored &&
                        memcmp(listed.bytes.data, &stored, sizeof stored) == 0;
        stored.shares_keys = false;
        if (!is_known && strcmp(backup->path, own_path) != 0) {
            TRY(office_put_named(txn, BACKUP_PREFIX, backup->path, BACKUP_MAGIC,
                                 &(tags_bytes){&stored, sizeof stored}));
        }
    }
    return TAGS_OK;
}

void later_backups_free(struct later_backup *backups)
{
    while (backups != NULL) {
        struct later_backup *next = backups->next;
        free(backups);
        backups = next;
    }
}
