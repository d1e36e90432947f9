/* Giving each subject back to their namespace, and making the references to their records again. */
#include "../crypto.h"
#include "../records/rebuild.h"
#include "../records/subject.h"
#include "mending.h"

struct placing {
    struct mending *mending;
    const struct dossier *dossier;
    struct card card;
};

static bool is_living(const struct mending *mending, tags_id ns)
{
    tags_info info;
    size_t number = snode_number(ns);
    return number < mending->count && mending->dossiers[number].name.data != NULL &&
           catalog_usage(mending->txn, ns, &info) == TAGS_OK;
}

/* Deletes a record that has lost its value, or a value that has lost its record. */
static tags_status pair_up(tagkv_txn *txn, const tags_edge *edge, void *context)
{
    struct placing *placing = context;
    struct annex annex = annex_unopened(txn);
    tags_id subject = placing->dossier->id;
    tags_edge found = {.label = edge->label};
    struct entry entry = {0};
    if (edge->label.name.data == NULL) {
        return TAGS_OK;
    }
    TRY(tags_follow(annex.group, subject, &found, 1));
    entry.veil = tags_veil_of(annex.group, edge->label);
    if (edge->veiled) {
        tags_id bulk;
        TRY(heading_open(&annex, subject, annex_label(&annex, SUBJECT_BULK), false, &bulk));
        return found.found ? TAGS_OK : tags_delete_edge(annex.group, bulk, edge->label);
    }
    if (entry_decode(subject, &found, &entry) == TAGS_OK &&
        entry_load(&annex, &entry, true) == TAGS_OK) {
        placing->card.name = entry.record.subject != NULL ? entry.record.subject : "";
        return TAGS_OK;
    }
    mend_tell(placing->mending, subject, "a record that has lost its value is left out");
    return tags_delete_edge(annex.group, subject, edge->label);
}

static tags_status place_subject(tagkv_txn *txn, void *context)
{
    struct placing *placing = context;
    struct card *card = &placing->card;
    struct annex annex;
    tags_id bulk;
    tags_id twin;
    bool pruned = false;
    TRY(annex_open(txn, true, &annex));
    tags_label label = tags_veiled(annex.type, &card->stored.name);
    TRY(link_get(annex.group, annex.id, label, &twin));
    if (is_id(twin)) {
        return mend_drop(placing->mending, card->subject, false);
    }
    TRY(catalog_each(txn, card->subject, pair_up, placing));
    TRY(heading_open(&annex, card->subject, annex_label(&annex, SUBJECT_BULK), false, &bulk));
    if (is_id(bulk)) {
        TRY(catalog_each(txn, bulk, pair_up, placing));
        TRY(heading_prune(&annex, card->subject, annex_label(&annex, SUBJECT_BULK), bulk, &pruned));
    }
    TRY(subject_write_card(&annex, card));
    TRY(tags_set_mode(annex.group, card->subject, TAGS_DEFAULT_MODE));
    return tags_create_edge(annex.group, annex.id, label, card->subject);
}

/* One who was leaving, or whose namespace was being destroyed, goes now. */
static tags_status settle_subject(struct mending *mending, const struct dossier *dossier)
{
    struct annex annex = annex_unopened(mending->txn);
    struct placing placing = {mending, dossier, {.subject = no_id()}};
    struct card *card = &placing.card;
    tags_info info;
    TRY(tags_get_info(annex.group, dossier->id, &info));
    if (dossier->on_roster || is_destroyed(&info) || info.erased) {
        return mend_drop(mending, dossier->id, true);
    }
    if (subject_read_card(&annex, dossier->id, card) != TAGS_OK) {
        tags_id ns =
            is_id(dossier->owner) ? mending->dossiers[snode_number(dossier->owner)].owner : no_id();
        *card = (struct card){.subject = dossier->id,
                              .stored = {.ns = tags_pack_snode(ns), .name = dossier->veil},
                              .name = ""};
        TRY(random_fill(card->stored.secret, sizeof card->stored.secret));
        mend_tell(mending, dossier->id,
                  "a subject's objections, if any, hold only for the records "
                  "that they have now");
    }
    tags_id ns = tags_unpack_snode(card->stored.ns);
    return is_living(mending, ns) ? txn_visit(mending->txn, ns, place_subject, &placing)
                                  : mend_drop(mending, dossier->id, false);
}

static tags_status place_rules(tagkv_txn *txn, void *rules)
{
    struct annex annex;
    TRY(annex_open(txn, true, &annex));
    return tags_put_leaf(annex.group, annex.id, annex_label(&annex, ANNEX_RULES), RULES_MAGIC,
                         *(tags_bytes *)rules, NULL);
}

static tags_status rebuild(tagkv_txn *txn, const struct annex *annex, void *unused)
{
    (void)unused;
    return annex_rebuild(txn, annex);
}

/* An annex that has lost its entry is known by its subjects' cards. */
static void find_owner(struct mending *mending, const struct dossier *subject)
{
    struct annex annex = annex_unopened(mending->txn);
    struct card card;
    struct dossier *owner = &mending->dossiers[snode_number(subject->owner)];
    if (is_id(subject->owner) && !is_id(owner->owner) &&
        subject_read_card(&annex, subject->id, &card) == TAGS_OK) {
        owner->owner = tags_unpack_snode(card.stored.ns);
    }
}

tags_status mend_records(struct mending *mending)
{
    for (size_t number = FIRST_SNODE; number < mending->count; number++) {
        const struct dossier *dossier = &mending->dossiers[number];
        if (dossier->role == ROLE_SUBJECT) {
            find_owner(mending, dossier);
            TRY(settle_subject(mending, dossier));
        }
    }
    for (size_t number = FIRST_SNODE; number < mending->count; number++) {
        struct dossier *dossier = &mending->dossiers[number];
        if (dossier->rules.data != NULL && is_living(mending, dossier->owner)) {
            TRY(txn_visit(mending->txn, dossier->owner, place_rules, &dossier->rules));
        } else if (dossier->rules.data != NULL && !is_id(dossier->owner)) {
            mend_tell(mending, dossier->id,
                      "the times to live and regions of a namespace are lost");
        }
    }
    return annex_each(mending->txn, rebuild, NULL);
}
