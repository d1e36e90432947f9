/* `tagkv dump`: one version of a namespace, in a format that `load` reads. */
#include <inttypes.h>

#include "cli/progress.h"
#include "cli/report.h"
#include "commands.h"
#include "formats/format.h"
#include "privacy/options.h"
#include "store.h"

const command_option drop_metadata_option = {"drop-metadata", 0, NULL,
                                             "dump: leave out subjects, expiries and the rest"};

typedef struct dumper {
    const text_format *chosen;
    const char *purpose;
    const char *destination;
    bool only_reads; /* an export needs a grant to manage, which a reader can do without */
    bool is_audited;
    exporter to;
    tagkv_txn txn;
    uint64_t keys;
} dumper;

static bool survey_record(dumper *dump, const tagkv_record *record)
{
    return dump->chosen->survey(&dump->to,
                                &(tagkv_pair){.key = record->key, .value = record->value});
}

static bool flush_if_full(dumper *dump)
{
    return !output_is_full(&dump->to.out) || output_flush(&dump->to.out);
}

static bool write_record(dumper *dump, const tagkv_record *record)
{
    if (dump->to.with_metadata) {
        dump->chosen->write_record(&dump->to, record);
    } else {
        dump->chosen->write(&dump->to, &(tagkv_pair){.key = record->key, .value = record->value});
    }
    dump->to.pairs++;
    return flush_if_full(dump);
}

static tags_status write_subject(void *context, const char *name, const tagkv_subject *subject)
{
    dumper *dump = context;
    dump->chosen->write_subject(&dump->to, name, subject->objections);
    return flush_if_full(dump) ? TAGS_OK : tags_fail(TAGS_IO, "the dump is incomplete");
}

/* Where there is no metadata to read, no region to mind and no export to log, a scan is faster. */
static tags_status scan_pairs(dumper *dump, tags_cursor *cursor, tagkv_record *records,
                              size_t *count)
{
    tagkv_pair pairs[SCAN_BATCH];
    tags_status status = tagkv_txn_scan(&dump->txn, cursor, true, pairs, SCAN_BATCH, count);
    for (size_t i = 0; i < *count; i++) {
        records[i] = (tagkv_record){.key = pairs[i].key, .value = pairs[i].value};
    }
    return status;
}

static tags_status read_more(dumper *dump, tagkv_search *search, tagkv_record *records,
                             size_t *count)
{
    const tagkv_query all = {0};
    if (!dump->to.with_metadata && dump->destination == NULL && !dump->is_audited) {
        tags_status status = scan_pairs(dump, &search->cursor, records, count);
        search->done = search->cursor.done;
        return status;
    }
    return dump->only_reads
               ? tagkv_txn_find(&dump->txn, &all, search, true, records, SCAN_BATCH, count)
               : tagkv_txn_export(&dump->txn, &all, dump->destination, search, records, SCAN_BATCH,
                                  count);
}

static bool visit_records(dumper *dump, bool (*visit)(dumper *dump, const tagkv_record *record))
{
    tagkv_search search = {0};
    bool ok = true;
    while (ok && !search.done) {
        tagkv_record records[SCAN_BATCH];
        size_t count = 0;
        ok = succeeded(read_more(dump, &search, records, &count));
        for (size_t i = 0; ok && i < count; i++) {
            ok = visit(dump, &records[i]);
        }
        tagkv_txn_release(&dump->txn);
        /* Output to anything else may reach the same terminal, and mix with the status line. */
        if (ok && dump->to.out.is_file) {
            progress_show("dumping", dump->to.pairs, "pairs", dump->to.pairs, dump->keys);
        }
    }
    return ok;
}

static bool write_all(dumper *dump)
{
    const text_format *chosen = dump->chosen;
    if (chosen->survey != NULL && !visit_records(dump, survey_record)) {
        return false;
    }
    if (chosen->begin != NULL) {
        chosen->begin(&dump->to);
    }
    if (!visit_records(dump, write_record)) {
        return false;
    }
    /* A reader who is shown only some records must not learn who else there is. */
    bool with_subjects = dump->to.with_metadata && dump->purpose == NULL && !dump->only_reads;
    if (with_subjects && !succeeded(tagkv_txn_list_objectors(&dump->txn, write_subject, dump))) {
        return false;
    }
    if (chosen->end != NULL) {
        chosen->end(&dump->to);
    }
    return true;
}

static bool is_all_that_was_meant(const invocation *call, tagkv *owner)
{
    if (option_value(call, &ns_option) != NULL) {
        return true;
    }
    tagkv_stats stats;
    return succeeded(tagkv_get_stats(owner, &stats)) &&
           (stats.namespaces <= 1 ||
            report("%s has %" PRIu64 " namespaces, and this would cover only one; choose it with "
                   "--ns NAME or --ns default, or copy them all with 'tagkv backup'",
                   call->store, stats.namespaces));
}

static bool decide_on_metadata(const invocation *call, dumper *dump)
{
    bool *with_metadata = &dump->to.with_metadata;
    if (option_value(call, &drop_metadata_option) != NULL) {
        return true;
    }
    return succeeded(tagkv_txn_has_metadata(&dump->txn, with_metadata)) &&
           (!*with_metadata || dump->chosen->write_record != NULL ||
            report("%s has subjects, expiries or other metadata, which %s cannot hold; use jsonl, "
                   "csv or tsv, or give --drop-metadata",
                   call->store, dump->chosen->name));
}

static bool dump_store(const invocation *call, dumper *dump, const tenant *opened)
{
    tagkv_stats stats;
    if (!is_all_that_was_meant(call, opened->owner) ||
        !succeeded(tagkv_get_stats(opened->db, &stats))) {
        return false;
    }
    tagkv_policy policy;
    if (!succeeded(tagkv_get_policy(opened->db, &policy))) {
        return false;
    }
    dump->is_audited = policy.audit != TAGKV_UNAUDITED;
    dump->keys = stats.keys;
    bool ok = succeeded(tagkv_begin_read(opened->db, &dump->txn)) &&
              decide_on_metadata(call, dump) && write_all(dump);
    tagkv_abort(&dump->txn);
    progress_clear();
    return ok;
}

exit_code command_dump(const invocation *call)
{
    dumper dump = {.chosen = format_choose(option_value(call, &format_option), ""),
                   .to.out = output_open()};
    if (dump.chosen == NULL || !option_text(call, &purpose_option, &dump.purpose) ||
        !option_text(call, &region_option, &dump.destination)) {
        return EXIT_ERROR;
    }
    dump.only_reads = principal_named_by(call) != NULL && dump.destination == NULL;
    dump.to.json = json_string_open(&dump.to.out.pending, dump.to.out.is_terminal);
    tenant opened;
    bool ok = dump.to.json != NULL && tenant_open(&opened, call, STORE_READ, dump.purpose) &&
              tenant_close(&opened, dump_store(call, &dump, &opened));
    if (!ok && dump.to.pairs == 0) {
        dump.to.out.pending.size = 0; /* a header alone would read as an empty store */
    }
    ok = output_close(&dump.to.out) && ok;
    json_string_close(dump.to.json);
    buffer_free(&dump.to.scratch);
    return ok ? EXIT_OK : EXIT_ERROR;
}
