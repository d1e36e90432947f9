#include "plan.h"

#include "../order/index.h"
#include "expire.h"
#include "subject.h"
#include "tally.h"
#include "terms.h"
#include "timeline.h"

#include <stdlib.h>

enum {
    MOST_STEPS = 640,
    STEPS_FOR_A_KEY = 2 * (TAGKV_MAX_TERMS + 1) + 3, /* and no fewer than its headings */
    MOST_HEADINGS = 256,
    STAGE_BYTES = 64 << 10
};

/* A heading that has been looked up, so that the next record under it need not. */
struct known_heading {
    tags_veil veil; /* or zeroes */
    uint64_t tick;  /* or NO_TICK */
    tags_id id;
    uint64_t count; /* of a tick: its references, with those that are planned */
    bool shrunk;
};

struct plan {
    tagkv_txn *txn;
    struct annex annex;
    bool erasing;
    struct tally change;

    size_t steps;
    size_t staged;
    size_t heading_count;
    size_t shrunk_count;
    size_t key_count;
    tags_id sources[MOST_STEPS];
    tags_change changes[MOST_STEPS];
    struct known_heading headings[MOST_HEADINGS];
    tags_id shrunk[SLICE];    /* subjects */
    tagkv_change keys[SLICE]; /* for the ordered index */
    uint8_t stage[STAGE_BYTES];
};

/* A reference, as the steps that write or delete it point at it. */
struct __attribute__((packed)) reference {
    tags_veil veil;
    uint64_t subject;
};

tags_status plan_begin(tagkv_txn *txn, const struct annex *annex, struct plan **plan)
{
    struct shared *shared = txn->db->shared;
    if (shared->plan == NULL && (shared->plan = malloc(sizeof **plan)) == NULL) {
        return out_of_memory();
    }
    *plan = shared->plan;
    memset(*plan, 0, offsetof(struct plan, sources));
    (*plan)->txn = txn;
    (*plan)->annex = *annex;
    return catalog_refresh_rules(txn);
}

void plan_for_erasure(struct plan *plan)
{
    plan->erasing = true;
}

/* ---- Gathering ---- */

/* NULL `bytes` is a deletion. */
static void add_step(struct plan *plan, tags_id source, tags_label label, const tags_bytes *bytes)
{
    plan->sources[plan->steps] = source;
    plan->changes[plan->steps++] = (tags_change){
        .label = label, .remove = bytes == NULL, .bytes = bytes != NULL ? *bytes : (tags_bytes){0}};
}

static const struct reference *stage_reference(struct plan *plan, const struct entry *record)
{
    struct reference *reference = (struct reference *)(plan->stage + plan->staged);
    *reference = (struct reference){record->veil, tags_pack_snode(record->holder)};
    plan->staged += sizeof *reference;
    return reference;
}

static void refer(struct plan *plan, tags_id source, const struct reference *reference, bool adding)
{
    tags_bytes subject = {(const char *)reference + offsetof(struct reference, subject),
                          sizeof reference->subject};
    add_step(plan, source, tags_veiled(plan->annex.type, &reference->veil),
             adding ? &subject : NULL);
}

static tags_label label_of(const struct plan *plan, const struct known_heading *heading)
{
    return heading->tick == NO_TICK ? tags_veiled(plan->annex.type, &heading->veil)
                                    : annex_label(&plan->annex, TICK_LABEL(heading->tick));
}

static tags_status know(struct plan *plan, struct known_heading wanted,
                        struct known_heading **known)
{
    const struct annex *annex = &plan->annex;
    struct known_heading *heading = plan->headings;
    struct known_heading *end = plan->headings + plan->heading_count;
    while (heading < end && (heading->tick != wanted.tick ||
                             memcmp(&heading->veil, &wanted.veil, sizeof wanted.veil) != 0)) {
        heading++;
    }
    *known = heading;
    if (heading < end) {
        return TAGS_OK;
    }
    *heading = wanted;
    plan->heading_count++;
    TRY(heading_open(annex, annex->id, label_of(plan, heading), false, &heading->id));
    return wanted.tick == NO_TICK ? TAGS_OK
                                  : count_edges(annex->group, heading->id, &heading->count);
}

static tags_status choose_grain(struct plan *plan, const struct entry *old, struct entry *made)
{
    uint64_t expires_ms = made->record.expires_ms;
    bool same = old->state == ENTRY_RECORD && old->record.expires_ms == expires_ms;
    made->grain = same ? old->grain : expires_ms == TAGKV_NEVER ? 0 : COARSEST_GRAIN;
    for (; !same && made->grain > 0; made->grain--) {
        struct known_heading *heading = NULL;
        TRY(know(plan, (struct known_heading){.tick = tick_at_grain(expires_ms, made->grain)},
                 &heading));
        if (heading->count < MOST_EARLY) {
            break;
        }
    }
    return TAGS_OK;
}

/* Adds a reference under a heading, or takes it away. */
static tags_status file_under(struct plan *plan, struct known_heading wanted,
                              const struct reference *reference, bool adding)
{
    const struct annex *annex = &plan->annex;
    struct known_heading *heading = NULL;
    TRY(know(plan, wanted, &heading));
    if (!is_id(heading->id) && adding) {
        TRY(heading_open(annex, annex->id, label_of(plan, heading), true, &heading->id));
        TRY(wanted.tick == NO_TICK ? TAGS_OK : timeline_mark(annex, wanted.tick));
    }
    if (is_id(heading->id)) {
        heading->shrunk |= !adding;
        heading->count += adding ? 1 : UINT64_MAX;
        refer(plan, heading->id, reference, adding);
    }
    return TAGS_OK;
}

static uint64_t tick_of_entry(const struct entry *entry)
{
    return entry != NULL && entry->record.expires_ms != TAGKV_NEVER
               ? tick_at_grain(entry->record.expires_ms, entry->grain)
               : NO_TICK;
}

/* Files a record under its headings, or takes it from them; but for those that `other` has too. */
static tags_status file(struct plan *plan, const struct entry *record, const struct entry *other,
                        const struct reference *reference, bool adding)
{
    tags_bytes list = record->record.terms;
    tags_bytes others = other != NULL ? other->record.terms : (tags_bytes){0};
    tagkv_term term;
    for (size_t i = 0; i < TAGKV_MAX_TERMS && list.data != others.data && /* not the same list */
                       tagkv_next_term(&list, &term);
         i++) {
        if (!terms_have(others, term)) {
            struct known_heading heading = {.veil = veil_of_term(&plan->annex, term),
                                            .tick = NO_TICK};
            TRY(file_under(plan, heading, reference, adding));
        }
    }
    uint64_t tick = tick_of_entry(record);
    return tick == NO_TICK || tick == tick_of_entry(other)
               ? TAGS_OK
               : file_under(plan, (struct known_heading){.tick = tick}, reference, adding);
}

/* Puts a record's large value, or deletes it. That is not worth putting off. */
static tags_status set_bulk(const struct plan *plan, const struct entry *record, bool adding)
{
    const struct annex *annex = &plan->annex;
    tags_label label = tags_veiled(annex->type, &record->veil);
    tags_label bulk_label = annex_label(annex, SUBJECT_BULK);
    tags_id bulk;
    bool pruned = false;
    TRY(heading_open(annex, record->holder, bulk_label, adding, &bulk));
    if (adding) {
        return tags_put_leaf(annex->group, bulk, label, VALUE_MAGIC, record->record.value, NULL);
    }
    TRY(is_id(bulk) ? edge_remove(annex->group, bulk, label) : malformed("a record's value"));
    return heading_prune(annex, record->holder, bulk_label, bulk, &pruned);
}

/* `made` is the record that follows it, or NULL. */
static tags_status take_out(struct plan *plan, const struct entry *old, const struct entry *made,
                            bool stays)
{
    const struct reference *reference = stage_reference(plan, old);
    tally_add(&plan->change, &old->record, -1);
    TRY(file(plan, old, made, reference, false));
    if (!stays) {
        add_step(plan, old->holder,
                 tags_named(plan->annex.type, old->record.key.data, old->record.key.size), NULL);
        if (!plan->erasing && old->record.subject != NULL) {
            plan->shrunk[plan->shrunk_count++] = old->holder;
        }
    }
    return is_apart(old) && !(stays && is_apart(made)) ? set_bulk(plan, old, false) : TAGS_OK;
}

/* `old` is the record that it follows in the same subject, or NULL. */
static tags_status refer_to(struct plan *plan, const struct entry *made, const struct entry *old)
{
    const struct reference *reference = stage_reference(plan, made);
    tally_add(&plan->change, &made->record, 1);
    if (old == NULL) {
        refer(plan, plan->annex.keys, reference, true);
    }
    return file(plan, made, old, reference, true);
}

tags_status plan_index(struct plan *plan, const struct entry *record)
{
    TRY(plan_make_room(plan));
    return refer_to(plan, record, NULL);
}

tags_status plan_replace(struct plan *plan, const struct entry *old, struct entry *made)
{
    tags_bytes key = made->record.key;
    tags_label label = tags_named(plan->annex.type, key.data, key.size);
    bool is_record = made->state == ENTRY_RECORD;
    bool stays = is_record && old->state == ENTRY_RECORD && tags_same_id(old->holder, made->holder);
    plan->keys[plan->key_count++] = (tagkv_change){
        .key = key, .remove = made->state == ENTRY_ABSENT, .found = old->state != ENTRY_ABSENT};
    TRY(is_record ? choose_grain(plan, old, made) : TAGS_OK);
    if (old->state == ENTRY_RECORD) {
        TRY(take_out(plan, old, is_record ? made : NULL, stays));
    }
    if (!is_record) {
        add_step(plan, plan->annex.keys, label,
                 made->state == ENTRY_PLAIN ? &made->record.value : NULL);
        return TAGS_OK;
    }
    tags_bytes stored = entry_encode(made, plan->stage + plan->staged);
    plan->staged += stored.size;
    add_step(plan, made->holder, label, &stored);
    TRY(expire_expect(plan->txn->db, made->record.expires_ms));
    TRY(is_apart(made) && made->record.value.data != NULL ? set_bulk(plan, made, true) : TAGS_OK);
    return refer_to(plan, made, stays ? old : NULL);
}

/* ---- Applying ---- */

typedef tags_status chore(struct plan *plan, const struct annex *annex, uint64_t argument);

/* Does what takes room but can be done without, so that deleting works on a full disk. */
static tags_status attempt(struct plan *plan, chore *work, uint64_t argument, bool *done)
{
    struct annex annex = plan->annex;
    TRY(tags_begin_nested(plan->annex.group, &annex.group));
    tags_status status = work(plan, &annex, argument);
    *done = status == TAGS_OK;
    if (*done) {
        return tags_commit(annex.group);
    }
    tags_abort(annex.group);
    return status == TAGS_FULL ? TAGS_OK : status;
}

static tags_status unmark(struct plan *plan, const struct annex *annex, uint64_t tick)
{
    (void)plan;
    return timeline_unmark(annex, tick);
}

static tags_status prune_subject(struct plan *plan, const struct annex *annex, uint64_t subject)
{
    tags_status status = subject_prune(plan->txn, annex, tags_unpack_snode(subject));
    return status == TAGS_BAD_ID ? TAGS_OK : status; /* it was listed twice */
}

static tags_status update_tally(struct plan *plan, const struct annex *annex, uint64_t unused)
{
    (void)unused;
    return tally_update(annex, plan->change);
}

static tags_status prune(struct plan *plan)
{
    const struct annex *annex = &plan->annex;
    bool done = false;
    for (size_t i = 0; i < plan->heading_count; i++) {
        struct known_heading *heading = &plan->headings[i];
        bool pruned = false;
        if (heading->shrunk) {
            heading->shrunk = false;
            TRY(heading_prune(annex, annex->id, label_of(plan, heading), heading->id, &pruned));
        }
        if (pruned) {
            heading->id = no_id();
            TRY(heading->tick == NO_TICK ? TAGS_OK : attempt(plan, unmark, heading->tick, &done));
        }
    }
    for (size_t i = 0; i < plan->shrunk_count; i++) {
        tags_info info;
        if (tags_get_info(annex->group, plan->shrunk[i], &info) == TAGS_OK && info.edges == 1) {
            TRY(attempt(plan, prune_subject, tags_pack_snode(plan->shrunk[i]), &done));
        }
    }
    return TAGS_OK;
}

tags_status plan_flush(struct plan *plan)
{
    tagkv_txn *txn = plan->txn;
    if (plan->steps == 0) {
        return TAGS_OK;
    }
    TRY(tags_apply_each(plan->annex.group, plan->sources, plan->changes, plan->steps));
    TRY(prune(plan));
    if (index_is_watching(txn->db)) {
        TRY(catalog_refresh_rules(txn));
        TRY(plan->erasing ? index_forget(txn, plan->keys, plan->key_count)
                          : index_note(txn, plan->keys, plan->key_count));
    }
    explicit_bzero(plan->stage, plan->staged);
    plan->steps = plan->staged = plan->shrunk_count = plan->key_count = 0;
    if (plan->heading_count > (MOST_HEADINGS - STEPS_FOR_A_KEY) * 3 / 4) {
        plan->heading_count = 0;
    }
    return TAGS_OK;
}

tags_status plan_make_room(struct plan *plan)
{
    bool fits = plan->steps + STEPS_FOR_A_KEY <= MOST_STEPS && plan->key_count < SLICE &&
                plan->heading_count + STEPS_FOR_A_KEY <= MOST_HEADINGS &&
                plan->staged + MOST_RECORD_BYTES + 2 * sizeof(struct reference) <= STAGE_BYTES;
    return fits ? TAGS_OK : plan_flush(plan);
}

tags_status plan_end(struct plan *plan)
{
    const struct annex *annex = &plan->annex;
    bool done = true;
    TRY(plan_flush(plan));
    if (plan->change.bytes != 0 || plan->change.restricted != 0) {
        TRY(attempt(plan, update_tally, 0, &done));
    }
    return done ? TAGS_OK : edge_remove(annex->group, annex->id, annex_label(annex, ANNEX_TALLY));
}
