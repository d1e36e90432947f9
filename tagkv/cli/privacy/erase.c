/* `tagkv erase`. The receipt is printed last, once the store has been synced and closed. */
#include "cli/maintenance.h"
#include "cli/report.h"
#include "options.h"
#include "privacy_commands.h"
#include "receipt.h"
#include "scope.h"

static void add_up(erasure *done, tags_bytes ns, const tagkv_receipt *part)
{
    tagkv_receipt *total = &done->total;
    total->records += part->records;
    total->time_ms = part->time_ms;
    total->ledger_entry = part->ledger_entry != 0 ? part->ledger_entry : total->ledger_entry;
    total->key_destroyed = total->key_destroyed || part->key_destroyed;
    buffer_append_string(&done->namespaces, done->namespaces.size > 0 ? ", " : "");
    buffer_append(&done->namespaces, ns.data, ns.size);
}

static bool erase_in(const invocation *call, tagkv *owner, tags_bytes ns, erasure *done)
{
    const char *subject = done->query->subject;
    tagkv *db = NULL;
    bool knows = false;
    tagkv_receipt part;
    bool ok = namespace_open(call, owner, ns, NULL, &db) &&
              (subject == NULL || namespace_knows(call, owner, ns, subject, &knows)) &&
              succeeded(tagkv_erase(db, done->query, &part));
    if (ok) {
        done->was_known = done->was_known || knows || part.key_destroyed;
        add_up(done, ns, &part);
    }
    namespace_close(owner, db);
    return ok && !done->namespaces.failed;
}

/* Also where the subject is not known now: a backup may hold them there, so the ledger must too. */
static bool erase_all(const invocation *call, tagkv *owner, erasure *done)
{
    scope covered = {0};
    tagkv_stats stats;
    bool ok = succeeded(tagkv_get_stats(owner, &stats)) &&
              scope_from_options(&covered, call, owner, done->query->subject);
    done->is_for_tenant = principal_named_by(call) != NULL;
    done->left_namespaces = ok && !done->is_for_tenant && stats.namespaces > 1 &&
                            option_value(call, &all_namespaces_option) == NULL;
    tags_bytes ns;
    for (size_t at = 0; ok && scope_next(&covered, &at, &ns);) {
        ok = erase_in(call, owner, ns, done) ||
             report("the erasure is not complete, so there is no receipt; it is safe to repeat");
    }
    scope_free(&covered);
    return ok;
}

static exit_code run_erase(const invocation *call)
{
    selection chosen;
    if (!selection_from_options(call, true, &chosen) || !selection_check(&chosen, "erase")) {
        return EXIT_ERROR;
    }
    erasure done = {.store = call->store, .query = &chosen.query};
    printer to;
    bool ok =
        printer_open(&to, option_value(call, &json_option) != NULL ? STYLE_JSON : STYLE_FIELDS);
    tagkv *owner = ok ? store_open(call, STORE_WRITE) : NULL;
    ok = owner != NULL &&
         store_close(owner, erase_all(call, owner, &done) && receipt_write(&to, owner, &done));
    buffer_free(&done.namespaces);
    if (!printer_close(&to, ok)) {
        return EXIT_ERROR;
    }
    if (chosen.query.subject != NULL && !done.was_known) {
        report("note: no subject is called '%s'; names are matched exactly", chosen.query.subject);
    }
    return EXIT_OK;
}

const command erase_command = {
    .name = "erase",
    .run = run_erase,
    .synopsis = "STORE --subject ID",
    .summary = "erase a subject or a search's results, with a receipt",
    .details =
        "With --subject alone, erases that subject in one commit: their records, their name\n"
        "in the audit log, and their key. The ledger then keeps them out of any restore.\n"
        "With other conditions, deletes the records that meet them all, whatever the\n"
        "objections. The receipt is printed only when the erasure is durable.\n",
    .options = {SELECTION_OPTIONS, &json_option, &ns_option, &as_option}};
