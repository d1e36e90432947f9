/* The calls that change records. */
#ifndef TAGKV_RECORDS_WRITE_H
#define TAGKV_RECORDS_WRITE_H

#include "revise.h"

/* `metadata` has an item for each change, or is NULL. */
tags_status records_write(tagkv_txn *txn, tagkv_change *changes, const tagkv_metadata *metadata,
                          size_t count);

/* Deletes the results among the next `budget` candidates or so, and adds the live ones to *count.
 */
tags_status records_delete(tagkv_txn *txn, tagkv_action action, const tagkv_query *query,
                           tagkv_search *search, size_t budget, uint64_t *count);

/* Changes the metadata of all the results. */
tags_status records_amend(struct reviser *reviser, const tagkv_query *query,
                          const tagkv_metadata *metadata);

#endif
