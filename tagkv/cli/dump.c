/* `tagkv dump`: one version of the store, in a format that `load` reads. */
#include <inttypes.h>

#include "cli/progress.h"
#include "cli/report.h"
#include "commands.h"
#include "formats/format.h"
#include "store.h"

enum {
    SCAN_PAIRS = 256
};

typedef struct dumper {
    const text_format *chosen;
    exporter to;
    tagkv_txn txn;
    uint64_t keys;
} dumper;

static bool survey_pair(dumper *dump, const tagkv_pair *pair)
{
    return dump->chosen->survey(&dump->to, pair);
}

static bool write_pair(dumper *dump, const tagkv_pair *pair)
{
    dump->chosen->write(&dump->to, pair);
    dump->to.pairs++;
    return !output_is_full(&dump->to.out) || output_flush(&dump->to.out);
}

static bool visit_pairs(dumper *dump, bool (*visit)(dumper *dump, const tagkv_pair *pair))
{
    tags_cursor cursor = {0};
    bool ok = true;
    while (ok && !cursor.done) {
        tagkv_pair pairs[SCAN_PAIRS];
        size_t count = 0;
        ok = succeeded(tagkv_txn_scan(&dump->txn, &cursor, true, pairs, SCAN_PAIRS, &count));
        for (size_t i = 0; ok && i < count; i++) {
            ok = visit(dump, &pairs[i]);
        }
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
    if (chosen->survey != NULL && !visit_pairs(dump, survey_pair)) {
        return false;
    }
    if (chosen->begin != NULL) {
        chosen->begin(&dump->to);
    }
    if (!visit_pairs(dump, write_pair)) {
        return false;
    }
    if (chosen->end != NULL) {
        chosen->end(&dump->to);
    }
    return true;
}

static bool dump_store(dumper *dump, tagkv *db)
{
    tagkv_stats stats;
    if (!succeeded(tagkv_get_stats(db, &stats))) {
        return false;
    }
    dump->keys = stats.keys;
    bool ok = succeeded(tagkv_begin_read(db, &dump->txn)) && write_all(dump);
    tagkv_abort(&dump->txn);
    progress_clear();
    return ok;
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

exit_code command_dump(const invocation *call)
{
    dumper dump = {.chosen = format_choose(option_value(call, &format_option), ""),
                   .to.out = output_open()};
    if (dump.chosen == NULL) {
        return EXIT_ERROR;
    }
    dump.to.json = json_string_open(&dump.to.out.pending, dump.to.out.is_terminal);
    tenant opened;
    bool ok = dump.to.json != NULL && tenant_open(&opened, call, STORE_READ) &&
              tenant_close(&opened, is_all_that_was_meant(call, opened.owner) &&
                                        dump_store(&dump, opened.db));
    ok = output_close(&dump.to.out) && ok;
    json_string_close(dump.to.json);
    return ok ? EXIT_OK : EXIT_ERROR;
}
