#include "erase.h"

#include "../audit/log.h"
#include "../clock.h"
#include "../keeper.h"
#include "../office/ledger.h"
#include "../office/reconcile.h"
#include "../order/index.h"
#include "search.h"
#include "subject.h"
#include "write.h"

#include <inttypes.h>
#include <stdlib.h>

/* A step's record must fit the journal's home, which is all that a full disk has. */
enum {
    STEP_RECORDS = 512,
    WINDOWS_IN_A_STEP = STEP_RECORDS / ENTRY_WINDOW
};

/* ---- Leaving ---- */

struct departure {
    tags_id subject; /* that the cursor is in */
    tags_cursor cursor;
    bool more; /* someone is still leaving */
};

static tags_status remove_records(tagkv_txn *txn, const struct annex *annex,
                                  struct departure *departure)
{
    struct plan *plan = NULL;
    TRY(plan_begin(txn, annex, &plan));
    plan_for_erasure(plan);
    for (size_t window = 0; window < WINDOWS_IN_A_STEP && !departure->cursor.done; window++) {
        struct entry entries[ENTRY_WINDOW];
        size_t count = 0;
        TRY(subject_list(annex, departure->subject, &departure->cursor, entries, ENTRY_WINDOW,
                         &count));
        for (size_t i = 0; i < count; i++) {
            TRY(plan_make_room(plan));
            TRY(plan_replace(plan, &entries[i],
                             &(struct entry){.record.key = entries[i].record.key}));
        }
    }
    return plan_end(plan);
}

/* One transaction's work, on whoever is first among the leaving. */
static tags_status step(tagkv_txn *txn, void *context)
{
    struct departure *departure = context;
    struct annex annex;
    tags_id leaving;
    tags_edge link;
    size_t count = 0;
    TRY(annex_open(txn, false, &annex));
    TRY(annex_leaving(&annex, false, &leaving));
    departure->more = is_id(leaving);
    if (!departure->more) {
        return TAGS_OK;
    }
    TRY(tags_list_edges(annex.group, leaving, &(tags_cursor){0}, false, &link, 1, &count));
    if (count == 1) {
        if (!tags_same_id(link.dest, departure->subject)) {
            *departure = (struct departure){.subject = link.dest, .more = true};
        }
        TRY(tags_set_mode(annex.group, link.dest, TAGS_DEFAULT_MODE));
        TRY(remove_records(txn, &annex, departure));
        if (!departure->cursor.done) {
            return tags_set_mode(annex.group, link.dest, LEAVING_MODE);
        }
        TRY(tags_delete_edge(annex.group, leaving, link.label));
        TRY(tags_drop_snode(annex.group, link.dest));
    }
    bool pruned = false;
    TRY(heading_prune(&annex, annex.id, annex_label(&annex, ANNEX_LEAVING), leaving, &pruned));
    departure->more = !pruned;
    return TAGS_OK;
}

/* Threads may share the work. If the namespace is destroyed meanwhile, that finishes it. */
static tags_status see_off(tagkv *owner, tags_id ns, struct departure *departure)
{
    while (departure->more) {
        tagkv_txn txn;
        tags_yield(owner->store);
        TRY(txn_begin_with(owner, tags_begin, &txn));
        TRY(txn_finish(&txn, txn_visit(&txn, ns, step, departure)));
    }
    return TAGS_OK;
}

static tags_status find_leaving(tagkv_txn *txn, const struct annex *annex, void *context)
{
    (void)txn;
    tags_id leaving;
    TRY(annex_leaving(annex, false, &leaving));
    return is_id(leaving) ? id_list_add(context, annex->keys) : TAGS_OK;
}

tags_status erase_finish(tagkv *owner)
{
    struct id_list namespaces = {0};
    tagkv_txn txn;
    TRY(txn_begin_with(owner, tags_begin, &txn)); /* a snapshot could miss the latest commit */
    tags_status status = annex_each(&txn, find_leaving, &namespaces);
    tagkv_abort(&txn);
    for (size_t i = 0; i < namespaces.count && status == TAGS_OK; i++) {
        status = see_off(owner, namespaces.ids[i], &(struct departure){.more = true});
        status = status == TAGS_BAD_ID ? TAGS_OK : status;
    }
    free(namespaces.ids);
    return status;
}

/* Makes a subject leave, and counts their records. */
static tags_status hide(tagkv_txn *txn, const struct annex *annex, tags_id subject,
                        const tags_veil *name, uint64_t *records)
{
    tags_id leaving;
    TRY(subject_count(annex, subject, records));
    /* Long runs of dead marks would slow every seek, so order is better made again when wanted. */
    TRY(*records >= STEP_RECORDS ? index_drop(txn) : TAGS_OK);
    TRY(tags_delete_edge(annex->group, annex->id, tags_veiled(annex->type, name)));
    TRY(annex_leaving(annex, true, &leaving));
    TRY(tags_create_edge(annex->group, leaving, annex_label(annex, tags_pack_snode(subject)),
                         subject));
    TRY(tags_set_mode(annex->group, subject, LEAVING_MODE));
    return audit_subject(txn, TAGKV_ACT_ERASE, subject, "%" PRIu64 " records", *records);
}

/* ---- Catching up with the ledger ---- */

struct catching_up {
    tagkv_txn *txn;
    const struct arrears *arrears;
    bool takes_all; /* of the namespace's subjects */
    uint64_t erased;
};

static bool is_nameless(const struct annex *annex, const tags_veil *name)
{
    tags_veil nameless = veil_of_subject(annex, "");
    return memcmp(name, &nameless, sizeof nameless) == 0;
}

static tags_status hide_if_due(const struct annex *annex, tags_id subject, const tags_veil *name,
                               void *context)
{
    struct catching_up *work = context;
    struct notice erasure;
    uint64_t records = 0;
    tags_release(annex->group);
    TRY(notice_of_erasure(work->txn, name, &erasure));
    if (work->takes_all ? is_nameless(annex, name)
                        : arrears_latest(work->arrears, erasure.stored.hash) == 0) {
        return TAGS_OK;
    }
    work->erased++;
    return hide(work->txn, annex, subject, name, &records);
}

static tags_status hide_all_due(tagkv_txn *txn, const struct annex *annex, void *context)
{
    struct catching_up *work = context;
    struct notice everyone;
    TRY(notice_of_erasure(txn, NULL, &everyone));
    work->txn = txn;
    work->takes_all = arrears_latest(work->arrears, everyone.stored.hash) != 0;
    return annex_each_subject(annex, hide_if_due, context);
}

tags_status erasures_apply(tagkv_txn *txn, const struct arrears *arrears, uint64_t *count)
{
    struct catching_up work = {.arrears = arrears};
    TRY(annex_each(txn, hide_all_due, &work));
    *count += work.erased;
    return TAGS_OK;
}

static tags_status stop_at_a_name(const struct annex *annex, tags_id subject, const tags_veil *name,
                                  void *unused)
{
    (void)subject;
    (void)unused;
    return is_nameless(annex, name) ? TAGS_OK : TAGS_EXISTS;
}

tags_status erase_notice_for_all(tagkv_txn *txn, void *notice)
{
    struct annex annex;
    TRY(annex_open(txn, false, &annex));
    tags_status status =
        is_id(annex.id) ? annex_each_subject(&annex, stop_at_a_name, NULL) : TAGS_OK;
    return status == TAGS_EXISTS ? notice_of_erasure(txn, NULL, notice) : status;
}

/* ---- tagkv_erase ---- */

struct erasing {
    const char *name;
    tagkv_receipt receipt;
    struct departure departure;
    bool behind;
};

/*
 * The ledger's entry is durable before the commit, and is written with the writer's turn, so no
 * version of the store has an erasure that the ledger lacks, and their orders agree.
 */
static tags_status begin_erasing(tagkv_txn *txn, struct erasing *work, uint64_t *records)
{
    struct permit permit;
    struct annex annex;
    struct notice erasure;
    tags_id subject;
    TRY(gate_pass(txn, TAGKV_MAY_MANAGE, TAGKV_ACT_ERASE, &permit));
    TRY(annex_open(txn, false, &annex));
    tags_veil name = veil_of_subject(&annex, work->name);
    TRY(heading_open(&annex, annex.id, tags_veiled(annex.type, &name), false, &subject));
    TRY(is_id(subject) ? hide(txn, &annex, subject, &name, records)
                       : audit_subject(txn, TAGKV_ACT_ERASE, no_id(), "no such subject"));
    work->departure = (struct departure){0};
    TRY(step(txn, &work->departure));
    TRY(notice_of_erasure(txn, &name, &erasure));
    TRY(ledger_append(txn, &erasure, &work->receipt.ledger_entry, &work->behind));
    work->receipt.key_destroyed = is_id(subject) && txn->db->shared->encrypted;
    return TAGS_OK;
}

static tags_status try_to_begin(tagkv *db, struct erasing *work)
{
    tagkv_txn txn;
    uint64_t records = 0;
    TRY(tagkv_begin(db, &txn));
    TRY(txn_finish(&txn, begin_erasing(&txn, work, &records)));
    work->receipt.records += records;
    return TAGS_OK;
}

static tags_status delete_in_steps(tagkv *db, const tagkv_query *query, uint64_t *count)
{
    for (tagkv_search search = {0}; !search.done; tags_yield(db->store)) {
        tagkv_txn txn;
        TRY(tagkv_begin(db, &txn));
        TRY(txn_finish(&txn,
                       records_delete(&txn, TAGKV_ACT_ERASE, query, &search, STEP_RECORDS, count)));
    }
    return TAGS_OK;
}

static tags_status erase_subject(tagkv *db, const tagkv_query *query, struct erasing *work)
{
    tagkv *owner = db->shared->owner;
    tags_status status = try_to_begin(db, work);
    if (status == TAGS_FULL) { /* plain deletes need no room, and make some */
        TRY(delete_in_steps(db, query, &work->receipt.records));
        TRY(tags_sync(db->store));
        status = try_to_begin(db, work);
    }
    TRY(status);
    status = see_off(owner, db->keys, &work->departure);
    if (status != TAGS_OK) {
        keeper_expect_leavers(owner);
        return status;
    }
    return work->behind ? reconcile_store(owner, &(tagkv_restored){0}) : TAGS_OK;
}

tags_status tagkv_erase(tagkv *db, const tagkv_query *query, tagkv_receipt *receipt)
{
    struct erasing work = {.name = query->subject};
    *receipt = (tagkv_receipt){0};
    TRY(query_check(query));
    if (is_empty_query(query)) {
        return tags_fail(TAGS_INVALID, "an erasure needs a subject, a term or an expiry");
    }
    TRY(query->term_count == 0 && query->expires_before_ms == 0
            ? erase_subject(db, query, &work)
            : delete_in_steps(db, query, &work.receipt.records));
    TRY(tags_sync(db->store));
    TRY(audit_flush(db));
    TRY(tags_flush(db->store));
    *receipt = work.receipt;
    receipt->time_ms = clock_now_ms();
    return TAGS_OK;
}
