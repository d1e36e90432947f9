/* The entries of a ledger that a store has not had, in memory. */
#ifndef TAGKV_OFFICE_ARREARS_H
#define TAGKV_OFFICE_ARREARS_H

#include "notice.h"

struct arrear {
    uint8_t hash[NOTICE_HASH_BYTES];
    uint64_t number;
    struct notice *objection; /* the whole of it, if it is one */
};

/* Zeroed, there are none. */
struct arrears {
    bool has_section; /* the ledger is there, and is this store's */
    bool has_gaps;
    uint64_t last;
    struct arrear *entries;
    size_t count;
};

/* `entries` must have room. After the last, they must be sorted. */
tags_status arrears_add(struct arrears *arrears, uint64_t number, const struct notice *notice);
void arrears_sort(struct arrears *arrears);

/* The highest number that has this hash, or 0. */
uint64_t arrears_latest(const struct arrears *arrears, const uint8_t hash[NOTICE_HASH_BYTES]);

void arrears_free(struct arrears *arrears);

#endif
