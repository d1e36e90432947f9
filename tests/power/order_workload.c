/* A workload of tagkv's ordered index: keys that come and go in runs, with cursors in between. */
#include "ledger.h"
#include "owner.h"
#include "threads.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define PLACES 600 /* enough for several pages */

struct state {
    struct secrets spared; /* none */
    secret keys[PLACES];   /* the secret in the key at each place, or 0 */
};

/* Keys are in the order of their places. */
struct key {
    uint8_t place[MARKER_BYTES];
    uint8_t marker[MARKER_BYTES];
};

static tags_bytes spell(size_t place, secret marker, struct key *key)
{
    *key = (struct key){.place = {(uint8_t)(place >> 8), (uint8_t)place}};
    if (marker == 0) {
        return (tags_bytes){key, sizeof key->place};
    }
    secret_spell(marker, key->marker, MARKER_BYTES);
    return (tags_bytes){key, sizeof *key};
}

static uint64_t digest_state(const void *state)
{
    return XXH3_64bits(((const struct state *)state)->keys, PLACES * sizeof(secret));
}

static void list_secrets(const void *state, struct secrets *live)
{
    for (size_t place = 0; place < PLACES; place++) {
        secrets_add(live, ((const struct state *)state)->keys[place]);
    }
}

static tags_status read_in_order(tagkv_txn *txn, struct state *state)
{
    tagkv_cursor *cursor = NULL;
    tagkv_pair pair;
    size_t least = 0;
    tags_status status = tagkv_cursor_open(txn, NULL, false, &cursor);
    while (status == TAGS_OK && (status = tagkv_cursor_next(cursor, &pair)) == TAGS_OK) {
        const struct key *key = pair.key.data;
        size_t place = pair.key.size == sizeof *key ? key->place[0] * 256U + key->place[1] : PLACES;
        if (place < least || place >= PLACES) {
            trial_fail("a cursor gave a key out of order, or one that was never written");
        }
        state->keys[place] = secret_read(key->marker, MARKER_BYTES);
        least = place + 1;
    }
    tagkv_cursor_close(cursor);
    return status == TAGS_NOT_FOUND ? TAGS_OK : status;
}

static tags_status digest_snapshot(uint64_t *digest)
{
    struct state state = {0};
    tagkv_txn txn;
    MUST(tagkv_begin_read(the_owner, &txn));
    tags_status status = read_in_order(&txn, &state);
    tagkv_abort(&txn);
    *digest = digest_state(&state);
    return status;
}

/* Puts the keys that are absent at every so many places of a run, or deletes those that are not. */
static bool edit_run(tagkv_txn *txn, struct state *state, size_t first, size_t end)
{
    secret marker = one_in(3) ? 0 : ledger_new_secret();
    size_t step = random_between(1, 3);
    bool going = true;
    for (size_t place = first; place < end && going; place += step) {
        struct key key;
        secret old = state->keys[place];
        if (marker == 0 && old != 0) {
            going = WORKED(tagkv_txn_delete(txn, spell(place, old, &key)));
            state->keys[place] = 0;
        } else if (marker != 0 && old == 0) {
            going = WORKED(tagkv_txn_put(txn, spell(place, marker, &key), (tags_bytes){"", 0}));
            state->keys[place] = marker;
        }
    }
    return going;
}

static bool delete_run(tagkv_txn *txn, struct state *state, size_t first, size_t end)
{
    struct key from;
    struct key to;
    tagkv_range range = {.from = spell(first, 0, &from), .to = spell(end, 0, &to)};
    memset(state->keys + first, 0, (end - first) * sizeof(secret));
    return WORKED(tagkv_txn_delete_range(txn, &range, NULL));
}

static void transact(void)
{
    struct state state = *(const struct state *)ledger_state();
    secret first_secret = ledger_next_secret();
    size_t length = random_between(1, one_in(3) ? PLACES / 2 : 8);
    size_t first = random_below(PLACES - length);
    tagkv_txn txn;
    threads_set_activity("edit");
    bool going = WORKED(tagkv_begin(the_owner, &txn)) &&
                 (one_in(5) ? delete_run : edit_run)(&txn, &state, first, first + length);
    if (!going || one_in(10)) {
        threads_set_activity("abort");
        tagkv_abort(&txn);
        ledger_aborted(first_secret, ledger_next_secret());
        return;
    }
    threads_set_activity("commit of an index");
    const struct commit *commit = ledger_propose(&state);
    ledger_conclude(commit, tagkv_commit(&txn));
}

static void work(tags_store *store, size_t steps)
{
    for (size_t step = 0; step < steps && !ledger_stopped(); step++) {
        size_t choice = random_below(20);
        uint64_t digest = 0;
        if (choice == 0) {
            ledger_sync(store, false);
        } else if (choice == 1) {
            threads_set_activity("dropping of an index");
            (void)WORKED(tagkv_drop_order(the_owner));
        } else if (choice < 6) {
            threads_set_activity("ordered scan");
            if (WORKED(digest_snapshot(&digest)) && digest != digest_state(ledger_state())) {
                trial_fail("a cursor did not give the keys of the latest commit");
            }
        } else {
            transact();
        }
    }
}

static uint64_t digest_store(tags_store *store)
{
    uint64_t digest = 0;
    MUST(tagkv_check_graph(store, NULL, NULL));
    MUST(digest_snapshot(&digest));
    return digest;
}

static const char *const goals[] = {"crashes during commit of an index",
                                    "crashes during ordered scan", NULL};

const struct workload order_workload = {
    .name = "order",
    .state_size = sizeof(struct state),
    .open = owner_open,
    .close = owner_close,
    .work = work,
    .digest_store = digest_store,
    .digest_state = digest_state,
    .list_secrets = list_secrets,
    .goals = goals,
};
