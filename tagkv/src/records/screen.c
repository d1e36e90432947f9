#include "screen.h"

#include "../access/gate.h"
#include "terms.h"

static tags_status judge(const tagkv_txn *txn, tagkv_action action, tags_bytes terms)
{
    const unsigned binding = TAGKV_KIND_BIT(TAGKV_PURPOSE) | TAGKV_KIND_BIT(TAGKV_OBJECTION);
    if (txn->purpose == NULL) {
        bool free = txn->db->actor == NULL || action == TAGKV_ACT_EXPORT ||
                    (terms_kinds(terms) & binding) == 0;
        return free ? TAGS_OK : tags_fail(TAGS_DENIED, "the record may be read only for a purpose");
    }
    if (terms_have(terms, (tagkv_term){TAGKV_OBJECTION, txn->purpose})) {
        return tags_fail(TAGS_DENIED, "the record's subject objects to the purpose '%s'",
                         txn->purpose);
    }
    return terms_have(terms, (tagkv_term){TAGKV_PURPOSE, txn->purpose})
               ? TAGS_OK
               : tags_fail(TAGS_DENIED, "the record is not held for the purpose '%s'",
                           txn->purpose);
}

tags_status screen(tagkv_txn *txn, tagkv_action action, struct entry *entry)
{
    if (!is_live(txn, entry)) {
        return TAGS_NOT_FOUND;
    }
    TRY(audit_entry(txn, action, judge(txn, action, entry->record.terms), entry));
    if (entry->record.value.data != NULL || action == TAGKV_ACT_LIST) {
        return TAGS_OK;
    }
    struct annex annex = annex_unopened(txn);
    return entry_load(&annex, entry, true);
}

struct getting {
    size_t done;
    size_t bytes;
    size_t most_bytes;
    bool missed;
    bool refused;
};

static tags_status get_window(tagkv_txn *txn, tagkv_pair *pairs, size_t count, struct getting *work)
{
    struct annex annex = annex_unopened(txn);
    tags_edge edges[ENTRY_WINDOW];
    struct entry entries[ENTRY_WINDOW];
    for (size_t i = 0; i < count; i++) {
        edges[i].label = key_label(txn->db, pairs[i].key);
    }
    TRY(explain_read(entries_look_up(&annex, edges, entries, count)));
    for (size_t i = 0; i < count && work->bytes < work->most_bytes; i++, work->done++) {
        tags_status status = screen(txn, TAGKV_ACT_READ, &entries[i]);
        pairs[i].found = status == TAGS_OK;
        pairs[i].value = pairs[i].found ? entries[i].record.value : (tags_bytes){NULL, 0};
        work->bytes += pairs[i].value.size;
        work->missed |= status == TAGS_NOT_FOUND;
        work->refused |= status == TAGS_DENIED;
        TRY(status == TAGS_NOT_FOUND ? audit_miss(txn, TAGKV_ACT_READ)
            : status == TAGS_DENIED  ? TAGS_OK
                                     : status);
    }
    return TAGS_OK;
}

static tags_status get_all(tagkv_txn *txn, tagkv_pair *pairs, size_t count, struct getting *work)
{
    TRY(gate_pass(txn, TAGKV_MAY_READ, TAGKV_ACT_READ, &(struct permit){0}));
    while (work->done < count && work->bytes < work->most_bytes) {
        size_t width = count - work->done < ENTRY_WINDOW ? count - work->done : ENTRY_WINDOW;
        TRY(get_window(txn, pairs + work->done, width, work));
    }
    /* A namespace that is being destroyed has seemed to be empty. */
    TRY(work->missed ? catalog_usage(txn, txn->db->keys, &(tags_info){0}) : TAGS_OK);
    return work->refused ? TAGS_DENIED : TAGS_OK;
}

tags_status screen_get(tagkv_txn *txn, tagkv_pair *pairs, size_t count, size_t most_bytes,
                       size_t *done)
{
    struct getting work = {.most_bytes = most_bytes};
    tags_status status = audit_settle(txn, get_all(txn, pairs, count, &work));
    *done = work.done;
    return status;
}

tags_status screen_listed(tagkv_txn *txn, const tags_edge *edges, size_t listed, bool with_values,
                          tagkv_pair *pairs, size_t *count)
{
    struct annex annex = annex_unopened(txn);
    struct entry entries[ENTRY_WINDOW];
    *count = 0;
    for (size_t i = 0; i < listed; i++) {
        struct entry *entry = &entries[i % ENTRY_WINDOW];
        if (entry == entries) {
            size_t width = listed - i < ENTRY_WINDOW ? listed - i : ENTRY_WINDOW;
            TRY(entries_resolve(&annex, edges + i, entries, width));
        }
        tags_status status = screen(txn, with_values ? TAGKV_ACT_READ : TAGKV_ACT_LIST, entry);
        if (status == TAGS_OK) {
            pairs[(*count)++] = (tagkv_pair){
                entry->record.key, with_values ? entry->record.value : (tags_bytes){NULL, 0}, true};
        } else if (status != TAGS_NOT_FOUND && status != TAGS_DENIED) {
            return status;
        }
    }
    return TAGS_OK;
}
