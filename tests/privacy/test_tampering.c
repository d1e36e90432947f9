/* Someone who can write the store through libtags changes its log, with every checksum right. */
#include "fixture.h"

#include "src/layout.h"

#include <inttypes.h>

#define READS 6

static tags_id log_snode;
static uint64_t blocks;

static void find_log(tags_group *group)
{
    tags_edge edges[64];
    size_t count;
    OK(tags_root(group, &root));
    OK(tags_list_edges(group, root, &(tags_cursor){0}, false, edges, COUNT(edges), &count));
    for (size_t i = 0; i < count; i++) {
        tags_edge leaves[64];
        size_t found = 0;
        if (info_of(group, edges[i].dest).is_snode) {
            OK(tags_list_edges(group, edges[i].dest, &(tags_cursor){0}, true, leaves, COUNT(leaves),
                               &found));
        }
        for (const tags_edge *leaf = leaves; leaf < leaves + found; leaf++) {
            if (leaf->magic == LOG_HEAD_MAGIC) {
                log_snode = edges[i].dest;
                type = leaf->label.type;
                blocks = found - 1;
                return;
            }
        }
    }
    fail_msg("the store has no log");
}

static tags_group *break_in(const char *path)
{
    close_database();
    tags_options options = database_options(RELAXED);
    OK(tags_open(path, &options, &store));
    tags_group *group = begin();
    find_log(group);
    return group;
}

static void make_log(void)
{
    set_audit(TAGKV_STRICT);
    KEEP(db, 'a', .subject = "ann");
    for (size_t i = 0; i < READS; i++) {
        calendar_advance(MINUTE_MS);
        OK(try_get(db, 'a'));
        OK(tagkv_sync(db));
    }
    close_database();
    copy_file(DATABASE, COPY);
}

static tags_group *break_into_fresh_copy(void)
{
    copy_file(COPY, DATABASE);
    tags_group *group = break_in(DATABASE);
    assert_true(blocks >= READS);
    return group;
}

typedef struct leaf {
    uint8_t bytes[4 * KIB];
    size_t size;
} leaf;

static leaf take(tags_group *group, uint64_t number)
{
    tags_edge edge = follow(group, log_snode, numbered(number));
    leaf copy = {.size = edge.bytes.size};
    assert_true(edge.found && copy.size <= sizeof copy.bytes);
    memcpy(copy.bytes, edge.bytes.data, copy.size);
    return copy;
}

static void place(tags_group *group, uint64_t number, const leaf *copy)
{
    OK(tags_put_leaf(group, log_snode, numbered(number),
                     number == LOG_HEAD ? LOG_HEAD_MAGIC : LOG_BLOCK_MAGIC,
                     (tags_bytes){copy->bytes, copy->size}, NULL));
}

/*
 * Verification must fail, and name the block unless that is 0. Later work must not cover the
 * traces, unless the store refuses to do any.
 */
static void expect_found(tags_group *group, uint64_t block)
{
    char place[32];
    snprintf(place, sizeof place, "block %" PRIu64, block);
    OK(tags_commit(group));
    close_store();
    tags_options options = database_options(READ_ONLY);
    OK(tagkv_open_unaudited(DATABASE, &options, &db));
    EXPECT(TAGS_DAMAGED, tagkv_verify_audit(db, NULL, &(tagkv_verdict){0}));
    assert_said(block == 0 ? "log" : place);
    OK(tagkv_close(db));

    options = database_options(RELAXED);
    tags_status status = tagkv_open(DATABASE, &options, &db);
    if (status == TAGS_OK) {
        (void)try_get(db, 'a');
        (void)tagkv_sync(db);
        status = tagkv_verify_audit(db, NULL, &(tagkv_verdict){0});
        (void)tagkv_close(db);
    }
    db = NULL;
    assert_int_equal(status, TAGS_DAMAGED);
}

TEST(test_edit_to_any_byte_is_found)
{
    make_log();
    const uint64_t targets[] = {LOG_HEAD, 3};
    for (size_t i = 0; i < COUNT(targets); i++) {
        for (size_t at = 0, size = 1; at < size; at += 4) {
            tags_group *group = break_into_fresh_copy();
            leaf copy = take(group, targets[i]);
            size = copy.size;
            copy.bytes[at] ^= 1;
            place(group, targets[i], &copy);
            expect_found(group, targets[i]);
        }
    }
}

TEST(test_block_that_is_removed_shortened_or_swapped_is_found_and_named)
{
    make_log();
    tags_abort(break_into_fresh_copy());
    close_store();
    for (uint64_t number = 1; number <= blocks; number++) {
        tags_group *group = break_into_fresh_copy();
        OK(tags_delete_edge(group, log_snode, numbered(number)));
        expect_found(group, number);

        group = break_into_fresh_copy();
        leaf copy = take(group, number);
        copy.size = number % 2 == 0 ? 3 : copy.size - sizeof(struct stored_note);
        place(group, number, &copy);
        expect_found(group, number);

        if (number < blocks) {
            group = break_into_fresh_copy();
            leaf first = take(group, number);
            leaf second = take(group, number + 1);
            place(group, number, &second);
            place(group, number + 1, &first);
            expect_found(group, number);
        }
    }
}

TEST(test_cut_at_either_end_is_found_though_the_head_is_made_to_agree)
{
    make_log();
    for (int at_start = 0; at_start < 2; at_start++) {
        tags_group *group = break_into_fresh_copy();
        struct log_head head;
        leaf copy = take(group, LOG_HEAD);
        memcpy(&head, copy.bytes, sizeof head);
        uint64_t number = at_start ? head.first++ : --head.next;
        if (!at_start) {
            leaf last = take(group, number - 1);
            memcpy(head.last, last.bytes, sizeof head.last);
        }
        memcpy(copy.bytes, &head, sizeof head);
        place(group, LOG_HEAD, &copy);
        OK(tags_delete_edge(group, log_snode, numbered(number)));
        expect_found(group, 0);
    }
}

static void empty_log(tags_group *group)
{
    for (uint64_t number = 0; number <= blocks; number++) {
        OK(tags_delete_edge(group, log_snode, numbered(number)));
    }
}

TEST(test_log_that_is_emptied_is_found)
{
    make_log();
    tags_group *group = break_into_fresh_copy();
    empty_log(group);
    expect_found(group, 0);
}

TEST(test_log_of_another_store_is_found)
{
    ONLY_IF(!encrypted);
    make_log();
    open_database("foreign.tags", RELAXED);
    set_audit(TAGKV_STRICT);
    tags_group *group = break_in("foreign.tags");
    static leaf foreign[8];
    uint64_t count = blocks + 1;
    assert_true(count <= COUNT(foreign));
    for (uint64_t number = 0; number < count; number++) {
        foreign[number] = take(group, number);
    }
    tags_abort(group);
    close_store();

    group = break_into_fresh_copy();
    empty_log(group);
    for (uint64_t number = 0; number < count; number++) {
        place(group, number, &foreign[number]);
    }
    expect_found(group, 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_edit_to_any_byte_is_found),
        CASE(test_block_that_is_removed_shortened_or_swapped_is_found_and_named),
        CASE(test_cut_at_either_end_is_found_though_the_head_is_made_to_agree),
        CASE(test_log_that_is_emptied_is_found),
        CASE(test_log_of_another_store_is_found),
    };
    return RUN_BOTH_WAYS(cases, argc, argv);
}
