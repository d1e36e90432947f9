/* Building the office and the log again. What they have lost is replaced by the safest default. */
#include "../audit/chain.h"
#include "mending.h"

#include <inttypes.h>

static tags_status shelve(struct mending *mending, tags_id root, enum role role, enum shelf shelf,
                          tags_id *found)
{
    tagkv_txn *txn = mending->txn;
    *found = no_id();
    for (size_t number = FIRST_SNODE; number < mending->count; number++) {
        tags_id snode = mending->dossiers[number].id;
        if (mending->dossiers[number].role != role) {
            continue;
        }
        if (is_id(*found)) {
            TRY(mend_drop(mending, snode, false));
        } else {
            *found = snode;
            TRY(tags_create_edge(txn->group, root, tags_numbered(txn->db->type, shelf), snode));
        }
    }
    return TAGS_OK;
}

static tags_status take_in(tagkv_txn *txn, const tags_edge *edge, void *context)
{
    (void)txn;
    struct log_head *head = context;
    uint64_t number = edge->label.number;
    if (number != LOG_HEAD) {
        head->first = head->first == 0 || number < head->first ? number : head->first;
        head->next = number >= head->next ? number + 1 : head->next;
    }
    return TAGS_OK;
}

/* A block without a mac holds the place of each that is lost, so that only `verify` minds. */
static tags_status fill_gaps(struct mending *mending, struct chain *chain)
{
    struct log_block last = {0};
    uint64_t edges = 0;
    TRY(count_edges(chain->group, chain->log, &edges));
    if (chain->head.next - chain->head.first > 2 * edges + SLICE) {
        chain->head.first = chain->head.next - edges;
    }
    for (uint64_t number = chain->head.first; number < chain->head.next; number++) {
        struct block block;
        if (chain_read(chain, number, &block) == TAGS_OK) {
            last = block.head;
            continue;
        }
        last = (struct log_block){.number = number, .sealed_ms = last.sealed_ms};
        mend_tell(mending, chain->log, "block %" PRIu64 " of the audit log is lost", number);
        TRY(leaf_put(chain->group, chain->log, tags_numbered(chain->type, number), LOG_BLOCK_MAGIC,
                     &last, sizeof last));
    }
    memcpy(chain->head.last, last.mac, MAC_BYTES);
    chain->head.sealed_ms = last.sealed_ms;
    return TAGS_OK;
}

static tags_status mend_log(struct mending *mending)
{
    tagkv_txn *txn = mending->txn;
    const struct secrets *secrets = NULL;
    struct chain chain;
    TRY(office_secrets(txn, true, &secrets));
    bool sound = chain_open_checked(txn, &chain, &secrets) == TAGS_OK;
    if (!sound) {
        chain = (struct chain){.group = txn->group, .type = txn->db->type, .head.next = 1};
        TRY(catalog_shelf(txn, SHELF_LOG, true, &chain.log));
        TRY(catalog_each(txn, chain.log, take_in, &chain.head));
        chain.head.first += chain.head.first == 0;
        mend_tell(mending, chain.log, "the audit log has a new head; verify it with an anchor");
    }
    TRY(fill_gaps(mending, &chain));
    return sound ? TAGS_OK : chain_write_head(&chain, secrets);
}

tags_status mend_office(struct mending *mending, tags_id root)
{
    tagkv_txn *txn = mending->txn;
    struct policy policy;
    tags_id office;
    tags_id log;
    TRY(shelve(mending, root, ROLE_OFFICE, SHELF_OFFICE, &office));
    TRY(shelve(mending, root, ROLE_LOG, SHELF_LOG, &log));
    TRY(office_policy(txn, &policy));
    if (is_id(log) && policy.audit == TAGKV_UNAUDITED) {
        struct stored_policy strictest = {TAGKV_STRICT, TAGKV_NEVER, ""};
        mend_tell(mending, log,
                  "the policy is lost; auditing is now strict, and there is no region");
        TRY(office_put(txn, OFFICE_POLICY, POLICY_MAGIC, (tags_bytes){&strictest, sizeof strictest},
                       ""));
    }
    return is_id(log) || policy.audit != TAGKV_UNAUDITED ? mend_log(mending) : TAGS_OK;
}
