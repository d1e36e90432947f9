/* Ordered cursors: the lanes of a view, merged, and kept within a range. */
#include "access/gate.h"
#include "order/lane.h"
#include "order/view.h"
#include "records/screen.h"

#include <stdlib.h>

enum place {
    UNPLACED,
    BEFORE_FIRST,
    ON_KEY,
    AFTER_LAST
};

struct tagkv_cursor {
    tagkv_txn *txn;
    bool with_values;
    size_t expected;
    bool taking;     /* many pairs, whose events are handed in together */
    tags_bytes low;  /* the least key in range */
    tags_bytes high; /* the least beyond it; `data` is NULL if there is none */
    enum place place;
    tags_bytes key; /* if ON_KEY. Its bytes outlast its deletion, but not a release */
    char *kept;     /* so in an encrypted store they are copied here */

    bool has_view;
    uint64_t writes;   /* in a writing transaction, the count of them that the view has seen */
    uint64_t releases; /* likewise */
    struct view view;
    bool aimed; /* the lanes stand just past `key` */
    struct lane lanes[VIEW_TREES];
    uint8_t bounds[];
};

static tags_status check_bytes(tags_bytes bytes)
{
    return bytes.data == NULL && bytes.size > 0
               ? tags_fail(TAGS_INVALID, "bytes have a size but no data")
               : TAGS_OK;
}

static tags_bytes copy_to(uint8_t *room, tags_bytes bytes)
{
    if (bytes.size > 0) {
        memcpy(room, bytes.data, bytes.size);
    }
    return (tags_bytes){room, bytes.size};
}

/* The least bytes that follow every key with the prefix. None do if it is all 0xff. */
static tags_bytes past_prefix(uint8_t *room, tags_bytes prefix)
{
    tags_bytes past = copy_to(room, prefix);
    while (past.size > 0 && ++room[past.size - 1] == 0) {
        past.size--;
    }
    return past.size > 0 ? past : (tags_bytes){NULL, 0};
}

static void set_bounds(tagkv_cursor *cursor, const tagkv_range *range)
{
    bool by_prefix = key_compare(range->prefix, range->from) > 0;
    cursor->low = copy_to(cursor->bounds, by_prefix ? range->prefix : range->from);
    uint8_t *room = cursor->bounds + cursor->low.size;
    cursor->high = past_prefix(room, range->prefix);
    if (range->to.data != NULL &&
        (cursor->high.data == NULL || key_compare(range->to, cursor->high) < 0)) {
        cursor->high = copy_to(room, range->to);
    }
}

/* Sees to it that the view is that of the transaction as it is now. */
static tags_status refresh(tagkv_cursor *cursor)
{
    tagkv_txn *txn = cursor->txn;
    if (txn_group(txn) == NULL) {
        return tags_fail(TAGS_INVALID, "the transaction has ended");
    }
    tags_status verdict = gate_pass(txn, TAGKV_MAY_READ, TAGKV_ACT_LIST, &(struct permit){0});
    if (verdict != TAGS_OK) {
        return audit_settle(txn, verdict);
    }
    bool writing = txn_is_writing(txn);
    uint64_t releases = outermost_of(txn)->releases;
    if (cursor->has_view && cursor->releases == releases &&
        (!writing || cursor->writes == txn->db->shared->writes)) {
        return TAGS_OK;
    }
    cursor->has_view = false;
    cursor->aimed = false;
    view_close(&cursor->view);
    TRY(explain_read(view_open(txn, &cursor->view)));
    cursor->writes = writing ? txn->db->shared->writes : 0;
    cursor->releases = releases;
    cursor->has_view = true;
    return TAGS_OK;
}

tags_status tagkv_cursor_open(tagkv_txn *txn, const tagkv_range *range, bool with_values,
                              tagkv_cursor **cursor)
{
    const tagkv_range all = {0};
    range = range == NULL ? &all : range;
    *cursor = NULL;
    TRY(check_bytes(range->prefix));
    TRY(check_bytes(range->from));
    TRY(check_bytes(range->to));
    tagkv_cursor *opened =
        malloc(sizeof *opened + 2 * range->prefix.size + range->from.size + range->to.size);
    if (opened == NULL) {
        return tags_fail(TAGS_NO_MEMORY, "no memory for a cursor");
    }
    memset(opened, 0, offsetof(tagkv_cursor, lanes));
    opened->txn = txn;
    opened->with_values = with_values;
    set_bounds(opened, range);
    bool encrypted = txn->db->shared->encrypted;
    opened->kept = encrypted ? malloc(TAGKV_MAX_KEY_SIZE) : NULL;
    tags_status status = encrypted && opened->kept == NULL ? out_of_memory() : refresh(opened);
    if (status != TAGS_OK) {
        tagkv_cursor_close(opened);
        return status;
    }
    *cursor = opened;
    return TAGS_OK;
}

void tagkv_cursor_expect(tagkv_cursor *cursor, size_t count)
{
    cursor->expected = count;
}

void tagkv_cursor_close(tagkv_cursor *cursor)
{
    if (cursor != NULL) {
        view_close(&cursor->view);
        if (cursor->kept != NULL) {
            explicit_bzero(cursor->kept, cursor->key.size);
        }
        free(cursor->kept);
        free(cursor);
    }
}

/* Stands just before `key`, or with `past` so that a step in that direction passes it over. */
static tags_status aim(tagkv_cursor *cursor, tags_bytes key, bool backward, bool past)
{
    const struct view *view = &cursor->view;
    cursor->aimed = false;
    for (size_t i = 0; i < VIEW_TREES; i++) {
        struct lane *lane = &cursor->lanes[i];
        const tags_edge *pair = NULL;
        /* Beside a stored tree, the few recent keys seldom fall within a scan. */
        size_t expected = i > 0 && view->roots[0].count > 0 ? 1 : cursor->expected;
        TRY(lane_aim(&view->order, &view->roots[i], key, backward, expected, lane));
        if (past && !backward) {
            TRY(lane_peek(&view->order, lane, &pair));
            lane->next += pair != NULL && key_compare(pair->label.name, key) == 0;
        }
    }
    return TAGS_OK;
}

/* Takes the nearer of the lanes' pairs, or gives NULL. */
static tags_status take(tagkv_cursor *cursor, bool backward, const tags_edge **pair)
{
    const tags_edge *stored = NULL;
    const tags_edge *recent = NULL;
    TRY(lane_peek(&cursor->view.order, &cursor->lanes[0], &stored));
    TRY(lane_peek(&cursor->view.order, &cursor->lanes[1], &recent));
    int side = recent == NULL ? -1 : 1;
    if (stored != NULL && recent != NULL) {
        side = backward ? key_compare(recent->label.name, stored->label.name)
                        : key_compare(stored->label.name, recent->label.name);
    }
    cursor->lanes[0].next += side <= 0;
    cursor->lanes[1].next += side >= 0;
    *pair = side <= 0 ? stored : recent;
    return TAGS_OK;
}

static bool is_beyond(const tagkv_cursor *cursor, tags_bytes key, bool backward)
{
    return backward ? key_compare(key, cursor->low) < 0
                    : cursor->high.data != NULL && key_compare(key, cursor->high) >= 0;
}

/* Gives the pair that the lanes have come to, which is not `found` if it may not be seen. */
static tags_status show(tagkv_cursor *cursor, const tags_edge *edge, tagkv_pair *pair)
{
    if (edge->veiled || is_watched(cursor->txn)) {
        return screen_listed(cursor->txn, edge, 1, cursor->with_values, pair, &(size_t){0});
    }
    tags_bytes value = cursor->with_values ? edge->bytes : (tags_bytes){NULL, 0};
    if (cursor->with_values && value.data == NULL) { /* too large to read ahead */
        TRY(tags_read(cursor->view.order.group, edge->dest, VALUE_MAGIC, &value));
    }
    *pair = (tagkv_pair){edge->label.name, value, true};
    return TAGS_OK;
}

static tags_status find_next(tagkv_cursor *cursor, bool backward, tagkv_pair *pair)
{
    while (!pair->found) {
        const tags_edge *next = NULL;
        TRY(take(cursor, backward, &next));
        if (next == NULL || is_beyond(cursor, next->label.name, backward)) {
            cursor->place = backward ? BEFORE_FIRST : AFTER_LAST;
            return TAGS_NOT_FOUND;
        }
        TRY(show(cursor, next, pair));
    }
    return TAGS_OK;
}

static void stand_on(tagkv_cursor *cursor, tags_bytes key)
{
    if (cursor->kept != NULL) {
        explicit_bzero(cursor->kept, cursor->key.size);
        key = copy_to((uint8_t *)cursor->kept, key);
    }
    cursor->key = key;
}

/* Moves on from where the lanes stand. A failure leaves the cursor's place as it was. */
static tags_status step(tagkv_cursor *cursor, bool backward, tagkv_pair *pair)
{
    cursor->aimed = false;
    tags_status status = find_next(cursor, backward, pair);
    status = cursor->taking ? status : audit_settle(cursor->txn, status);
    if (status != TAGS_OK) {
        *pair = (tagkv_pair){0};
        return status;
    }
    cursor->place = ON_KEY;
    stand_on(cursor, pair->key);
    cursor->aimed = true;
    return TAGS_OK;
}

static tags_status start_at(tagkv_cursor *cursor, tags_bytes key, bool backward, tagkv_pair *pair)
{
    *pair = (tagkv_pair){0};
    TRY(refresh(cursor));
    TRY(aim(cursor, key, backward, false));
    return step(cursor, backward, pair);
}

tags_status tagkv_cursor_first(tagkv_cursor *cursor, tagkv_pair *pair)
{
    return start_at(cursor, cursor->low, false, pair);
}

tags_status tagkv_cursor_last(tagkv_cursor *cursor, tagkv_pair *pair)
{
    return start_at(cursor, cursor->high, true, pair);
}

tags_status tagkv_cursor_seek(tagkv_cursor *cursor, tags_bytes key, tagkv_pair *pair)
{
    TRY(check_bytes(key));
    return start_at(cursor, key_compare(key, cursor->low) > 0 ? key : cursor->low, false, pair);
}

static tags_status move(tagkv_cursor *cursor, bool backward, tagkv_pair *pair)
{
    *pair = (tagkv_pair){0};
    TRY(refresh(cursor));
    if (cursor->place == (backward ? BEFORE_FIRST : AFTER_LAST)) {
        return TAGS_NOT_FOUND;
    }
    if (cursor->place != ON_KEY) {
        return start_at(cursor, backward ? cursor->high : cursor->low, backward, pair);
    }
    if (!cursor->aimed || cursor->lanes[0].backward != backward) {
        TRY(aim(cursor, cursor->key, backward, true));
    }
    return step(cursor, backward, pair);
}

tags_status tagkv_cursor_next(tagkv_cursor *cursor, tagkv_pair *pair)
{
    return move(cursor, false, pair);
}

tags_status tagkv_cursor_previous(tagkv_cursor *cursor, tagkv_pair *pair)
{
    return move(cursor, true, pair);
}

tags_status tagkv_cursor_take(tagkv_cursor *cursor, bool backward, tagkv_pair *pairs,
                              size_t capacity, size_t *count)
{
    tags_status status = TAGS_OK;
    size_t taken = 0;
    cursor->taking = true;
    while (taken < capacity && (status = move(cursor, backward, &pairs[taken])) == TAGS_OK) {
        taken++;
    }
    cursor->taking = false;
    status = audit_settle(cursor->txn, status == TAGS_NOT_FOUND ? TAGS_OK : status);
    *count = status == TAGS_OK ? taken : 0;
    return status;
}
