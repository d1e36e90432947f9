#include "write.h"

#include "../quota.h"
#include "search.h"
#include "terms.h"

enum {
    DELETIONS_IN_A_CALL = 256
};

/* ---- By key ---- */

struct batch {
    tagkv_change *changes;
    const tagkv_metadata *metadata;
    size_t count;
};

/* Takes the next keys, up to the first that has been taken already. */
static size_t take_keys(const tagkv_txn *txn, const tagkv_change *changes, size_t count,
                        tags_bytes *keys)
{
    uint64_t ranks[ENTRY_WINDOW];
    size_t taken = 0;
    for (; taken < count && taken < ENTRY_WINDOW; taken++) {
        keys[taken] = changes[taken].key;
        ranks[taken] = count == 1 ? 0 : tags_rank(txn->group, key_label(txn->db, keys[taken]));
        for (size_t i = 0; i < taken; i++) {
            if (ranks[i] == ranks[taken]) {
                return taken;
            }
        }
    }
    return taken;
}

static tags_status write_batch(struct reviser *reviser, void *context)
{
    const struct batch *batch = context;
    for (size_t at = 0; at < batch->count;) {
        tags_bytes keys[ENTRY_WINDOW];
        struct entry entries[ENTRY_WINDOW];
        size_t width = take_keys(&reviser->txn, batch->changes + at, batch->count - at, keys);
        TRY(revise_look_up(reviser, keys, entries, width));
        for (size_t i = 0; i < width; i++, at++) {
            tagkv_change *change = &batch->changes[at];
            tags_bytes value = change->value;
            struct revision revision = {keys[i], change->remove, &value,
                                        batch->metadata != NULL ? &batch->metadata[at] : NULL};
            change->found = is_live(&reviser->txn, &entries[i]);
            TRY(revise(reviser, &entries[i], &revision));
        }
    }
    return TAGS_OK;
}

tags_status records_write(tagkv_txn *txn, tagkv_change *changes, const tagkv_metadata *metadata,
                          size_t count)
{
    tagkv_action action = TAGKV_ACT_DELETE;
    for (size_t i = 0; i < count; i++) {
        TRY(check_sizes(&changes[i]));
        action = changes[i].remove ? action : TAGKV_ACT_WRITE;
        TRY(metadata != NULL && !changes[i].remove ? metadata_check(&metadata[i]) : TAGS_OK);
    }
    return revise_with(txn, TAGKV_MAY_WRITE, action, write_batch,
                       &(struct batch){changes, metadata, count});
}

static tags_status find_live(struct reviser *reviser, tags_bytes key, struct entry *entry)
{
    TRY(check_sizes(&(tagkv_change){.key = key, .remove = true}));
    TRY(revise_look_up(reviser, &key, entry, 1));
    return is_live(&reviser->txn, entry) ? TAGS_OK : tags_fail(TAGS_NOT_FOUND, "no such key");
}

static tags_status amend_one(struct reviser *reviser, void *context)
{
    const struct revision *revision = context;
    struct entry entry;
    TRY(find_live(reviser, revision->key, &entry));
    return revise(reviser, &entry, revision);
}

tags_status tagkv_txn_amend(tagkv_txn *txn, tags_bytes key, const tagkv_metadata *metadata)
{
    TRY(metadata_check(metadata));
    return revise_with(txn, TAGKV_MAY_WRITE | TAGKV_MAY_MANAGE, TAGKV_ACT_AMEND, amend_one,
                       &(struct revision){.key = key, .metadata = metadata});
}

static tags_status rename_one(struct reviser *reviser, void *context)
{
    const tags_bytes *keys = context;
    struct entry old;
    struct term_set set = {0};
    TRY(find_live(reviser, keys[0], &old));
    if (keys[0].size == keys[1].size &&
        (keys[0].size == 0 || memcmp(keys[0].data, keys[1].data, keys[0].size) == 0)) {
        return TAGS_OK;
    }
    TRY(entry_load(&reviser->annex, &old, true));
    TRY(term_set_add_list(&set, old.record.terms));
    const tagkv_metadata metadata[] = {{0},
                                       {.subject = old.record.subject,
                                        .expires_ms = old.record.expires_ms,
                                        .add = set.terms,
                                        .add_count = set.count},
                                       {0}};
    tagkv_change changes[] = {{.key = keys[1], .remove = true},
                              {.key = keys[1], .value = old.record.value},
                              {.key = keys[0], .remove = true}};
    return write_batch(reviser, &(struct batch){changes, metadata, 3});
}

tags_status tagkv_txn_rename(tagkv_txn *txn, tags_bytes key, tags_bytes new_key)
{
    TRY(check_sizes(&(tagkv_change){.key = new_key, .remove = true}));
    return revise_with(txn, TAGKV_MAY_WRITE, TAGKV_ACT_WRITE, rename_one,
                       (tags_bytes[]){key, new_key});
}

/* ---- By query ---- */

struct sweep {
    const tagkv_query *query;
    tagkv_search *search;
    size_t budget;
    const tagkv_metadata *metadata; /* NULL to delete */
    uint64_t count;
};

static bool is_covered(const struct reviser *reviser, const struct entry *entry)
{
    return !reviser->permit.bound ||
           terms_have(entry->record.terms, (tagkv_term){TAGKV_PURPOSE, reviser->txn.purpose});
}

static tags_status sweep(struct reviser *reviser, void *context)
{
    struct sweep *work = context;
    for (size_t spent = 0; spent < work->budget && !work->search->done;) {
        struct entry entries[ENTRY_WINDOW];
        size_t count = 0;
        size_t width = work->budget - spent < ENTRY_WINDOW ? work->budget - spent : ENTRY_WINDOW;
        TRY(search_next(&reviser->annex, work->query, work->search, entries, width, &count));
        for (size_t i = 0; i < count; i++) {
            bool live = is_live(&reviser->txn, &entries[i]);
            struct revision revision = {entries[i].record.key, work->metadata == NULL, NULL,
                                        work->metadata};
            if (is_covered(reviser, &entries[i]) && (live || revision.remove)) {
                work->count += live;
                TRY(revise(reviser, &entries[i], &revision));
            }
        }
        TRY(plan_flush(reviser->plan));
        spent += count > width / 4 ? count : width / 4 + 1;
    }
    return TAGS_OK;
}

tags_status records_delete(tagkv_txn *txn, tagkv_action action, const tagkv_query *query,
                           tagkv_search *search, size_t budget, uint64_t *count)
{
    tagkv_search moved = *search;
    struct sweep work = {query, &moved, budget, NULL, 0};
    TRY(revise_with(txn, action == TAGKV_ACT_ERASE ? TAGKV_MAY_MANAGE : TAGKV_MAY_WRITE, action,
                    sweep, &work));
    *search = moved;
    *count += work.count;
    return TAGS_OK;
}

tags_status tagkv_txn_delete_some(tagkv_txn *txn, const tagkv_query *query, tagkv_search *search,
                                  uint64_t *count)
{
    TRY(query_check(query));
    return records_delete(txn, TAGKV_ACT_DELETE, query, search, DELETIONS_IN_A_CALL, count);
}

tags_status tagkv_txn_amend_all(tagkv_txn *txn, const tagkv_query *query,
                                const tagkv_metadata *metadata, uint64_t *count)
{
    tagkv_search search = {0};
    struct sweep work = {query, &search, SIZE_MAX, metadata, 0};
    TRY(query_check(query));
    TRY(metadata_check(metadata));
    tags_status status = revise_with(txn, TAGKV_MAY_MANAGE, TAGKV_ACT_AMEND, sweep, &work);
    if (count != NULL) {
        *count = status == TAGS_OK ? work.count : 0;
    }
    return status;
}

tags_status records_amend(struct reviser *reviser, const tagkv_query *query,
                          const tagkv_metadata *metadata)
{
    tagkv_search search = {0};
    return sweep(reviser, &(struct sweep){query, &search, SIZE_MAX, metadata, 0});
}
