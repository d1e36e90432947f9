#include "search.h"

#include "subject.h"
#include "terms.h"
#include "timeline.h"

/* The words of a search's position. */
enum {
    DRIVER,
    TICK
};

/* The index that a search walks. It is chosen once, since a cursor holds only in one table. */
enum {
    UNCHOSEN,
    BY_KEY,
    BY_EXPIRY,
    BY_SUBJECT,
    BY_TERM /* plus the term's place in the query */
};

tags_status query_check(const tagkv_query *query)
{
    TRY(query->subject != NULL ? text_check(query->subject, "subject") : TAGS_OK);
    return terms_check(query->terms, query->term_count);
}

/* Gives no_id() if nothing is under that subject or term. */
static tags_status source_of(const struct annex *annex, const tagkv_query *query, uint64_t driver,
                             tags_id *source)
{
    if (driver == BY_SUBJECT && query->subject != NULL) {
        struct card card;
        TRY(subject_find(annex, query->subject, &card));
        *source = card.subject;
        return TAGS_OK;
    }
    if (driver - BY_TERM >= query->term_count) {
        return tags_fail(TAGS_INVALID, "the search was begun with another query");
    }
    tags_veil veil = veil_of_term(annex, query->terms[driver - BY_TERM]);
    return heading_open(annex, annex->id, tags_veiled(annex->type, &veil), false, source);
}

static tags_status choose(const struct annex *annex, const tagkv_query *query, uint64_t *chosen)
{
    uint64_t first = query->subject != NULL ? BY_SUBJECT : BY_TERM;
    uint64_t end = BY_TERM + query->term_count;
    uint64_t fewest = UINT64_MAX;
    *chosen = first < end ? first : query->expires_before_ms != 0 ? BY_EXPIRY : BY_KEY;
    for (uint64_t driver = first; driver < end && end - first > 1; driver++) {
        tags_id source = no_id();
        uint64_t edges = 0;
        TRY(source_of(annex, query, driver, &source));
        TRY(count_edges(annex->group, source, &edges));
        if (edges < fewest) {
            fewest = edges;
            *chosen = driver;
        }
    }
    return TAGS_OK;
}

/* Finds the heading of the search's tick, or of the next that has one. */
static tags_status next_tick(const struct annex *annex, const tagkv_query *query,
                             tagkv_search *search, tags_id *heading)
{
    uint64_t tick = NO_TICK;
    *heading = no_id();
    TRY(is_id(annex->id) ? timeline_next(annex, search->position[TICK], &tick) : TAGS_OK);
    search->done = tick == NO_TICK || tick * TICK_MS >= query->expires_before_ms;
    if (tick != search->position[TICK]) {
        search->position[TICK] = tick;
        search->cursor = (tags_cursor){0};
    }
    return search->done ? TAGS_OK
                        : heading_open(annex, annex->id, annex_label(annex, TICK_LABEL(tick)),
                                       false, heading);
}

static bool meets(const struct entry *entry, const tagkv_query *query)
{
    const tagkv_record *record = &entry->record;
    bool met = entry->state != ENTRY_SHUT &&
               (query->expires_before_ms == 0 || record->expires_ms < query->expires_before_ms) &&
               (query->subject == NULL ||
                (record->subject != NULL && strcmp(record->subject, query->subject) == 0));
    for (size_t i = 0; met && i < query->term_count; i++) {
        met = terms_have(record->terms, query->terms[i]);
    }
    return met;
}

static tags_status list(const struct annex *annex, tags_id source, tagkv_search *search,
                        struct entry *entries, size_t capacity, size_t *count)
{
    uint64_t driver = search->position[DRIVER];
    tags_edge edges[ENTRY_WINDOW];
    if (!is_id(source)) {
        search->cursor.done = true;
        return TAGS_OK;
    }
    if (driver == BY_SUBJECT) {
        return subject_list(annex, source, &search->cursor, entries, capacity, count);
    }
    TRY(tags_list_edges(annex->group, source, &search->cursor, driver != BY_KEY, edges, capacity,
                        count));
    for (size_t i = 0; i < *count; i++) {
        if (edges[i].label.name.data == NULL || (driver != BY_KEY && !edges[i].veiled)) {
            return malformed("an index of records");
        }
    }
    return entries_resolve(annex, edges, entries, *count);
}

tags_status search_next(const struct annex *annex, const tagkv_query *query, tagkv_search *search,
                        struct entry *entries, size_t capacity, size_t *count)
{
    uint64_t *driver = &search->position[DRIVER];
    tags_id source = annex->keys;
    size_t listed = 0;
    *count = 0;
    TRY(*driver == UNCHOSEN ? choose(annex, query, driver) : TAGS_OK);
    if (*driver != BY_KEY) {
        TRY(*driver == BY_EXPIRY ? next_tick(annex, query, search, &source)
                                 : source_of(annex, query, *driver, &source));
    }
    TRY(list(annex, source, search, entries, capacity, &listed));
    if (*driver != BY_EXPIRY) {
        search->done = search->cursor.done;
    } else if (search->cursor.done) {
        search->position[TICK]++;
        search->cursor = (tags_cursor){0};
    }
    for (size_t i = 0; i < listed; i++) {
        if (meets(&entries[i], query) && (*count)++ != i) {
            entries[*count - 1] = entries[i];
        }
    }
    return TAGS_OK;
}

tags_status search_each(const struct annex *annex, const tagkv_query *query, entry_visitor *visit,
                        void *context)
{
    for (tagkv_search search = {0}; !search.done;) {
        struct entry entries[ENTRY_WINDOW];
        size_t count = 0;
        TRY(search_next(annex, query, &search, entries, ENTRY_WINDOW, &count));
        for (size_t i = 0; i < count; i++) {
            TRY(visit(annex, &entries[i], context));
        }
    }
    return TAGS_OK;
}
