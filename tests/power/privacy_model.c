#include "privacy_model.h"

#include "ledger.h"

#include <string.h>
#include <time.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

tags_bytes privacy_key(secret marker, size_t person, size_t record, struct word *buffer)
{
    secret_spell(marker, buffer->marker, MARKER_BYTES);
    buffer->number = (uint16_t)(record * PEOPLE + person);
    return (tags_bytes){buffer, sizeof *buffer};
}

const char *privacy_text(secret marker, struct word *buffer)
{
    return privacy_key(marker, 0, 0, buffer).data;
}

uint64_t privacy_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static secret read_text(const char *text)
{
    return text == NULL ? 0 : secret_read(text, strlen(text));
}

static secret read_origin(tags_bytes terms)
{
    tagkv_term term;
    while (tagkv_next_term(&terms, &term)) {
        if (term.kind == TAGKV_ORIGIN) {
            return read_text(term.text);
        }
    }
    return 0;
}

static void read_record(const tagkv_record *found, struct people *state)
{
    struct word word;
    secret key = found->key.size == sizeof word ? secret_read(found->key.data, MARKER_BYTES) : 0;
    if (key == 0) {
        trial_fail("the store holds a key that was never written");
    }
    memcpy(&word, found->key.data, sizeof word);
    struct person *person = &state->seen.all[word.number % PEOPLE];
    secret name = read_text(found->subject);
    if (name == 0 || (person->name != 0 && person->name != name)) {
        trial_fail("a record has lost its subject");
    }
    person->name = name;
    secret value = secret_read(found->value.data, found->value.size);
    if (word.number / PEOPLE < RECORDS) {
        person->records[word.number / PEOPLE] =
            (struct record){key, value, read_origin(found->terms), (uint16_t)found->value.size};
    } else {
        person->filler = value;
        person->filler_count++;
    }
}

static bool read_results(tagkv *owner, tagkv_query query, struct people *state)
{
    tagkv_txn txn;
    bool going = true;
    uint64_t start_ms = privacy_now_ms();
    MUST(tagkv_begin_read(owner, &txn));
    for (tagkv_search search = {0}; going && !search.done;) {
        tagkv_record records[256];
        size_t count = 0;
        going =
            WORKED(tagkv_txn_find(&txn, &query, &search, true, records, COUNT(records), &count));
        for (size_t i = 0; going && i < count; i++) {
            if (records[i].expires_ms <= start_ms) {
                trial_fail("a record is read after it has expired");
            } else if (records[i].expires_ms == TAGKV_NEVER) {
                read_record(&records[i], state);
            }
        }
    }
    tagkv_abort(&txn);
    return going;
}

static tags_status count_read(void *reads, const tagkv_event *event)
{
    *(uint32_t *)reads += event->action == TAGKV_ACT_READ && event->purpose != NULL;
    return TAGS_OK;
}

static tags_status read_grant(void *granted, const char *principal, bool has_secret,
                              const tagkv_grant *grant)
{
    (void)principal, (void)has_secret;
    *(uint32_t *)granted = grant != NULL ? grant->operations : 0;
    return TAGS_OK;
}

bool privacy_read_store(tagkv *owner, struct people *state)
{
    tagkv_policy policy;
    MUST(tagkv_get_policy(owner, &policy));
    *state = (struct people){.seen.audit = policy.audit};
    MUST(tagkv_list_grants(owner, NULL, read_grant, &state->seen.granted));
    if (policy.audit != TAGKV_UNAUDITED &&
        !(WORKED(tagkv_verify_audit(owner, NULL, &(tagkv_verdict){0})) &&
          WORKED(tagkv_read_audit(owner, &(tagkv_filter){0}, count_read, &state->seen.reads)))) {
        return false;
    }
    struct people indexed = *state;
    tagkv_query query = {.terms = &(tagkv_term){TAGKV_PURPOSE, COUNTED_PURPOSE}, .term_count = 1};
    if (!read_results(owner, (tagkv_query){0}, state) || !read_results(owner, query, &indexed)) {
        return false;
    }
    if (privacy_digest_state(&indexed) != privacy_digest_state(state)) {
        trial_fail("the index of a purpose differs from the records");
    }
    return true;
}

uint64_t privacy_digest_state(const void *state)
{
    const struct people *people = state;
    return XXH3_64bits(&people->seen, sizeof people->seen);
}

void privacy_list_secrets(const void *state, struct secrets *live)
{
    const struct people *people = state;
    for (const struct person *person = people->seen.all; person < people->seen.all + PEOPLE;
         person++) {
        secrets_add(live, person->name);
        secrets_add(live, person->filler);
        for (size_t i = 0; i < RECORDS; i++) {
            secrets_add(live, person->records[i].key);
            secrets_add(live, person->records[i].value);
            secrets_add(live, person->records[i].term);
        }
    }
}
