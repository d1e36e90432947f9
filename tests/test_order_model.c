/* Random writes and cursor moves, compared with a table of which keys are there. */
#include "order_support.h"

enum {
    UNIVERSE = 24000, /* enough for a tree of three levels */
    LONGEST = 320,
    ROUNDS = 260
};

/* Every key that the test uses, in order. A model holds each one's value, or 0 if it is absent. */
static tags_bytes universe[UNIVERSE];
static size_t universe_size;
typedef struct model {
    uint32_t values[UNIVERSE];
} model;

static uint64_t seed;
static model now;

static int compare_keys(const void *left, const void *right)
{
    const tags_bytes *a = left;
    const tags_bytes *b = right;
    int order = memcmp(a->data, b->data, a->size < b->size ? a->size : b->size);
    return order != 0 ? order : (a->size > b->size) - (a->size < b->size);
}

/* From few bytes, so that keys are often prefixes of each other and end in 0x00 or 0xff. */
static void make_universe(size_t size)
{
    static uint8_t bytes[UNIVERSE][LONGEST];
    static const uint8_t alphabet[] = {0x00, 0x01, 'a', 0x80, 0xfe, 0xff};
    static const size_t stems[] = {0, 0, 0, 6, 7, 14, 300};
    for (size_t i = 0; i < size; i++) {
        size_t stem = stems[random_below(&seed, COUNT(stems))];
        size_t length = i == 0 ? 0 : stem + 1 + random_below(&seed, 12);
        memset(bytes[i], 'a', stem);
        for (size_t at = stem; at < length; at++) {
            bytes[i][at] = alphabet[random_below(&seed, COUNT(alphabet))];
        }
        universe[i] = (tags_bytes){bytes[i], length};
    }
    qsort(universe, size, sizeof *universe, compare_keys);
    universe_size = 1;
    for (size_t i = 1; i < size; i++) {
        if (compare_keys(&universe[i], &universe[universe_size - 1]) != 0) {
            universe[universe_size++] = universe[i];
        }
    }
}

static bool one_in(uint64_t odds)
{
    return random_below(&seed, odds) == 0;
}

static size_t any_key(void)
{
    return random_below(&seed, universe_size);
}

static tagkv_range any_range(void)
{
    tagkv_range range = {0};
    size_t around = any_key();
    if (one_in(3)) {
        range.prefix = universe[around];
        range.prefix.size -=
            random_below(&seed, (range.prefix.size < 9 ? range.prefix.size : 9) + 1);
    }
    if (one_in(2)) {
        range.from = universe[around - random_below(&seed, around < 300 ? around + 1 : 300)];
    }
    if (one_in(2)) {
        range.to = universe[(around + random_below(&seed, 300)) % universe_size];
    }
    return range;
}

static bool in_range(const tagkv_range *range, tags_bytes key)
{
    tags_bytes prefix = range->prefix;
    return (prefix.data == NULL ||
            (key.size >= prefix.size && memcmp(key.data, prefix.data, prefix.size) == 0)) &&
           (range->from.data == NULL || compare_keys(&key, &range->from) >= 0) &&
           (range->to.data == NULL || compare_keys(&key, &range->to) < 0);
}

/* Mostly a few changes; at times thousands, scattered or side by side, and of one kind or both. */
static void write_some(tagkv_txn *txn, model *keys, size_t most)
{
    static tagkv_change changes[UNIVERSE];
    static uint32_t values[UNIVERSE];
    size_t count = 1 + random_below(&seed, most);
    size_t start = any_key();
    bool adjacent = one_in(2);
    uint64_t removals = random_below(&seed, 4);
    for (size_t i = 0; i < count; i++) {
        size_t key = adjacent ? (start + i) % universe_size : any_key();
        bool remove = random_below(&seed, 3) < removals;
        values[i] = remove ? 0 : 1 + (uint32_t)random_below(&seed, UINT32_MAX);
        keys->values[key] = values[i];
        changes[i] = (tagkv_change){universe[key], {&values[i], sizeof *values}, remove, false};
    }
    OK(tagkv_txn_write(txn, changes, count));
}

static void delete_some_range(tagkv_txn *txn, model *keys)
{
    tagkv_range range = any_range();
    uint64_t expected = 0;
    uint64_t deleted = 0;
    for (size_t i = 0; i < universe_size; i++) {
        if (keys->values[i] != 0 && in_range(&range, universe[i])) {
            keys->values[i] = 0;
            expected++;
        }
    }
    OK(tagkv_txn_delete_range(txn, &range, &deleted));
    assert_int_equal(deleted, expected);
}

/* Compares a move's result with the first key from `at` in direction `step`, and returns that. */
static long expect_pair(const model *keys, const tagkv_range *range, long at, long step,
                        tags_status status, const tagkv_pair *pair)
{
    long end = (long)universe_size;
    while (at >= 0 && at < end && (keys->values[at] == 0 || !in_range(range, universe[at]))) {
        at += step;
    }
    if (at < 0 || at >= end) {
        EXPECT(TAGS_NOT_FOUND, status);
        return at < 0 ? -1 : end;
    }
    OK(status);
    assert_bytes(pair->key, universe[at]);
    assert_bytes(pair->value, (tags_bytes){&keys->values[at], sizeof *keys->values});
    return at;
}

static void wander(tagkv_txn *txn, model *keys, bool writing)
{
    tagkv_range range = one_in(3) ? (tagkv_range){0} : any_range();
    tagkv_cursor *cursor = NULL;
    tagkv_pair pair;
    OK(tagkv_cursor_open(txn, &range, true, &cursor));
    tagkv_cursor_expect(cursor, one_in(2) ? 0 : one_in(2) ? 3 : 100);
    long last = (long)universe_size - 1;
    long step = one_in(2) ? 1 : -1;
    long at = step > 0 ? -1 : last + 1;
    for (int moves = 0; moves < 150; moves++) {
        tags_status status =
            step > 0 ? tagkv_cursor_next(cursor, &pair) : tagkv_cursor_previous(cursor, &pair);
        at = expect_pair(keys, &range, at + step, step, status, &pair);
        step = one_in(status == TAGS_OK ? 30 : 2) ? -step : step;
        moves += status == TAGS_OK ? 0 : 30;
        if (one_in(25)) {
            long key = (long)any_key();
            at = expect_pair(keys, &range, key, 1, tagkv_cursor_seek(cursor, universe[key], &pair),
                             &pair);
        } else if (one_in(100)) {
            at = expect_pair(keys, &range, 0, 1, tagkv_cursor_first(cursor, &pair), &pair);
        } else if (one_in(100)) {
            at = expect_pair(keys, &range, last, -1, tagkv_cursor_last(cursor, &pair), &pair);
        } else if (writing && one_in(30)) {
            write_some(txn, keys, 40);
        } else if (writing && pair.found && one_in(20)) {
            OK(tagkv_txn_write(txn, &(tagkv_change){.key = pair.key, .remove = true}, 1));
            keys->values[at] = 0;
        }
    }
    tagkv_cursor_close(cursor);
}

static void read_now(void)
{
    tagkv_txn txn;
    OK(tagkv_begin_read(db, &txn));
    wander(&txn, &now, false);
    tagkv_abort(&txn);
}

static void transact(void)
{
    static model changed;
    tagkv_txn txn;
    changed = now;
    OK(tagkv_begin(db, &txn));
    write_some(&txn, &changed, one_in(8) ? universe_size / 4 : one_in(2) ? 100 : 3);
    if (one_in(5)) {
        wander(&txn, &changed, true);
    }
    if (one_in(30)) {
        delete_some_range(&txn, &changed);
    }
    if (one_in(8)) {
        read_now(); /* while this thread has the writer's turn */
    }
    if (one_in(6)) {
        tagkv_abort(&txn);
    } else {
        OK(tagkv_commit(&txn));
        now = changed;
    }
}

static void fill(void)
{
    tagkv_txn txn;
    OK(tagkv_begin(db, &txn));
    for (size_t i = 0; i < universe_size; i++) {
        now.values[i] = (uint32_t)i + 1;
        OK(tagkv_txn_put(&txn, universe[i], (tags_bytes){&now.values[i], sizeof *now.values}));
    }
    OK(tagkv_commit(&txn));
}

static void play_round(void)
{
    static model then;
    tagkv_txn snapshot;
    then = now;
    OK(tagkv_begin_read(db, &snapshot));
    transact();
    if (one_in(4)) {
        transact();
        wander(&snapshot, &then, false);
    }
    tagkv_abort(&snapshot);
    if (one_in(40)) {
        OK(tagkv_compact(db));
    } else if (one_in(60)) {
        OK(tagkv_drop_order(db));
    }
    if (one_in(25)) {
        reopen_db(READ_ONLY);
        read_now();
        OK(tagkv_check(db, print_finding, NULL));
        reopen_db(RELAXED);
    } else if (one_in(2)) {
        read_now();
    }
}

static void play(size_t keys, int rounds)
{
    seed = first_seed();
    make_universe(keys);
    memset(&now, 0, sizeof now);
    read_now();
    for (int round = 0; round < rounds; round++) {
        if (round == rounds / 4) {
            fill();
        }
        play_round();
    }
}

TEST(test_a_small_namespace_matches_the_model)
{
    play(600, ROUNDS);
}

TEST(test_a_deep_tree_matches_the_model)
{
    play(UNIVERSE, ROUNDS / 2);
}

TEST(test_keys_that_share_ranks_match_the_model)
{
    rank_bits = 9;
    play(1000, ROUNDS / 2);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        ORDER_CASE(test_a_small_namespace_matches_the_model),
        ORDER_CASE(test_a_deep_tree_matches_the_model),
        ORDER_CASE(test_keys_that_share_ranks_match_the_model),
    };
    return RUN_CASES(cases, argc, argv);
}
