#include "receipt.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "cli/report.h"
#include "formats/times.h"

typedef struct receipt {
    printer *to;
    const erasure *done;
    bool is_of_subject;
    bool lists_reached;
    tagkv_policy policy;
    tags_stats store;
} receipt;

static void begin_list(receipt *paper, bool of_reached)
{
    paper->lists_reached = of_reached;
    printer_begin_section(paper->to, of_reached ? "reached" : "not_reached");
    if (!printer_is_json(paper->to)) {
        buffer_append_string(&paper->to->out.pending,
                             of_reached ? "\nReached:\n" : "\nNot reached:\n");
    }
}

/* `path` may be NULL. */
__attribute__((format(printf, 4, 5))) static void
add_item(receipt *paper, const char *what, const char *path, const char *format, ...)
{
    printer *to = paper->to;
    path = paper->done->is_for_tenant ? NULL : path;
    char text[TAGKV_MAX_PATH + 512] = "";
    bool is_json = printer_is_json(to);
    size_t size = !is_json && path != NULL
                      ? (size_t)snprintf(text, sizeof text, "%.*s: ", TAGKV_MAX_PATH, path)
                      : 0;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + size, sizeof text - size, format, arguments);
    va_end(arguments);
    if (is_json) {
        printer_text(to, "what", what);
        printer_text(to, "path", path);
    }
    printer_text(to, is_json ? "text" : what, text);
    printer_end_row(to);
}

static void write_conditions(printer *to, const tagkv_query *query)
{
    buffer text = {0};
    for (size_t i = 0; i < query->term_count; i++) {
        buffer_append_string(&text, i > 0 ? " and " : "");
        buffer_append_string(&text, tagkv_kind_name(query->terms[i].kind));
        buffer_append_string(&text, "=");
        buffer_append_string(&text, query->terms[i].text);
    }
    if (query->expires_before_ms != 0) {
        buffer_append_string(&text, text.size > 0 ? " and expiry before " : "expiry before ");
        buffer_append_string(&text, date_format(query->expires_before_ms).text);
    }
    printer_bytes(to, "conditions", (tags_bytes){text.data, text.size});
    to->out.pending.failed = to->out.pending.failed || text.failed;
    buffer_free(&text);
}

static void write_heading(const receipt *paper)
{
    printer *to = paper->to;
    const erasure *done = paper->done;
    printer_text(to, "erased",
                 !paper->is_of_subject ? "records"
                 : done->was_known     ? "subject"
                                       : "nothing");
    printer_text(to, "subject", done->query->subject);
    if (!paper->is_of_subject) {
        write_conditions(to, done->query);
    }
    printer_bytes(to, "namespaces", buffer_bytes(&done->namespaces));
    printer_number(to, "records", done->total.records);
    printer_time(to, "time", done->total.time_ms);
    if (printer_is_json(to)) {
        printer_truth(to, "key_destroyed", done->total.key_destroyed);
    }
    if (printer_is_json(to) && !done->is_for_tenant) {
        printer_number(to, "ledger_entry", done->total.ledger_entry);
    }
    printer_end_row(to);
}

static tags_status add_backup(void *context, const tagkv_copy *copy)
{
    receipt *paper = context;
    const erasure *done = paper->done;
    bool is_reached = copy->shares_keys && done->total.key_destroyed;
    if (is_reached == paper->lists_reached) {
        add_item(paper, "backup", copy->path, "%s",
                 is_reached ? "encrypted, and what it holds of the subject can no longer be read"
                 : done->total.ledger_entry != 0
                     ? "may hold the subject until it is deleted; 'tagkv restore' leaves them out"
                     : "may hold the records until it is deleted, and a restore brings them back");
    }
    return TAGS_OK;
}

static void add_reached(receipt *paper)
{
    const erasure *done = paper->done;
    if (done->total.records > 0 || (paper->is_of_subject && done->was_known)) {
        add_item(paper, "store", done->store, "the records are deleted and zeroed, durably");
        add_item(paper, "index", NULL, "their entries are deleted and zeroed");
    } else {
        add_item(paper, "store", done->store, "held %s",
                 paper->is_of_subject ? "no subject of exactly this name" : "no such record");
    }
    if (paper->policy.audit != TAGKV_UNAUDITED) {
        add_item(paper, "audit log", NULL, "its events stay, and do not name %s",
                 paper->is_of_subject ? "the subject or their keys" : "the deleted keys");
    }
    if (done->total.key_destroyed) {
        add_item(paper, "key", paper->store.keyring, "the subject's key is destroyed");
    }
    if (done->total.ledger_entry != 0 && done->is_for_tenant) {
        add_item(paper, "ledger", NULL, "an entry keeps the subject out of every restore");
    } else if (done->total.ledger_entry != 0) {
        add_item(paper, "ledger", paper->policy.ledger,
                 "entry %" PRIu64 " keeps the subject out of every restore",
                 done->total.ledger_entry);
    }
}

static void add_not_reached(receipt *paper)
{
    const erasure *done = paper->done;
    if (done->left_namespaces) {
        add_item(paper, "namespaces", NULL, "the store's others were not searched");
    }
    if (!paper->is_of_subject) {
        add_item(paper, "ledger", NULL, "it notes only the erasure of a whole subject");
    }
    add_item(paper, "copies", NULL, "exports, dumps, and any %s",
             done->total.key_destroyed ? "unlisted copy that is plain, is separately encrypted, or "
                                         "was newer than a backup when that was restored"
                                       : "copy of the store that is not listed here");
    if (done->total.key_destroyed) {
        add_item(paper, "old keyrings", NULL,
                 "a copy, or one that an SSD keeps, holds the key until 'tagkv rekey' sets a new "
                 "passphrase and the old one is forgotten");
    } else {
        add_item(paper, "remnants", NULL,
                 "old blocks that an SSD or a copy-on-write file system keeps");
    }
}

bool receipt_write(printer *to, tagkv *owner, const erasure *done)
{
    receipt paper = {.to = to, .done = done, .is_of_subject = erases_subject(done->query)};
    tagkv_stats stats;
    if (!succeeded(tagkv_get_policy(owner, &paper.policy)) ||
        !succeeded(tagkv_get_stats(owner, &stats))) {
        return false;
    }
    paper.store = stats.store;
    write_heading(&paper);
    begin_list(&paper, true);
    add_reached(&paper);
    if (!succeeded(tagkv_list_backups(owner, add_backup, &paper))) {
        return false;
    }
    begin_list(&paper, false);
    if (!succeeded(tagkv_list_backups(owner, add_backup, &paper))) {
        return false;
    }
    add_not_reached(&paper);
    return true;
}
