/* The verbs that list and count the keys of a namespace. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>

#include "protocol/glob.h"
#include "verbs/steps.h"
#include "verbs/table.h"

enum {
    MAX_PATTERN = 512,
    KEYS_PER_STEP = 128,
    PATTERN_BYTES_PER_STEP = 2 * MAX_PATTERN, /* a long pattern can be slow on a long key */
    SCAN_US = 2000,
    PICK_US = 200000,
    /*
     * A listing is in the order of 62-bit hashes. A cursor is the top 53 bits of the next, so that
     * it fits a double. Rounding down can repeat a key, which SCAN may do, but never skips one.
     */
    CURSOR_SHIFT = 11,
    CURSOR_BITS = 53
};

typedef struct listing {
    tagkv_search search;
    tags_bytes pattern;
    bool matches_none;
    size_t wanted; /* keys to look at */
    size_t matches;
} listing;

static tagkv_search search_from(uint64_t number)
{
    return (tagkv_search){.cursor.position = {number << CURSOR_SHIFT},
                          .done = number >> CURSOR_BITS != 0};
}

/* Unlike a scan, this returns soon even where the client may read none of the keys. */
static tags_status next_keys(tagkv_txn *txn, tagkv_search *search, tagkv_record *records,
                             size_t capacity, size_t *count)
{
    return tagkv_txn_find(txn, &(tagkv_query){0}, search, false, records, capacity, count);
}

static tags_status check_pattern(tags_bytes pattern)
{
    return pattern.size <= MAX_PATTERN
               ? TAGS_OK
               : tags_fail(TAGS_LIMIT, "a pattern may have at most %d bytes", MAX_PATTERN);
}

static tags_status list_some(call *asked, tagkv_txn *txn, void *context)
{
    listing *list = context;
    tagkv_record records[KEYS_PER_STEP];
    size_t capacity = PATTERN_BYTES_PER_STEP / (list->pattern.size + 1);
    capacity = capacity < KEYS_PER_STEP ? capacity : KEYS_PER_STEP;
    capacity = capacity < list->wanted ? capacity : list->wanted;
    size_t count = 0;
    TRY(next_keys(txn, &list->search, records, capacity, &count));
    list->wanted -= capacity;
    for (size_t i = 0; i < count && !list->matches_none; i++) {
        if (glob_matches(list->pattern, records[i].key)) {
            reply_bulk(asked->out, records[i].key);
            list->matches++;
        }
    }
    return TAGS_OK;
}

static tags_status run_keys(call *asked)
{
    listing list = {.pattern = asked->arguments[1], .wanted = SIZE_MAX};
    size_t start = spool_size(&asked->out->bytes);
    TRY(check_pattern(list.pattern));
    TRY(steps_run(asked, asked->user->handle, list_some, &list, &list.search.done));
    reply_enclose(asked->out, start, list.matches);
    return TAGS_OK;
}

/* As strtoul, by which Redis reads it: so it may have a sign or leading zeroes, or be empty. */
static bool parse_cursor(tags_bytes text, uint64_t *cursor)
{
    const char *digits = text.data;
    bool has_sign = text.size > 1 && (digits[0] == '-' || digits[0] == '+');
    *cursor = 0;
    for (size_t i = has_sign; i < text.size; i++) {
        if (digits[i] < '0' || digits[i] > '9' || __builtin_mul_overflow(*cursor, 10, cursor) ||
            __builtin_add_overflow(*cursor, digits[i] - '0', cursor)) {
            return false;
        }
    }
    *cursor = has_sign && digits[0] == '-' ? -*cursor : *cursor;
    return true;
}

static bool parse_scan(call *asked, listing *list)
{
    int64_t number = 0;
    uint64_t cursor = 0;
    if (!parse_cursor(asked->arguments[1], &cursor)) {
        refuse(asked, "ERR invalid cursor");
        return false;
    }
    list->search = search_from(cursor);
    for (size_t i = 2; i < asked->count; i += 2) {
        bool has_value = i + 1 < asked->count;
        tags_bytes option = asked->arguments[i];
        tags_bytes value = asked->arguments[i + has_value];
        bool is_count = has_value && is_word(option, "count");
        if (is_count && !parse_integer(value, &number)) {
            refuse_integer(asked);
            return false;
        }
        if (is_count && number > 0) {
            list->wanted = (size_t)number;
        } else if (has_value && is_word(option, "match")) {
            list->pattern = value;
        } else if (has_value && is_word(option, "type")) {
            list->matches_none = !is_word(value, "string");
        } else {
            refuse_syntax(asked);
            return false;
        }
    }
    return true;
}

static tags_status run_scan(call *asked)
{
    listing list = {.pattern = {"*", 1}, .wanted = 10};
    if (!parse_scan(asked, &list)) {
        return TAGS_OK;
    }
    TRY(check_pattern(list.pattern));
    size_t start = spool_size(&asked->out->bytes);
    uint64_t first = list.search.cursor.position[0] >> CURSOR_SHIFT;
    uint64_t next = first;
    uint64_t until_us = monotonic_us() + SCAN_US;
    while (!list.search.done && (next == first || (list.wanted > 0 && monotonic_us() < until_us))) {
        list.wanted += list.wanted == 0;
        TRY(list_some(asked, asked->txn, &list));
        tagkv_txn_release(asked->txn);
        next = list.search.cursor.position[0] >> CURSOR_SHIFT;
    }
    char digits[24];
    char header[48];
    int size = snprintf(digits, sizeof digits, "%" PRIu64, list.search.done ? 0 : next);
    size = snprintf(header, sizeof header, "*2\r\n$%d\r\n%s\r\n", size, digits);
    reply_enclose(asked->out, start, list.matches);
    reply_insert(asked->out, start, (tags_bytes){header, (size_t)size});
    return TAGS_OK;
}

static tags_status run_randomkey(call *asked)
{
    uint64_t random = 0;
    if (getentropy(&random, sizeof random) != 0) {
        return tags_fail(TAGS_INVALID, "the system gives no random numbers");
    }
    tagkv_search starts[] = {search_from(random >> CURSOR_SHIFT), search_from(0)};
    tagkv_record record = {0};
    size_t count = 0;
    uint64_t until_us = monotonic_us() + PICK_US;
    for (size_t i = 0; i < 2; i++) {
        while (count == 0 && !starts[i].done) {
            TRY(next_keys(asked->txn, &starts[i], &record, 1, &count));
            TRY(count > 0 || starts[i].done || monotonic_us() < until_us
                    ? TAGS_OK
                    : tags_fail(TAGS_LIMIT, "too few keys may be read to pick one; use SCAN"));
        }
    }
    reply_value(asked->out, record.key, count > 0);
    return TAGS_OK;
}

static tags_status run_dbsize(call *asked)
{
    uint64_t keys = 0;
    TRY(tagkv_txn_count(asked->txn, &keys));
    return answer_integer(asked, (int64_t)keys);
}

const verb keyspace_verbs[] = {
    {"scan", run_scan, -2, VERB_READS, NO_KEYS, 0},
    {"randomkey", run_randomkey, 1, VERB_READS, NO_KEYS, 0},
    {"dbsize", run_dbsize, 1, VERB_READS, NO_KEYS, 0},
    {"keys", run_keys, 2, VERB_LONG, NO_KEYS, VERB_ALSO_IN_EXEC},
    {0},
};
