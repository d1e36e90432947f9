/* tagkv_read_audit: filters the log's notes, and finds names for what they refer to. */
#include "../access/gate.h"
#include "../names.h"
#include "../records/subject.h"
#include "../text.h"
#include "chain.h"
#include "log.h"
#include "mask.h"

struct reading {
    tagkv_txn *txn;
    const tagkv_filter *filter;
    tagkv_event_visitor *visit; /* NULL while it only counts */
    void *context;
    struct chain chain;
    struct block block;
    struct masker masker;
    struct names names;
    uint64_t matches; /* so far */
    uint64_t skipped; /* how many of those are passed over */

    uint64_t subject_ns; /* where the filter's subject was last looked for, and what was found */
    uint64_t subject;

    size_t count;
    tagkv_event events[ENTRY_WINDOW];
    tags_id holders[ENTRY_WINDOW]; /* of their keys: the subject, the namespace, or no_id() */
    struct stored_note notes[ENTRY_WINDOW];
};

/* ---- Names ---- */

/* A plain pair that has since become a record is named through its reference. */
static tags_status name_key(const struct reading *reading, const tags_edge *found,
                            tagkv_event *event)
{
    struct entry entry = {.state = ENTRY_PLAIN, .record.key = found->label.name};
    TRY(found->veiled ? entries_resolve(&reading->masker.annex, found, &entry, 1) : TAGS_OK);
    event->key = entry.state != ENTRY_SHUT ? entry.record.key : (tags_bytes){0};
    return TAGS_OK;
}

static tags_status name_keys(struct reading *reading)
{
    tags_id sources[ENTRY_WINDOW];
    tags_edge edges[ENTRY_WINDOW];
    tagkv_event *named[ENTRY_WINDOW];
    size_t count = 0;
    for (size_t i = 0; i < reading->count; i++) {
        sources[count] = reading->holders[i];
        edges[count].label = tags_veiled(reading->chain.type, &reading->notes[i].key);
        named[count] = &reading->events[i];
        count += is_id(reading->holders[i]) && has_key(&reading->notes[i]);
    }
    TRY(count > 0 ? tags_follow_each(reading->chain.group, sources, edges, count) : TAGS_OK);
    for (size_t i = 0; i < count; i++) {
        TRY(edges[i].found ? name_key(reading, &edges[i], named[i]) : TAGS_OK);
    }
    return TAGS_OK;
}

static tags_status deliver(struct reading *reading)
{
    TRY(reading->filter->without_keys ? TAGS_OK : name_keys(reading));
    for (size_t i = 0; i < reading->count; i++) {
        TRY(reading->visit(reading->context, &reading->events[i]));
    }
    reading->count = 0;
    return TAGS_OK;
}

/* ---- Filters ---- */

static bool run_matches(const struct reading *reading, const struct event_run *run)
{
    const tagkv_filter *filter = reading->filter;
    const tagkv *db = reading->txn->db;
    return run->head.time_ms >= filter->since_ms &&
           (filter->until_ms == 0 || run->head.time_ms < filter->until_ms) &&
           (is_owner(db) || run->head.ns == tags_pack_snode(db->keys)) &&
           (filter->principal == NULL || strcmp(filter->principal, run->principal) == 0);
}

static tags_status find_subject(struct reading *reading, uint64_t ns)
{
    struct annex annex;
    struct card card = {0};
    if (names_find(&reading->names, ns).data != NULL) {
        TRY(annex_of(reading->txn, tags_unpack_snode(ns), &annex));
        tags_status status = subject_find(&annex, reading->filter->subject, &card);
        TRY(status == TAGS_ERASED ? TAGS_OK : status);
    }
    reading->subject_ns = ns;
    reading->subject = tags_pack_snode(card.subject);
    return TAGS_OK;
}

static tags_status take(struct reading *reading, const struct event_run *run,
                        const struct stored_note *note)
{
    if (tagkv_action_name(action_of(note)) == NULL ||
        tagkv_outcome_name(outcome_of(note)) == NULL) {
        return malformed("the audit log");
    }
    size_t at = reading->count++;
    tagkv_event *event = &reading->events[at];
    reading->notes[at] = *note;
    *event = (tagkv_event){.time_ms = run->head.time_ms,
                           .action = action_of(note),
                           .outcome = outcome_of(note),
                           .principal = run->principal,
                           .purpose = run->purpose[0] != '\0' ? run->purpose : NULL,
                           .detail = run->detail[0] != '\0' ? run->detail : NULL,
                           .ns = names_find(&reading->names, run->head.ns)};
    reading->holders[at] = event->ns.data != NULL ? tags_unpack_snode(run->head.ns) : no_id();
    if (subject_of(note) != 0 && event->ns.data != NULL) {
        size_t offset = (size_t)((const char *)note - (const char *)reading->block.whole.data);
        TRY(mask_note(&reading->masker, reading->block.head.number, offset, &reading->notes[at]));
        reading->holders[at] = reading->masker.card.subject;
        event->subject = reading->masker.card.name[0] != '\0' ? reading->masker.card.name : NULL;
    }
    event->erased = subject_of(note) != 0 && !is_id(reading->holders[at]);
    return reading->count == ENTRY_WINDOW ? deliver(reading) : TAGS_OK;
}

static tags_status read_run(struct reading *reading, const struct event_run *run)
{
    bool by_subject = reading->filter->subject != NULL;
    if (!by_subject &&
        (reading->visit == NULL || reading->matches + run->head.count <= reading->skipped)) {
        reading->matches += run->head.count;
        return TAGS_OK;
    }
    if (by_subject && run->head.ns != reading->subject_ns) {
        TRY(find_subject(reading, run->head.ns));
    }
    for (size_t i = 0; i < run->head.count && (!by_subject || reading->subject != 0); i++) {
        if ((!by_subject || subject_of(&run->notes[i]) == reading->subject) &&
            ++reading->matches > reading->skipped && reading->visit != NULL) {
            TRY(take(reading, run, &run->notes[i]));
        }
    }
    return TAGS_OK;
}

static tags_status read_block(struct reading *reading, uint64_t number)
{
    uint64_t until_ms = reading->filter->until_ms;
    tags_release(reading->chain.group);
    reading->masker.subject = 0;
    TRY(chain_read(&reading->chain, number, &reading->block));
    struct block block = reading->block;
    if (until_ms != 0 && block.head.earliest_ms >= until_ms) {
        return TAGS_OK;
    }
    for (struct event_run run; run_next(&block.runs, &run);) {
        TRY(run_matches(reading, &run) ? read_run(reading, &run) : TAGS_OK);
    }
    TRY(reading->count > 0 ? deliver(reading) : TAGS_OK);
    return block.runs.size == 0 ? TAGS_OK : malformed("the audit log");
}

/* Finds the first block that may hold an event from the filter's start on. */
static tags_status seek(const struct reading *reading, uint64_t *first)
{
    *first = reading->chain.head.first;
    for (uint64_t end = reading->chain.head.next; *first < end && reading->filter->since_ms != 0;) {
        uint64_t middle = *first + (end - *first) / 2;
        struct block block;
        TRY(chain_read(&reading->chain, middle, &block));
        if (block.head.sealed_ms < reading->filter->since_ms) {
            *first = middle + 1;
        } else {
            end = middle;
        }
    }
    return TAGS_OK;
}

static tags_status read_log(struct reading *reading, tagkv_event_visitor *visit)
{
    uint64_t last = reading->filter->last;
    uint64_t first = 0;
    TRY(chain_open(reading->txn, &reading->chain));
    reading->masker.annex = annex_unopened(reading->txn);
    TRY(names_load(reading->txn, &reading->names));
    TRY(seek(reading, &first));
    uint64_t number = last != 0 ? reading->chain.head.next : first;
    while (number > first && reading->matches < last) {
        TRY(read_block(reading, --number));
    }
    reading->skipped = reading->matches > last ? reading->matches - last : 0;
    reading->matches = 0;
    reading->visit = visit;
    for (; number < reading->chain.head.next; number++) {
        TRY(read_block(reading, number));
    }
    return TAGS_OK;
}

static tags_status admit(tagkv *db)
{
    tagkv_txn txn;
    struct permit permit;
    TRY(tagkv_begin_read(db, &txn));
    tags_status status = require_log(&txn);
    status =
        status != TAGS_OK ? status : gate_pass(&txn, TAGKV_MAY_AUDIT, TAGKV_ACT_AUDIT, &permit);
    return txn_finish(&txn, audit_settle(&txn, status));
}

tags_status tagkv_read_audit(tagkv *db, const tagkv_filter *filter, tagkv_event_visitor *visit,
                             void *context)
{
    static const tagkv_filter all = {0};
    struct lone_event event = {TAGKV_ACT_AUDIT, .ns = is_owner(db) ? no_id() : db->keys};
    tagkv_txn txn;
    struct reading reading = {
        .txn = &txn, .filter = filter != NULL ? filter : &all, .context = context};
    TRY(reading.filter->subject != NULL ? text_check(reading.filter->subject, "subject") : TAGS_OK);
    TRY(admit(db));
    TRY(audit_flush(db));
    TRY(tagkv_begin_read(db, &txn));
    tags_status status = audit_alone(db, event, TAGS_OK);
    status = status != TAGS_OK ? status : read_log(&reading, visit);
    names_free(&reading.names);
    masker_free(&reading.masker);
    return txn_finish(&txn, status);
}
