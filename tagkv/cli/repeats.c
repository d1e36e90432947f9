#include "repeats.h"

#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "cli/report.h"

/* A slot is 0, or a key's hash with these in its low bits. */
enum {
    OCCUPIED = 1,
    COUNTED = 2
};

enum {
    FIRST_CAPACITY = 1024,
    SLICE = 256
};

static uint64_t *find_slot(uint64_t *slots, size_t capacity, uint64_t entry)
{
    size_t at = (size_t)(entry >> 2) & (capacity - 1);
    while (slots[at] != 0 && (slots[at] | COUNTED) != (entry | COUNTED)) {
        at = (at + 1) & (capacity - 1);
    }
    return &slots[at];
}

static bool make_room(repeats *tally, size_t more)
{
    if (tally->used + more <= tally->capacity / 4 * 3) {
        return true;
    }
    if (tally->capacity == 0 && getentropy(&tally->seed, sizeof tally->seed) != 0) {
        return report("cannot get random bytes");
    }
    size_t capacity = tally->capacity > 0 ? 2 * tally->capacity : FIRST_CAPACITY;
    uint64_t *slots = calloc(capacity, sizeof *slots);
    if (slots == NULL) {
        return report("out of memory");
    }
    for (size_t i = 0; i < tally->capacity; i++) {
        if (tally->slots[i] != 0) {
            *find_slot(slots, capacity, tally->slots[i]) = tally->slots[i];
        }
    }
    free(tally->slots);
    tally->slots = slots;
    tally->capacity = capacity;
    return true;
}

/* A snapshot does not see the load's own writes, so it tells which keys the store had before. */
static bool look_up_committed(tagkv *db, tagkv_pair *pairs, size_t count)
{
    tagkv_txn before;
    tags_status status = tagkv_begin_read(db, &before);
    if (status == TAGS_OK) {
        status = tagkv_txn_get_many(&before, pairs, count);
    }
    tagkv_abort(&before);
    return status == TAGS_BAD_ID /* the load made the namespace */ || succeeded(status);
}

static bool count_replaced(repeats *tally, tagkv *db, tags_bytes name, tagkv_pair *pairs,
                           size_t count)
{
    if (!make_room(tally, count) || (!tally->never_reads && !look_up_committed(db, pairs, count))) {
        return false;
    }
    uint64_t seed = XXH3_64bits_withSeed(name.data, name.size, tally->seed);
    uint64_t entries[SLICE];
    for (size_t i = 0; i < count; i++) {
        uint64_t hash = XXH3_64bits_withSeed(pairs[i].key.data, pairs[i].key.size, seed);
        entries[i] = (hash | OCCUPIED) & ~(uint64_t)COUNTED;
        __builtin_prefetch(&tally->slots[(hash >> 2) & (tally->capacity - 1)]);
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t *slot = find_slot(tally->slots, tally->capacity, entries[i]);
        bool is_repeat = *slot != 0 || !pairs[i].found;
        tally->used += *slot == 0;
        tally->rows += is_repeat;
        tally->keys += is_repeat && (*slot & COUNTED) == 0;
        *slot = is_repeat ? entries[i] | COUNTED : entries[i];
    }
    return true;
}

bool repeats_count(repeats *tally, tagkv *db, tags_bytes name, const tagkv_change *changes,
                   size_t count)
{
    size_t next = 0;
    while (next < count) {
        tagkv_pair replaced[SLICE];
        size_t size = 0;
        for (; next < count && size < SLICE; next++) {
            if (changes[next].found || tally->never_reads) {
                replaced[size++] =
                    (tagkv_pair){.key = changes[next].key, .found = tally->never_reads};
            }
        }
        if (size > 0 && !count_replaced(tally, db, name, replaced, size)) {
            return false;
        }
    }
    return true;
}

void repeats_free(repeats *tally)
{
    free(tally->slots);
}
