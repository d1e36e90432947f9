/* tagkv_verify_audit. */
#include "../access/gate.h"
#include "../leaf.h"
#include "chain.h"
#include "log.h"

#include <inttypes.h>
#include <openssl/crypto.h>
#include <stdio.h>
#include <stdlib.h>

/* As text: a block's number, a hyphen, and its mac in hexadecimal. */
struct anchor {
    uint64_t number; /* 0 if there is none */
    uint8_t mac[MAC_BYTES];
};

static tags_status parse_anchor(const char *text, struct anchor *anchor)
{
    char *end = NULL;
    size_t size = 0;
    anchor->number = text[0] >= '1' && text[0] <= '9' ? strtoull(text, &end, 10) : 0;
    return end != NULL && *end == '-' &&
                   OPENSSL_hexstr2buf_ex(anchor->mac, MAC_BYTES, &size, end + 1, '\0') == 1 &&
                   size == MAC_BYTES
               ? TAGS_OK
               : tags_fail(TAGS_INVALID,
                           "an anchor is a number, a hyphen and 64 hexadecimal digits");
}

static void print_anchor(const struct log_head *head, tagkv_verdict *verdict)
{
    char digits[2 * MAC_BYTES + 1] = "";
    OPENSSL_buf2hexstr_ex(digits, sizeof digits, NULL, head->last, MAC_BYTES, '\0');
    snprintf(verdict->anchor, sizeof verdict->anchor, "%" PRIu64 "-%s", head->next - 1, digits);
}

static tags_status require(bool holds, uint64_t number, const char *fault)
{
    return holds ? TAGS_OK
                 : tags_fail(TAGS_DAMAGED, "block %" PRIu64 " of the audit log %s", number, fault);
}

static tags_status match_anchor(const struct anchor *anchor, uint64_t number, const uint8_t *mac)
{
    return require(number == 0 || anchor->number != number ||
                       memcmp(anchor->mac, mac, MAC_BYTES) == 0,
                   number, "is not the one that the anchor names, so the log has been rewritten");
}

/* `mac` is that of the block before, and becomes this one's. */
static tags_status verify_block(const struct chain *chain, const struct secrets *secrets,
                                uint64_t number, uint8_t mac[MAC_BYTES], struct block *block)
{
    TRY(chain_read(chain, number, block));
    bool follows = number == chain->head.first || memcmp(block->head.previous, mac, MAC_BYTES) == 0;
    TRY(require(block->runs.size > 0, number, "was lost to damage, or has been emptied"));
    TRY(chain_mac(secrets, block->whole, mac));
    TRY(require(memcmp(block->head.mac, mac, MAC_BYTES) == 0, number, "has been edited"));
    TRY(require(block->head.number == number, number, "is out of order"));
    return require(follows, number, "does not follow the one before it");
}

static tags_status verify_blocks(const struct chain *chain, const struct secrets *secrets,
                                 const struct anchor *anchor, tagkv_verdict *verdict)
{
    const struct log_head *head = &chain->head;
    uint8_t mac[MAC_BYTES];
    memcpy(mac, head->last, MAC_BYTES);
    for (uint64_t number = head->first; number < head->next; number++) {
        struct block block;
        tags_release(chain->group);
        TRY(verify_block(chain, secrets, number, mac, &block));
        TRY(match_anchor(anchor, number - 1, block.head.previous));
        for (struct event_run run; run_next(&block.runs, &run);) {
            verdict->events += run.head.count;
        }
        verdict->blocks++;
    }
    TRY(require(memcmp(mac, head->last, MAC_BYTES) == 0, head->next - 1, "has been replaced"));
    return match_anchor(anchor, head->next - 1, mac);
}

static tags_status verify(tagkv_txn *txn, const struct anchor *anchor, tagkv_verdict *verdict)
{
    struct chain chain;
    const struct secrets *stored = NULL;
    tags_info info;
    TRY(require_log(txn));
    TRY(chain_open_checked(txn, &chain, &stored));
    struct secrets secrets = *stored; /* it must outlast tags_release */
    tags_status status = verify_blocks(&chain, &secrets, anchor, verdict);
    explicit_bzero(&secrets, sizeof secrets);
    TRY(status);
    TRY(tags_get_info(chain.group, chain.log, &info));
    if (info.edges != verdict->blocks + 1) {
        return tags_fail(TAGS_DAMAGED,
                         "the audit log has blocks that its head does not count, so "
                         "the head has been rolled back to block %" PRIu64,
                         chain.head.next - 1);
    }
    TRY(require(anchor->number < chain.head.next, anchor->number,
                "is gone, though the anchor names it: the log was cut short or rolled back"));
    print_anchor(&chain.head, verdict);
    return anchor->number == 0 || anchor->number + 1 >= chain.head.first
               ? TAGS_OK
               : tags_fail(TAGS_NOT_FOUND,
                           "the anchor names block %" PRIu64 ", and the audit log "
                           "now starts at block %" PRIu64,
                           anchor->number, chain.head.first);
}

tags_status tagkv_verify_audit(tagkv *owner, const char *anchor, tagkv_verdict *verdict)
{
    struct anchor parsed = {0};
    tagkv_txn txn;
    *verdict = (tagkv_verdict){0};
    TRY(require_owner(owner));
    TRY(anchor != NULL ? parse_anchor(anchor, &parsed) : TAGS_OK);
    TRY(audit_flush(owner));
    TRY(tagkv_begin_read(owner, &txn));
    TRY(txn_finish(&txn, verify(&txn, &parsed, verdict)));
    return audit_alone(owner, (struct lone_event){TAGKV_ACT_AUDIT, .detail = "verified"}, TAGS_OK);
}
