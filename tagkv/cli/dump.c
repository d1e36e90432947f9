/* `tagkv dump`: one version of the store, as the JSON Lines that `load` reads. */
#include <stdio.h>
#include <unistr.h>
#include <yajl/yajl_gen.h>

#include "base64.h"
#include "cli/progress.h"
#include "cli/report.h"
#include "commands.h"
#include "output.h"
#include "store.h"
#include "utf8.h"

enum {
    SCAN_PAIRS = 256,
    /* Escapes can make text six times as long. Beyond this, only base64 is sure to fit a line. */
    MAX_TEXT_SIZE = 256 << 20
};

typedef struct dumper {
    output out;
    yajl_gen json;
} dumper;

/* JSON allows DEL and the C1 controls unescaped, but a terminal would act on them. */
static void append_for_terminal(buffer *pending, const uint8_t *text, size_t size)
{
    size_t at = 0;
    while (at < size) {
        ucs4_t character;
        size_t length = (size_t)u8_mbtouc(&character, text + at, size - at);
        if (character >= 0x7f && character < 0xa0) {
            char code[sizeof "\\u0000"];
            snprintf(code, sizeof code, "\\u%04X", (unsigned)character);
            buffer_append(pending, code, strlen(code));
        } else {
            buffer_append(pending, text + at, length);
        }
        at += length;
    }
}

static void on_json_text(void *context, const char *text, size_t size)
{
    output *out = context;
    if (out->is_terminal) {
        append_for_terminal(&out->pending, (const uint8_t *)text, size);
    } else {
        buffer_append(&out->pending, text, size);
    }
}

static void append_literal(dumper *dump, const char *text)
{
    buffer_append(&dump->out.pending, text, strlen(text));
}

static void append_field(dumper *dump, const char *name, tags_bytes bytes)
{
    append_literal(dump, "\"");
    append_literal(dump, name);
    if (bytes.size <= MAX_TEXT_SIZE && utf8_first_error(bytes) == NULL) {
        append_literal(dump, "\":");
        yajl_gen_string(dump->json, bytes.data, bytes.size);
        yajl_gen_reset(dump->json, NULL);
    } else {
        append_literal(dump, "_base64\":\"");
        base64_encode(&dump->out.pending, bytes);
        append_literal(dump, "\"");
    }
}

static bool dump_pair(dumper *dump, const tagkv_pair *pair)
{
    append_literal(dump, "{");
    append_field(dump, "key", pair->key);
    append_literal(dump, ",");
    append_field(dump, "value", pair->value);
    append_literal(dump, "}\n");
    return !output_is_full(&dump->out) || output_flush(&dump->out);
}

static bool dump_pairs(dumper *dump, tagkv *db)
{
    tagkv_stats stats;
    if (!succeeded(tagkv_get_stats(db, &stats))) {
        return false;
    }
    tagkv_txn txn;
    tags_cursor cursor = {0};
    uint64_t dumped = 0;
    bool ok = succeeded(tagkv_begin_read(db, &txn));
    while (ok && !cursor.done) {
        tagkv_pair pairs[SCAN_PAIRS];
        size_t count = 0;
        ok = succeeded(tagkv_txn_scan(&txn, &cursor, true, pairs, SCAN_PAIRS, &count));
        for (size_t i = 0; ok && i < count; i++) {
            ok = dump_pair(dump, &pairs[i]);
        }
        dumped += count;
        /* Output to anything else may reach the same terminal, and mix with the status line. */
        if (ok && dump->out.is_file) {
            progress_show("dumping", dumped, "pairs", dumped, stats.keys);
        }
    }
    tagkv_abort(&txn);
    progress_clear();
    return ok;
}

exit_code command_dump(const invocation *call)
{
    dumper dump = {output_open(), yajl_gen_alloc(NULL)};
    if (dump.json == NULL) {
        report("out of memory");
        return EXIT_ERROR;
    }
    yajl_gen_config(dump.json, yajl_gen_print_callback, on_json_text, &dump.out);
    tagkv *db = store_open(call, STORE_READ);
    bool ok = db != NULL && store_close(db, dump_pairs(&dump, db));
    ok = output_close(&dump.out) && ok;
    yajl_gen_free(dump.json);
    return ok ? EXIT_OK : EXIT_ERROR;
}
