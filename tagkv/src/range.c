/* Deleting a range, and keeping or dropping the index that ranges are found by. */
#include "access/gate.h"
#include "audit/log.h"
#include "catalog.h"
#include "order/index.h"

#include <stdlib.h>

/* Each batch costs the cursor a new seek; without an index, on a full disk, a new sort. */
enum {
    FIRST_BATCH = SLICE,
    LARGEST_BATCH = 1 << 16
};

static tags_status delete_batch(tagkv_txn *txn, tagkv_cursor *cursor, size_t most,
                                uint64_t *deleted)
{
    tagkv_change *changes = calloc(most, sizeof *changes);
    if (changes == NULL) {
        return tags_fail(TAGS_NO_MEMORY, "no memory to delete a range");
    }
    tagkv_pair pair;
    size_t count = 0;
    tags_status moved = TAGS_OK;
    while (count < most && (moved = tagkv_cursor_next(cursor, &pair)) == TAGS_OK) {
        changes[count++] = (tagkv_change){.key = pair.key, .remove = true};
    }
    tags_status status =
        moved == TAGS_OK || moved == TAGS_NOT_FOUND ? tagkv_txn_write(txn, changes, count) : moved;
    free(changes);
    *deleted += count;
    return status == TAGS_OK ? moved : status;
}

static tags_status delete_all(tagkv_txn *txn, const tagkv_range *range, uint64_t *deleted)
{
    tagkv_cursor *cursor = NULL;
    tags_status status = tagkv_cursor_open(txn, range, false, &cursor);
    for (size_t most = FIRST_BATCH; status == TAGS_OK; most = smaller(2 * most, LARGEST_BATCH)) {
        status = delete_batch(txn, cursor, most, deleted);
    }
    tagkv_cursor_close(cursor);
    return status == TAGS_NOT_FOUND ? TAGS_OK : status;
}

tags_status tagkv_txn_delete_range(tagkv_txn *txn, const tagkv_range *range, uint64_t *deleted)
{
    uint64_t count = 0;
    tagkv_txn nested;
    tags_status status = tagkv_txn_nest(txn, &nested);
    if (status == TAGS_OK) {
        status = txn_finish(&nested, delete_all(&nested, range, &count));
    }
    if (deleted != NULL) {
        *deleted = status == TAGS_OK ? count : 0;
    }
    return status;
}

tags_status tagkv_delete_range(tagkv *db, const tagkv_range *range, uint64_t *deleted)
{
    uint64_t count = 0;
    tagkv_txn txn;
    tags_status status = tagkv_begin(db, &txn);
    if (status == TAGS_OK) {
        status = txn_finish(&txn, delete_all(&txn, range, &count));
    }
    if (deleted != NULL) {
        *deleted = status == TAGS_OK ? count : 0;
    }
    return status;
}

static tags_status may(tagkv_txn *txn, unsigned operations)
{
    return audit_settle(txn, gate_pass(txn, operations, TAGKV_ACT_LIST, &(struct permit){0}));
}

tags_status tagkv_build_order(tagkv *db)
{
    tagkv_txn txn;
    TRY(tagkv_begin(db, &txn));
    tags_status status = may(&txn, TAGKV_MAY_READ | TAGKV_MAY_WRITE);
    return txn_finish(&txn, status == TAGS_OK ? index_catch_up(&txn, NULL) : status);
}

tags_status tagkv_drop_order(tagkv *db)
{
    tagkv_txn txn;
    TRY(tagkv_begin(db, &txn));
    atomic_store(&db->order.wanted, false);
    tags_status status = may(&txn, TAGKV_MAY_WRITE);
    return txn_finish(&txn, status == TAGS_OK ? index_drop(&txn) : status);
}

tags_status tagkv_count_unordered(tagkv *db, uint64_t *count)
{
    tagkv_txn txn;
    tags_info keys = {0};
    struct index index;
    *count = 0;
    if (!db->has_namespace) {
        return TAGS_OK;
    }
    TRY(tagkv_begin_read(db, &txn));
    tags_status status = may(&txn, TAGKV_MAY_READ);
    status = status == TAGS_OK ? index_load(&txn, &index) : status;
    if (status == TAGS_OK) {
        status = tags_get_info(txn.group, db->keys, &keys);
        *count = index.sound ? index.backlog.count : keys.edges;
    }
    return txn_finish(&txn, status);
}
