/*
 * An in-place radix sort from the most significant end. Each item carries seven bytes of its key,
 * so a key is visited again only if those bytes leave it tied, and what tied keys go on to share is
 * passed over in one step.
 */
#include "sort.h"

#include <stdlib.h>

enum {
    DIGIT_BYTES = 7,
    GOES_ON = DIGIT_BYTES + 1,
    BINS = 256,
    FEW = 32,   /* items that are sorted by insertion */
    AHEAD = 16, /* items between a key's prefetch and its use */
    SIZE_BITS = 16
};

/* Takes the place of a mark during the sort. */
struct __attribute__((may_alias)) item {
    uint64_t digits; /* seven bytes of the key, above how many it has left, or GOES_ON */
    uint64_t key;    /* its address, which Linux keeps to 48 bits, above its size */
};

_Static_assert(sizeof(struct item) == sizeof(struct mark), "an item fits in a mark's place");
_Static_assert(TAGKV_MAX_KEY_SIZE < 1 << SIZE_BITS, "a key's size fits in an item");

/* What follows the first `depth` bytes of an item's key. */
static tags_bytes rest_of(struct item item, size_t depth)
{
    const uint8_t *bytes = (const uint8_t *)(uintptr_t)(item.key >> SIZE_BITS);
    return (tags_bytes){bytes + depth, (uint16_t)item.key - depth};
}

static tags_bytes visit(const struct item *items, size_t count, size_t at, size_t depth)
{
    if (at + AHEAD < count) {
        __builtin_prefetch(rest_of(items[at + AHEAD], depth).data);
    }
    return rest_of(items[at], depth);
}

static uint64_t digits_of(tags_bytes rest)
{
    uint64_t word = 0;
    if (rest.size >= sizeof word) {
        memcpy(&word, rest.data, sizeof word);
    } else {
        memcpy(&word, rest.data, rest.size);
    }
    return (__builtin_bswap64(word) & ~UINT64_C(0xff)) | smaller(rest.size, GOES_ON);
}

static struct item item_of(tags_bytes key)
{
    return (struct item){digits_of(key), (uint64_t)(uintptr_t)key.data << SIZE_BITS | key.size};
}

static size_t shared_size(const uint8_t *a, const uint8_t *b, size_t most)
{
    if (memcmp(a, b, most) == 0) {
        return most;
    }
    size_t size = 0;
    while (a[size] == b[size]) {
        size++;
    }
    return size;
}

/* Loads the next digits of keys that agree before `depth`, and returns where those start. */
static size_t go_deeper(struct item *items, size_t count, size_t depth)
{
    tags_bytes first = rest_of(items[0], depth);
    size_t shared = first.size;
    for (size_t i = 0; i < count; i++) {
        tags_bytes rest = visit(items, count, i, depth);
        items[i].digits = digits_of(rest);
        if (shared >= DIGIT_BYTES) {
            shared = shared_size(first.data, rest.data, smaller(shared, rest.size));
        }
    }
    if (shared < DIGIT_BYTES) {
        return depth;
    }
    for (size_t i = 0; i < count; i++) {
        items[i].digits = digits_of(visit(items, count, i, depth + shared));
    }
    return depth + shared;
}

static bool comes_before(struct item a, struct item b, size_t depth)
{
    return a.digits != b.digits ? a.digits < b.digits
                                : key_compare(rest_of(a, depth), rest_of(b, depth)) < 0;
}

static void sort_few(struct item *items, size_t count, size_t depth)
{
    for (size_t i = 1; i < count; i++) {
        struct item item = items[i];
        size_t at = i;
        for (; at > 0 && comes_before(item, items[at - 1], depth); at--) {
            items[at] = items[at - 1];
        }
        items[at] = item;
    }
}

/* Groups the items by the eight bits at `shift`. Bin n then ends at ends[n]. */
static void deal(struct item *items, size_t count, unsigned shift, size_t *ends)
{
    size_t next[BINS];
    memset(ends, 0, BINS * sizeof *ends);
    for (size_t i = 0; i < count; i++) {
        ends[(uint8_t)(items[i].digits >> shift)]++;
    }
    for (size_t bin = 0, start = 0; bin < BINS; bin++) {
        next[bin] = start;
        start += ends[bin];
        ends[bin] = start;
    }
    /* Each swap settles one item. Sweeping, unlike chasing cycles, lets the swaps overlap. */
    for (size_t bin = 0; bin < BINS; bin++) {
        while (next[bin] < ends[bin]) {
            for (size_t i = next[bin]; i < ends[bin]; i++) {
                struct item item = items[i];
                size_t place = next[(uint8_t)(item.digits >> shift)]++;
                items[i] = items[place];
                items[place] = item;
            }
        }
    }
}

/* Calls itself only for bins of at most half of the items, which bounds the stack. */
static void sort_items(struct item *items, size_t count, size_t depth)
{
    while (count > FEW) {
        uint64_t differing = 0;
        for (size_t i = 1; i < count; i++) {
            differing |= items[i].digits ^ items[0].digits;
        }
        if (differing == 0 && (uint8_t)items[0].digits != GOES_ON) {
            return;
        }
        if (differing == 0) {
            depth = go_deeper(items, count, depth + DIGIT_BYTES);
            continue;
        }
        size_t ends[BINS];
        deal(items, count, 56 - (unsigned)__builtin_clzll(differing | 0xff), ends);
        struct item *all = items;
        size_t half = count / 2;
        count = 0;
        for (size_t bin = 0, start = 0; bin < BINS; start = ends[bin++]) {
            size_t size = ends[bin] - start;
            if (size > half) {
                items = all + start;
                count = size;
            } else if (size > 1) {
                sort_items(all + start, size, depth);
            }
        }
    }
    sort_few(items, count, depth);
}

/* Sorts a run that holds items, and turns them into marks. */
static void finish_run(const struct order *order, struct run *run, size_t count)
{
    struct item *items = (struct item *)run->marks;
    sort_items(items, count, 0);
    run->count = 0;
    for (size_t i = 0; i < count; i++) {
        struct mark mark = mark_of(order, visit(items, count, i, 0));
        if (run->count == 0 || !same_mark(mark, run->marks[run->count - 1])) {
            run->marks[run->count++] = mark;
        }
    }
}

tags_status run_allocate(struct run *run, size_t capacity)
{
    *run = (struct run){reallocarray(NULL, capacity + (capacity == 0), sizeof *run->marks), 0};
    return run->marks != NULL ? TAGS_OK
                              : tags_fail(TAGS_NO_MEMORY, "no memory to sort the keys in");
}

tags_status sort_marks(const struct order *order, struct run *run)
{
    struct item *items = (struct item *)run->marks;
    size_t count = 0;
    for (size_t first = 0; first < run->count; first += MARK_WINDOW) {
        tags_edge pairs[MARK_WINDOW];
        size_t width = smaller(run->count - first, MARK_WINDOW);
        TRY(marks_follow(order, run->marks + first, width, pairs));
        for (size_t i = 0; i < width; i++) {
            if (pairs[i].found) {
                items[count++] = item_of(pairs[i].label.name);
            }
        }
    }
    finish_run(order, run, count);
    return TAGS_OK;
}

tags_status sort_namespace(const struct order *order, struct run *run)
{
    tags_info info;
    *run = (struct run){0};
    TRY(tags_get_info(order->group, order->keys, &info));
    TRY(run_allocate(run, info.edges));
    struct item *items = (struct item *)run->marks;
    size_t count = 0;
    for (tags_cursor cursor = {0}; !cursor.done;) {
        tags_edge pairs[2 * MARK_WINDOW];
        size_t listed = 0;
        TRY(tags_list_edges(order->group, order->keys, &cursor, false, pairs,
                            sizeof pairs / sizeof *pairs, &listed));
        for (size_t i = 0; i < listed; i++) {
            if (count + i >= info.edges || pairs[i].label.name.data == NULL) {
                return tags_fail(TAGS_DAMAGED, "the namespace holds more than its keys");
            }
        }
        TRY(pairs_unveil(order, pairs, listed));
        for (size_t i = 0; i < listed; i++) {
            if (pairs[i].found) {
                items[count++] = item_of(pairs[i].label.name);
            }
        }
    }
    finish_run(order, run, count);
    return TAGS_OK;
}
