#include "revise.h"

#include "../audit/log.h"
#include "../office/office.h"
#include "../quota.h"
#include "subject.h"
#include "terms.h"

tags_status metadata_check(const tagkv_metadata *metadata)
{
    if (metadata->subject != NULL && metadata->subject[0] != '\0') {
        TRY(text_check(metadata->subject, "subject"));
    }
    TRY(terms_check(metadata->remove, metadata->remove_count));
    return terms_check(metadata->add, metadata->add_count);
}

/* ---- One key ---- */

/* What a key is to become. */
struct draft {
    struct entry entry;
    struct card card; /* of its subject, if that has had to be looked up */
    bool has_card;
    bool same_subject; /* as the record that is there */
    bool same_terms;
    char terms[MOST_TERMS_BYTES];
};

static const char *name_of(const tagkv_record *record)
{
    return record->subject != NULL ? record->subject : "";
}

static bool edits_terms(const tagkv_metadata *metadata)
{
    return metadata->clear != 0 || metadata->remove_count > 0 || metadata->add_count > 0;
}

/* `live` is what the record inherits from: the old one, or an empty one. */
static tags_status draft_terms(struct reviser *reviser, const struct entry *live,
                               const tagkv_metadata *metadata, struct draft *draft)
{
    tagkv_record *record = &draft->entry.record;
    draft->same_terms = true;
    if (!edits_terms(metadata) && draft->same_subject) {
        return TAGS_OK;
    }
    bool may_lose_objection = (metadata->clear & TAGKV_KIND_BIT(TAGKV_OBJECTION)) != 0;
    for (size_t i = 0; i < metadata->remove_count; i++) {
        may_lose_objection |= metadata->remove[i].kind == TAGKV_OBJECTION;
    }
    struct term_set set;
    TRY(term_set_edit(&set, live->record.terms, metadata));
    if (record->subject != NULL && (!draft->same_subject || may_lose_objection)) {
        draft->has_card = true;
        TRY(subject_find(&reviser->annex, record->subject, &draft->card));
        TRY(term_set_add_list(&set, draft->card.objections));
    }
    draft->same_terms = term_set_equals(&set, live->record.terms);
    if (!draft->same_terms) {
        record->terms = term_set_write(&set, draft->terms);
    }
    return TAGS_OK;
}

static tags_status draft_expiry(struct reviser *reviser, const struct entry *live,
                                uint64_t expires_ms, tagkv_record *record)
{
    if (expires_ms != TAGKV_BY_DEFAULT && (expires_ms != 0 || live->state != ENTRY_ABSENT)) {
        record->expires_ms = expires_ms != 0 ? expires_ms : live->record.expires_ms;
        return TAGS_OK;
    }
    if (!reviser->has_rules) {
        TRY(rules_load(&reviser->annex, &reviser->rules));
        reviser->has_rules = true;
    }
    uint64_t ttl_ms = rules_ttl(&reviser->rules, record->terms);
    uint64_t now = ttl_ms == 0 ? 0 : tagkv_txn_time(&reviser->txn);
    record->expires_ms =
        ttl_ms == 0 || ttl_ms >= TAGKV_BY_DEFAULT - now ? TAGKV_NEVER : now + ttl_ms;
    return TAGS_OK;
}

static tags_status draft_entry(struct reviser *reviser, const struct entry *live,
                               const struct revision *revision, struct draft *draft)
{
    static const tagkv_metadata unchanged = {0};
    const tagkv_metadata *metadata = revision->metadata != NULL ? revision->metadata : &unchanged;
    struct entry *made = &draft->entry;
    tagkv_record *record = &made->record;
    *made = *live;
    record->key = revision->key;
    if (revision->value != NULL) {
        record->value = *revision->value;
    }
    if (metadata->subject != NULL) {
        record->subject = metadata->subject[0] != '\0' ? metadata->subject : NULL;
    }
    draft->has_card = false;
    draft->same_subject = record->subject == live->record.subject ||
                          strcmp(name_of(record), name_of(&live->record)) == 0;
    TRY(draft_terms(reviser, live, metadata, draft));
    TRY(draft_expiry(reviser, live, metadata->expires_ms, record));
    bool has_metadata =
        record->subject != NULL || record->terms.size > 0 || record->expires_ms != TAGKV_NEVER;
    made->state = has_metadata ? ENTRY_RECORD : ENTRY_PLAIN;
    return TAGS_OK;
}

/* `draft` is NULL for a deletion. */
static tags_status judge(struct reviser *reviser, const struct entry *live,
                         const struct draft *draft)
{
    const struct permit *permit = &reviser->permit;
    tagkv_term purpose = {TAGKV_PURPOSE, reviser->txn.purpose};
    bool exists = live->state != ENTRY_ABSENT;
    if (permit->bound && ((exists && !terms_have(live->record.terms, purpose)) ||
                          (draft != NULL && !terms_have(draft->entry.record.terms, purpose)))) {
        return tags_fail(TAGS_DENIED, "the grant covers only records with the purpose '%s'",
                         purpose.text);
    }
    if (draft == NULL) {
        return TAGS_OK;
    }
    if (exists && !permit->manages && !(draft->same_subject && draft->same_terms)) {
        return tags_fail(TAGS_DENIED,
                         "changing a record's subject or terms needs a grant to manage");
    }
    tags_bytes terms = draft->entry.record.terms;
    if (draft->same_terms || (terms_kinds(terms) & TAGKV_KIND_BIT(TAGKV_REGION)) == 0) {
        return TAGS_OK;
    }
    struct policy policy;
    TRY(check_no_transfer(reviser->txn.db));
    TRY(office_policy(&reviser->txn, &policy));
    return terms_allow_region(terms, policy.region) ? TAGS_OK
                                                    : refuse_region("the record", policy.region);
}

/* Finds the draft its subject, and its value if that has to move. */
static tags_status place(struct reviser *reviser, struct entry *old, const struct entry *live,
                         const struct revision *revision, struct draft *draft)
{
    const struct annex *annex = &reviser->annex;
    struct entry *made = &draft->entry;
    bool stays = live->state == ENTRY_RECORD && made->state == ENTRY_RECORD && draft->same_subject;
    if (stays) {
        return TAGS_OK;
    }
    if (revision->value == NULL) {
        TRY(entry_load(annex, old, true));
        made->record.value = old->record.value;
    }
    if (made->state == ENTRY_RECORD) {
        const char *name = name_of(&made->record);
        TRY(draft->has_card ? TAGS_OK : subject_find(annex, name, &draft->card));
        TRY(subject_enrol(&reviser->txn, annex, name, &draft->card));
        made->holder = draft->card.subject;
        made->veil = tags_veil_of(annex->group, key_label(reviser->txn.db, revision->key));
    }
    return TAGS_OK;
}

static tags_status take_away(struct reviser *reviser, const struct entry *old,
                             const struct entry *live, tags_bytes key)
{
    struct entry gone = {.record.key = key};
    bool expired = live != old && old->state == ENTRY_RECORD;
    tags_status verdict = judge(reviser, live, NULL);
    TRY(audit_entry(&reviser->txn, expired ? TAGKV_ACT_EXPIRE : reviser->removal, verdict,
                    old->state == ENTRY_ABSENT ? &gone : old));
    return old->state == ENTRY_ABSENT ? TAGS_OK : plan_replace(reviser->plan, old, &gone);
}

tags_status revise(struct reviser *reviser, struct entry *old, const struct revision *revision)
{
    static const struct entry nothing = {.record.expires_ms = TAGKV_NEVER};
    tagkv_txn *txn = &reviser->txn;
    const struct entry *live = is_live(txn, old) ? old : &nothing;
    tagkv_action action = revision->value != NULL ? TAGKV_ACT_WRITE : TAGKV_ACT_AMEND;
    TRY(plan_make_room(reviser->plan));
    if (revision->remove) {
        return take_away(reviser, old, live, revision->key);
    }
    struct draft draft;
    TRY(draft_entry(reviser, live, revision, &draft));
    tags_status verdict = judge(reviser, live, &draft);
    if (verdict != TAGS_OK) {
        return audit_entry(txn, action, verdict, live == old ? old : NULL);
    }
    if (!is_live(txn, &draft.entry)) {
        return take_away(reviser, old, live, revision->key);
    }
    if (revision->value != NULL || !draft.same_subject || !draft.same_terms ||
        draft.entry.record.expires_ms != live->record.expires_ms) {
        TRY(place(reviser, old, live, revision, &draft));
        TRY(plan_replace(reviser->plan, old, &draft.entry));
    }
    if (live->record.subject != NULL && !draft.same_subject) {
        TRY(audit_entry(txn, action, TAGS_OK, old));
    }
    return audit_entry(txn, action, TAGS_OK, &draft.entry);
}

/* ---- Finding keys ---- */

/* Removes a record of a subject who is being erased, since its key is wanted before its turn. */
static tags_status clear_shut(struct reviser *reviser, tags_bytes key, struct entry *entry)
{
    const struct annex *annex = &reviser->annex;
    struct entry gone = {.record.key = key, .record.expires_ms = TAGKV_NEVER};
    tags_edge edge = {.label = key_label(reviser->txn.db, key)};
    tags_id subject = entry->holder;
    tags_info info;
    TRY(plan_end(reviser->plan));
    TRY(tags_get_info(annex->group, subject, &info));
    TRY(tags_set_mode(annex->group, subject, TAGS_DEFAULT_MODE));
    TRY(entries_look_up(annex, &edge, entry, 1));
    TRY(entry->state == ENTRY_RECORD ? TAGS_OK : malformed("a reference to a record"));
    TRY(plan_begin(&reviser->txn, annex, &reviser->plan));
    plan_for_erasure(reviser->plan);
    TRY(plan_replace(reviser->plan, entry, &gone));
    TRY(plan_end(reviser->plan));
    TRY(tags_set_mode(annex->group, subject, info.mode));
    *entry = gone;
    return plan_begin(&reviser->txn, annex, &reviser->plan);
}

tags_status revise_look_up(struct reviser *reviser, const tags_bytes *keys, struct entry *entries,
                           size_t count)
{
    tags_edge edges[ENTRY_WINDOW];
    for (size_t i = 0; i < count; i++) {
        edges[i].label = key_label(reviser->txn.db, keys[i]);
    }
    TRY(plan_flush(reviser->plan));
    TRY(entries_look_up(&reviser->annex, edges, entries, count));
    for (size_t i = 0; i < count; i++) {
        TRY(entries[i].state == ENTRY_SHUT ? clear_shut(reviser, keys[i], &entries[i]) : TAGS_OK);
    }
    return TAGS_OK;
}

/* ---- One call ---- */

/* What has expired or been erased takes no quota, but is worth counting only when that matters. */
static tags_status usage_against(struct reviser *reviser, const tagkv_settings *quota,
                                 struct usage *usage)
{
    TRY(usage_held(&reviser->annex, usage));
    bool over = (quota->max_keys != 0 && usage->keys > quota->max_keys) ||
                (quota->max_bytes != 0 && usage->bytes > quota->max_bytes);
    return over ? usage_visible(&reviser->txn, reviser->annex.keys, usage) : TAGS_OK;
}

static tags_status work_within_quota(struct reviser *reviser, bool adds, reviser_work *work,
                                     void *context)
{
    tagkv_txn *txn = &reviser->txn;
    struct usage before = {0};
    struct usage after = {0};
    TRY(annex_open(txn, adds, &reviser->annex));
    tagkv_settings quota = txn->db->rules.settings;
    bool limited = adds && has_quota(&quota);
    TRY(limited ? usage_against(reviser, &quota, &before) : TAGS_OK);
    TRY(plan_begin(txn, &reviser->annex, &reviser->plan));
    TRY(work(reviser, context));
    TRY(plan_end(reviser->plan));
    TRY(limited ? usage_against(reviser, &quota, &after) : TAGS_OK);
    tags_status verdict = quota_judge(&quota, before, after);
    return verdict == TAGS_OK ? TAGS_OK : audit_entry(txn, TAGKV_ACT_WRITE, verdict, NULL);
}

tags_status revise_with(tagkv_txn *txn, unsigned operation, tagkv_action action, reviser_work *work,
                        void *context)
{
    bool adds =
        action != TAGKV_ACT_DELETE && action != TAGKV_ACT_ERASE && action != TAGKV_ACT_EXPIRE;
    struct reviser reviser = {.removal = adds ? TAGKV_ACT_DELETE : action};
    TRY(txn_check_writing(txn));
    TRY(gate_pass(txn, operation, action, &reviser.permit));
    TRY(tagkv_txn_nest(txn, &reviser.txn));
    TRY(txn_finish(&reviser.txn, work_within_quota(&reviser, adds, work, context)));
    return audit_spill(txn);
}
