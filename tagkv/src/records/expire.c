#include "expire.h"

#include "../keeper.h"
#include "tally.h"
#include "timeline.h"
#include "write.h"

#include <stdlib.h>

enum {
    FORECASTS = 1 << 14,
    STEP_RECORDS = 4096,
    CRAMPED_STEP_RECORDS = 256,  /* whose record fits the journal of a full disk */
    RECORDS_FOR_A_NAMESPACE = 64 /* what a visit counts as, if it removes fewer */
};

/*
 * A time before which nothing of a namespace expires. Rounds are frequent if any namespace is busy,
 * and this spares them reading the indexes of all the rest. Two namespaces may share a place.
 */
struct forecast {
    uint64_t ns;
    uint64_t due_ms;
};

static struct forecast *forecast_for(const tagkv *db)
{
    struct forecast *forecasts = db->shared->forecasts;
    return forecasts == NULL ? NULL : &forecasts[snode_number(db->keys) % FORECASTS];
}

tags_status expire_expect(tagkv *db, uint64_t time_ms)
{
    struct forecast *forecast = time_ms != TAGKV_NEVER ? forecast_for(db) : NULL;
    if (forecast != NULL && time_ms < forecast->due_ms) {
        forecast->due_ms = time_ms;
    }
    return keeper_expect(db, time_ms);
}

/* Lowers *due_ms to the earliest expiry under a tick that has begun. */
static tags_status earliest_under(const struct annex *annex, tags_id heading, uint64_t now,
                                  uint64_t *due_ms)
{
    tags_cursor cursor = {0};
    for (size_t seen = 0; !cursor.done && seen <= 2 * MOST_EARLY; seen += ENTRY_WINDOW) {
        tags_edge edges[ENTRY_WINDOW];
        struct entry entries[ENTRY_WINDOW];
        size_t count = 0;
        TRY(tags_list_edges(annex->group, heading, &cursor, true, edges, ENTRY_WINDOW, &count));
        TRY(entries_resolve(annex, edges, entries, count));
        for (size_t i = 0; i < count; i++) {
            *due_ms =
                entries[i].record.expires_ms < *due_ms ? entries[i].record.expires_ms : *due_ms;
        }
    }
    *due_ms = cursor.done || *due_ms < now ? *due_ms : now; /* so many are of this very tick */
    return TAGS_OK;
}

/* Finds when a round is next needed, which is now if a bit has outlasted its heading. */
static tags_status next_due(const struct annex *annex, uint64_t now, bool tidy, uint64_t *due_ms)
{
    uint64_t tick = NO_TICK;
    *due_ms = TAGKV_NEVER;
    TRY(timeline_next(annex, 0, &tick));
    while (tick <= tick_of(now) && *due_ms > now) {
        tags_id heading;
        TRY(heading_open(annex, annex->id, annex_label(annex, TICK_LABEL(tick)), false, &heading));
        if (is_id(heading)) {
            TRY(earliest_under(annex, heading, now, due_ms));
        } else if (tidy) {
            TRY(timeline_unmark(annex, tick));
        } else {
            *due_ms = now;
        }
        TRY(timeline_next(annex, tick + 1, &tick));
    }
    *due_ms = tick != NO_TICK && tick * TICK_MS < *due_ms ? tick * TICK_MS : *due_ms;
    return TAGS_OK;
}

struct round {
    struct id_list due; /* namespaces */
    size_t at;
    tagkv_search search;
    tagkv_query query;
    size_t budget;
    bool cramped;
};

static tags_status survey(tagkv_txn *txn, const struct annex *annex, void *context)
{
    struct round *round = context;
    struct forecast *forecast = forecast_for(txn->db);
    uint64_t now = tagkv_txn_time(txn);
    if (forecast->ns != tags_pack_snode(annex->keys) || forecast->due_ms <= now) {
        struct forecast made = {.ns = tags_pack_snode(annex->keys)};
        bool has_tally = false;
        TRY(tally_is_kept(annex, &has_tally));
        TRY(has_tally ? next_due(annex, now, false, &made.due_ms) : TAGS_OK);
        *forecast = made;
    }
    return forecast->due_ms <= now ? id_list_add(&round->due, annex->keys)
                                   : keeper_expect(txn->db, forecast->due_ms);
}

static tags_status survey_all(tagkv_txn *txn, struct round *round)
{
    struct shared *shared = txn->db->shared;
    if (shared->forecasts == NULL) {
        shared->forecasts = calloc(FORECASTS, sizeof *shared->forecasts);
    }
    return shared->forecasts != NULL ? annex_each(txn, survey, round) : out_of_memory();
}

/* Also puts right what had to be left while the disk was full. */
static tags_status expire_some(tagkv_txn *txn, void *context)
{
    struct round *round = context;
    struct annex annex;
    uint64_t due_ms = TAGKV_NEVER;
    tags_info before;
    tags_info after;
    TRY(catalog_usage(txn, txn->db->keys, &before));
    TRY(records_delete(txn, TAGKV_ACT_EXPIRE, &round->query, &round->search, round->budget,
                       &(uint64_t){0}));
    if (!round->search.done) {
        round->budget = 0;
        return TAGS_OK;
    }
    TRY(catalog_usage(txn, txn->db->keys, &after));
    size_t spent = before.edges - after.edges + RECORDS_FOR_A_NAMESPACE;
    round->budget -= spent < round->budget ? spent : round->budget;
    TRY(annex_open(txn, false, &annex));
    TRY(round->cramped ? TAGS_OK : tally_restore(&annex));
    TRY(next_due(&annex, tagkv_txn_time(txn), !round->cramped, &due_ms));
    return keeper_expect(txn->db, due_ms);
}

static tags_status step(tagkv_txn *txn, struct round *round)
{
    round->budget = round->cramped ? CRAMPED_STEP_RECORDS : STEP_RECORDS;
    while (round->budget > 0 && round->at < round->due.count) {
        if (round->search.position[0] == 0) { /* it has not begun */
            round->query.expires_before_ms = tagkv_txn_time(txn) + 1;
        }
        tags_status status = txn_visit(txn, round->due.ids[round->at], expire_some, round);
        TRY(status == TAGS_BAD_ID ? TAGS_OK : status); /* it has been destroyed */
        if (round->search.done || status == TAGS_BAD_ID) {
            round->search = (tagkv_search){0};
            round->at++;
        }
    }
    return TAGS_OK;
}

static tags_status run(tagkv *owner, struct round *round)
{
    tagkv_txn txn;
    TRY(keeper_begin(owner, &txn)); /* a snapshot could miss the put that asked for this round */
    tags_status status = survey_all(&txn, round);
    tagkv_abort(&txn);
    while (status == TAGS_OK && round->at < round->due.count) {
        struct round tried = *round;
        TRY(keeper_begin(owner, &txn));
        status = txn_finish(&txn, step(&txn, &tried));
        if (status == TAGS_FULL && !round->cramped) {
            round->cramped = true;
            status = TAGS_OK;
        } else {
            *round = tried;
        }
        tags_yield(owner->store);
    }
    return status;
}

tags_status expire_all(tagkv *owner)
{
    struct round round = {0};
    tags_status status = run(owner, &round);
    free(round.due.ids);
    return status;
}
