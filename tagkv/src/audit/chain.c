#include "chain.h"

#include "../crypto.h"
#include "../leaf.h"
#include "mask.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    BLOCK_BYTES = 60 << 10, /* a block ends with the run that passes this */
    DROPS_IN_A_STEP = 512
};

tags_status chain_mac(const struct secrets *secrets, tags_bytes leaf, uint8_t mac[MAC_BYTES])
{
    return keyed_digest(secrets->log_key,
                        (tags_bytes){(const char *)leaf.data + MAC_BYTES, leaf.size - MAC_BYTES},
                        mac);
}

tags_status chain_write_head(struct chain *chain, const struct secrets *secrets)
{
    struct log_head *head = &chain->head;
    TRY(chain_mac(secrets, (tags_bytes){head, sizeof *head}, head->mac));
    return leaf_put(chain->group, chain->log, tags_numbered(chain->type, LOG_HEAD), LOG_HEAD_MAGIC,
                    head, sizeof *head);
}

tags_status chain_create(tagkv_txn *txn)
{
    struct chain chain = {txn_group(txn), txn->db->type, .head = {.first = 1, .next = 1}};
    const struct secrets *secrets = NULL;
    TRY(office_secrets(txn, true, &secrets));
    TRY(catalog_shelf(txn, SHELF_LOG, true, &chain.log));
    return chain_write_head(&chain, secrets);
}

tags_status chain_open(tagkv_txn *txn, struct chain *chain)
{
    bool found = false;
    *chain = (struct chain){.group = txn_group(txn), .type = txn->db->type};
    TRY(catalog_shelf(txn, SHELF_LOG, false, &chain->log));
    if (is_id(chain->log)) {
        TRY(leaf_load(chain->group, chain->log, tags_numbered(chain->type, LOG_HEAD),
                      "the audit log's head", &chain->head, sizeof chain->head, &found));
    }
    if (!found) {
        return tags_fail(TAGS_DAMAGED, "the audit log has lost its head; salvage the store");
    }
    return chain->head.first - 1 < chain->head.next ? TAGS_OK : malformed("the audit log's head");
}

tags_status chain_open_checked(tagkv_txn *txn, struct chain *chain, const struct secrets **secrets)
{
    uint8_t mac[MAC_BYTES];
    TRY(chain_open(txn, chain));
    TRY(office_secrets(txn, false, secrets));
    TRY(chain_mac(*secrets, (tags_bytes){&chain->head, sizeof chain->head}, mac));
    return memcmp(mac, chain->head.mac, MAC_BYTES) == 0
               ? TAGS_OK
               : tags_fail(TAGS_DAMAGED, "the audit log's head has been edited or replaced");
}

tags_status chain_read(const struct chain *chain, uint64_t number, struct block *block)
{
    *block = (struct block){0};
    TRY(leaf_get(chain->group, chain->log, tags_numbered(chain->type, number), &block->whole));
    if (block->whole.size < sizeof block->head) {
        return tags_fail(TAGS_DAMAGED, "block %" PRIu64 " of the audit log is %s", number,
                         block->whole.data == NULL ? "missing" : "cut short");
    }
    memcpy(&block->head, block->whole.data, sizeof block->head);
    block->runs = (tags_bytes){(const char *)block->whole.data + sizeof block->head,
                               block->whole.size - sizeof block->head};
    return TAGS_OK;
}

static tags_status mask_runs(const struct chain *chain, uint8_t *block, size_t size)
{
    struct masker masker = {.annex = {.group = chain->group, .type = chain->type}};
    tags_bytes runs = {block + sizeof(struct log_block), size - sizeof(struct log_block)};
    tags_status status = TAGS_OK;
    for (struct event_run run; status == TAGS_OK && run_next(&runs, &run);) {
        for (size_t i = 0; i < run.head.count && status == TAGS_OK; i++) {
            size_t offset = (size_t)((const uint8_t *)&run.notes[i] - block);
            if (subject_of(&run.notes[i]) != 0) {
                status = mask_note(&masker, chain->head.next, offset, (void *)(block + offset));
            }
        }
    }
    masker_free(&masker);
    return status;
}

/* Stores the first block's worth of `runs`, and takes that off them. */
static tags_status add_block(struct chain *chain, const struct secrets *secrets, tags_bytes *runs)
{
    struct log_head *head = &chain->head;
    struct log_block block = {.number = head->next, .earliest_ms = UINT64_MAX};
    tags_bytes all = *runs;
    uint64_t latest_ms = head->sealed_ms;
    for (struct event_run run; all.size - runs->size < BLOCK_BYTES && run_next(runs, &run);) {
        block.earliest_ms =
            run.head.time_ms < block.earliest_ms ? run.head.time_ms : block.earliest_ms;
        latest_ms = run.head.time_ms > latest_ms ? run.head.time_ms : latest_ms;
    }
    block.sealed_ms = head->sealed_ms = latest_ms;
    memcpy(block.previous, head->last, MAC_BYTES);
    size_t size = sizeof block + all.size - runs->size;
    uint8_t *bytes = malloc(size);
    if (bytes == NULL) {
        return out_of_memory();
    }
    memcpy(mempcpy(bytes, &block, sizeof block), all.data, size - sizeof block);
    tags_status status = mask_runs(chain, bytes, size);
    status = status != TAGS_OK ? status : chain_mac(secrets, (tags_bytes){bytes, size}, head->last);
    if (status == TAGS_OK) {
        memcpy(bytes, head->last, MAC_BYTES);
        status = leaf_put(chain->group, chain->log, tags_numbered(chain->type, head->next++),
                          LOG_BLOCK_MAGIC, bytes, size);
    }
    free(bytes);
    return status;
}

tags_status chain_extend(tagkv_txn *txn, const struct tagkv_trail *one,
                         const struct tagkv_trail *other)
{
    struct chain chain;
    const struct secrets *secrets = NULL;
    TRY(chain_open_checked(txn, &chain, &secrets));
    tags_bytes runs[] = {trail_bytes(one), trail_bytes(other)};
    for (size_t i = 0; i < 2; i++) {
        while (runs[i].size > 0) {
            TRY(add_block(&chain, secrets, &runs[i]));
        }
    }
    return chain_write_head(&chain, secrets);
}

tags_status chain_trim(tagkv_txn *txn, uint64_t time_ms, uint64_t *oldest_ms)
{
    struct chain chain;
    const struct secrets *secrets = NULL;
    TRY(chain_open_checked(txn, &chain, &secrets));
    uint64_t first = chain.head.first;
    for (*oldest_ms = TAGKV_NEVER; chain.head.first < chain.head.next; chain.head.first++) {
        struct block block;
        TRY(chain_read(&chain, chain.head.first, &block));
        if (block.head.sealed_ms >= time_ms || chain.head.first - first == DROPS_IN_A_STEP) {
            *oldest_ms = block.head.sealed_ms;
            break;
        }
        TRY(tags_delete_edge(chain.group, chain.log, tags_numbered(chain.type, chain.head.first)));
    }
    return chain.head.first == first ? TAGS_OK : chain_write_head(&chain, secrets);
}
