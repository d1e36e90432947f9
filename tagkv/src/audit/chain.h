/* The log as it is stored: numbered blocks, each with a keyed hash that covers the one before. */
#ifndef TAGKV_AUDIT_CHAIN_H
#define TAGKV_AUDIT_CHAIN_H

#include "../office/office.h"
#include "trail.h"

struct chain {
    tags_group *group;
    tags_type type;
    tags_id log;
    struct log_head head;
};

struct block {
    struct log_block head;
    tags_bytes whole;
    tags_bytes runs;
};

/* Starts an empty log. */
tags_status chain_create(tagkv_txn *txn);

tags_status chain_open(tagkv_txn *txn, struct chain *chain);

/* The same, and checks the head's mac. A writer must, or it would put a good mac on a bad head. */
tags_status chain_open_checked(tagkv_txn *txn, struct chain *chain, const struct secrets **secrets);

tags_status chain_read(const struct chain *chain, uint64_t number, struct block *block);

tags_status chain_write_head(struct chain *chain, const struct secrets *secrets);

/* Adds both trails, in this order. */
tags_status chain_extend(tagkv_txn *txn, const struct tagkv_trail *one,
                         const struct tagkv_trail *other);

/* Drops some blocks that were sealed before `time_ms`, and gives the time of the oldest left. */
tags_status chain_trim(tagkv_txn *txn, uint64_t time_ms, uint64_t *oldest_ms);

/* The `mac` that a head or a block with these bytes should have. */
tags_status chain_mac(const struct secrets *secrets, tags_bytes leaf, uint8_t mac[MAC_BYTES]);

#endif
