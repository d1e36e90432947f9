/* Seeded work on namespaces, quotas, spanning batches and snapshots, against a plain model. */
#include "tenants.h"

enum {
    TENANTS = 4,
    KEYS = 12,
    MOST_CHANGES = 6,
    STEPS = 4000
};

static const char *const names[TENANTS] = {"default", "one", "two", "three"};
static const char letters[KEYS] = "abcdefghijkl"; /* key number N is the first N of them */

struct tenant {
    bool exists;
    tagkv_settings settings;
    tags_bytes values[KEYS]; /* `data` is NULL if the key is missing */
};

struct model {
    struct tenant tenants[TENANTS];
};

static uint64_t seed;
static struct model model;
static tagkv *handles[TENANTS];
static size_t refusals;

static struct {
    bool open;
    tagkv_txn txn;
    struct model model;
    tagkv *handles[TENANTS]; /* its own, which outlive their namespaces */
} snapshot;

static tagkv_namespace usage_of(const struct tenant *tenant)
{
    tagkv_namespace usage = {0};
    for (size_t key = 0; key < KEYS; key++) {
        usage.keys += tenant->values[key].data != NULL;
        usage.bytes += tenant->values[key].data != NULL ? key + tenant->values[key].size : 0;
    }
    return usage;
}

static void assert_view(tagkv_txn *txn, tagkv *ns, const struct tenant *tenant)
{
    tagkv_txn view;
    tagkv_pair pairs[KEYS + 1];
    size_t count = 0;
    OK(tagkv_txn_join(txn, ns, &view));
    OK(tagkv_txn_scan(&view, &(tags_cursor){0}, true, pairs, COUNT(pairs), &count));
    assert_int_equal(count, usage_of(tenant).keys);
    for (size_t key = 0; key < KEYS; key++) {
        tags_bytes wanted = tenant->values[key];
        tags_bytes value = {0};
        EXPECT(wanted.data != NULL ? TAGS_OK : TAGS_NOT_FOUND,
               tagkv_txn_get(&view, (tags_bytes){letters, key}, &value));
        assert_bytes(value, wanted);
    }
}

static tags_status assert_listed(void *seen, const tagkv_namespace *ns)
{
    for (size_t i = 0; i < TENANTS; i++) {
        const struct tenant *tenant = &model.tenants[i];
        if (ns->name.size == strlen(names[i]) &&
            memcmp(ns->name.data, names[i], ns->name.size) == 0) {
            assert_true(tenant->exists);
            assert_int_equal(ns->keys, usage_of(tenant).keys);
            assert_int_equal(ns->bytes, usage_of(tenant).bytes);
            assert_int_equal(ns->settings.max_keys, tenant->settings.max_keys);
            assert_int_equal(ns->settings.max_bytes, tenant->settings.max_bytes);
            assert_int_equal(ns->settings.insecure, tenant->settings.insecure);
        }
    }
    ++*(size_t *)seen;
    return TAGS_OK;
}

static void assert_list(void)
{
    size_t seen = 0;
    OK(tagkv_list_namespaces(owner, assert_listed, &seen));
    for (size_t i = 0; i < TENANTS; i++) {
        seen -= model.tenants[i].exists;
    }
    assert_int_equal(seen, 0);
}

static bool breaks(uint64_t quota, uint64_t before, uint64_t after)
{
    return quota != 0 && after > quota && after > before;
}

static void write_some(tagkv_txn *view, struct tenant *tenant)
{
    struct tenant changed = *tenant;
    tagkv_change changes[MOST_CHANGES];
    size_t count = 1 + random_below(&seed, MOST_CHANGES);
    for (size_t i = 0; i < count; i++) {
        size_t key = random_below(&seed, KEYS);
        tags_bytes value = noise(seed, random_below(&seed, random_below(&seed, 20) ? 100 : 6000));
        changes[i] = (tagkv_change){{letters, key}, value, random_below(&seed, 3) == 0, false};
        changed.values[key] = changes[i].remove ? (tags_bytes){0} : value;
    }
    tagkv_namespace before = usage_of(tenant);
    tagkv_namespace after = usage_of(&changed);
    bool refused = breaks(tenant->settings.max_keys, before.keys, after.keys) ||
                   breaks(tenant->settings.max_bytes, before.bytes, after.bytes);
    EXPECT(refused ? TAGS_LIMIT : TAGS_OK, count == 1 && !changes->remove
                                               ? tagkv_txn_put(view, changes->key, changes->value)
                                               : tagkv_txn_write(view, changes, count));
    *tenant = refused ? *tenant : changed;
    refusals += refused;
}

static void run_transaction(void)
{
    struct model draft = model;
    tagkv_txn txn;
    OK(tagkv_begin(owner, &txn));
    for (uint64_t writes = 1 + random_below(&seed, 4); writes > 0; writes--) {
        size_t i = random_below(&seed, TENANTS);
        tagkv_txn view;
        if (draft.tenants[i].exists) {
            OK(tagkv_txn_join(&txn, handles[i], &view));
            write_some(&view, &draft.tenants[i]);
            assert_view(&view, handles[i], &draft.tenants[i]);
        }
    }
    if (random_below(&seed, 5) == 0) {
        tagkv_abort(&txn);
    } else {
        OK(tagkv_commit(&txn));
        model = draft;
    }
}

static void open_handles(tagkv **all)
{
    for (size_t i = 0; i < TENANTS; i++) {
        EXPECT(model.tenants[i].exists ? TAGS_OK : TAGS_NOT_FOUND,
               tagkv_open_namespace(owner, text(names[i]), &all[i]));
    }
}

static void close_handles(tagkv **all)
{
    for (size_t i = 0; i < TENANTS; i++) {
        OK(tagkv_close(all[i]));
    }
}

static void toggle_snapshot(void)
{
    snapshot.open = !snapshot.open;
    if (snapshot.open) {
        snapshot.model = model;
        open_handles(snapshot.handles);
        OK(tagkv_begin_read(owner, &snapshot.txn));
        return;
    }
    for (size_t i = 0; i < TENANTS; i++) {
        if (snapshot.model.tenants[i].exists) {
            assert_view(&snapshot.txn, snapshot.handles[i], &snapshot.model.tenants[i]);
        }
    }
    tagkv_abort(&snapshot.txn);
    close_handles(snapshot.handles);
}

static void manage(size_t i)
{
    struct tenant *tenant = &model.tenants[i];
    tenant->settings = (tagkv_settings){random_below(&seed, 2) * random_below(&seed, KEYS),
                                        random_below(&seed, 2) * random_below(&seed, 900),
                                        random_below(&seed, 4) == 0};
    if (!tenant->exists) {
        tagkv *stale = handles[i];
        handles[i] = new_tenant(names[i], &tenant->settings);
        tenant->exists = true;
        if (stale != NULL) {
            EXPECT(TAGS_BAD_ID, tagkv_put(stale, text(""), text("")));
            assert_true(tagkv_close(stale) == TAGS_OK || snapshot.open);
        }
    } else if (i != 0 && random_below(&seed, 6) == 0) {
        OK(tagkv_destroy_namespace(owner, text(names[i])));
        *tenant = (struct tenant){0};
    } else {
        OK(tagkv_set_namespace(owner, text(names[i]), &tenant->settings));
    }
}

TEST(test_store_agrees_with_the_model)
{
    seed = first_seed();
    model.tenants[0].exists = true;
    open_handles(handles);
    for (size_t step = 0; step < STEPS; step++) {
        uint64_t choice = random_below(&seed, 400);
        if (choice < 30) {
            manage(random_below(&seed, TENANTS));
        } else if (choice < (snapshot.open ? 70 : 36)) {
            toggle_snapshot();
        } else if (choice == 399 && !snapshot.open) {
            close_handles(handles);
            OK(tagkv_compact(owner));
            reopen_owner(RELAXED);
            open_handles(handles);
        } else {
            run_transaction();
        }
        assert_list();
    }
    if (snapshot.open) {
        toggle_snapshot();
    }
    close_handles(handles);
    assert_true(refusals > STEPS / 20);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {OWNER_CASE(test_store_agrees_with_the_model)};
    return RUN_CASES(cases, argc, argv);
}
