/*
 * tagkv_restore and tagkv_adopt. The ledger is put in its place before the copy is, and every
 * opener of a store catches up with its ledger. So no crash leaves a store that undoes an
 * erasure, an objection or a revocation.
 */
#include "../audit/log.h"
#include "../failure.h"
#include "../records/rules.h"
#include "../text.h"
#include "ledger.h"
#include "predecessor.h"

#include <stdio.h>
#include <unistd.h>

enum {
    MOST_GENERATIONS = 4
};

static tags_status try_ledger(tagkv_txn *txn, const char *path, bool *whole)
{
    struct arrears arrears;
    tags_status status = ledger_read(txn, path, &arrears);
    arrears_free(&arrears);
    *whole = arrears.has_section && !arrears.has_gaps;
    return status;
}

/* The ledgers that a restore goes by, and how many generations of heirs are yet to be asked. */
struct inquiry {
    struct arrears known[2];
    unsigned depth;
};

static tags_status ask_heir(tagkv_txn *txn, const char *heir, const struct inquiry *inquiry)
{
    struct arrears arrears;
    tags_status status = ledger_read(txn, heir, &arrears);
    for (size_t i = 0; i < arrears.count && status == TAGS_OK; i++) {
        if (arrears_latest(&inquiry->known[0], arrears.entries[i].hash) == 0 &&
            arrears_latest(&inquiry->known[1], arrears.entries[i].hash) == 0) {
            status = tags_fail(TAGS_INVALID,
                               "%s has entries that were made in a restored copy; name it as the "
                               "ledger to apply those too, or the original's to leave them out",
                               heir);
        }
    }
    arrears_free(&arrears);
    return status;
}

static tags_status ask_heirs(tagkv_txn *txn, const char *path, struct inquiry inquiry)
{
    char heir[PATH_BYTES];
    inquiry.depth--;
    for (uint64_t index = 0; access(path, F_OK) == 0; index++) {
        TRY(ledger_heir(txn, path, index, heir));
        if (heir[0] == '\0') {
            break;
        }
        TRY(ask_heir(txn, heir, &inquiry));
        TRY(inquiry.depth > 0 ? ask_heirs(txn, heir, inquiry) : TAGS_OK);
    }
    return TAGS_OK;
}

/* Only the user knows whether a store that was restored earlier is the real one, or a trial. */
static tags_status refuse_if_forked(tagkv_txn *txn, const char *source, const char *target)
{
    struct inquiry inquiry = {.depth = MOST_GENERATIONS};
    tags_status status = ledger_read(txn, source, &inquiry.known[0]);
    status = status != TAGS_OK ? status : ledger_read(txn, target, &inquiry.known[1]);
    status = status != TAGS_OK ? status : ask_heirs(txn, source, inquiry);
    arrears_free(&inquiry.known[0]);
    arrears_free(&inquiry.known[1]);
    return status;
}

/* A ledger that cannot be written, as among old backups, does without knowing its heir. */
static tags_status inherit(tagkv_txn *txn, const char *source, const char *target)
{
    TRY(ledger_copy(txn, source, target));
    (void)ledger_note_heir(txn, source, target);
    return TAGS_OK;
}

/* Gathers at `target` all that the ledgers know. */
static tags_status gather_ledgers(tagkv_txn *txn, const char *target, const tagkv_restoration *how)
{
    const char *original = NULL;
    uint64_t applied = 0;
    bool whole = false;
    TRY(ledger_state(txn, &applied, &original));
    const char *source = how->ledger != NULL ? how->ledger : original;
    TRY(try_ledger(txn, source, &whole));
    if (!whole && how->ledger == NULL) {
        TRY(try_ledger(txn, target, &whole));
    }
    if (!whole && !how->without_ledger) {
        return tags_fail(
            TAGS_NOT_FOUND,
            "%s: the ledger of erasures is missing, incomplete or another store's, and "
            "without it later erasures, objections and revocations would be undone",
            source[0] != '\0' ? source : target);
    }
    TRY(how->ledger == NULL && !how->without_ledger ? refuse_if_forked(txn, source, target)
                                                    : TAGS_OK);
    TRY(inherit(txn, original, target));
    return how->ledger != NULL ? inherit(txn, how->ledger, target) : TAGS_OK;
}

struct restore {
    const char *backup;
    const char *path;
    const tagkv_restoration *how;
    tags_options options;
    char keyring[PATH_BYTES]; /* the backup's, or "" */
    struct later_backup *later;
};

static tags_status prepare(tagkv_txn *txn, struct restore *restore)
{
    const tagkv_restoration *how = restore->how;
    struct policy policy;
    bool has_ledger = false;
    char target[PATH_BYTES];
    TRY(office_policy(txn, &policy));
    TRY(how->region != NULL ? store_allows_region(txn, how->region) : TAGS_OK);
    TRY(office_has_secrets(txn, &has_ledger));
    ledger_path(restore->path, &policy, target);
    TRY(has_ledger ? gather_ledgers(txn, target, how) : TAGS_OK);
    return predecessor_ask(txn, restore->path, &restore->options,
                           has_ledger && !how->without_ledger ? target : NULL, &restore->later);
}

static tags_status copy(tagkv *backup, struct restore *restore)
{
    tagkv_txn txn;
    tags_stats stats;
    TRY(tags_get_stats(backup->store, &stats));
    snprintf(restore->keyring, PATH_BYTES, "%s", stats.keyring != NULL ? stats.keyring : "");
    restore->options.keyring = stats.keyring != NULL ? restore->keyring : NULL;
    TRY(tagkv_begin_read(backup, &txn));
    TRY(txn_finish(&txn, prepare(&txn, restore)));
    return tags_backup(backup->store, restore->path, restore->how->flags);
}

static tags_status settle_in(tagkv *db, const char *backup, const char *region)
{
    if (region != NULL) {
        tagkv_policy policy;
        TRY(tagkv_get_policy(db, &policy));
        snprintf(policy.region, sizeof policy.region, "%s", region);
        TRY(tagkv_set_policy(db, &policy));
    }
    return audit_alone(db, (struct lone_event){TAGKV_ACT_RESTORE, .detail = backup}, TAGS_OK);
}

static tags_status close_after(tagkv *db, tags_status status)
{
    if (status == TAGS_OK) {
        return tagkv_close(db);
    }
    struct failure failure = failure_keep(status);
    (void)tagkv_close(db);
    return failure_report(&failure);
}

/* Only a backup that was encrypted on the way has its own. Any other uses its target's. */
static const char *choose_keyring(const char *backup, const char *path, const tags_options *options,
                                  char keyring[PATH_BYTES])
{
    snprintf(keyring, PATH_BYTES, "%s.keys", backup);
    if (options->passphrase.data == NULL || options->keyring != NULL ||
        access(keyring, F_OK) == 0) {
        return options->keyring;
    }
    snprintf(keyring, PATH_BYTES, "%s.keys", path);
    return access(keyring, F_OK) == 0 ? keyring : NULL;
}

static tags_status take_over(tagkv *db, const struct restore *restore)
{
    if (restore->later != NULL) {
        tagkv_txn txn;
        TRY(txn_begin_with(db, tags_begin, &txn));
        TRY(txn_finish(&txn, later_backups_list(&txn, restore->later, restore->backup)));
    }
    return settle_in(db, restore->backup, restore->how->region);
}

static tags_status carry_out(struct restore *restore, tagkv_restored *restored)
{
    tags_options *options = &restore->options;
    tagkv *db = NULL;
    TRY(tagkv_open_unaudited(restore->backup, options, &db));
    TRY(close_after(db, copy(db, restore)));

    options->create = options->init = options->read_only = false;
    TRY(tagkv_open(restore->path, options, &db));
    if (restored != NULL) {
        *restored = db->shared->caught_up;
        memcpy(restored->keyring, restore->keyring, sizeof restored->keyring);
    }
    return close_after(db, take_over(db, restore));
}

tags_status tagkv_restore(const char *backup, const tags_options *options, const char *path,
                          const tagkv_restoration *how, tagkv_restored *restored)
{
    static const tagkv_restoration plainly = {0};
    how = how != NULL ? how : &plainly;
    TRY(how->region != NULL ? text_check(how->region, "region") : TAGS_OK);
    if ((how->flags & TAGS_REPLACE) == 0 && access(path, F_OK) == 0) {
        return tags_fail(TAGS_EXISTS, "%s already exists", path);
    }
    struct restore restore = {.backup = backup, .path = path, .how = how};
    char beside[PATH_BYTES];
    tags_memo memo = {0};
    restore.options = options != NULL ? *options : (tags_options)TAGS_OPTIONS_INIT;
    restore.options.keyring = choose_keyring(backup, path, &restore.options, beside);
    restore.options.memo = restore.options.memo != NULL ? restore.options.memo : &memo;
    tags_status status = carry_out(&restore, restored);
    explicit_bzero(&memo, sizeof memo);
    later_backups_free(restore.later);
    return status;
}

/* ---- After a salvage ---- */

static tags_status adopt_ledgers(tagkv_txn *txn, const char *origin, bool *is_private)
{
    struct policy policy;
    tags_id office = no_id();
    char beside[PATH_BYTES];
    char target[PATH_BYTES];
    TRY(catalog_shelf(txn, SHELF_OFFICE, false, &office));
    TRY(office_policy(txn, &policy));
    *is_private = is_id(office);
    ledger_path(origin, &policy, beside);
    ledger_path(txn->db->shared->path, &policy, target);
    tagkv_restoration how = {.ledger = beside, .without_ledger = true};
    return *is_private ? gather_ledgers(txn, target, &how) : TAGS_OK;
}

tags_status tagkv_adopt(const char *path, const tags_options *options, const char *origin)
{
    tags_options settings = options != NULL ? *options : (tags_options)TAGS_OPTIONS_INIT;
    char detail[PATH_BYTES];
    tagkv *db = NULL;
    tagkv_txn txn;
    bool is_private = false;
    TRY(tagkv_open_unaudited(path, &settings, &db));
    tags_status status = tagkv_begin_read(db, &txn);
    status =
        status != TAGS_OK ? status : txn_finish(&txn, adopt_ledgers(&txn, origin, &is_private));
    TRY(close_after(db, status));
    if (!is_private) {
        return TAGS_OK;
    }
    settings.create = settings.init = settings.read_only = false;
    snprintf(detail, sizeof detail, "salvaged from %s", origin);
    TRY(tagkv_open(path, &settings, &db));
    return close_after(db, settle_in(db, detail, NULL));
}
