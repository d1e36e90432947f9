#include "objection.h"

#include "../audit/log.h"
#include "../office/outbox.h"
#include "subject.h"
#include "terms.h"
#include "write.h"

/* The card comes first, since it is what keeps an objection in a record against any edit. */
static tags_status enter(struct reviser *reviser, struct card card, const char *purpose,
                         bool objects)
{
    tagkv_term term = {TAGKV_OBJECTION, purpose};
    tagkv_metadata edit = {
        .remove = &term, .remove_count = !objects, .add = &term, .add_count = objects};
    struct term_set set;
    char list[MOST_TERMS_BYTES];
    bool has_name = card.name[0] != '\0';
    TRY(term_set_edit(&set, card.objections, &edit));
    card.objections = term_set_write(&set, list);
    TRY(subject_write_card(&reviser->annex, &card));
    TRY(audit_subject(&reviser->txn, TAGKV_ACT_OBJECT, card.subject, "%s %s",
                      objects ? "objects to" : "no longer objects to", purpose));
    TRY(has_name ? records_amend(reviser, &(tagkv_query){.subject = card.name}, &edit) : TAGS_OK);
    return subject_prune(&reviser->txn, &reviser->annex, card.subject);
}

/* ---- As the subject asks ---- */

struct request {
    const char *subject;
    const char *purpose;
    bool objects;
};

static tags_status note(tagkv_txn *txn, const struct card *card, const char *purpose)
{
    struct stored_objection objection = {.ns = card->stored.ns, .subject = card->stored.name};
    struct notice notice;
    stpncpy(objection.purpose, purpose, TAGKV_MAX_TEXT);
    TRY(notice_of_objection(txn, &objection, &notice));
    return outbox_add(txn, &notice);
}

static tags_status grant_request(struct reviser *reviser, void *context)
{
    const struct request *request = context;
    struct card card;
    TRY(subject_find(&reviser->annex, request->subject, &card));
    TRY(subject_enrol(&reviser->txn, &reviser->annex, request->subject, &card));
    TRY(enter(reviser, card, request->purpose, request->objects));
    return request->objects ? note(&reviser->txn, &card, request->purpose) : TAGS_OK;
}

tags_status tagkv_txn_object(tagkv_txn *txn, const char *subject, const char *purpose, bool objects)
{
    TRY(text_check(subject, "subject"));
    TRY(text_check(purpose, "purpose"));
    return revise_with(txn, TAGKV_MAY_MANAGE, TAGKV_ACT_OBJECT, grant_request,
                       &(struct request){subject, purpose, objects});
}

/* ---- As the ledger says ---- */

struct replay {
    const struct arrears *arrears;
    uint64_t number;
    struct stored_objection objection;
    uint64_t count;
};

/* A subject that the store does not know gets a card without a name, which awaits their records. */
static tags_status enter_again(struct reviser *reviser, void *context)
{
    struct replay *replay = context;
    const struct stored_objection *objection = &replay->objection;
    struct card card;
    TRY(subject_find_veiled(&reviser->annex, &objection->subject, &card));
    if (!is_id(card.subject)) {
        TRY(subject_create(&reviser->txn, &reviser->annex, &objection->subject, &card));
    }
    if (terms_have(card.objections, (tagkv_term){TAGKV_OBJECTION, objection->purpose})) {
        return TAGS_OK;
    }
    replay->count++;
    return enter(reviser, card, objection->purpose, true);
}

static tags_status replay_unless_erased(tagkv_txn *txn, void *context)
{
    struct replay *replay = context;
    const tags_veil *const erased[] = {&replay->objection.subject, NULL};
    for (size_t i = 0; i < sizeof erased / sizeof *erased; i++) {
        struct notice erasure;
        TRY(notice_of_erasure(txn, erased[i], &erasure));
        if (arrears_latest(replay->arrears, erasure.stored.hash) > replay->number) {
            return TAGS_OK;
        }
    }
    return revise_with(txn, TAGKV_MAY_MANAGE, TAGKV_ACT_OBJECT, enter_again, replay);
}

/* The ID may be of a namespace that is newer than this copy, or of one that has lost its key. */
static tags_status is_usable(tagkv_txn *txn, tags_id ns, bool *usable)
{
    tags_edge entry;
    tags_info info;
    TRY(catalog_entry(txn, SHELF_ROSTER, ns, &entry));
    *usable = entry.found || tags_same_id(ns, txn->db->keys);
    TRY(*usable ? tags_get_info(txn_group(txn), ns, &info) : TAGS_OK);
    *usable = *usable && !is_destroyed(&info) && !info.erased;
    return TAGS_OK;
}

tags_status objections_apply(tagkv_txn *txn, const struct arrears *arrears, uint64_t *count)
{
    struct replay replay = {.arrears = arrears};
    for (size_t i = 0; i < arrears->count; i++) {
        if (arrears->entries[i].objection == NULL) {
            continue;
        }
        bool usable = false;
        replay.number = arrears->entries[i].number;
        TRY(notice_unseal(txn, arrears->entries[i].objection, &replay.objection));
        tags_id ns = tags_unpack_snode(replay.objection.ns);
        TRY(is_usable(txn, ns, &usable));
        TRY(usable ? txn_visit(txn, ns, replay_unless_erased, &replay) : TAGS_OK);
    }
    *count += replay.count;
    return TAGS_OK;
}
