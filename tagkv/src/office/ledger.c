#include "ledger.h"

#include "../failure.h"
#include "../leaf.h"
#include "outbox.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define APPLICATION "tagkv-erasures"
#define SUFFIX ".erasures"

void ledger_path(const char *store, const struct policy *policy, char path[PATH_BYTES])
{
    bool chosen = policy->ledger[0] != '\0';
    const char *start = chosen ? policy->ledger : store;
    stpcpy(mempcpy(path, start, strnlen(start, PATH_BYTES - sizeof SUFFIX)), chosen ? "" : SUFFIX);
}

tags_status absolute_path(const char *path, char absolute[PATH_BYTES])
{
    char folder[PATH_BYTES] = "";
    if (path[0] != '/' && getcwd(folder, sizeof folder) == NULL) {
        return tags_fail(TAGS_IO, "%s: cannot tell which folder this is in", path);
    }
    int size = snprintf(absolute, PATH_BYTES, "%s%s%s", folder, folder[1] != '\0' ? "/" : "", path);
    return size < (int)(PATH_BYTES - sizeof SUFFIX) ? TAGS_OK
                                                    : tags_fail(TAGS_LIMIT, "a path is too long");
}

/* ---- The store's side ---- */

tags_status ledger_state(tagkv_txn *txn, uint64_t *applied, const char **path)
{
    tags_bytes bytes = {0};
    TRY(office_get(txn, OFFICE_LEDGER, LEDGER_MAGIC, sizeof(struct stored_ledger), &bytes));
    const struct stored_ledger *stored = bytes.data;
    *applied = stored != NULL ? stored->applied : 0;
    *path = stored != NULL ? (const char *)(stored + 1) : "";
    return TAGS_OK;
}

static tags_status own_path(tagkv_txn *txn, char path[PATH_BYTES])
{
    struct policy policy;
    TRY(office_policy(txn, &policy));
    ledger_path(txn->db->shared->path, &policy, path);
    struct stat file;
    if (policy.ledger[0] == '\0' && stat(txn->db->shared->path, &file) == 0 &&
        S_ISBLK(file.st_mode)) {
        return tags_fail(TAGS_INVALID, "a store on a block device has no folder for its ledger of "
                                       "erasures; give its policy a path for one");
    }
    return TAGS_OK;
}

bool ledger_has_place(tagkv_txn *txn)
{
    char path[PATH_BYTES];
    return own_path(txn, path) != TAGS_INVALID;
}

tags_status ledger_set_applied(tagkv_txn *txn, uint64_t applied)
{
    struct stored_ledger stored = {applied};
    char path[PATH_BYTES];
    TRY(own_path(txn, path));
    return office_put(txn, OFFICE_LEDGER, LEDGER_MAGIC, (tags_bytes){&stored, sizeof stored}, path);
}

/* ---- The ledger's side ---- */

struct ledger {
    tags_store *store;
    tags_group *group;
    tags_id root;
    tags_type type;
    struct {
        uint8_t section[NOTICE_HASH_BYTES];
        uint64_t number;
    } label;
    bool has_section;
    uint64_t last;
};

static tags_label label_of(struct ledger *ledger, uint64_t number)
{
    ledger->label.number = number;
    return tags_named(ledger->type, &ledger->label, sizeof ledger->label);
}

/* Whatever this returns, finish must follow. A reader takes a missing ledger for an empty one. */
static tags_status start(tagkv_txn *txn, const char *path, bool writing, struct ledger *ledger)
{
    tags_options options = TAGS_OPTIONS_INIT;
    options.application = APPLICATION;
    options.create = writing;
    options.read_only = !writing;
    struct notice section;
    *ledger = (struct ledger){0};
    TRY(notice_of_bytes(txn, (tags_bytes){"", 0}, &section));
    memcpy(ledger->label.section, section.stored.hash, NOTICE_HASH_BYTES);
    tags_status status = tags_open(path, &options, &ledger->store);
    if (status == TAGS_OK) {
        TRY(writing ? tags_begin(ledger->store, &ledger->group)
                    : tags_begin_read(ledger->store, &ledger->group));
        TRY(tags_root(ledger->group, &ledger->root));
        status = tags_find_edge_type(ledger->group, EDGE_TYPE, &ledger->type);
        if (status == TAGS_NOT_FOUND && writing) {
            status = tags_create_edge_type(ledger->group, EDGE_TYPE, &ledger->type);
        }
    }
    if (status != TAGS_OK) {
        return status == TAGS_NOT_FOUND && !writing ? TAGS_OK : status;
    }
    return leaf_load(ledger->group, ledger->root, label_of(ledger, 0), "the ledger of erasures",
                     &ledger->last, sizeof ledger->last, &ledger->has_section);
}

static tags_status finish(struct ledger *ledger, tags_status status)
{
    if (status == TAGS_OK && ledger->group != NULL) {
        status = tags_commit(ledger->group);
    } else {
        tags_abort(ledger->group);
    }
    if (status == TAGS_OK) {
        return tags_close(ledger->store);
    }
    struct failure failure = failure_keep(status);
    (void)tags_close(ledger->store);
    return tags_fail(status == TAGS_NOT_FOUND ? TAGS_IO : status, "the ledger of erasures: %s",
                     failure.message);
}

static tags_status get(struct ledger *ledger, uint64_t number, struct notice *notice, bool *found)
{
    tags_bytes bytes = {0};
    TRY(leaf_get(ledger->group, ledger->root, label_of(ledger, number), &bytes));
    *found = bytes.data != NULL;
    return *found ? notice_decode(bytes, notice) : TAGS_OK;
}

/* `notice` may be NULL, to say only that the ledger has come this far. */
static tags_status put(struct ledger *ledger, uint64_t number, const struct notice *notice)
{
    if (notice != NULL) {
        TRY(leaf_put(ledger->group, ledger->root, label_of(ledger, number), 0, &notice->stored,
                     notice->size));
    }
    ledger->last = number > ledger->last ? number : ledger->last;
    return leaf_put(ledger->group, ledger->root, label_of(ledger, 0), 0, &ledger->last,
                    sizeof ledger->last);
}

static tags_status put_next(const struct notice *notice, void *context)
{
    struct ledger *ledger = context;
    return put(ledger, ledger->last + 1, notice);
}

static tags_status extend(tagkv_txn *txn, struct ledger *ledger, uint64_t applied,
                          const struct notice *notice)
{
    TRY(put(ledger, applied, NULL));
    TRY(outbox_each(txn, put_next, ledger));
    return notice != NULL ? put_next(notice, ledger) : TAGS_OK;
}

/*
 * Relaxed commits are made durable first. One that a power cut lost may have made a notice of the
 * outbox, or have given a record of the erased subject to someone else.
 */
tags_status ledger_append(tagkv_txn *txn, const struct notice *notice, uint64_t *number,
                          bool *behind)
{
    char path[PATH_BYTES];
    const char *last_path = NULL;
    uint64_t applied = 0;
    struct ledger ledger;
    TRY(own_path(txn, path));
    TRY(ledger_state(txn, &applied, &last_path));
    TRY(tags_flush(txn->db->store));
    tags_status status = start(txn, path, true, &ledger);
    *behind = ledger.last > applied;
    TRY(finish(&ledger, status != TAGS_OK ? status : extend(txn, &ledger, applied, notice)));
    *number = ledger.last;
    TRY(*behind ? TAGS_OK : outbox_clear(txn)); /* else reconcile_store tells ours by it */
    return ledger_set_applied(txn, *behind ? applied : *number);
}

/* The first number that can have an entry, since each takes an edge. */
static tags_status lowest_number(const struct ledger *ledger, uint64_t *lowest)
{
    tags_info info;
    TRY(tags_get_info(ledger->group, ledger->root, &info));
    *lowest = ledger->last > info.edges ? ledger->last - info.edges : 1;
    return TAGS_OK;
}

static tags_status gather(struct ledger *ledger, uint64_t applied, struct arrears *arrears)
{
    uint64_t number = 0;
    arrears->has_section = ledger->has_section;
    arrears->last = ledger->last;
    if (ledger->last <= applied) {
        return TAGS_OK;
    }
    TRY(lowest_number(ledger, &number));
    number = number > applied ? number : applied + 1;
    arrears->entries = reallocarray(NULL, ledger->last - number + 1, sizeof *arrears->entries);
    if (arrears->entries == NULL) {
        return out_of_memory();
    }
    for (; number - 1 < ledger->last; number++) {
        struct notice notice;
        bool found = false;
        TRY(get(ledger, number, &notice, &found));
        TRY(found ? arrears_add(arrears, number, &notice) : TAGS_OK);
    }
    arrears->has_gaps = arrears->count < ledger->last - applied;
    arrears_sort(arrears);
    return TAGS_OK;
}

tags_status ledger_read(tagkv_txn *txn, const char *path, struct arrears *arrears)
{
    const char *last_path = NULL;
    uint64_t applied = 0;
    struct ledger ledger;
    *arrears = (struct arrears){0};
    TRY(ledger_state(txn, &applied, &last_path));
    if (access(path, F_OK) != 0) { /* the usual case, which should not cost OpenSSL's start */
        return TAGS_OK;
    }
    tags_status status = start(txn, path, false, &ledger);
    return finish(&ledger, status != TAGS_OK ? status : gather(&ledger, applied, arrears));
}

/*
 * Where both have a number and differ, the two stores have gone their own ways. A copy of either
 * counts that number as had, and has had only its own entry, so both are given new numbers.
 */
static tags_status merge(struct ledger *source, struct ledger *target)
{
    uint64_t number = 0;
    TRY(lowest_number(source, &number));
    TRY(put(target, source->last, NULL));
    for (; number - 1 < source->last; number++) {
        struct notice ours;
        struct notice theirs;
        bool given = false;
        bool taken = false;
        TRY(get(source, number, &ours, &given));
        TRY(get(target, number, &theirs, &taken));
        if (!given ||
            (taken && memcmp(ours.stored.hash, theirs.stored.hash, NOTICE_HASH_BYTES) == 0)) {
            continue;
        }
        TRY(put(target, number, &ours));
        if (taken) {
            TRY(put_next(&ours, target));
            TRY(put_next(&theirs, target));
        }
    }
    return TAGS_OK;
}

/* Whether `path` is there, and is not what `other` names. */
static bool is_another_file(const char *path, const char *other)
{
    struct stat one;
    struct stat two;
    return stat(path, &one) == 0 &&
           (stat(other, &two) != 0 || one.st_dev != two.st_dev || one.st_ino != two.st_ino);
}

tags_status ledger_copy(tagkv_txn *txn, const char *from, const char *to)
{
    if (!is_another_file(from, to)) {
        return TAGS_OK;
    }
    struct ledger source;
    struct ledger target;
    tags_status status = start(txn, from, false, &source);
    if (status == TAGS_OK && source.has_section) {
        status = start(txn, to, true, &target);
        status = finish(&target, status != TAGS_OK ? status : merge(&source, &target));
    }
    return finish(&source, status);
}

/* ---- Heirs ---- */

static tags_status get_heir(struct ledger *ledger, uint64_t index, char heir[PATH_BYTES])
{
    tags_bytes path = {0};
    heir[0] = '\0';
    if (ledger->has_section) {
        TRY(leaf_get(ledger->group, ledger->root, label_of(ledger, ~index), &path));
    }
    if (path.size > 0 && path.size < PATH_BYTES) {
        *(char *)mempcpy(heir, path.data, path.size) = '\0';
    }
    return TAGS_OK;
}

tags_status ledger_heir(tagkv_txn *txn, const char *path, uint64_t index, char heir[PATH_BYTES])
{
    struct ledger ledger;
    tags_status status = start(txn, path, false, &ledger);
    return finish(&ledger, status != TAGS_OK ? status : get_heir(&ledger, index, heir));
}

static tags_status add_heir(struct ledger *ledger, const char *heir)
{
    char known[PATH_BYTES];
    for (uint64_t index = 0;; index++) {
        TRY(get_heir(ledger, index, known));
        if (known[0] == '\0' || strcmp(known, heir) == 0) {
            return leaf_put(ledger->group, ledger->root, label_of(ledger, ~index), 0, heir,
                            strlen(heir));
        }
    }
}

tags_status ledger_note_heir(tagkv_txn *txn, const char *path, const char *heir)
{
    struct ledger ledger;
    char absolute[PATH_BYTES];
    TRY(absolute_path(heir, absolute));
    if (!is_another_file(path, heir)) {
        return TAGS_OK;
    }
    tags_status status = start(txn, path, true, &ledger);
    return finish(&ledger, status != TAGS_OK ? status : add_heir(&ledger, absolute));
}
