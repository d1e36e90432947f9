/* Backups that keep to regions, and the list of those that have been made. */
#include "../access/gate.h"
#include "../audit/log.h"
#include "../clock.h"
#include "../destroy.h"
#include "../failure.h"
#include "../keeper.h"
#include "../records/rules.h"
#include "../text.h"
#include "ledger.h"

#include <stdio.h>

struct backup {
    const tagkv_destination *to;
    char path[PATH_BYTES];
    struct stored_backup stored;
    bool is_noted; /* the store keeps a list of them */
    bool has_records;
    bool has_ledger;
    bool is_transfer; /* to another region, and counted in `transfers` */
    bool was_listed;
};

static tags_status refuse_leaving(tagkv_txn *txn, const struct annex *annex, void *unused)
{
    (void)txn;
    (void)unused;
    tags_id leaving;
    TRY(annex_leaving(annex, false, &leaving));
    return is_id(leaving) ? TAGS_PENDING : TAGS_OK;
}

/* A read-only handle cannot finish what a writer left, and a copy must hold nothing erased. */
static tags_status require_settled(tagkv_txn *txn)
{
    uint64_t named = 0;
    uint64_t nameless = 0;
    TRY(catalog_count(txn, &named, &nameless));
    tags_status status = nameless > 0 ? TAGS_PENDING : annex_each(txn, refuse_leaving, NULL);
    return status == TAGS_PENDING ? tags_fail(status, "an erasure was interrupted; open the store "
                                                      "for writing, which finishes it")
                                  : status;
}

static tags_status notes_backups(tagkv_txn *txn, bool *notes)
{
    tags_id office = no_id();
    TRY(txn->db->has_namespace ? catalog_shelf(txn, SHELF_OFFICE, false, &office) : TAGS_OK);
    *notes = is_id(office) || txn->db->shared->encrypted;
    return TAGS_OK;
}

tags_status tagkv_notes_backups(tagkv *owner, bool *notes)
{
    tagkv_txn txn;
    TRY(require_owner(owner));
    TRY(tagkv_begin_read(owner, &txn));
    return txn_finish(&txn, notes_backups(&txn, notes));
}

static tags_status judge(tagkv_txn *txn, struct backup *backup)
{
    struct shared *shared = txn->db->shared;
    struct policy policy;
    tags_id annexes;
    TRY(office_policy(txn, &policy));
    TRY(notes_backups(txn, &backup->is_noted));
    TRY(catalog_shelf(txn, SHELF_ANNEXES, false, &annexes));
    TRY(office_has_secrets(txn, &backup->has_ledger));
    const char *region = backup->to->region != NULL ? backup->to->region : policy.region;
    stpncpy(backup->stored.region, region, TAGKV_MAX_TEXT);
    backup->stored.shares_keys = shared->encrypted;
    backup->is_noted = backup->is_noted && !shared->read_only;
    backup->has_records = is_id(annexes);
    backup->is_transfer = !text_same(region, policy.region);
    atomic_fetch_add(&shared->transfers, backup->is_transfer);
    TRY(backup->is_transfer ? store_allows_region(txn, region) : TAGS_OK);
    return shared->read_only && backup->has_records ? require_settled(txn) : TAGS_OK;
}

/* A transfer is judged with the writer's turn, so that no commit is on its way meanwhile. */
static tags_status admit(tagkv *owner, struct backup *backup)
{
    tagkv_txn txn;
    bool with_turn = backup->to->region != NULL && !owner->shared->read_only;
    TRY(with_turn ? txn_begin_with(owner, tags_begin, &txn) : tagkv_begin_read(owner, &txn));
    tags_status verdict = txn_finish(&txn, owner->has_namespace ? judge(&txn, backup) : TAGS_OK);
    char detail[PATH_BYTES + TEXT_BYTES + sizeof " in "];
    snprintf(detail, sizeof detail, "%s%s%s", backup->path,
             backup->stored.region[0] != '\0' ? " in " : "", backup->stored.region);
    return audit_alone(owner, (struct lone_event){TAGKV_ACT_BACKUP, .detail = detail}, verdict);
}

enum stage {
    BEFORE,
    MADE,
    FAILED
};

static tags_status note_in(tagkv_txn *txn, struct backup *backup, enum stage stage)
{
    tags_bytes bytes = {&backup->stored, sizeof backup->stored};
    backup->stored.time_ms = clock_now_ms();
    if (stage == BEFORE) {
        tags_edge listed;
        TRY(office_get_named(txn, BACKUP_PREFIX, backup->path, &listed));
        backup->was_listed = listed.found;
        /* So that a restore can tell an empty ledger from a lost one. Failing that, it will ask. */
        if (backup->has_ledger) {
            (void)ledger_append(txn, NULL, &(uint64_t){0}, &(bool){false});
        }
    }
    return stage != MADE && backup->was_listed
               ? TAGS_OK
               : office_put_named(txn, BACKUP_PREFIX, backup->path, BACKUP_MAGIC,
                                  stage == FAILED ? NULL : &bytes);
}

/* It is listed before it is made, so that no crash leaves one unlisted. A full disk forgoes that.
 */
static tags_status note(tagkv *owner, struct backup *backup, enum stage stage)
{
    tagkv_txn txn;
    if (!backup->is_noted) {
        return TAGS_OK;
    }
    TRY(txn_begin_with(owner, tags_begin, &txn));
    tags_status status = txn_finish(&txn, note_in(&txn, backup, stage));
    return status == TAGS_OK ? tags_flush(owner->store) : status == TAGS_FULL ? TAGS_OK : status;
}

static tags_status make(tagkv *owner, const char *path, struct backup *backup)
{
    const tagkv_destination *to = backup->to;
    TRY(admit(owner, backup));
    if (backup->is_noted) {
        TRY(backup->has_records ? destroy_finish(owner) : TAGS_OK);
        tags_status status = keeper_catch_up(owner);
        TRY(status == TAGS_FULL ? TAGS_OK : status);
    }
    TRY(note(owner, backup, BEFORE));
    tags_status status =
        to->passphrase.data != NULL
            ? tags_backup_encrypted(owner->store, path, to->flags, to->passphrase, to->keyring)
            : tags_backup(owner->store, path, to->flags);
    if (status == TAGS_OK) {
        return note(owner, backup, MADE);
    }
    struct failure failure = failure_keep(status);
    (void)note(owner, backup, FAILED);
    return failure_report(&failure);
}

tags_status tagkv_backup_to(tagkv *owner, const char *path, const tagkv_destination *destination)
{
    static const tagkv_destination alike = {0};
    struct backup backup = {.to = destination != NULL ? destination : &alike};
    TRY(require_owner(owner));
    TRY(backup.to->region != NULL ? text_check(backup.to->region, "region") : TAGS_OK);
    TRY(absolute_path(path, backup.path));
    tags_status status = make(owner, path, &backup);
    atomic_fetch_sub(&owner->shared->transfers, backup.is_transfer);
    return status;
}

tags_status tagkv_backup(tagkv *db, const char *path, unsigned flags)
{
    return tagkv_backup_to(db, path, &(tagkv_destination){.flags = flags});
}

struct listing {
    const char *own_path; /* a backup is in its own list */
    tagkv_copy_visitor *visit;
    void *context;
};

static tags_status list_one(const char *path, const tags_edge *edge, void *context)
{
    const struct listing *listing = context;
    const struct stored_backup *stored = edge->bytes.data;
    if (edge->magic != BACKUP_MAGIC || edge->bytes.size != sizeof *stored ||
        !text_is_closed(stored->region, TEXT_BYTES)) {
        return malformed("the list of backups");
    }
    tagkv_copy copy = {path, stored->region[0] != '\0' ? stored->region : NULL, stored->time_ms,
                       stored->shares_keys != 0};
    return strcmp(path, listing->own_path) != 0 ? listing->visit(listing->context, &copy) : TAGS_OK;
}

tags_status tagkv_list_backups(tagkv *owner, tagkv_copy_visitor *visit, void *context)
{
    tagkv_txn txn;
    TRY(require_owner(owner));
    TRY(tagkv_begin_read(owner, &txn));
    return txn_finish(&txn,
                      office_each_named(&txn, BACKUP_PREFIX, list_one,
                                        &(struct listing){owner->shared->path, visit, context}));
}
