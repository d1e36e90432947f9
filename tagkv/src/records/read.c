/* The calls that read records with their metadata. */
#include "../access/gate.h"
#include "rules.h"
#include "screen.h"
#include "search.h"
#include "subject.h"
#include "terms.h"

/* Fills in a record from an entry that has passed the screen. */
static tags_status hand_over(const struct annex *annex, struct entry *entry, bool with_value,
                             tagkv_record *record)
{
    TRY(entry_load(annex, entry, false));
    *record = entry->record;
    record->value.data = with_value ? record->value.data : NULL;
    return TAGS_OK;
}

static tags_status get_record(tagkv_txn *txn, tags_bytes key, bool with_value, tagkv_record *record)
{
    tagkv_action action = with_value ? TAGKV_ACT_READ : TAGKV_ACT_LIST;
    struct annex annex = annex_unopened(txn);
    tags_edge edge = {.label = key_label(txn->db, key)};
    struct permit permit;
    struct entry entry;
    tags_info living;
    TRY(gate_pass(txn, TAGKV_MAY_READ, action, &permit));
    if (!txn->db->has_namespace) {
        return TAGS_NOT_FOUND;
    }
    TRY(catalog_usage(txn, annex.keys, &living));
    TRY(entries_look_up(&annex, &edge, &entry, 1));
    tags_status status = screen(txn, action, &entry);
    TRY(status == TAGS_NOT_FOUND ? audit_miss(txn, action) : TAGS_OK);
    return status == TAGS_OK ? hand_over(&annex, &entry, with_value, record) : status;
}

tags_status tagkv_txn_get_record(tagkv_txn *txn, tags_bytes key, bool with_value,
                                 tagkv_record *record)
{
    return audit_settle(txn, get_record(txn, key, with_value, record));
}

/* ---- Searches ---- */

struct finding {
    tagkv_txn *txn;
    const tagkv_query *query;
    tagkv_action action;
    const char *region; /* of an export, or NULL */
};

static tags_status allow_entry(const struct annex *annex, struct entry *entry, void *context)
{
    (void)annex;
    const struct finding *finding = context;
    return !is_live(finding->txn, entry) || terms_allow_region(entry->record.terms, finding->region)
               ? TAGS_OK
               : refuse_region("a record", finding->region);
}

/* A later call may be in a later transaction, so each result is asked about again as it comes. */
static tags_status allow_export(const struct annex *annex, struct finding *finding, bool first)
{
    tags_status verdict = rules_allow_region(annex, finding->region);
    if (verdict == TAGS_OK && first && is_id(annex->id)) {
        verdict = search_each(annex, finding->query, allow_entry, finding);
    }
    if (verdict != TAGS_OK) {
        return audit_entry(finding->txn, TAGKV_ACT_EXPORT, verdict, NULL);
    }
    return first ? audit_subject(finding->txn, TAGKV_ACT_EXPORT, no_id(), "to the region %s",
                                 finding->region)
                 : TAGS_OK;
}

static tags_status take(const struct annex *annex, struct finding *finding, struct entry *entry,
                        tagkv_record *records, size_t *count)
{
    TRY(finding->region != NULL ? allow_entry(annex, entry, finding) : TAGS_OK);
    tags_status status = screen(finding->txn, finding->action, entry);
    if (status != TAGS_OK) {
        return status == TAGS_NOT_FOUND || status == TAGS_DENIED ? TAGS_OK : status;
    }
    return hand_over(annex, entry, finding->action != TAGKV_ACT_LIST, &records[(*count)++]);
}

static tags_status find(struct finding *finding, tagkv_search *search, tagkv_record *records,
                        size_t capacity, size_t *count)
{
    tagkv_txn *txn = finding->txn;
    tagkv_search moved = *search;
    struct permit permit;
    struct annex annex;
    TRY(query_check(finding->query));
    TRY(gate_pass(txn, finding->action == TAGKV_ACT_EXPORT ? TAGKV_MAY_MANAGE : TAGKV_MAY_READ,
                  finding->action, &permit));
    TRY(annex_open(txn, false, &annex));
    moved.done |= !txn->db->has_namespace;
    if (finding->region != NULL && !moved.done) {
        TRY(allow_export(&annex, finding, moved.position[0] == 0));
    }
    for (size_t spent = 0; spent < capacity && *count < capacity && !moved.done;) {
        struct entry entries[ENTRY_WINDOW];
        size_t width = capacity - *count < ENTRY_WINDOW ? capacity - *count : ENTRY_WINDOW;
        size_t found = 0;
        TRY(search_next(&annex, finding->query, &moved, entries, width, &found));
        for (size_t i = 0; i < found; i++) {
            TRY(take(&annex, finding, &entries[i], records, count));
        }
        spent += found > width / 4 ? found : width / 4 + 1;
    }
    *search = moved;
    return TAGS_OK;
}

static tags_status find_settled(struct finding *finding, tagkv_search *search,
                                tagkv_record *records, size_t capacity, size_t *count)
{
    *count = 0;
    tags_status status =
        audit_settle(finding->txn, find(finding, search, records, capacity, count));
    *count = status == TAGS_OK ? *count : 0;
    return status;
}

tags_status tagkv_txn_find(tagkv_txn *txn, const tagkv_query *query, tagkv_search *search,
                           bool with_values, tagkv_record *records, size_t capacity, size_t *count)
{
    struct finding finding = {txn, query, with_values ? TAGKV_ACT_READ : TAGKV_ACT_LIST, NULL};
    return find_settled(&finding, search, records, capacity, count);
}

tags_status tagkv_txn_export(tagkv_txn *txn, const tagkv_query *query, const char *region,
                             tagkv_search *search, tagkv_record *records, size_t capacity,
                             size_t *count)
{
    struct finding finding = {txn, query, TAGKV_ACT_EXPORT, region};
    *count = 0;
    TRY(region != NULL ? text_check(region, "region") : TAGS_OK);
    return find_settled(&finding, search, records, capacity, count);
}

/* ---- Subjects ---- */

static tags_status get_subject(tagkv_txn *txn, const char *subject, tagkv_subject *found)
{
    struct permit permit;
    struct annex annex;
    struct card card;
    TRY(text_check(subject, "subject"));
    TRY(gate_pass(txn, TAGKV_MAY_MANAGE, TAGKV_ACT_LIST, &permit));
    TRY(annex_open(txn, false, &annex));
    TRY(subject_find(&annex, subject, &card));
    if (!is_id(card.subject)) {
        return tags_fail(TAGS_NOT_FOUND, "no such subject");
    }
    *found = (tagkv_subject){card.stored.since_ms, card.objections};
    return audit_subject(txn, TAGKV_ACT_LIST, card.subject, "objections");
}

tags_status tagkv_txn_get_subject(tagkv_txn *txn, const char *subject, tagkv_subject *found)
{
    return audit_settle(txn, get_subject(txn, subject, found));
}

struct roll_call {
    tagkv_txn *txn;
    tagkv_subject_visitor *visit;
    void *context;
};

static tags_status call_one(const struct annex *annex, tags_id subject, const tags_veil *name,
                            void *context)
{
    (void)name;
    const struct roll_call *call = context;
    struct card card;
    TRY(subject_read_card(annex, subject, &card));
    if (card.objections.size == 0 || card.name[0] == '\0') {
        return TAGS_OK;
    }
    TRY(audit_settle(call->txn,
                     audit_subject(call->txn, TAGKV_ACT_EXPORT, card.subject, "objections")));
    return call->visit(call->context, card.name,
                       &(tagkv_subject){card.stored.since_ms, card.objections});
}

tags_status tagkv_txn_list_objectors(tagkv_txn *txn, tagkv_subject_visitor *visit, void *context)
{
    struct permit permit;
    struct annex annex;
    TRY(audit_settle(txn, gate_pass(txn, TAGKV_MAY_MANAGE, TAGKV_ACT_EXPORT, &permit)));
    TRY(annex_open(txn, false, &annex));
    return is_id(annex.id)
               ? annex_each_subject(&annex, call_one, &(struct roll_call){txn, visit, context})
               : TAGS_OK;
}

static tags_status stop_at_first(const struct annex *annex, tags_id subject, const tags_veil *name,
                                 void *context)
{
    (void)annex;
    (void)subject;
    (void)name;
    (void)context;
    return TAGS_EXISTS;
}

/* Every record lies in a subject, if only in the nameless one. */
tags_status tagkv_txn_has_metadata(tagkv_txn *txn, bool *has)
{
    struct annex annex;
    TRY(annex_open(txn, false, &annex));
    tags_status status =
        is_id(annex.id) ? annex_each_subject(&annex, stop_at_first, NULL) : TAGS_OK;
    *has = status == TAGS_EXISTS;
    return *has ? TAGS_OK : status;
}
