/* `tagkv load`: one transaction, fed in batches so that memory stays bounded. */
#include <inttypes.h>

#include "cli/progress.h"
#include "cli/report.h"
#include "cli/signals.h"
#include "commands.h"
#include "input.h"
#include "record.h"
#include "store.h"

enum {
    BATCH_PAIRS = 1024,
    BATCH_BYTES = 1 << 20
};

typedef struct loader {
    input in;
    record_parser *parser;
    bool at_end;
    buffer decoded; /* the batch's keys and values */
    record batch[BATCH_PAIRS];
    size_t batch_size;
    uint64_t loaded;
} loader;

static bool read_batch(loader *load)
{
    load->batch_size = 0;
    load->decoded.size = 0;
    while (load->batch_size < BATCH_PAIRS && load->decoded.size < BATCH_BYTES) {
        tags_bytes line;
        input_result next = input_next_line(&load->in, &line);
        if (next != INPUT_LINE) {
            load->at_end = true;
            return next == INPUT_END;
        }
        record_result parsed = record_parse(load->parser, line, &load->batch[load->batch_size]);
        if (parsed == RECORD_BAD) {
            return report("%s: line %" PRIu64 ": %s", load->in.name, load->in.line_number,
                          record_cause(load->parser));
        }
        if (parsed == RECORD_PAIR) {
            load->batch_size++;
        }
    }
    return true;
}

static tags_bytes bytes_of(const loader *load, span place)
{
    return (tags_bytes){load->decoded.data + place.offset, place.size};
}

static bool write_batch(loader *load, tagkv_txn *txn)
{
    tagkv_change changes[BATCH_PAIRS];
    for (size_t i = 0; i < load->batch_size; i++) {
        changes[i] = (tagkv_change){.key = bytes_of(load, load->batch[i].key),
                                    .value = bytes_of(load, load->batch[i].value)};
    }
    load->loaded += load->batch_size;
    progress_show("loading", load->loaded, "pairs", load->in.bytes_read, load->in.file_size);
    return succeeded(tagkv_txn_write(txn, changes, load->batch_size));
}

/* Writes the batch that has been read, and all that follow it. */
static bool write_all(loader *load, tagkv *db)
{
    tagkv_txn txn;
    bool ok = succeeded(tagkv_begin(db, &txn)) && write_batch(load, &txn);
    while (ok && !load->at_end) {
        ok = read_batch(load) && write_batch(load, &txn);
    }
    if (ok) {
        return succeeded(tagkv_commit(&txn));
    }
    tagkv_abort(&txn);
    return false;
}

static bool load_store(loader *load, const invocation *call)
{
    /* Reading first keeps the store free until the input begins, and unmade if that is bad. */
    if (!read_batch(load)) {
        return false;
    }
    tagkv *db = store_open(call, STORE_CREATE);
    if (db == NULL) {
        return false;
    }
    signals_defer_interrupts();
    return store_close(db, write_all(load, db));
}

exit_code command_load(const invocation *call)
{
    loader load = {0};
    if (!input_open(&load.in, call->arguments[0])) {
        return EXIT_ERROR;
    }
    load.parser = record_parser_create(&load.decoded);
    bool ok = load.parser != NULL ? load_store(&load, call) : report("out of memory");
    progress_clear();
    record_parser_destroy(load.parser);
    buffer_free(&load.decoded);
    input_close(&load.in);
    if (ok) {
        return EXIT_OK;
    }
    signals_deliver_interrupt();
    return EXIT_ERROR;
}
