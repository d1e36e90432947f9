/* A workload of tagkv: batches that span namespaces, and namespaces that come and go. */
#include "ledger.h"
#include "owner.h"
#include "tenants_model.h"
#include "threads.h"

#define LARGEST_VALUE (12 * KIB)

static bool exists(const struct tenants *state, size_t number)
{
    return number == 0 || state->all[number].name != 0;
}

/* ---- Batches ---- */

static bool edit_pair(tagkv_txn *txn, struct pair *pair, size_t number)
{
    static uint8_t value[LARGEST_VALUE];
    struct word key;
    if (pair->key != 0 && one_in(3)) {
        tags_bytes spelled = tenants_word(pair->key, number, &key);
        *pair = (struct pair){0};
        return WORKED(tagkv_txn_delete(txn, spelled));
    }
    pair->key = pair->key != 0 ? pair->key : ledger_new_secret();
    pair->value = ledger_new_secret();
    pair->size = (uint32_t)random_between(MARKER_BYTES, one_in(8) ? LARGEST_VALUE : 120);
    secret_spell(pair->value, value, pair->size);
    return WORKED(
        tagkv_txn_put(txn, tenants_word(pair->key, number, &key), (tags_bytes){value, pair->size}));
}

/* Enough keys that destroying them takes several transactions. */
static bool add_filler(tagkv_txn *txn, struct tenant *tenant)
{
    tenant->filler = ledger_new_secret();
    tenant->filler_count = (uint16_t)random_between(520, 1100);
    for (size_t i = 0; i < tenant->filler_count; i++) {
        struct word key;
        tags_bytes spelled = tenants_word(tenant->filler, PAIRS + i, &key);
        if (!WORKED(tagkv_txn_put(txn, spelled, (tags_bytes){key.marker, MARKER_BYTES}))) {
            return false;
        }
    }
    return true;
}

static bool edit_tenant(tagkv_txn *txn, struct tenants *state, size_t number)
{
    struct tenant *tenant = &state->all[number];
    struct word name;
    tagkv_txn joined;
    tagkv *ns = tenants_handle(the_owner, tenants_name(state, number, &name), number);
    MUST(tagkv_txn_join(txn, ns, &joined));
    if (number != 0 && tenant->filler == 0 && one_in(12)) {
        return add_filler(&joined, tenant);
    }
    size_t pair = random_below(PAIRS);
    return edit_pair(&joined, &tenant->pairs[pair], pair);
}

static void run_batch(struct tenants *state)
{
    tagkv_txn txn;
    secret first = ledger_next_secret();
    threads_set_activity("edit");
    bool going = WORKED(tagkv_begin(the_owner, &txn));
    for (size_t edits = random_between(2, 8); edits > 0 && going; edits--) {
        size_t number = random_below(TENANTS);
        going = edit_tenant(&txn, state, exists(state, number) ? number : 0);
    }
    if (!going || one_in(10)) {
        threads_set_activity("abort");
        tagkv_abort(&txn);
        ledger_aborted(first, ledger_next_secret());
        return;
    }
    threads_set_activity("spanning commit");
    const struct commit *commit = ledger_propose(state);
    ledger_conclude(commit, tagkv_commit(&txn));
}

/* ---- Namespaces ---- */

/* The quota is never reached: what is tested is that it comes and goes with its commit. */
static void create_or_set(struct tenants *state, size_t number)
{
    struct tenant *tenant = &state->all[number];
    bool is_new = !exists(state, number);
    tenant->name = is_new ? ledger_new_secret() : tenant->name;
    tenant->max_keys = one_in(2) ? 0 : (uint16_t)random_between(2000, 3000);
    tagkv_settings settings = {.max_keys = tenant->max_keys};
    struct word buffer;
    tags_bytes name = tenants_name(state, number, &buffer);
    threads_set_activity("namespace's settings");
    const struct commit *commit = ledger_propose(state);
    ledger_conclude(commit, is_new ? tagkv_create_namespace(the_owner, name, &settings)
                                   : tagkv_set_namespace(the_owner, name, &settings));
}

static void destroy(struct tenants *state, size_t number)
{
    struct word buffer;
    tags_bytes name = tenants_name(state, number, &buffer);
    state->all[number] = (struct tenant){0};
    threads_set_activity("destruction");
    const struct commit *commit = ledger_propose(state);
    tags_status status = tagkv_destroy_namespace(the_owner, name);
    if (status == TAGS_FULL) {
        trial_fail("a full disk stopped a destruction: %s", tags_message());
    }
    ledger_conclude(commit, status);
    tenants_close_handle(number);
}

static void work(tags_store *store, size_t steps)
{
    for (size_t step = 0; step < steps && !ledger_stopped(); step++) {
        struct tenants state = *(const struct tenants *)ledger_state();
        size_t number = random_below(TENANTS);
        size_t choice = random_below(40);
        if (choice < 2) {
            ledger_sync(store, false);
        } else if (choice < 3) {
            ledger_wait_a_second(false);
        } else if (choice < 5 || !exists(&state, number)) {
            create_or_set(&state, number);
        } else if (choice < 12 && number != 0) {
            destroy(&state, number);
        } else {
            run_batch(&state);
        }
    }
}

/* ---- The store ---- */

static tags_status close_owner(tags_store *store)
{
    for (size_t number = 0; number < TENANTS; number++) {
        tenants_close_handle(number);
    }
    return owner_close(store);
}

static uint64_t digest_store(tags_store *store)
{
    MUST(tagkv_check_graph(store, NULL, NULL));
    return tenants_digest_store(the_owner);
}

static const char *const goals[] = {"crashes during destruction", "crashes during spanning commit",
                                    NULL};

const struct workload tenants_workload = {
    .name = "tenants",
    .state_size = sizeof(struct tenants),
    .open = owner_open,
    .sync = owner_sync,
    .close = close_owner,
    .work = work,
    .digest_store = digest_store,
    .digest_state = tenants_digest_state,
    .list_secrets = tenants_list_secrets,
    .goals = goals,
};
