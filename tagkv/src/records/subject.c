#include "subject.h"

#include "../audit/log.h"
#include "../crypto.h"
#include "../keeper.h"
#include "../text.h"

static tags_status card_decode(tags_bytes bytes, struct card *card)
{
    if (bytes.size < sizeof card->stored) {
        return malformed("a subject's card");
    }
    memcpy(&card->stored, bytes.data, sizeof card->stored);
    const char *name = (const char *)bytes.data + sizeof card->stored;
    size_t size = card->stored.name_size;
    size_t rest = bytes.size - sizeof card->stored;
    if (size > rest || size > TEXT_BYTES || rest - size > MOST_TERMS_BYTES ||
        (size > 0 && !text_is_closed(name, size))) {
        return malformed("a subject's card");
    }
    card->name = size > 0 ? name : "";
    card->objections = (tags_bytes){name + size, rest - size};
    return TAGS_OK;
}

tags_status subject_read_card(const struct annex *annex, tags_id subject, struct card *card)
{
    tags_bytes bytes = {0};
    *card = (struct card){.name = ""};
    tags_status status = leaf_get(annex->group, subject, annex_label(annex, SUBJECT_CARD), &bytes);
    if (status != TAGS_OK) {
        return status == TAGS_ERASED ? TAGS_OK : status;
    }
    card->subject = subject;
    return card_decode(bytes, card);
}

tags_status subject_find_veiled(const struct annex *annex, const tags_veil *name, struct card *card)
{
    tags_id subject;
    *card = (struct card){.name = ""};
    TRY(heading_open(annex, annex->id, tags_veiled(annex->type, name), false, &subject));
    return is_id(subject) ? subject_read_card(annex, subject, card) : TAGS_OK;
}

tags_status subject_find(const struct annex *annex, const char *name, struct card *card)
{
    tags_veil veil = veil_of_subject(annex, name);
    return subject_find_veiled(annex, &veil, card);
}

tags_status subject_write_card(const struct annex *annex, const struct card *card)
{
    char bytes[sizeof card->stored + TEXT_BYTES + MOST_TERMS_BYTES];
    struct stored_card stored = card->stored;
    stored.name_size = card->name[0] == '\0' ? 0 : (uint32_t)strlen(card->name) + 1;
    char *end = mempcpy(bytes, &stored, sizeof stored);
    end = mempcpy(end, card->name, stored.name_size);
    if (card->objections.size > 0) {
        end = mempcpy(end, card->objections.data, card->objections.size);
    }
    return leaf_put(annex->group, card->subject, annex_label(annex, SUBJECT_CARD), CARD_MAGIC,
                    bytes, (size_t)(end - bytes));
}

tags_status subject_create(tagkv_txn *txn, const struct annex *annex, const tags_veil *name,
                           struct card *card)
{
    card->stored = (struct stored_card){
        .ns = tags_pack_snode(annex->keys), .since_ms = tagkv_txn_time(txn), .name = *name};
    TRY(random_fill(card->stored.secret, sizeof card->stored.secret));
    TRY(tags_create_snode(annex->group, TAGS_DEFAULT_MODE, &card->subject));
    return tags_create_edge(annex->group, annex->id, tags_veiled(annex->type, name), card->subject);
}

/* A ledger is made with room to spare, so one that is made now serves an erasure on a full disk. */
static tags_status ask_for_ledger(tagkv *db)
{
    bool has_asked = db->shared->wants_ledger;
    db->shared->wants_ledger = true;
    return has_asked ? TAGS_OK : keeper_expect_notices(db);
}

tags_status subject_enrol(tagkv_txn *txn, const struct annex *annex, const char *name,
                          struct card *card)
{
    if (!is_id(card->subject)) {
        tags_veil veil = veil_of_subject(annex, name);
        TRY(subject_create(txn, annex, &veil, card));
        TRY(name[0] != '\0' ? ask_for_ledger(txn->db) : TAGS_OK);
    } else if (card->name[0] == name[0]) {
        return TAGS_OK;
    }
    card->name = name;
    return subject_write_card(annex, card);
}

tags_status subject_count(const struct annex *annex, tags_id subject, uint64_t *records)
{
    tags_id bulk;
    TRY(heading_open(annex, subject, annex_label(annex, SUBJECT_BULK), false, &bulk));
    TRY(count_edges(annex->group, subject, records));
    *records -= 1U + is_id(bulk);
    return TAGS_OK;
}

tags_status subject_list(const struct annex *annex, tags_id subject, tags_cursor *cursor,
                         struct entry *entries, size_t capacity, size_t *count)
{
    tags_edge edges[ENTRY_WINDOW];
    size_t listed = 0;
    *count = 0;
    TRY(tags_list_edges(annex->group, subject, cursor, true, edges, capacity, &listed));
    for (size_t i = 0; i < listed; i++) {
        if (edges[i].label.name.data != NULL) {
            struct entry *entry = &entries[(*count)++];
            TRY(entry_decode(subject, &edges[i], entry));
            entry->veil = tags_veil_of(annex->group, edges[i].label);
        }
    }
    return TAGS_OK;
}

tags_status subject_prune(tagkv_txn *txn, const struct annex *annex, tags_id subject)
{
    uint64_t edges = 0;
    struct card card;
    TRY(count_edges(annex->group, subject, &edges));
    if (edges != 1 || is_audited(txn->db)) {
        return TAGS_OK;
    }
    TRY(subject_read_card(annex, subject, &card));
    if (card.objections.size > 0 || card.name[0] == '\0') {
        return TAGS_OK;
    }
    if (txn->db->shared->encrypted) {
        card.name = "";
        return subject_write_card(annex, &card);
    }
    TRY(tags_delete_edge(annex->group, annex->id, tags_veiled(annex->type, &card.stored.name)));
    return tags_drop_snode(annex->group, subject);
}
