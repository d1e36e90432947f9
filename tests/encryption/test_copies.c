/* Erasure that reaches old copies, and what happens when copies are written to. */
#include "fixture.h"

#define NOT_SECURE (TAGS_READ | TAGS_WRITE)

static tags_id alice;

/* The copy is made as `cp` would make it. */
static void fill_and_copy(void)
{
    alice = add_subject("alice", TAGS_DEFAULT_MODE);
    add_subject("bob", TAGS_DEFAULT_MODE);
    add_subject("carol", NOT_SECURE);
    close_store();
    copy_file(STORE_PATH, COPY_PATH);
    reopen(RELAXED);
}

static bool copy_has_lost_alice(void)
{
    tags_store *copy = NULL;
    tags_group *group = NULL;
    tags_stats stats;
    tags_options options = options_for(READ_ONLY);
    options.keyring = KEYRING_PATH;
    OK(tags_open(COPY_PATH, &options, &copy));
    OK(tags_begin_read(copy, &group));
    bool erased = info_of(group, alice).erased;
    tags_abort(group);
    OK(tags_get_stats(copy, &stats));
    assert_int_equal(stats.has_erased, erased);
    (erased ? assert_erased : assert_subject)(copy, "alice");
    assert_subject(copy, "bob");
    assert_subject(copy, "carol");
    OK(tags_check(copy, print_finding, NULL));
    OK(tags_close(copy));
    return erased;
}

static void drop_alice(void)
{
    drop_subject("alice");
}

TEST(test_erasure_reaches_an_old_copy_and_takes_nobody_else)
{
    fill_and_copy();
    drop_subject("carol");
    OK(tags_sync(store));
    assert_false(copy_has_lost_alice());
    drop_alice();
    OK(tags_sync(store));
    assert_true(copy_has_lost_alice());
    assert_false(current_stats().has_erased);
    reopen(READ_ONLY);
    assert_false(current_stats().has_erased);
}

TEST(test_both_wrapped_copies_of_the_key_are_overwritten_at_close)
{
    fill_and_copy();
    file_image image = read_file(COPY_PATH);
    file_image before = read_file(KEYRING_PATH);
    drop_alice();
    close_store();
    file_image after = read_file(KEYRING_PATH);
    assert_null(
        memmem(after.data, after.size, slot_in(before, key_in(image, alice), 1)->key, KEY_BYTES));
    free(image.data);
    free(before.data);
    free(after.data);
}

TEST(test_an_aborted_deletion_keeps_the_key)
{
    fill_and_copy();
    tags_group *group = begin();
    tags_group *nested = begin_nested(group);
    OK(tags_delete_edge(nested, root, named("alice")));
    OK(tags_drop_snode(nested, alice));
    OK(tags_sync(store));
    tags_abort(nested);
    OK(tags_commit(group));
    reopen(DURABLE);
    assert_subject(store, "alice");
    assert_false(copy_has_lost_alice());
}

TEST(test_a_key_outlives_its_last_reader_and_sync_says_so)
{
    fill_and_copy();
    tags_group *group = begin();
    tags_id empty = new_snode(group, TAGS_DEFAULT_MODE);
    OK(tags_commit(group));
    tags_group *reader = begin_read();
    group = begin();
    OK(tags_delete_snode(group, empty));
    OK(tags_commit(group));
    EXPECT(TAGS_PENDING, tags_sync(store)); /* for the key alone: no space has died */
    drop_alice();
    EXPECT(TAGS_PENDING, tags_sync(store));
    assert_false(copy_has_lost_alice());
    assert_leaf(reader, alice, named("alice"), text("alice"));
    tags_abort(reader);
    OK(tags_sync(store));
    assert_true(copy_has_lost_alice());
}

static void drop_alice_under_a_reader(void)
{
    begin_read();
    drop_alice();
}

TEST(test_recovery_finishes_the_destruction)
{
    fill_and_copy();
    run_and_die(DURABLE, drop_alice_under_a_reader);
    reopen(READ_ONLY);
    assert_false(current_stats().has_erased);
    assert_false(copy_has_lost_alice());
    reopen(DURABLE);
    OK(tags_sync(store));
    assert_true(copy_has_lost_alice());
    assert_false(current_stats().has_erased);
}

TEST(test_an_erased_snode_refuses_changes_but_can_be_dropped)
{
    fill_and_copy();
    drop_alice();
    OK(switch_to(COPY_PATH, KEYRING_PATH, DURABLE));
    tags_group *group = begin();
    tags_change changes[] = {{.label = named("new")}, {.label = named("new")}};
    tags_id node;
    EXPECT(TAGS_ERASED, tags_put_leaf(group, alice, named("x"), 0, text("y"), NULL));
    EXPECT(TAGS_ERASED, tags_create_node(group, alice, 0, text("y"), &node));
    EXPECT(TAGS_ERASED, tags_delete_edge(group, alice, named("alice")));
    EXPECT(TAGS_ERASED, tags_apply(group, alice, changes, 1));
    EXPECT(TAGS_ERASED, tags_apply_each(group, (tags_id[]){root, alice}, changes, 2));
    assert_false(follow(group, root, named("new")).found);
    OK(tags_commit(group));
    OK(tags_compact(store));
    drop_alice();
    OK(tags_sync(store));
    assert_true(current_stats().has_erased);
    group = begin();
    OK(tags_erased_dropped(group));
    OK(tags_commit(group));
    assert_false(current_stats().has_erased);

    reopen(DURABLE);
    drop_subject("bob");
    OK(switch_to(COPY_PATH, KEYRING_PATH, READ_ONLY));
    assert_true(current_stats().has_erased);
}

TEST(test_erased_snodes_that_hold_each_other_can_be_found_and_dropped)
{
    tags_group *group = begin();
    tags_id pair[] = {new_snode(group, TAGS_DEFAULT_MODE), new_snode(group, TAGS_DEFAULT_MODE)};
    OK(tags_create_edge(group, pair[0], numbered(0), pair[1]));
    OK(tags_create_edge(group, pair[1], numbered(0), pair[0]));
    OK(tags_commit(group));
    OK(tags_backup(store, COPY_PATH, 0));
    for (int in_copy = 0; in_copy < 2; in_copy++) {
        tags_id snode = {0};
        group = begin();
        OK(tags_next_snode(group, &snode));
        assert_true(tags_same_id(snode, root));
        EXPECT(TAGS_IN_USE, tags_drop_snode(group, pair[0]));
        OK(tags_empty_snode(group, pair[1]));
        for (size_t i = 0; i < COUNT(pair); i++) {
            OK(tags_next_snode(group, &snode));
            assert_true(tags_same_id(snode, pair[i]));
            assert_int_equal(info_of(group, snode).erased, in_copy);
            OK(tags_drop_snode(group, snode));
        }
        EXPECT(TAGS_NOT_FOUND, tags_next_snode(group, &snode));
        OK(tags_commit(group));
        OK(switch_to(COPY_PATH, KEYRING_PATH, DURABLE));
    }
}

TEST(test_backup_and_salvage_copy_an_erased_snode_as_an_empty_one)
{
    uint64_t losses = 0;
    fill_and_copy();
    drop_alice();
    OK(switch_to(COPY_PATH, KEYRING_PATH, READ_ONLY));
    OK(tags_backup(store, "backup.tags", 0));
    tags_options options = options_for(READ_ONLY);
    options.keyring = KEYRING_PATH;
    OK(tags_salvage(COPY_PATH, &options, "salvaged.tags", 0, print_finding, NULL, &losses));
    assert_int_equal(losses, 0);
    const char *const paths[] = {"backup.tags", "salvaged.tags"};
    for (size_t i = 0; i < COUNT(paths); i++) {
        EXPECT(TAGS_LOCKED, switch_to(paths[i], NULL, READ_ONLY));
        OK(switch_to(paths[i], KEYRING_PATH, READ_ONLY));
        assert_true(current_stats().has_erased);
        assert_erased(store, "alice");
        assert_subject(store, "bob");
        tags_group *group = begin_read();
        assert_int_equal(info_of(group, alice).nodes, 0);
        tags_abort(group);
    }
}

TEST(test_a_copy_beside_its_original_destroys_no_key_until_that_is_gone)
{
    fill_and_copy();
    OK(tags_backup(store, "second.tags", 0));
    OK(switch_to("second.tags", KEYRING_PATH, DURABLE));
    assert_non_null(strstr(current_stats().keyring_owner, "/" STORE_PATH));
    drop_alice();
    EXPECT(TAGS_PENDING, tags_sync(store));
    assert_said(STORE_PATH);
    assert_false(current_stats().has_erased);
    reopen(DURABLE);
    assert_subject(store, "alice");
    assert_int_equal(unlink(STORE_PATH), 0);
    OK(switch_to("second.tags", KEYRING_PATH, DURABLE));
    assert_null(current_stats().keyring_owner);
    OK(tags_sync(store));
    assert_true(copy_has_lost_alice());
}

TEST(test_a_keyring_under_any_name_remembers_its_own_store)
{
    fill_and_copy();
    close_store();
    assert_int_equal(rename(KEYRING_PATH, "ring"), 0);
    OK(switch_to(STORE_PATH, "ring", DURABLE));
    OK(switch_to(COPY_PATH, "ring", DURABLE));
    assert_non_null(current_stats().keyring_owner);
    copy_file("ring", "ring-of-the-copy");
    OK(switch_to(COPY_PATH, "ring-of-the-copy", DURABLE));
    assert_null(current_stats().keyring_owner);
}

TEST(test_a_restored_copy_stays_suspect_through_its_own_erasures)
{
    fill_and_copy();
    drop_alice();
    close_store();
    copy_file(COPY_PATH, STORE_PATH);
    reopen(DURABLE);
    drop_subject("bob");
    reopen(READ_ONLY);
    assert_true(current_stats().has_erased);
}

TEST(test_two_writers_of_one_keyring_never_get_the_same_key)
{
    tags_store *stores[2] = {NULL};
    tags_id made[2][40];
    fill_and_copy();
    stores[0] = store;
    tags_options options = options_for(RELAXED);
    options.keyring = KEYRING_PATH;
    OK(tags_open(COPY_PATH, &options, &stores[1]));
    for (size_t i = 0; i < 80; i++) {
        tags_group *group = NULL;
        OK(tags_begin(stores[i % 2], &group));
        made[i % 2][i / 2] = new_snode(group, TAGS_DEFAULT_MODE);
        put(group, made[i % 2][i / 2], numbered(0), text("mine"));
        OK(tags_commit(group));
    }
    OK(tags_close(stores[1]));
    tags_group *group = begin();
    for (size_t i = 0; i < 40; i++) {
        OK(tags_drop_snode(group, made[0][i]));
    }
    OK(tags_commit(group));
    OK(switch_to(COPY_PATH, KEYRING_PATH, READ_ONLY));
    group = begin_read();
    for (size_t i = 0; i < 40; i++) {
        assert_leaf(group, made[1][i], numbered(0), text("mine"));
    }
    tags_abort(group);
}

TEST(test_keyrings_that_have_gone_their_own_ways_are_not_mixed_up)
{
    fill_and_copy();
    add_subject("dave", TAGS_DEFAULT_MODE);
    copy_file(KEYRING_PATH, COPY_PATH ".keys"); /* while it has keys to spare */
    add_subject("erin", TAGS_DEFAULT_MODE);
    add_subject("fred", TAGS_DEFAULT_MODE);
    OK(switch_to(COPY_PATH, NULL, DURABLE));
    add_subject("gina", TAGS_DEFAULT_MODE);
    drop_alice();
    OK(tags_sync(store));
    EXPECT(TAGS_LOCKED, switch_to(COPY_PATH, KEYRING_PATH, DURABLE));
    EXPECT(TAGS_LOCKED, switch_to(STORE_PATH, COPY_PATH ".keys", DURABLE));
    reopen(DURABLE);
    assert_subject(store, "alice");
    assert_subject(store, "erin");
}

TEST(test_a_plain_store_becomes_an_encrypted_one_with_the_same_ids_and_veils)
{
    close_store();
    unlink(STORE_PATH);
    passphrase = NULL;
    tags_options options = options_for(DURABLE);
    options.create = true;
    OK(tags_open(STORE_PATH, &options, &store));
    name_root_and_type();
    alice = add_subject("alice", TAGS_DEFAULT_MODE);
    tags_group *group = begin_read();
    tags_veil veil = tags_veil_of(group, named("alice"));
    tags_abort(group);
    EXPECT(TAGS_LOCKED, tags_backup_encrypted(store, COPY_PATH, 0, text("new"), KEYRING_PATH));
    OK(tags_backup_encrypted(store, COPY_PATH, 0, text("new"), NULL));
    passphrase = "new";
    OK(switch_to(COPY_PATH, NULL, DURABLE));
    EXPECT(TAGS_INVALID, tags_backup_encrypted(store, "again.tags", 0, text("new"), NULL));
    assert_false(current_stats().has_erased);
    assert_subject(store, "alice");
    group = begin_read();
    assert_true(tags_same_id(follow(group, root, tags_veiled(type, &veil)).dest, alice));
    tags_abort(group);
    file_image plain = read_file(STORE_PATH);
    file_image image = read_file(COPY_PATH);
    assert_null(memmem(image.data, image.size, "alice", 5));
    assert_null(memmem(image.data, image.size, header_in(plain)->secret, 16));
    free(plain.data);
    free(image.data);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        ENCRYPTED_CASE(test_erasure_reaches_an_old_copy_and_takes_nobody_else),
        ENCRYPTED_CASE(test_both_wrapped_copies_of_the_key_are_overwritten_at_close),
        ENCRYPTED_CASE(test_an_aborted_deletion_keeps_the_key),
        ENCRYPTED_CASE(test_a_key_outlives_its_last_reader_and_sync_says_so),
        ENCRYPTED_CASE(test_recovery_finishes_the_destruction),
        ENCRYPTED_CASE(test_an_erased_snode_refuses_changes_but_can_be_dropped),
        ENCRYPTED_CASE(test_erased_snodes_that_hold_each_other_can_be_found_and_dropped),
        ENCRYPTED_CASE(test_backup_and_salvage_copy_an_erased_snode_as_an_empty_one),
        ENCRYPTED_CASE(test_a_copy_beside_its_original_destroys_no_key_until_that_is_gone),
        ENCRYPTED_CASE(test_a_keyring_under_any_name_remembers_its_own_store),
        ENCRYPTED_CASE(test_a_restored_copy_stays_suspect_through_its_own_erasures),
        ENCRYPTED_CASE(test_two_writers_of_one_keyring_never_get_the_same_key),
        ENCRYPTED_CASE(test_keyrings_that_have_gone_their_own_ways_are_not_mixed_up),
        ENCRYPTED_CASE(test_a_plain_store_becomes_an_encrypted_one_with_the_same_ids_and_veils),
    };
    return RUN_CASES(cases, argc, argv);
}
