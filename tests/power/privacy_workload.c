/* A workload of tagkv's personal data: records, their expiry, erasure, grants and the audit log. */
#include "cache.h"
#include "calls.h"
#include "ledger.h"
#include "owner.h"
#include "privacy_model.h"
#include "tally.h"
#include "threads.h"

#define ENCRYPTED "openings of an encrypted store"
#define LARGEST_VALUE (6 * KIB)
#define LONGEST_LIFE_MS 1500

static uint64_t last_expiry_ms;

/* ---- Records ---- */

static bool put(tagkv_txn *txn, struct people *state, size_t number, size_t index,
                struct record record, uint64_t expires_ms)
{
    static uint8_t value[LARGEST_VALUE];
    struct word key;
    struct word name;
    struct word origin;
    if (state->names[number] == 0) {
        state->names[number] = ledger_new_secret();
        secrets_add(&state->spared, state->names[number]);
    }
    tagkv_term terms[] = {{TAGKV_PURPOSE, COUNTED_PURPOSE},
                          {TAGKV_ORIGIN, privacy_text(record.term, &origin)}};
    tagkv_metadata metadata = {.subject = privacy_text(state->names[number], &name),
                               .expires_ms = expires_ms,
                               .clear = TAGKV_KIND_BIT(TAGKV_ORIGIN),
                               .add = terms,
                               .add_count = record.term != 0 ? 2 : 1};
    secret_spell(record.value, value, record.size);
    return WORKED(tagkv_txn_put_record(txn, privacy_key(record.key, number, index, &key),
                                       (tags_bytes){value, record.size}, &metadata));
}

static uint16_t some_size(void)
{
    return (uint16_t)random_between(MARKER_BYTES, one_in(8) ? LARGEST_VALUE : 120);
}

static bool edit_record(tagkv_txn *txn, struct people *state, size_t number)
{
    size_t index = random_below(RECORDS);
    struct record *record = &state->seen.all[number].records[index];
    if (record->key != 0 && one_in(3)) {
        struct word buffer;
        tags_bytes key = privacy_key(record->key, number, index, &buffer);
        *record = (struct record){0};
        return WORKED(tagkv_txn_delete(txn, key));
    }
    record->key = record->key != 0 ? record->key : ledger_new_secret();
    record->value = ledger_new_secret();
    record->term = ledger_new_secret();
    record->size = some_size();
    return put(txn, state, number, index, *record, 0);
}

/* At times so many that erasing them takes several transactions. */
static bool add_alike(tagkv_txn *txn, struct people *state, size_t number, bool expiring)
{
    secret marker = ledger_new_secret();
    uint16_t count = (uint16_t)(expiring && !one_in(24) ? 1 : random_between(520, 600));
    struct record record = {marker, marker, 0, count == 1 ? some_size() : MARKER_BYTES};
    uint64_t expires_ms = expiring ? privacy_now_ms() + random_between(1, LONGEST_LIFE_MS) : 0;
    if (expiring) {
        secrets_add(&state->spared, marker);
        secrets_add(&state->expiring, marker);
        last_expiry_ms = expires_ms > last_expiry_ms ? expires_ms : last_expiry_ms;
    } else {
        state->seen.all[number].filler = marker;
        state->seen.all[number].filler_count = count;
    }
    bool going = true;
    for (size_t i = 0; i < count && going; i++) {
        going = put(txn, state, number, RECORDS + i, record, expires_ms);
    }
    return going;
}

static void show_names(struct people *state)
{
    for (size_t number = 0; number < PEOPLE; number++) {
        struct person *person = &state->seen.all[number];
        bool has_records = person->filler != 0;
        for (size_t i = 0; i < RECORDS; i++) {
            has_records |= person->records[i].key != 0;
        }
        person->name = has_records ? state->names[number] : 0;
    }
}

static void run_batch(struct people *state)
{
    tagkv_txn txn;
    secret first = ledger_next_secret();
    threads_set_activity("edit");
    bool going = WORKED(tagkv_begin(the_owner, &txn));
    for (size_t edits = random_between(1, 5); edits > 0 && going; edits--) {
        size_t number = random_below(PEOPLE);
        bool expiring = one_in(5);
        going = expiring || (state->seen.all[number].filler == 0 && one_in(40))
                    ? add_alike(&txn, state, number, expiring)
                    : edit_record(&txn, state, number);
    }
    if (!going || one_in(10)) {
        threads_set_activity("abort");
        tagkv_abort(&txn);
        ledger_aborted(first, ledger_next_secret());
        return;
    }
    show_names(state);
    threads_set_activity("commit");
    const struct commit *commit = ledger_propose(state);
    ledger_conclude(commit, tagkv_commit(&txn));
}

/* ---- Expiry and erasure ---- */

/* Nothing is asked of the library: a second after their time, the records must be zero. */
static void outlive_expiries(struct people *state)
{
    threads_set_activity("expiry");
    if (last_expiry_ms > privacy_now_ms()) {
        ledger_pause((last_expiry_ms - privacy_now_ms()) * 1000);
    }
    for (secret number = 1; number < ledger_next_secret(); number++) {
        if (secrets_have(&state->expiring, number)) {
            secrets_remove(&state->spared, number);
        }
    }
    state->expiring = (struct secrets){0};
    ledger_conclude(ledger_propose(state), TAGS_OK);
    ledger_wait_a_second(false);
}

/* Without room, an erasure deletes the records bit by bit, which this model does not follow. */
static bool has_room(void)
{
    return cache_disk(STORE_FILE)->capacity == DISK_PAGES && !calls_are_starved();
}

static void erase(struct people *state, size_t number)
{
    struct word name;
    tagkv_query query = {.subject = privacy_text(state->names[number], &name)};
    secrets_remove(&state->spared, state->names[number]);
    state->names[number] = 0;
    state->seen.all[number] = (struct person){0};
    state->erasing = true;
    threads_set_activity("erasure");
    const struct commit *commit = ledger_propose(state);
    tags_status status = tagkv_erase(the_owner, &query, &(tagkv_receipt){0});
    ledger_conclude_synced(commit, status, true);
    if (status == TAGS_OK) {
        state->receipts++;
        state->erasing = false;
        ledger_conclude_synced(ledger_propose(state), TAGS_OK, false);
    }
}

/* The ledger of erasures is a store with an edge for each entry, and one for their count. */
static void check_receipts(uint32_t receipts)
{
    tags_options options = TAGS_OPTIONS_INIT;
    tags_store *erasures = NULL;
    tags_group *group = NULL;
    tags_id root;
    tags_info info;
    options.read_only = true;
    MUST(tags_open(STORE_PATH ".erasures", &options, &erasures));
    MUST(tags_begin_read(erasures, &group));
    MUST(tags_root(group, &root));
    MUST(tags_get_info(group, root, &info));
    if (info.edges <= receipts) {
        trial_fail("an erasure got a receipt, and is not in the ledger");
    }
    tags_abort(group);
    MUST(tags_close(erasures));
}

/* Each grant revokes the last. A crash while that is being posted must not take the new one too. */
static void replace_grant(struct people *state)
{
    state->seen.granted = state->seen.granted == TAGKV_MAY_READ ? TAGKV_MAY_WRITE : TAGKV_MAY_READ;
    tagkv_grant grant = {.ns = {TAGKV_DEFAULT_NAMESPACE, strlen(TAGKV_DEFAULT_NAMESPACE)},
                         .operations = state->seen.granted};
    threads_set_activity("change of a grant");
    const struct commit *commit = ledger_propose(state);
    ledger_conclude(commit, tagkv_add_grant(the_owner, "clerk", &grant));
}

/* ---- The log ---- */

static void set_audit(struct people *state)
{
    tagkv_policy policy = {.audit = one_in(3) ? TAGKV_BATCHED : TAGKV_STRICT};
    state->seen.audit = policy.audit;
    threads_set_activity("change of policy");
    const struct commit *commit = ledger_propose(state);
    ledger_conclude(commit, tagkv_set_policy(the_owner, &policy));
}

/* The event must be durable when the value is given, or in a batched log a second later. */
static void read_audited(struct people *state, size_t number)
{
    size_t index = random_below(RECORDS);
    secret marker = state->seen.all[number].records[index].key;
    if (marker == 0) {
        return;
    }
    tagkv_txn txn;
    struct word key;
    state->seen.reads++;
    threads_set_activity("audited read");
    MUST(tagkv_begin_read(the_owner, &txn));
    MUST(tagkv_txn_set_purpose(&txn, COUNTED_PURPOSE));
    const struct commit *commit = ledger_propose(state);
    tags_status status =
        tagkv_txn_get(&txn, privacy_key(marker, number, index, &key), &(tags_bytes){0});
    if (state->seen.audit == TAGKV_BATCHED) {
        ledger_pause(1000000);
    }
    ledger_conclude_synced(commit, status, false);
    tagkv_abort(&txn);
}

static void work(tags_store *store, size_t steps)
{
    last_expiry_ms = 0;
    for (size_t step = 0; step < steps && !ledger_stopped(); step++) {
        struct people state = *(const struct people *)ledger_state();
        state.erasing = false;
        size_t number = random_below(PEOPLE);
        size_t choice = random_below(40);
        if (choice < 1) {
            ledger_sync(store, false);
        } else if (choice < 4) {
            outlive_expiries(&state);
        } else if (choice < 8 && state.names[number] != 0 && has_room()) {
            erase(&state, number);
        } else if (choice == 8) {
            set_audit(&state);
        } else if (choice < 24 && state.seen.audit != TAGKV_UNAUDITED && ledger_is_smooth()) {
            read_audited(&state, number);
        } else if (choice >= 37 && has_room()) {
            replace_grant(&state);
        } else {
            run_batch(&state);
        }
    }
}

/* ---- The store ---- */

/* A reader leaves the store as it is, unless the ledger of erasures may be ahead of it. */
static tags_status open_owner(const char *path, const tags_options *given, tags_store **store)
{
    tags_options options = *given;
    if (options.create ? one_in(3) : tags_is_encrypted(path)) {
        options.passphrase = (tags_bytes){"passphrase", sizeof "passphrase"};
        options.passphrase_cost = 1;
        tally_add(ENCRYPTED);
    }
    const struct people *newest = ledger_state();
    if (options.read_only && newest->receipts > 0) {
        check_receipts(newest->receipts);
    }
    TRY(options.read_only && !newest->erasing ? tagkv_open_unaudited(path, &options, &the_owner)
                                              : tagkv_open(path, &options, &the_owner));
    *store = the_owner->store;
    return TAGS_OK;
}

static uint64_t digest_store(tags_store *store)
{
    MUST(tagkv_check_graph(store, NULL, NULL));
    struct people state;
    if (privacy_read_store(the_owner, &state)) {
        return privacy_digest_state(&state);
    }
    if (the_owner->shared->read_only) {
        trial_fail("a reader that logs nothing is refused: %s", tags_message());
    }
    return ledger_promises()->newest->digest; /* which a reader has found just before */
}

static const char *const goals[] = {"crashes during erasure", "crashes during audited read",
                                    "crashes during expiry", ENCRYPTED,

                                    NULL};

const struct workload privacy_workload = {
    .name = "privacy",
    .state_size = sizeof(struct people),
    .open = open_owner,
    .sync = owner_sync,
    .close = owner_close,
    .work = work,
    .digest_store = digest_store,
    .digest_state = privacy_digest_state,
    .list_secrets = privacy_list_secrets,
    .goals = goals,
};
