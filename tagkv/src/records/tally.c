#include "tally.h"

#include "search.h"
#include "terms.h"

void tally_add(struct tally *tally, const tagkv_record *record, int sign)
{
    bool restricted = (terms_kinds(record->terms) & TAGKV_KIND_BIT(TAGKV_REGION)) != 0;
    tally->bytes += (record->key.size + record->value.size - sizeof(uint64_t)) * (uint64_t)sign;
    tally->restricted += restricted ? (uint64_t)sign : 0;
}

static tags_status add_to_tally(const struct annex *annex, struct entry *entry, void *tally)
{
    (void)annex;
    if (entry->state == ENTRY_RECORD) {
        tally_add(tally, &entry->record, 1);
    }
    return TAGS_OK;
}

tags_status tally_count(const struct annex *annex, struct tally *tally)
{
    *tally = (struct tally){0};
    return search_each(annex, &(tagkv_query){0}, add_to_tally, tally);
}

static tags_status load(const struct annex *annex, struct tally *tally, bool *found)
{
    return leaf_load(annex->group, annex->id, annex_label(annex, ANNEX_TALLY),
                     "a namespace's count of bytes", tally, sizeof *tally, found);
}

tags_status tally_get(const struct annex *annex, struct tally *tally)
{
    bool found = true;
    *tally = (struct tally){0};
    TRY(is_id(annex->id) ? load(annex, tally, &found) : TAGS_OK);
    return found ? TAGS_OK : tally_count(annex, tally);
}

static tags_status store(const struct annex *annex, const struct tally *tally)
{
    return leaf_put(annex->group, annex->id, annex_label(annex, ANNEX_TALLY), TALLY_MAGIC, tally,
                    sizeof *tally);
}

tags_status tally_is_kept(const struct annex *annex, bool *kept)
{
    return load(annex, &(struct tally){0}, kept);
}

/* The records of someone who is leaving cannot be counted, and would be taken off as they go. */
tags_status tally_restore(const struct annex *annex)
{
    struct tally tally;
    tags_id leaving;
    bool kept = false;
    TRY(tally_is_kept(annex, &kept));
    TRY(annex_leaving(annex, false, &leaving));
    if (kept || is_id(leaving)) {
        return TAGS_OK;
    }
    TRY(tally_count(annex, &tally));
    return store(annex, &tally);
}

/* One that is missing stays so until the keeper has time, and the disk room, to count again. */
tags_status tally_update(const struct annex *annex, struct tally change)
{
    struct tally tally;
    bool found = false;
    TRY(load(annex, &tally, &found));
    tally.bytes += change.bytes;
    tally.restricted += change.restricted;
    return found ? store(annex, &tally) : TAGS_OK;
}

tags_status usage_held(const struct annex *annex, struct usage *usage)
{
    tags_info info;
    struct tally tally;
    TRY(tags_get_info(annex->group, annex->keys, &info));
    TRY(tally_get(annex, &tally));
    *usage = (struct usage){info.edges, info.bytes + tally.bytes};
    return TAGS_OK;
}

struct count {
    tagkv_txn *txn;
    bool live; /* which kind of entry is counted */
    struct usage usage;
};

static tags_status add_to_count(const struct annex *annex, struct entry *entry, void *context)
{
    struct count *count = context;
    if (is_live(count->txn, entry) == count->live) {
        TRY(entry_load(annex, entry, false));
        count->usage.keys++;
        count->usage.bytes += entry->record.key.size + entry->record.value.size;
    }
    return TAGS_OK;
}

/* A subject that cannot be read cannot be counted, so while there is one, all the rest is. */
tags_status usage_visible(tagkv_txn *txn, tags_id ns, struct usage *usage)
{
    struct annex annex;
    tags_id leaving;
    TRY(annex_of(txn, ns, &annex));
    if (!is_id(annex.id)) {
        return usage_held(&annex, usage);
    }
    TRY(annex_leaving(&annex, false, &leaving));
    struct count count = {.txn = txn, .live = is_id(leaving) || txn->db->shared->has_erased};
    tagkv_query query = {.expires_before_ms = count.live ? 0 : tagkv_txn_time(txn) + 1};
    TRY(search_each(&annex, &query, add_to_count, &count));
    *usage = count.usage;
    if (!count.live) {
        TRY(usage_held(&annex, usage));
        usage->keys -= count.usage.keys;
        usage->bytes -= count.usage.bytes;
    }
    return TAGS_OK;
}
