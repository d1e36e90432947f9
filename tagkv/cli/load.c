/* `tagkv load`: one transaction, fed in batches so that memory stays bounded. */
#include <inttypes.h>

#include "cli/escape.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "cli/signals.h"
#include "commands.h"
#include "formats/directory.h"
#include "formats/format.h"
#include "formats/text.h"
#include "privacy/options.h"
#include "repeats.h"
#include "workspace.h"

const command_option subject_column_option = {"subject-column", 0, "NAME",
                                              "load: the column or field of the subjects"};
const command_option purpose_column_option = {"purpose-column", 0, "NAME",
                                              "load: that of the purposes, as in 'billing;ads'"};
const command_option objection_column_option = {"objection-column", 0, "NAME",
                                                "load: that of the objections"};
const command_option expires_column_option = {"expires-column", 0, "NAME",
                                              "load: that of the dates of expiry"};

enum {
    BATCH_PAIRS = 1024,
    BATCH_BYTES = 1 << 20
};

typedef struct batch {
    buffer bytes;
    span keys[BATCH_PAIRS];
    span values[BATCH_PAIRS];
    draft metadata[BATCH_PAIRS];
    size_t size;
} batch;

typedef struct loader {
    workspace work; /* closed until the first batch is full */
    importer from;
    draft fixed; /* what the options give each row that does not say otherwise */
    batch waiting;
    buffer resolved; /* the batch's metadata and its terms, as the library takes them */
    buffer database; /* that the batch is of, if the input names any */
    bool has_database;
    bool has_entered; /* the batch's namespace */
    repeats repeated;
    uint64_t loaded;
    uint64_t expired; /* of those */
} loader;

static bool follows_input(const loader *load)
{
    return load->database.size > 0 && option_value(load->work.call, &ns_option) == NULL;
}

static tags_bytes destination(const loader *load)
{
    return follows_input(load) ? buffer_bytes(&load->database)
                               : namespace_named_by(load->work.call);
}

/* Opening late keeps the store free until the input begins, and unmade if that is bad. */
static bool enter(loader *load)
{
    if (load->work.owner == NULL) {
        if (!workspace_begin(&load->work, STORE_CREATE)) {
            return false;
        }
        signals_defer_interrupts();
        tagkv_policy policy;
        if (!succeeded(tagkv_get_policy(load->work.owner, &policy))) {
            return false;
        }
        load->repeated.never_reads =
            policy.audit != TAGKV_UNAUDITED || principal_named_by(load->work.call) != NULL;
    }
    if (!load->has_entered) {
        load->has_entered = workspace_enter(&load->work, destination(load), follows_input(load));
    }
    return load->has_entered;
}

static tags_status write_described(loader *load, tagkv_change *changes, const draft *drafts,
                                   size_t count)
{
    unsigned named = 0;
    size_t term_count = 0;
    for (size_t i = 0; i < count; i++) {
        named |= drafts[i].named;
        term_count += drafts[i].term_count;
    }
    if (named == 0) {
        return tagkv_txn_write(&load->work.txn, changes, count);
    }
    if (!buffer_reserve(&load->resolved,
                        count * sizeof(tagkv_metadata) + term_count * sizeof(tagkv_term))) {
        return TAGS_NO_MEMORY;
    }
    tagkv_metadata *metadata = (void *)load->resolved.data;
    tagkv_term *terms = (void *)(metadata + count);
    uint64_t now = tagkv_txn_time(&load->work.txn);
    for (size_t i = 0; i < count; i++) {
        metadata[i] = draft_metadata(&drafts[i], terms);
        terms += drafts[i].term_count;
        load->expired += metadata[i].expires_ms != 0 && metadata[i].expires_ms <= now;
    }
    return tagkv_txn_write_records(&load->work.txn, changes, metadata, count);
}

static bool write_changes(loader *load, tagkv_change *changes, const draft *drafts, size_t count)
{
    if (signals_interrupted()) {
        return report("interrupted");
    }
    const input *in = &load->from.in;
    progress_show("loading", load->loaded + count, "pairs", in->bytes_read, in->file_size);
    if (!enter(load)) {
        return false;
    }
    tags_status status = write_described(load, changes, drafts, count);
    if (!succeeded(status)) {
        return status == TAGS_LIMIT && load->loaded > 0 &&
               report("%s: that came after its first %" PRIu64
                      " pairs, which count towards the limit; nothing was loaded",
                      in->name, load->loaded);
    }
    load->loaded += count;
    tagkv_txn_release(&load->work.txn);
    return repeats_count(&load->repeated, load->work.db, destination(load), changes, count);
}

static bool write_batch(loader *load)
{
    batch *waiting = &load->waiting;
    tagkv_change changes[BATCH_PAIRS];
    size_t count = waiting->size;
    for (size_t i = 0; i < count; i++) {
        changes[i] = (tagkv_change){.key = buffer_part(&waiting->bytes, waiting->keys[i]),
                                    .value = buffer_part(&waiting->bytes, waiting->values[i])};
    }
    waiting->size = waiting->bytes.size = 0;
    return write_changes(load, changes, waiting->metadata, count);
}

static bool keep(buffer *bytes, tags_bytes part, span *place)
{
    *place = (span){bytes->size, part.size};
    return buffer_append(bytes, part.data, part.size);
}

static bool on_pair(void *context, tags_bytes key, tags_bytes value)
{
    loader *load = context;
    draft *metadata = &load->from.metadata;
    const char *fault = load->fixed.named != 0 ? draft_fill_from(metadata, &load->fixed) : NULL;
    if (fault != NULL) {
        return input_report(&load->from.in, load->from.in.line_number,
                            "what the options add to the row %s", fault);
    }
    if (value.size >= BATCH_BYTES) { /* not worth a copy */
        return write_batch(load) &&
               write_changes(load, &(tagkv_change){.key = key, .value = value}, metadata, 1);
    }
    batch *waiting = &load->waiting;
    if (!keep(&waiting->bytes, key, &waiting->keys[waiting->size]) ||
        !keep(&waiting->bytes, value, &waiting->values[waiting->size])) {
        return false;
    }
    /* The importer gets the draft of an earlier row to fill again. */
    draft *place = &waiting->metadata[waiting->size++];
    if (metadata->named != 0 || place->named != 0) {
        draft spare = *place;
        *place = *metadata;
        *metadata = spare;
        draft_reset(metadata);
    }
    return (waiting->size < BATCH_PAIRS && waiting->bytes.size < BATCH_BYTES) || write_batch(load);
}

static bool on_objection(void *context, const char *subject, const char *purpose)
{
    loader *load = context;
    return enter(load) && succeeded(tagkv_txn_object(&load->work.txn, subject, purpose, true));
}

/* Each named database becomes a namespace, unless --ns gives the only one a place. */
static bool on_database(void *context, tags_bytes name)
{
    loader *load = context;
    const input *in = &load->from.in;
    if (load->has_database && text_equals(name, buffer_bytes(&load->database))) {
        return true;
    }
    if (load->has_database && option_value(load->work.call, &ns_option) != NULL) {
        return input_report(in, in->line_number,
                            "a second database, '%s', would be mixed with the first; leave out "
                            "--ns, or dump one with 'mdb_dump -s NAME'",
                            excerpt_of(name).text);
    }
    if (load->has_database && !write_batch(load)) {
        return false;
    }
    load->has_database = true;
    load->has_entered = false;
    load->database.size = 0;
    if (!buffer_append(&load->database, name.data, name.size)) {
        return false;
    }
    if (follows_input(load)) {
        report("%s: loading the database '%s' into the namespace of that name", in->name,
               excerpt_of(name).text);
    }
    return true;
}

/* Beside --key, --subject names a column too: a misspelt one must not become everyone's name. */
static bool read_metadata_options(const invocation *call, loader *load)
{
    importer *from = &load->from;
    const char **names = from->attribute_names;
    bool has_columns = from->key_name != NULL;
    names[ATTRIBUTE_SUBJECT] = option_value(call, &subject_column_option);
    names[TAGKV_PURPOSE] = option_value(call, &purpose_column_option);
    names[TAGKV_OBJECTION] = option_value(call, &objection_column_option);
    names[ATTRIBUTE_EXPIRES] = option_value(call, &expires_column_option);
    for (attribute which = 0; !has_columns && which < ATTRIBUTE_COUNT; which++) {
        if (names[which] != NULL) {
            return report("a column of metadata needs --key, which names that of the keys");
        }
    }
    if (has_columns && option_value(call, &subject_option) != NULL) {
        if (names[ATTRIBUTE_SUBJECT] != NULL) {
            return report("beside --key, --subject means --subject-column; give only one");
        }
        names[ATTRIBUTE_SUBJECT] = option_value(call, &subject_option);
    }
    if (!metadata_from_options(call, !has_columns, &load->fixed)) {
        return false;
    }
    from->needs_subject = names[ATTRIBUTE_SUBJECT] != NULL &&
                          (load->fixed.named & ATTRIBUTE_BIT(ATTRIBUTE_SUBJECT)) == 0;
    return true;
}

static bool check_options(const importer *from, const text_format *chosen, bool is_format_given)
{
    const char *name = from->in.name;
    if (from->in.is_directory && (is_format_given || from->key_name != NULL)) {
        return report("%s: a directory is read as a LevelDB, without --format or --key", name);
    }
    if (from->value_name != NULL && from->key_name == NULL) {
        return report("--value needs --key");
    }
    if (from->key_name != NULL && !chosen->has_names) {
        return report("%s: --key is for csv, tsv and jsonl, not %s", name, chosen->name);
    }
    return true;
}

static void report_notes(const loader *load)
{
    if (load->expired > 0) {
        report("%s: %" PRIu64 " %s already expired, and %s not in the store", load->from.in.name,
               load->expired, load->expired == 1 ? "row had" : "rows had",
               load->expired == 1 ? "its key is" : "their keys are");
    }
    const repeats *tally = &load->repeated;
    if (tally->keys > 0) {
        report("%s: %" PRIu64 " repeated %s; the last row wins, and %" PRIu64
               " earlier %s replaced",
               load->from.in.name, tally->keys, tally->keys == 1 ? "key" : "keys", tally->rows,
               tally->rows == 1 ? "row was" : "rows were");
    }
}

static bool load_all(loader *load, const text_format *chosen)
{
    importer *from = &load->from;
    bool ok = (from->in.is_directory ? directory_read(from) : chosen->read(from)) &&
              write_batch(load) && workspace_end(&load->work, true);
    ok = workspace_close(&load->work) && ok;
    progress_clear();
    if (ok) {
        report_notes(load);
    }
    return ok;
}

static void close_loader(loader *load)
{
    for (size_t i = 0; i < BATCH_PAIRS; i++) {
        draft_free(&load->waiting.metadata[i]);
    }
    draft_free(&load->fixed);
    draft_free(&load->from.metadata);
    repeats_free(&load->repeated);
    buffer_free(&load->waiting.bytes);
    buffer_free(&load->resolved);
    buffer_free(&load->database);
    input_close(&load->from.in);
}

exit_code command_load(const invocation *call)
{
    loader load = {.work = {.call = call, .purpose = purpose_of_write(call)},
                   .from = {.key_name = option_value(call, &key_option),
                            .value_name = option_value(call, &value_option),
                            .sink = {on_pair, on_database, &load, on_objection}}};
    const char *format_name = option_value(call, &format_option);
    const text_format *chosen = format_choose(format_name, call->arguments[0]);
    if (chosen == NULL || !input_open(&load.from.in, call->arguments[0])) {
        return EXIT_ERROR;
    }
    bool ok = read_metadata_options(call, &load) &&
              check_options(&load.from, chosen, format_name != NULL) && load_all(&load, chosen);
    close_loader(&load);
    if (ok) {
        return EXIT_OK;
    }
    signals_deliver_interrupt();
    return EXIT_ERROR;
}
