#include "quota.h"

#include <inttypes.h>
#include <stdlib.h>

tags_status check_sizes(const tagkv_change *change)
{
    tags_bytes value = change->remove ? (tags_bytes){0} : change->value;
    if (change->key.size > TAGKV_MAX_KEY_SIZE || value.size > TAGKV_MAX_VALUE_SIZE) {
        return tags_fail(TAGS_LIMIT, "a key has at most 65,535 bytes, and a value at most 1 GiB");
    }
    return (change->key.data != NULL || change->key.size == 0) &&
                   (value.data != NULL || value.size == 0)
               ? TAGS_OK
               : tags_fail(TAGS_INVALID, "a key or a value has a size but no data");
}

static void add_put(struct usage *usage, const tagkv_change *change)
{
    if (!change->remove) {
        usage->keys++;
        usage->bytes += change->key.size + change->value.size;
    }
}

static tags_status take_away_stored(tagkv_txn *txn, tags_bytes key, struct usage *usage)
{
    tags_id leaf;
    tags_info info;
    tags_status status =
        tags_get_dest(txn_group(txn), txn->db->keys, key_label(txn->db, key), &leaf);
    if (status != TAGS_OK) {
        return status == TAGS_NOT_FOUND ? TAGS_OK : status;
    }
    TRY(tags_get_info(txn_group(txn), leaf, &info));
    usage->keys--;
    usage->bytes -= key.size + info.size;
    return TAGS_OK;
}

static int compare_keys(tags_bytes one, tags_bytes other)
{
    if (one.size != other.size) {
        return one.size < other.size ? -1 : 1;
    }
    return one.size == 0 ? 0 : memcmp(one.data, other.data, one.size);
}

static int by_key_then_turn(const void *a, const void *b, void *context)
{
    const tagkv_change *changes = context;
    size_t one = *(const size_t *)a;
    size_t other = *(const size_t *)b;
    int order = compare_keys(changes[one].key, changes[other].key);
    return order != 0 ? order : (one > other) - (one < other);
}

/* Of the changes to one key, only the last counts. */
static tags_status predict(tagkv_txn *txn, const tagkv_change *changes, size_t count,
                           struct usage *usage)
{
    size_t *turns = calloc(count, sizeof *turns);
    if (turns == NULL) {
        return tags_fail(TAGS_NO_MEMORY, "out of memory");
    }
    for (size_t i = 0; i < count; i++) {
        turns[i] = i;
    }
    qsort_r(turns, count, sizeof *turns, by_key_then_turn, (void *)changes);
    tags_status status = TAGS_OK;
    for (size_t i = 0; i < count && status == TAGS_OK; i++) {
        const tagkv_change *change = &changes[turns[i]];
        if (i + 1 == count || compare_keys(change->key, changes[turns[i + 1]].key) != 0) {
            add_put(usage, change);
            status = take_away_stored(txn, change->key, usage);
        }
    }
    free(turns);
    return status;
}

static bool allows(uint64_t quota, uint64_t before, uint64_t after)
{
    return quota == 0 || after <= quota || after <= before;
}

static tags_status judge(const char *unit, uint64_t quota, uint64_t before, uint64_t after)
{
    if (allows(quota, before, after)) {
        return TAGS_OK;
    }
    return tags_fail(TAGS_LIMIT,
                     "over the namespace's quota of %" PRIu64 " %s: it holds %" PRIu64
                     ", and this write would make that %" PRIu64,
                     quota, unit, before, after);
}

tags_status quota_judge(const tagkv_settings *quota, struct usage before, struct usage after)
{
    TRY(judge("keys", quota->max_keys, before.keys, after.keys));
    return judge("bytes", quota->max_bytes, before.bytes, after.bytes);
}

tags_status quota_check(tagkv_txn *txn, const tagkv_change *changes, size_t count)
{
    const tagkv_settings *quota = &txn->db->rules.settings;
    tags_info now;
    TRY(tags_get_info(txn_group(txn), txn->db->keys, &now));
    struct usage after = {now.edges, now.bytes};
    struct usage at_most = after; /* if every key were new: well below a quota, that settles it */
    for (size_t i = 0; i < count; i++) {
        TRY(check_sizes(&changes[i]));
        add_put(&at_most, &changes[i]);
    }
    if (count == 0 || (allows(quota->max_keys, now.edges, at_most.keys) &&
                       allows(quota->max_bytes, now.bytes, at_most.bytes))) {
        return TAGS_OK;
    }
    TRY(predict(txn, changes, count, &after));
    return quota_judge(quota, (struct usage){now.edges, now.bytes}, after);
}
