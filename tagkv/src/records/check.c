#include "check.h"

#include "rules.h"
#include "subject.h"
#include "tally.h"
#include "timeline.h"

static tags_status require(bool holds, const char *fault)
{
    return holds ? TAGS_OK : tags_fail(TAGS_DAMAGED, "%s", fault);
}

static tags_status count_subject(const struct annex *annex, tags_id subject, const tags_veil *name,
                                 void *context)
{
    (void)name;
    struct annex_census *census = context;
    tags_info info;
    TRY(tags_get_info(annex->group, subject, &info));
    census->subjects++;
    census->has_shut |= info.erased;
    return TAGS_OK;
}

tags_status annex_count(const struct annex *annex, struct annex_census *census)
{
    tags_id leaving;
    *census = (struct annex_census){0};
    TRY(annex_leaving(annex, false, &leaving));
    TRY(count_edges(annex->group, leaving, &census->subjects));
    census->has_shut = is_id(leaving);
    return annex_each_subject(annex, count_subject, census);
}

/* What the records call for. */
struct expected {
    struct tally tally;
    uint64_t records;
    uint64_t filings; /* references under headings */
};

static tags_status check_reference(const struct annex *annex, tags_id source,
                                   const struct entry *entry)
{
    tags_edge edge = {.label = tags_veiled(annex->type, &entry->veil)};
    uint64_t subject = tags_pack_snode(entry->holder);
    TRY(is_id(source) ? tags_follow_each(annex->group, &source, &edge, 1) : TAGS_OK);
    return require(edge.veiled && edge.bytes.size == sizeof subject &&
                       memcmp(edge.bytes.data, &subject, sizeof subject) == 0,
                   "a record is missing from its namespace or from an index");
}

static tags_status check_filing(const struct annex *annex, tags_label label,
                                const struct entry *entry, struct expected *expected)
{
    tags_id heading;
    expected->filings++;
    TRY(heading_open(annex, annex->id, label, false, &heading));
    return check_reference(annex, heading, entry);
}

static tags_status check_record(const struct annex *annex, const struct card *card,
                                struct entry *entry, struct expected *expected)
{
    const tagkv_record *record = &entry->record;
    tags_bytes terms = record->terms;
    expected->records++;
    tally_add(&expected->tally, record, 1);
    TRY(require(strcmp(record->subject != NULL ? record->subject : "", card->name) == 0,
                "a record lies with another subject's"));
    TRY(entry_load(annex, entry, true));
    TRY(check_reference(annex, annex->keys, entry));
    for (tagkv_term term; tagkv_next_term(&terms, &term);) {
        tags_veil veil = veil_of_term(annex, term);
        TRY(check_filing(annex, tags_veiled(annex->type, &veil), entry, expected));
    }
    TRY(require(terms.size == 0, "a record's terms are malformed"));
    return record->expires_ms == TAGKV_NEVER
               ? TAGS_OK
               : check_filing(annex,
                              annex_label(annex, TICK_LABEL(tick_at_grain(record->expires_ms,
                                                                          entry->grain))),
                              entry, expected);
}

static tags_status check_subject(const struct annex *annex, tags_id subject, const tags_veil *name,
                                 void *expected)
{
    uint64_t large = 0;
    uint64_t apart = 0;
    tags_info info;
    TRY(tags_get_info(annex->group, subject, &info));
    TRY(require(info.mode == TAGS_DEFAULT_MODE, "a subject's s-node is not a secure one"));
    for (tags_cursor cursor = {.done = info.erased}; !cursor.done; tags_release(annex->group)) {
        struct entry entries[ENTRY_WINDOW];
        struct card card;
        size_t count = 0;
        TRY(subject_read_card(annex, subject, &card));
        TRY(require(card.stored.ns == tags_pack_snode(annex->keys) &&
                        memcmp(&card.stored.name, name, sizeof *name) == 0,
                    "a subject's card is another's"));
        TRY(subject_list(annex, subject, &cursor, entries, ENTRY_WINDOW, &count));
        for (size_t i = 0; i < count; i++) {
            large += is_apart(&entries[i]);
            TRY(check_record(annex, &card, &entries[i], expected));
        }
    }
    tags_id bulk;
    TRY(heading_open(annex, subject, annex_label(annex, SUBJECT_BULK), false, &bulk));
    TRY(count_edges(annex->group, bulk, &apart));
    return require(apart == large, "a subject has a value that belongs to no record");
}

/* Counts the references in the namespace, or those under the annex's headings. */
static tags_status count_references(const struct annex *annex, tags_id source, uint64_t *total)
{
    for (tags_cursor cursor = {0}; !cursor.done; tags_release(annex->group)) {
        tags_edge edges[SLICE];
        size_t count = 0;
        TRY(tags_list_edges(annex->group, source, &cursor, false, edges, SLICE, &count));
        for (size_t i = 0; i < count; i++) {
            uint64_t tick = edges[i].label.number - TICK_LABEL(0);
            bool is_tick = edges[i].label.name.data == NULL && tick < NO_TICK;
            uint64_t under = edges[i].veiled;
            uint64_t marked = tick;
            if (!tags_same_id(source, annex->keys)) {
                bool files = is_tick || (edges[i].veiled && !is_snode(edges[i].dest));
                TRY(count_edges(annex->group, files ? edges[i].dest : no_id(), &under));
                TRY(is_tick ? timeline_next(annex, tick, &marked) : TAGS_OK);
                TRY(require(marked == tick, "the expiry index would pass over some records"));
            }
            *total += under;
        }
    }
    return TAGS_OK;
}

tags_status annex_check(const struct annex *annex, const struct annex_census *census)
{
    struct expected expected = {0};
    struct expected found = {0};
    struct rule_list rules;
    TRY(rules_load(annex, &rules));
    TRY(annex_each_subject(annex, check_subject, &expected));
    TRY(count_references(annex, annex->keys, &found.records));
    TRY(count_references(annex, annex->id, &found.filings));
    if (census->has_shut) {
        return TAGS_OK;
    }
    TRY(require(found.records == expected.records && found.filings == expected.filings,
                "a reference leads to no record"));
    TRY(tally_get(annex, &found.tally));
    return require(memcmp(&found.tally, &expected.tally, sizeof found.tally) == 0,
                   "the count of the records' bytes is wrong");
}
