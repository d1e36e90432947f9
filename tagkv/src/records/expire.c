#include "expire.h"

#include "../keeper.h"
#include "tally.h"
#include "timeline.h"
#include "write.h"

#include <stdlib.h>

enum {
    STEP_RECORDS = 4096,
    CRAMPED_STEP_RECORDS = 256,  /* whose record fits the journal of a full disk */
    RECORDS_FOR_A_NAMESPACE = 64 /* what a visit counts as, if it removes fewer */
};

/* Finds the first tick that has a heading, and clears the bits that have outlasted theirs. */
static tags_status first_tick(const struct annex *annex, bool tidy, uint64_t *tick)
{
    for (uint64_t from = 0;; from = *tick + 1) {
        tags_id heading;
        TRY(timeline_next(annex, from, tick));
        if (*tick == NO_TICK) {
            return TAGS_OK;
        }
        TRY(heading_open(annex, annex->id, annex_label(annex, TICK_LABEL(*tick)), false, &heading));
        if (is_id(heading)) {
            return TAGS_OK;
        }
        TRY(tidy ? timeline_unmark(annex, *tick) : TAGS_OK);
    }
}

static tags_status expect_next(tagkv_txn *txn, uint64_t tick)
{
    return tick == NO_TICK ? TAGS_OK : keeper_expect(txn->db, tick * TICK_MS);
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
    uint64_t marked = NO_TICK;
    bool has_tally = false;
    TRY(timeline_next(annex, 0, &marked));
    TRY(tally_is_kept(annex, &has_tally));
    return !has_tally || (marked != NO_TICK && marked <= tick_of(tagkv_txn_time(txn)))
               ? id_list_add(&round->due, annex->keys)
               : expect_next(txn, marked);
}

/* Also puts right what had to be left while the disk was full. */
static tags_status expire_some(tagkv_txn *txn, void *context)
{
    struct round *round = context;
    struct annex annex;
    uint64_t tick = NO_TICK;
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
    TRY(first_tick(&annex, !round->cramped, &tick));
    return expect_next(txn, tick);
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
    tags_status status = annex_each(&txn, survey, round);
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
