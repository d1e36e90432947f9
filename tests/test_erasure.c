/* Deleted means gone. Each test first finds the bytes in the raw file, as a control. */
#include "support.h"

#include <unistd.h>

#define SECRET "<secret>"
#define SECRET_NAME "<hidden name>"

static const size_t sizes[] = {8, 100, 1000, 4000, 4096, 5000, 70000, 600000};

/* Gives `snode` a secret leaf and a named edge to a secret node, in each size. */
static void plant(tags_group *group, tags_id snode)
{
    for (size_t i = 0; i < COUNT(sizes); i++) {
        tags_id node;
        char name[32];
        snprintf(name, sizeof name, SECRET_NAME "%zu", i);
        put(group, snode, numbered(i), repeated(SECRET, sizes[i]));
        OK(tags_create_node(group, snode, 0, repeated(SECRET, sizes[i]), &node));
        OK(tags_create_edge(group, snode, named(name), node));
    }
}

static void uproot(tags_group *group, tags_id snode)
{
    for (size_t i = 0; i < COUNT(sizes); i++) {
        char name[32];
        snprintf(name, sizeof name, SECRET_NAME "%zu", i);
        tags_id node = follow(group, snode, named(name)).dest;
        OK(tags_delete_edge(group, snode, numbered(i)));
        OK(tags_delete_edge(group, snode, named(name)));
        OK(tags_delete_node(group, node));
    }
}

static void commit_step(void (*step)(tags_group *, tags_id), tags_id snode)
{
    tags_group *group = begin();
    step(group, snode);
    OK(tags_commit(group));
}

static void assert_present(void)
{
    assert_true(file_contains(SECRET));
    assert_true(file_contains(SECRET_NAME));
}

static void assert_gone(void)
{
    assert_false(file_contains(SECRET));
    assert_false(file_contains(SECRET_NAME));
}

TEST(test_deleted_bytes_are_gone_after_a_sync_or_a_close)
{
    for (int variant = 0; variant < 4; variant++) {
        reopen(variant < 2 ? DURABLE : RELAXED);
        commit_step(plant, root);
        assert_present();
        commit_step(uproot, root);
        if (variant % 2 == 0) {
            OK(tags_sync(store));
        } else {
            close_store();
        }
        assert_gone();
    }
}

TEST(test_deleted_bytes_go_without_being_asked)
{
    reopen(RELAXED);
    commit_step(plant, root);
    assert_present();
    commit_step(uproot, root);
    for (int i = 0; i < 400 && (file_contains(SECRET) || file_contains(SECRET_NAME)); i++) {
        usleep(50000);
    }
    assert_gone();
}

TEST(test_overwritten_bytes_are_gone_and_their_neighbours_stay)
{
    for (size_t i = 0; i < COUNT(sizes); i++) {
        commit_leaf(numbered(1), repeated(SECRET, sizes[i]));
        commit_leaf(numbered(2), noise(i, sizes[i]));
        assert_true(file_contains(SECRET));
        commit_leaf(numbered(1), text("new"));
        OK(tags_sync(store));
        assert_gone();
        tags_group *group = begin_read();
        assert_leaf(group, root, numbered(2), noise(i, sizes[i]));
        tags_abort(group);
    }
}

TEST(test_aborted_group_leaves_no_bytes)
{
    for (int nested = 0; nested < 2; nested++) {
        tags_group *outer = begin();
        put_number(outer, 100, 1);
        tags_group *group = nested ? begin_nested(outer) : outer;
        plant(group, root);
        assert_present();
        tags_abort(group);
        if (nested) {
            OK(tags_commit(outer));
        }
        OK(tags_sync(store));
        assert_gone();
    }
}

TEST(test_bytes_made_and_deleted_in_one_group_are_gone)
{
    tags_group *group = begin();
    plant(group, root);
    assert_present();
    uproot(group, root);
    OK(tags_commit(group));
    OK(tags_sync(store));
    assert_gone();
}

TEST(test_dropped_snode_leaves_no_bytes)
{
    tags_group *group = begin();
    tags_id snode = new_snode(group, TAGS_DEFAULT_MODE);
    plant(group, snode);
    put(group, new_node(group, snode, SECRET), named(SECRET_NAME), text(SECRET));
    OK(tags_commit(group));
    assert_present();
    group = begin();
    OK(tags_drop_snode(group, snode));
    new_snode(group, TAGS_READ | TAGS_WRITE); /* may take its number, without the secure bit */
    OK(tags_commit(group));
    OK(tags_sync(store));
    assert_gone();
}

TEST(test_name_is_erased_even_without_the_secure_bit)
{
    tags_group *group = begin();
    tags_id snode = new_snode(group, TAGS_READ | TAGS_WRITE);
    put(group, snode, named(SECRET), noise(1, 100 * KIB));
    OK(tags_commit(group));
    assert_true(file_contains(SECRET));
    group = begin();
    OK(tags_delete_edge(group, snode, named(SECRET)));
    OK(tags_commit(group));
    OK(tags_sync(store));
    assert_false(file_contains(SECRET));
}

TEST(test_erasure_is_pending_while_a_reader_holds_the_bytes)
{
    commit_step(plant, root);
    tags_group *reader = begin_read();
    commit_step(uproot, root);
    EXPECT(TAGS_PENDING, tags_sync(store));
    assert_present();
    assert_true(current_stats().pending_bytes > 0);
    assert_leaf(reader, root, numbered(1), repeated(SECRET, sizes[1]));
    tags_abort(reader);
    OK(tags_sync(store));
    assert_gone();
    assert_int_equal(current_stats().pending_bytes, 0);
}

static void delete_under_a_reader(void)
{
    commit_step(plant, root);
    begin_read();
    commit_step(uproot, root);
}

static void write_without_committing(void)
{
    plant(begin(), root);
}

static void assert_recovery_erases(void (*work)(void))
{
    for (enum open_mode mode = DURABLE; mode <= RELAXED; mode++) {
        run_and_die(mode, work);
        reopen(READ_ONLY);
        assert_true(current_stats().needs_recovery);
        assert_present();
        reopen(DURABLE);
        OK(tags_sync(store));
        assert_gone();
        assert_false(current_stats().needs_recovery);
    }
}

TEST(test_recovery_finishes_an_erasure)
{
    assert_recovery_erases(delete_under_a_reader);
}

TEST(test_recovery_erases_what_was_never_committed)
{
    assert_recovery_erases(write_without_committing);
}

TEST(test_secure_bit_erases_what_was_deleted_without_it)
{
    tags_group *group = begin();
    tags_id snode = new_snode(group, TAGS_READ | TAGS_WRITE);
    plant(group, snode);
    put(group, snode, numbered(100), repeated("<small>", 1000));
    put(group, root, numbered(100), noise(1, MIB)); /* so that the file is not simply cut */
    OK(tags_commit(group));
    group = begin();
    uproot(group, snode);
    OK(tags_delete_edge(group, snode, numbered(100)));
    OK(tags_commit(group));
    reopen(DURABLE);
    assert_true(file_contains(SECRET));
    assert_false(file_contains("<small>"));
    assert_false(file_contains(SECRET_NAME));

    group = begin();
    OK(tags_set_mode(group, snode, TAGS_DEFAULT_MODE));
    OK(tags_commit(group));
    OK(tags_sync(store));
    assert_gone();
}

TEST(test_secure_bit_reaches_a_deletion_earlier_in_its_group)
{
    tags_group *group = begin();
    tags_id snode = new_snode(group, TAGS_READ | TAGS_WRITE);
    put(group, snode, named(SECRET_NAME), noise(1, 20000));
    OK(tags_commit(group));
    assert_true(file_contains(SECRET_NAME));
    group = begin();
    OK(tags_delete_edge(group, snode, named(SECRET_NAME)));
    OK(tags_set_mode(group, snode, TAGS_DEFAULT_MODE));
    OK(tags_commit(group));
    OK(tags_sync(store));
    assert_gone();
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_deleted_bytes_are_gone_after_a_sync_or_a_close),
        CASE(test_deleted_bytes_go_without_being_asked),
        CASE(test_overwritten_bytes_are_gone_and_their_neighbours_stay),
        CASE(test_aborted_group_leaves_no_bytes),
        CASE(test_bytes_made_and_deleted_in_one_group_are_gone),
        CASE(test_dropped_snode_leaves_no_bytes),
        CASE(test_name_is_erased_even_without_the_secure_bit),
        CASE(test_erasure_is_pending_while_a_reader_holds_the_bytes),
        CASE(test_recovery_finishes_an_erasure),
        CASE(test_recovery_erases_what_was_never_committed),
        CASE(test_secure_bit_erases_what_was_deleted_without_it),
        CASE(test_secure_bit_reaches_a_deletion_earlier_in_its_group),
    };
    return RUN_CASES(cases, argc, argv);
}
