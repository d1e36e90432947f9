/* Personal data in tagkv, with its defaults but for `relaxed`. */
#include <tags/privacy.h>

#include "harness/require.h"
#include "privacy/engine.h"

enum {
    FIND_BATCH = 256
};

static tagkv *db;

static tags_bytes as_key(const char *key)
{
    return (tags_bytes){key, KEY_SIZE};
}

static void create(const char *path)
{
    tags_options settings = TAGS_OPTIONS_INIT;
    settings.create = true;
    settings.relaxed = true;
    require(tagkv_open(path, &settings, &db));
}

static void insert(const struct record *records, size_t count)
{
    static tagkv_change changes[WRITE_BATCH];
    static tagkv_metadata metadata[WRITE_BATCH];
    static tagkv_term terms[WRITE_BATCH][2];
    for (size_t i = 0; i < count; i++) {
        const struct record *record = &records[i];
        changes[i] = (tagkv_change){.key = as_key(record->pair.key),
                                    .value = {record->pair.value, record->pair.value_size}};
        terms[i][0] = (tagkv_term){TAGKV_PURPOSE, record->purpose};
        terms[i][1] = (tagkv_term){TAGKV_OBJECTION, record->objection};
        metadata[i] = (tagkv_metadata){.subject = record->subject,
                                       .expires_ms = record->expires_ms,
                                       .add = terms[i],
                                       .add_count = 2};
    }
    tagkv_txn txn;
    require(tagkv_begin(db, &txn));
    require(tagkv_txn_write_records(&txn, changes, metadata, count));
    require(tagkv_commit(&txn));
}

static uint64_t digest_of(const tagkv_record *found, bool with_value)
{
    struct record record = {.subject = found->subject, .expires_ms = found->expires_ms};
    if (found->key.size != KEY_SIZE) {
        fail("tagkv found a key that it was not given");
    }
    memcpy(record.pair.key, found->key.data, KEY_SIZE);
    record.pair.value = with_value ? found->value.data : NULL;
    record.pair.value_size = found->value.size;
    tagkv_term term;
    for (tags_bytes terms = found->terms; tagkv_next_term(&terms, &term);) {
        *(term.kind == TAGKV_PURPOSE ? &record.purpose : &record.objection) = term.text;
    }
    return record_digest(&record);
}

static uint64_t read_key(const char *key)
{
    tagkv_txn txn;
    tagkv_record record;
    require(tagkv_begin_read(db, &txn));
    require(tagkv_txn_get_record(&txn, as_key(key), true, &record));
    uint64_t digest = digest_of(&record, true);
    tagkv_abort(&txn);
    return digest;
}

static void update(const struct pair *pair)
{
    require(tagkv_put(db, as_key(pair->key), (tags_bytes){pair->value, pair->value_size}));
}

static void remove_key(const char *key)
{
    require(tagkv_delete(db, as_key(key)));
}

static tagkv_query query_for(struct selection selection, tagkv_term *term)
{
    *term = (tagkv_term){TAGKV_PURPOSE, selection.purpose};
    return (tagkv_query){
        .subject = selection.subject, .terms = term, .term_count = selection.subject == NULL};
}

static uint64_t find(struct selection selection, bool with_values)
{
    tagkv_term term;
    tagkv_query query = query_for(selection, &term);
    tagkv_txn txn;
    require(tagkv_begin_read(db, &txn));
    require(tagkv_txn_set_purpose(&txn, with_values ? selection.purpose : NULL));
    uint64_t digest = 0;
    for (tagkv_search search = {0}; !search.done;) {
        tagkv_record records[FIND_BATCH];
        size_t count;
        require(tagkv_txn_find(&txn, &query, &search, with_values, records, FIND_BATCH, &count));
        for (size_t i = 0; i < count; i++) {
            digest += digest_of(&records[i], with_values);
        }
    }
    tagkv_abort(&txn);
    return digest;
}

static uint64_t set_objection(struct selection selection, const char *objection)
{
    tagkv_term term;
    tagkv_query query = query_for(selection, &term);
    tagkv_metadata change = {.clear = TAGKV_KIND_BIT(TAGKV_OBJECTION),
                             .add = &(tagkv_term){TAGKV_OBJECTION, objection},
                             .add_count = 1};
    tagkv_txn txn;
    uint64_t count = 0;
    require(tagkv_begin(db, &txn));
    require(tagkv_txn_amend_all(&txn, &query, &change, &count));
    require(tagkv_commit(&txn));
    return count;
}

static uint64_t erase(const char *subject)
{
    tagkv_receipt receipt;
    require(tagkv_erase(db, &(tagkv_query){.subject = subject}, &receipt));
    return receipt.records;
}

static void start_log(void)
{
    require(tagkv_set_policy(db, &(tagkv_policy){.audit = TAGKV_BATCHED}));
}

static tags_status pass_event(void *context, const tagkv_event *event)
{
    event_visitor *const *visit = context;
    (*visit)(event->subject, event->key.data);
    return TAGS_OK;
}

static void read_log(uint32_t last, event_visitor *visit)
{
    require(tagkv_read_audit(db, &(tagkv_filter){.last = last}, pass_event, &visit));
}

static void sync_store(void)
{
    require(tagkv_sync(db));
}

static void close_store(void)
{
    require(tagkv_close(db));
}

const struct records_engine tagkv_records = {
    .name = "tagkv",
    .create = create,
    .insert = insert,
    .read = read_key,
    .update = update,
    .remove = remove_key,
    .find = find,
    .set_objection = set_objection,
    .erase = erase,
    .start_log = start_log,
    .read_log = read_log,
    .sync = sync_store,
    .close = close_store,
};
