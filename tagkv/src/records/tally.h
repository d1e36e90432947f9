/* How much a namespace holds, of which libtags counts only what lies in its own s-node. */
#ifndef TAGKV_RECORDS_TALLY_H
#define TAGKV_RECORDS_TALLY_H

#include "annex.h"

struct usage {
    uint64_t keys;
    uint64_t bytes;
};

/* `sign` is 1 or -1. A tally of changes wraps around. */
void tally_add(struct tally *tally, const tagkv_record *record, int sign);

/* Counts every record that can be read. */
tags_status tally_count(const struct annex *annex, struct tally *tally);

/* Reads the stored tally, or counts if there is none. */
tags_status tally_get(const struct annex *annex, struct tally *tally);

/* Whether one is stored; and stores one, if not. */
tags_status tally_is_kept(const struct annex *annex, bool *kept);
tags_status tally_restore(const struct annex *annex);

/* To be called once the records have changed. */
tags_status tally_update(const struct annex *annex, struct tally change);

/* What the namespace takes up, with the records that are yet to be removed. */
tags_status usage_held(const struct annex *annex, struct usage *usage);

/* What can be read: less what has expired, or belongs to a subject who is gone. */
tags_status usage_visible(tagkv_txn *txn, tags_id ns, struct usage *usage);

#endif
