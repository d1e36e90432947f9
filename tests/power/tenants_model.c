#include "tenants_model.h"

#include "ledger.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

static tagkv *handles[TENANTS];

tags_bytes tenants_word(secret marker, size_t number, struct word *buffer)
{
    secret_spell(marker, buffer->marker, MARKER_BYTES);
    buffer->number = (uint16_t)number;
    return (tags_bytes){buffer, sizeof *buffer};
}

tags_bytes tenants_name(const struct tenants *state, size_t number, struct word *buffer)
{
    return number == 0 ? (tags_bytes){TAGKV_DEFAULT_NAMESPACE, strlen(TAGKV_DEFAULT_NAMESPACE)}
                       : tenants_word(state->all[number].name, number, buffer);
}

tagkv *tenants_handle(tagkv *owner, tags_bytes name, size_t number)
{
    if (number != 0 && handles[number] == NULL) {
        MUST(tagkv_open_namespace(owner, name, &handles[number]));
    }
    return number == 0 ? owner : handles[number];
}

void tenants_close_handle(size_t number)
{
    (void)WORKED(tagkv_close(handles[number]));
    handles[number] = NULL;
}

static size_t read_word(tags_bytes bytes, secret *marker)
{
    struct word word;
    *marker = bytes.size == sizeof word ? secret_read(bytes.data, MARKER_BYTES) : 0;
    if (*marker == 0) {
        trial_fail("the store holds a key or a name that was never written");
    }
    memcpy(&word, bytes.data, sizeof word);
    return word.number;
}

static void read_pair(const tagkv_pair *pair, struct tenant *tenant)
{
    secret key = 0;
    size_t number = read_word(pair->key, &key);
    secret value = secret_read(pair->value.data, pair->value.size);
    if (number < PAIRS && tenant->pairs[number].key == 0) {
        tenant->pairs[number] = (struct pair){key, value, (uint32_t)pair->value.size};
    } else if (number >= PAIRS && value == key) {
        tenant->filler = key;
        tenant->filler_count++;
    } else {
        trial_fail("the store holds a pair that was never written");
    }
}

struct reading {
    tagkv *owner;
    struct tenants state;
};

static tags_status read_tenant(void *context, const tagkv_namespace *ns)
{
    struct reading *reading = context;
    secret name = 0;
    size_t number = ns->name.size == sizeof(struct word) ? read_word(ns->name, &name) : 0;
    if (number >= TENANTS || reading->state.all[number].name != 0) {
        trial_fail("the store holds a namespace that was never made");
    }
    struct tenant *tenant = &reading->state.all[number];
    tenant->name = name;
    tenant->max_keys = (uint16_t)ns->settings.max_keys;

    tagkv_txn txn;
    uint64_t keys = 0;
    MUST(tagkv_begin_read(tenants_handle(reading->owner, ns->name, number), &txn));
    for (tags_cursor cursor = {0}; !cursor.done;) {
        tagkv_pair pairs[64];
        size_t count = 0;
        MUST(tagkv_txn_scan(&txn, &cursor, true, pairs, COUNT(pairs), &count));
        for (size_t i = 0; i < count; i++) {
            read_pair(&pairs[i], tenant);
        }
        keys += count;
    }
    tagkv_abort(&txn);
    if (keys != ns->keys) {
        trial_fail("a namespace's count differs from the keys that it lists");
    }
    return TAGS_OK;
}

uint64_t tenants_digest_store(tagkv *owner)
{
    struct reading reading = {.owner = owner};
    MUST(tagkv_list_namespaces(owner, read_tenant, &reading));
    return tenants_digest_state(&reading.state);
}

uint64_t tenants_digest_state(const void *state)
{
    const struct tenants *tenants = state;
    return XXH3_64bits(tenants->all, sizeof tenants->all);
}

void tenants_list_secrets(const void *state, struct secrets *live)
{
    const struct tenants *tenants = state;
    for (const struct tenant *tenant = tenants->all; tenant < tenants->all + TENANTS; tenant++) {
        secrets_add(live, tenant->name);
        secrets_add(live, tenant->filler);
        for (size_t i = 0; i < PAIRS; i++) {
            secrets_add(live, tenant->pairs[i].key);
            secrets_add(live, tenant->pairs[i].value);
        }
    }
}
