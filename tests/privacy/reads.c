/* Asks every kind of read for the lettered records. Each gives a bit for each letter. */
#include "fixture.h"

static uint32_t add_pair(uint32_t seen, tags_bytes key, tags_bytes value)
{
    assert_int_equal(key.size, key_of('a').size);
    char letter = ((const char *)key.data)[key.size - 1];
    assert_bytes(key, key_of(letter));
    assert_bytes(value, value_of(letter));
    uint32_t bit = 1U << (letter - 'a');
    assert_false(seen & bit);
    return seen | bit;
}

static uint32_t by_gets(tagkv_txn *txn, bool as_records)
{
    uint32_t seen = 0;
    for (char letter = 'a'; letter <= (char)'z'; letter++) {
        tagkv_record record = {.key = key_of(letter)};
        tags_status status = as_records ? tagkv_txn_get_record(txn, record.key, true, &record)
                                        : tagkv_txn_get(txn, record.key, &record.value);
        if (status != TAGS_NOT_FOUND && status != TAGS_DENIED) {
            OK(status);
            seen = add_pair(seen, record.key, record.value);
        }
    }
    return seen;
}

/* A batch with a refused key may fail as a whole, so it asks only for those that should be there.
 */
static uint32_t by_batch(tagkv_txn *txn, uint32_t expected)
{
    tagkv_pair pairs[LETTERS];
    size_t count = 0;
    for (char letter = 'a'; letter <= (char)'z'; letter++) {
        tagkv_pair alone = {.key = key_of(letter)};
        if (expected >> (letter - 'a') & 1) {
            pairs[count++] = alone;
        } else {
            tags_status status = tagkv_txn_get_many(txn, &alone, 1);
            OK(status == TAGS_DENIED ? TAGS_OK : status);
            assert_true(!alone.found && alone.value.size == 0);
        }
    }
    OK(tagkv_txn_get_many(txn, pairs, count));
    uint32_t seen = 0;
    for (size_t i = 0; i < count; i++) {
        seen = pairs[i].found ? add_pair(seen, pairs[i].key, pairs[i].value) : seen;
    }
    return seen;
}

static uint32_t by_scan(tagkv_txn *txn, bool with_values)
{
    uint32_t seen = 0;
    for (tags_cursor cursor = {0}; !cursor.done;) {
        tagkv_pair pairs[2];
        size_t count;
        OK(tagkv_txn_scan(txn, &cursor, with_values, pairs, COUNT(pairs), &count));
        assert_true(count == COUNT(pairs) || cursor.done);
        for (tagkv_pair *pair = pairs; pair < pairs + count; pair++) {
            char letter = ((const char *)pair->key.data)[pair->key.size - 1];
            seen = add_pair(seen, pair->key, with_values ? pair->value : value_of(letter));
        }
    }
    return seen;
}

static uint32_t by_search(tagkv_txn *txn)
{
    uint32_t seen = 0;
    for (tagkv_search search = {0}; !search.done;) {
        tagkv_record records[2];
        size_t count;
        OK(tagkv_txn_find(txn, &(tagkv_query){0}, &search, true, records, COUNT(records), &count));
        for (size_t i = 0; i < count; i++) {
            seen = add_pair(seen, records[i].key, records[i].value);
        }
    }
    return seen;
}

static uint32_t by_cursor(tagkv_txn *txn, tags_status (*move)(tagkv_cursor *, tagkv_pair *))
{
    uint32_t seen = 0;
    tagkv_cursor *cursor;
    tagkv_pair pair;
    tags_status status;
    OK(tagkv_cursor_open(txn, NULL, true, &cursor));
    while ((status = move(cursor, &pair)) == TAGS_OK) {
        seen = add_pair(seen, pair.key, pair.value);
    }
    tagkv_cursor_close(cursor);
    assert_int_equal(status, TAGS_NOT_FOUND);
    return seen;
}

static uint32_t by_taking(tagkv_txn *txn, bool backward)
{
    uint32_t seen = 0;
    tagkv_cursor *cursor;
    tagkv_pair pairs[2];
    OK(tagkv_cursor_open(txn, NULL, true, &cursor));
    for (size_t count = COUNT(pairs); count == COUNT(pairs); tagkv_txn_release(txn)) {
        OK(tagkv_cursor_take(cursor, backward, pairs, COUNT(pairs), &count));
        for (size_t i = 0; i < count; i++) {
            seen = add_pair(seen, pairs[i].key, pairs[i].value);
        }
    }
    tagkv_cursor_close(cursor);
    return seen;
}

const char *letters_seen(tagkv_txn *txn)
{
    uint32_t seen = by_gets(txn, false);
    assert_int_equal(by_gets(txn, true), seen);
    assert_int_equal(by_batch(txn, seen), seen);
    assert_int_equal(by_scan(txn, true), seen);
    assert_int_equal(by_scan(txn, false), seen);
    assert_int_equal(by_search(txn), seen);
    assert_int_equal(by_cursor(txn, tagkv_cursor_next), seen);
    assert_int_equal(by_cursor(txn, tagkv_cursor_previous), seen);
    assert_int_equal(by_taking(txn, false), seen);
    assert_int_equal(by_taking(txn, true), seen);
    static char letters[LETTERS + 1];
    char *end = letters;
    for (char letter = 'a'; letter <= (char)'z'; letter++) {
        if (seen >> (letter - 'a') & 1) {
            *end++ = letter;
        }
    }
    *end = '\0';
    return letters;
}

const char *letters_held(tagkv *ns, const char *purpose)
{
    tagkv_txn txn;
    OK(tagkv_begin_read(ns, &txn));
    OK(purpose == NULL ? TAGS_OK : tagkv_txn_set_purpose(&txn, purpose));
    const char *letters = letters_seen(&txn);
    tagkv_abort(&txn);
    return letters;
}
