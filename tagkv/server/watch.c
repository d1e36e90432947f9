#include "watch.h"

#include <stdlib.h>
#include <sys/random.h>

#include <xxhash.h>

#include "formats/text.h"

enum {
    BUCKETS = 1 << 14
};

typedef struct watch {
    watch_table *table;
    const watch_list *list;
    size_t index;
    login *user;
    XXH128_hash_t fingerprint;
    uint64_t touched_in; /* the number of the transaction, or 0 */
    LIST_ENTRY(watch) in_bucket;
    size_t key_size;
    char key[];
} watch;

LIST_HEAD(bucket, watch);

struct watch_table {
    uint64_t seed;
    uint64_t transaction;
    size_t count;
    struct bucket buckets[BUCKETS];
};

watch_table *watch_table_create(void)
{
    watch_table *table = calloc(1, sizeof *table);
    if (table == NULL || getentropy(&table->seed, sizeof table->seed) != 0) {
        free(table);
        return NULL;
    }
    table->transaction = 1;
    return table;
}

void watch_table_free(watch_table *table)
{
    free(table);
}

static struct bucket *bucket_of(watch_table *table, const login *user, tags_bytes key)
{
    uint64_t seed = XXH3_64bits_withSeed(user->ns.data, user->ns.size, table->seed);
    return &table->buckets[XXH3_64bits_withSeed(key.data, key.size, seed) % BUCKETS];
}

static tags_bytes key_of(const watch *item)
{
    return (tags_bytes){item->key, item->key_size};
}

static bool is_on(const watch *item, const login *user, tags_bytes key)
{
    return text_equals(key_of(item), key) && text_equals(item->user->ns, user->ns);
}

/* A key that is missing, or that they may not read, is in a state like any other. */
static tags_status take_fingerprint(uint64_t seed, tagkv_txn *txn, tags_bytes key,
                                    XXH128_hash_t *fingerprint)
{
    tagkv_record record;
    tags_status status = tagkv_txn_get_record(txn, key, true, &record);
    if (status != TAGS_OK) {
        *fingerprint = (XXH128_hash_t){.low64 = status};
        return status == TAGS_NOT_FOUND || status == TAGS_DENIED ? TAGS_OK : status;
    }
    const char *subject = record.subject != NULL ? record.subject : "";
    seed = XXH3_64bits_withSeed(subject, strlen(subject), seed ^ record.expires_ms);
    seed = XXH3_64bits_withSeed(record.terms.data, record.terms.size, seed);
    *fingerprint = XXH3_128bits_withSeed(record.value.data, record.value.size, seed);
    return TAGS_OK;
}

tags_status watch_add(watch_table *table, watch_list *list, watch_window *window, login *user,
                      tagkv_txn *txn, tags_bytes key)
{
    struct bucket *bucket = bucket_of(table, user, key);
    for (watch *item = LIST_FIRST(bucket); item != NULL; item = LIST_NEXT(item, in_bucket)) {
        if (item->list == list && item->index >= window->first && is_on(item, user, key)) {
            return TAGS_OK;
        }
    }
    if (window->end - window->first == MAX_WATCHES) {
        return tags_fail(TAGS_LIMIT, "a client may watch at most %d keys", MAX_WATCHES);
    }
    XXH128_hash_t fingerprint;
    tags_status status = take_fingerprint(table->seed, txn, key, &fingerprint);
    if (status != TAGS_OK) {
        return status;
    }
    watch **items = reallocarray(list->items, list->count + 1, sizeof *items);
    list->items = items != NULL ? items : list->items;
    watch *item = items != NULL ? malloc(sizeof *item + key.size) : NULL;
    if (item == NULL) {
        return TAGS_NO_MEMORY;
    }
    *item = (watch){.table = table,
                    .list = list,
                    .index = list->count,
                    .user = login_share(user),
                    .fingerprint = fingerprint,
                    .key_size = key.size};
    memcpy(item->key, key.data, key.size);
    LIST_INSERT_HEAD(bucket, item, in_bucket);
    table->count++;
    list->items[list->count++] = item;
    list->bytes += sizeof *item + key.size;
    window->end = list->count;
    return TAGS_OK;
}

tags_status watch_is_broken(const watch_list *list, watch_window window, tagkv_txn *txn,
                            const char *purpose, bool *is_broken)
{
    *is_broken = false;
    for (size_t i = window.first; i < window.end && !*is_broken; i++) {
        const watch *item = list->items[i];
        tagkv_txn view;
        XXH128_hash_t now;
        tags_status status = login_join(item->user, txn, purpose, &view);
        if (status == TAGS_OK) {
            status = take_fingerprint(item->table->seed, &view, key_of(item), &now);
        }
        if (status != TAGS_OK) {
            return status;
        }
        *is_broken = item->touched_in != 0 || !XXH128_isEqual(now, item->fingerprint);
    }
    return TAGS_OK;
}

void watch_touch(watch_table *table, const login *user, tags_bytes key)
{
    if (table->count == 0) {
        return;
    }
    struct bucket *bucket = bucket_of(table, user, key);
    for (watch *item = LIST_FIRST(bucket); item != NULL; item = LIST_NEXT(item, in_bucket)) {
        if (item->touched_in == 0 && is_on(item, user, key)) {
            item->touched_in = table->transaction;
        }
    }
}

void watch_end_transaction(watch_table *table, bool committed)
{
    for (size_t i = 0; !committed && table->count > 0 && i < BUCKETS; i++) {
        for (watch *item = LIST_FIRST(&table->buckets[i]); item;
             item = LIST_NEXT(item, in_bucket)) {
            item->touched_in = item->touched_in == table->transaction ? 0 : item->touched_in;
        }
    }
    table->transaction++;
}

static void discard(watch_list *list, watch *item)
{
    LIST_REMOVE(item, in_bucket);
    item->table->count--;
    list->bytes -= sizeof *item + item->key_size;
    login_release(item->user);
    explicit_bzero(item, sizeof *item + item->key_size);
    free(item);
}

void watch_rewind(watch_list *list, watch_window window)
{
    while (list->count > window.end) {
        discard(list, list->items[--list->count]);
    }
}

void watch_settle(watch_list *list, watch_window *window)
{
    if (window->first == 0) {
        return;
    }
    for (size_t i = 0; i < list->count; i++) {
        watch *item = list->items[i];
        if (i < window->first) {
            discard(list, item);
        } else {
            item->index -= window->first;
            list->items[item->index] = item;
        }
    }
    list->count -= window->first;
    *window = (watch_window){0, list->count};
}

void watch_free(watch_list *list)
{
    watch_rewind(list, (watch_window){0});
    free(list->items);
    *list = (watch_list){0};
}
