#include "model.h"

#include <strings.h>

const tagkv_term all_terms[TERMS] = {
    {TAGKV_PURPOSE, "ads"},   {TAGKV_PURPOSE, "billing"},   {TAGKV_PURPOSE, "care"},
    {TAGKV_OBJECTION, "ads"}, {TAGKV_OBJECTION, "billing"}, {TAGKV_OBJECTION, "care"},
    {TAGKV_ORIGIN, "form"},   {TAGKV_RECIPIENT, "bank"},    {TAGKV_RECIPIENT, "form"},
    {TAGKV_DECISION, "loan"},
};

const char *const subject_names[SUBJECTS] = {"", "ann", "Ann", "bob", "ads"};

tags_bytes model_key(size_t number)
{
    static char keys[KEYS][KEYS + 2];
    keys[number][0] = (char)number;
    return (tags_bytes){keys[number], 1 + number % 7 * 6};
}

static size_t list_terms(unsigned terms, tagkv_term *room)
{
    size_t count = 0;
    for (size_t i = 0; i < TERMS; i++) {
        if (terms >> i & 1) {
            room[count++] = all_terms[i];
        }
    }
    return count;
}

tagkv_metadata model_metadata(struct amendment amendment, tagkv_term room[2 * TERMS])
{
    return (tagkv_metadata){
        .subject = amendment.subject == SUBJECTS ? NULL : subject_names[amendment.subject],
        .expires_ms = amendment.expires_ms,
        .clear = amendment.clear,
        .remove = room,
        .remove_count = list_terms(amendment.remove, room),
        .add = room + TERMS,
        .add_count = list_terms(amendment.add, room + TERMS),
    };
}

tagkv_query model_query(struct question question, tagkv_term room[TERMS])
{
    return (tagkv_query){question.subject == 0 ? NULL : subject_names[question.subject], room,
                         list_terms(question.terms, room), question.expires_before_ms};
}

static uint64_t default_expiry(const struct model *model, unsigned terms)
{
    uint64_t latest = 0;
    for (size_t i = 0; i <= PURPOSES; i++) {
        if (i < PURPOSES ? terms >> i & 1 : latest == 0) {
            uint64_t ttl = model->ttl_ms[model->ttl_ms[i] != 0 ? i : PURPOSES];
            uint64_t expiry = ttl == 0 ? TAGKV_NEVER : calendar_now() + ttl;
            latest = expiry > latest ? expiry : latest;
        }
    }
    return latest;
}

void model_amend(struct model *model, struct row *row, struct amendment amendment)
{
    if (!row->present) {
        *row = (struct row){.present = true, .expires_ms = TAGKV_BY_DEFAULT};
    }
    row->subject = amendment.subject == SUBJECTS ? row->subject : amendment.subject;
    for (size_t i = 0; i < TERMS; i++) {
        if (amendment.clear & TAGKV_KIND_BIT(all_terms[i].kind)) {
            row->terms &= ~(1U << i);
        }
    }
    row->terms = (row->terms & ~amendment.remove) | amendment.add | model->objections[row->subject];
    row->expires_ms = amendment.expires_ms == 0 ? row->expires_ms : amendment.expires_ms;
    if (row->expires_ms == TAGKV_BY_DEFAULT) {
        row->expires_ms = default_expiry(model, row->terms);
    }
    row->present = row->expires_ms > calendar_now();
}

void model_expire(struct model *model)
{
    for (struct row *row = model->rows; row < model->rows + KEYS; row++) {
        row->present &= row->expires_ms > calendar_now();
    }
}

bool model_matches(const struct row *row, struct question question)
{
    return row->present && (question.subject == 0 || row->subject == question.subject) &&
           (row->terms & question.terms) == question.terms &&
           (question.expires_before_ms == 0 || row->expires_ms < question.expires_before_ms);
}

uint64_t model_count(const struct model *model)
{
    uint64_t count = 0;
    for (size_t i = 0; i < KEYS; i++) {
        count += model->rows[i].present;
    }
    return count;
}

/* ---- Comparison. Sets of keys are bit masks. ---- */

static bool allows(const struct row *row, size_t purpose)
{
    return purpose == PURPOSES ||
           (row->terms >> purpose & 1 && !(row->terms >> (PURPOSES + purpose) & 1));
}

static uint64_t expected(const struct model *model, size_t purpose, struct question question)
{
    uint64_t keys = 0;
    for (size_t i = 0; i < KEYS; i++) {
        const struct row *row = &model->rows[i];
        keys |= (uint64_t)(model_matches(row, question) && allows(row, purpose)) << i;
    }
    return keys;
}

static const struct row *compare_pair(const struct model *model, tags_bytes key, tags_bytes value,
                                      uint64_t *seen)
{
    size_t number = *(const uint8_t *)key.data;
    assert_in_range(number, 0, KEYS - 1);
    const struct row *row = &model->rows[number];
    assert_true(row->present && !(*seen >> number & 1));
    assert_bytes(key, model_key(number));
    assert_bytes(value, noise(row->value_seed, row->value_size));
    *seen |= UINT64_C(1) << number;
    return row;
}

static void compare_record(const struct model *model, const tagkv_record *record, uint64_t *seen)
{
    const struct row *row = compare_pair(model, record->key, record->value, seen);
    assert_int_equal(record->subject != NULL, row->subject != 0);
    assert_string_equal(record->subject == NULL ? "" : record->subject,
                        subject_names[row->subject]);
    assert_int_equal(record->expires_ms, row->expires_ms);
    unsigned terms = 0;
    tagkv_term term;
    for (tags_bytes rest = record->terms; tagkv_next_term(&rest, &term);) {
        size_t i = 0;
        while (i < TERMS &&
               (all_terms[i].kind != term.kind || strcasecmp(all_terms[i].text, term.text) != 0)) {
            i++;
        }
        terms += 1U << i;
    }
    assert_int_equal(terms, row->terms);
}

static void name_purpose(tagkv_txn *txn, size_t purpose)
{
    OK(tagkv_txn_set_purpose(txn, purpose == PURPOSES ? NULL : all_terms[purpose].text));
}

void model_compare_search(const struct model *model, tagkv_txn *txn, size_t purpose,
                          struct question question)
{
    tagkv_term room[TERMS];
    tagkv_query query = model_query(question, room);
    uint64_t seen = 0;
    name_purpose(txn, purpose);
    for (tagkv_search search = {0}; !search.done;) {
        tagkv_record records[5];
        size_t count;
        OK(tagkv_txn_find(txn, &query, &search, true, records, COUNT(records), &count));
        for (size_t i = 0; i < count; i++) {
            compare_record(model, &records[i], &seen);
        }
    }
    assert_int_equal(seen, expected(model, purpose, question));
    name_purpose(txn, PURPOSES);
}

static uint64_t compare_gets(const struct model *model, tagkv_txn *txn, size_t purpose)
{
    uint64_t seen = 0;
    for (size_t i = 0; i < KEYS; i++) {
        const struct row *row = &model->rows[i];
        tagkv_record record;
        tags_status status = tagkv_txn_get_record(txn, model_key(i), true, &record);
        assert_int_equal(status, !row->present          ? TAGS_NOT_FOUND
                                 : allows(row, purpose) ? TAGS_OK
                                                        : TAGS_DENIED);
        if (status == TAGS_OK) {
            compare_record(model, &record, &seen);
        }
    }
    return seen;
}

static uint64_t compare_batch(const struct model *model, tagkv_txn *txn)
{
    uint64_t seen = 0;
    tagkv_pair pairs[KEYS];
    for (size_t i = 0; i < KEYS; i++) {
        pairs[i].key = model_key(i);
    }
    OK(tagkv_txn_get_many(txn, pairs, KEYS));
    for (size_t i = 0; i < KEYS; i++) {
        if (pairs[i].found) {
            compare_pair(model, pairs[i].key, pairs[i].value, &seen);
        }
    }
    return seen;
}

static uint64_t compare_scan(const struct model *model, tagkv_txn *txn)
{
    uint64_t seen = 0;
    for (tags_cursor cursor = {0}; !cursor.done;) {
        tagkv_pair pairs[7];
        size_t count;
        OK(tagkv_txn_scan(txn, &cursor, true, pairs, COUNT(pairs), &count));
        for (size_t i = 0; i < count; i++) {
            compare_pair(model, pairs[i].key, pairs[i].value, &seen);
        }
    }
    return seen;
}

static uint64_t compare_order(const struct model *model, tagkv_txn *txn)
{
    uint64_t seen = 0;
    tagkv_cursor *cursor;
    tagkv_pair pair;
    tags_status status;
    OK(tagkv_cursor_open(txn, NULL, true, &cursor));
    while ((status = tagkv_cursor_next(cursor, &pair)) == TAGS_OK) {
        assert_int_equal(seen >> *(const uint8_t *)pair.key.data, 0);
        compare_pair(model, pair.key, pair.value, &seen);
    }
    tagkv_cursor_close(cursor);
    OK(status == TAGS_NOT_FOUND ? TAGS_OK : status);
    return seen;
}

void model_compare(const struct model *model, tagkv_txn *txn, size_t purpose)
{
    uint64_t count;
    OK(tagkv_txn_count(txn, &count));
    assert_int_equal(count, model_count(model));
    assert_int_equal(compare_batch(model, txn), expected(model, PURPOSES, (struct question){0}));

    uint64_t keys = expected(model, purpose, (struct question){0});
    name_purpose(txn, purpose);
    assert_int_equal(compare_gets(model, txn, purpose), keys);
    assert_int_equal(compare_scan(model, txn), keys);
    assert_int_equal(compare_order(model, txn), keys);
    model_compare_search(model, txn, purpose, (struct question){0});
}
