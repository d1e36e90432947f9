/* Passphrases, and the keyring as a file: missing, foreign, damaged, out of date and rekeyed. */
#include "fixture.h"

#include <pthread.h>
#include <sys/stat.h>

#define CROWD 2000

static tags_status create(const char *path, const char *keyring)
{
    tags_store *made = NULL;
    tags_options options = options_for(DURABLE);
    options.create = true;
    options.keyring = keyring;
    tags_status status = tags_open(path, &options, &made);
    return status != TAGS_OK ? status : tags_close(made);
}

static void assert_refused(tags_status status, const char *keyring, const char *words)
{
    file_image before = read_file(STORE_PATH);
    file_image keys = read_file(KEYRING_PATH);
    EXPECT(status, switch_to(STORE_PATH, keyring, DURABLE));
    assert_said(words);
    assert_file_holds(STORE_PATH, before.data, before.size);
    assert_file_holds(KEYRING_PATH, keys.data, keys.size);
    free(before.data);
    free(keys.data);
}

static void add_alice(void)
{
    add_subject("alice", TAGS_DEFAULT_MODE);
}

TEST(test_a_refused_open_says_why_and_does_not_even_recover)
{
    run_and_die(RELAXED, add_alice);
    OK(create("other.tags", NULL));
    assert_refused(TAGS_LOCKED, "nowhere.keys", "the keyring is missing");
    assert_refused(TAGS_LOCKED, "other.tags.keys", "keyring of another store");
    assert_refused(TAGS_LOCKED, "other.tags", "not a keyring");
    passphrase = PASSPHRASE " ";
    assert_refused(TAGS_LOCKED, NULL, "wrong passphrase");
    passphrase = NULL;
    assert_refused(TAGS_LOCKED, NULL, "no passphrase");
    passphrase = PASSPHRASE;
    reopen(DURABLE);
    assert_subject(store, "alice");
}

static tags_status open_with_memo(const char *words, tags_memo *memo)
{
    tags_store *opened = NULL;
    tags_options options = options_for(READ_ONLY);
    options.passphrase = text(words);
    options.memo = memo;
    tags_status status = tags_open(STORE_PATH, &options, &opened);
    return status != TAGS_OK ? status : tags_close(opened);
}

TEST(test_a_memo_serves_only_the_passphrase_and_keyring_that_made_it)
{
    tags_memo memo = {0};
    close_store();
    OK(open_with_memo(PASSPHRASE, &memo));
    assert_memory_not_equal(&memo, &(tags_memo){0}, sizeof memo);
    OK(open_with_memo(PASSPHRASE, &memo));
    EXPECT(TAGS_LOCKED, open_with_memo(PASSPHRASE " ", &memo));
    OK(open_with_memo(PASSPHRASE, &memo));
    reopen(DURABLE);
    OK(tags_rekey(store, text(PASSPHRASE))); /* with a new salt */
    close_store();
    OK(open_with_memo(PASSPHRASE, &memo));
}

TEST(test_nobody_can_take_a_plain_store_for_an_encrypted_one)
{
    passphrase = NULL;
    EXPECT(TAGS_INVALID, create("plain.tags", "plain.keys"));
    OK(create("plain.tags", NULL));
    assert_false(tags_is_encrypted("plain.tags"));
    assert_true(tags_is_encrypted(STORE_PATH));
    OK(switch_to("plain.tags", NULL, DURABLE));
    assert_false(current_stats().encrypted);
    EXPECT(TAGS_INVALID, tags_rekey(store, text("new")));
    passphrase = PASSPHRASE;
    EXPECT(TAGS_INVALID, switch_to("plain.tags", NULL, DURABLE));
    assert_said("not encrypted");
    passphrase = "";
    EXPECT(TAGS_INVALID, create("new.tags", NULL));
    assert_int_equal(access("new.tags", F_OK) + access("new.tags.keys", F_OK), -2);
}

TEST(test_a_keyring_is_private_and_is_never_replaced)
{
    struct stat file;
    assert_int_equal(stat(KEYRING_PATH, &file), 0);
    assert_int_equal(file.st_mode & 0777, 0600);
    assert_string_equal(current_stats().keyring, KEYRING_PATH);
    EXPECT(TAGS_INVALID, tags_backup(store, KEYRING_PATH, TAGS_REPLACE));
    close_store();
    assert_int_equal(rename(STORE_PATH, COPY_PATH), 0);
    EXPECT(TAGS_LOCKED, create(STORE_PATH, NULL));
    assert_said("replaces nothing");
    EXPECT(TAGS_INVALID, create("same", "same"));
    assert_int_equal(access("same", F_OK), -1);
    OK(switch_to(COPY_PATH, KEYRING_PATH, DURABLE));
}

TEST(test_an_abandoned_store_takes_its_keyring_with_it)
{
    OK(tags_abandon(store));
    store = NULL;
    assert_int_equal(access(KEYRING_PATH, F_OK), -1);
}

TEST(test_the_default_cost_is_high_and_a_hostile_one_is_refused)
{
    close_store();
    tags_options options = options_for(DURABLE);
    options.passphrase_cost = MAX_PASSPHRASE_COST + 1;
    EXPECT(TAGS_LIMIT, tags_open(STORE_PATH, &options, &store));
    options.passphrase_cost = 0;
    OK(tags_open(STORE_PATH, &options, &store));
    OK(tags_rekey(store, text(PASSPHRASE)));
    close_store();
    file_image keys = read_file(KEYRING_PATH);
    for (unsigned side = 0; side < KEYRING_SIDES; side++) {
        struct keyring_header *header = (void *)(keys.data + side * PAGE_BYTES);
        assert_int_equal(header->wrapping.cost, 17);
        header->wrapping.cost = 40;
        header->checksum = XXH3_64bits(header, offsetof(struct keyring_header, checksum));
    }
    write_file(KEYRING_PATH, keys.data, keys.size);
    assert_refused(TAGS_LOCKED, NULL, "damaged");
    free(keys.data);
}

TEST(test_losing_any_one_page_of_the_keyring_loses_no_key)
{
    add_alice();
    close_store();
    file_image keys = read_file(KEYRING_PATH);
    for (size_t at = 0; at < keys.size; at += PAGE_BYTES) {
        file_image hurt = read_file(KEYRING_PATH);
        memset(hurt.data + at, 0, keys.size - at < PAGE_BYTES ? keys.size - at : PAGE_BYTES);
        write_file("hurt.keys", hurt.data, hurt.size);
        free(hurt.data);
        OK(switch_to(STORE_PATH, "hurt.keys", DURABLE));
        OK(tags_rekey(store, text(PASSPHRASE)));
        OK(switch_to(STORE_PATH, "hurt.keys", READ_ONLY));
        assert_subject(store, "alice");
        close_store();
    }
    free(keys.data);
}

TEST(test_a_damaged_key_is_never_taken_for_an_erased_one)
{
    tags_id alice = add_subject("alice", TAGS_DEFAULT_MODE);
    add_subject("bob", TAGS_DEFAULT_MODE);
    close_store();
    file_image image = read_file(STORE_PATH);
    file_image keys = read_file(KEYRING_PATH);
    for (unsigned side = 0; side < KEYRING_SIDES; side++) {
        memset(slot_in(keys, key_in(image, alice), side)->key, 0, KEY_BYTES);
    }
    write_file(KEYRING_PATH, keys.data, keys.size);
    reopen(READ_ONLY);
    left_damaged = true;
    tags_group *group = begin_read();
    assert_false(info_of(group, alice).erased);
    EXPECT(TAGS_DAMAGED, tags_follow(group, alice, &(tags_edge){.label = numbered(0)}, 1));
    assert_said(KEYRING_PATH ": damaged or forged key");
    tags_abort(group);
    assert_subject(store, "bob");
    EXPECT(TAGS_DAMAGED, tags_check(store, NULL, NULL));
    EXPECT(TAGS_DAMAGED, tags_backup(store, COPY_PATH, 0));
    free(image.data);
    free(keys.data);
}

TEST(test_an_outdated_keyring_reads_what_it_can_and_writes_nothing)
{
    add_alice();
    reopen(DURABLE);
    copy_file(KEYRING_PATH, "old.keys");
    tags_id bob = add_subject("bob", TAGS_DEFAULT_MODE);
    close_store();
    assert_refused(TAGS_LOCKED, "old.keys", "older than the store");
    OK(switch_to(STORE_PATH, "old.keys", READ_ONLY));
    left_damaged = true;
    assert_subject(store, "alice");
    tags_group *group = begin_read();
    EXPECT(TAGS_LOCKED, tags_follow(group, bob, &(tags_edge){.label = numbered(0)}, 1));
    tags_abort(group);

    uint64_t losses = 0;
    tags_options options = options_for(READ_ONLY);
    options.keyring = "old.keys";
    OK(tags_salvage(STORE_PATH, &options, COPY_PATH, 0, NULL, NULL, &losses));
    assert_true(losses > 0);
    OK(switch_to(COPY_PATH, "old.keys", DURABLE));
    left_damaged = false;
    assert_subject(store, "alice");
}

TEST(test_rekey_overwrites_all_that_the_old_passphrase_opened)
{
    tags_id alice = add_subject("alice", TAGS_DEFAULT_MODE);
    add_subject("bob", TAGS_DEFAULT_MODE);
    reopen(DURABLE);
    copy_file(STORE_PATH, COPY_PATH);
    drop_subject("bob");
    OK(tags_sync(store));
    assert_int_equal(link(KEYRING_PATH, "same.keys"), 0);
    file_image image = read_file(COPY_PATH);
    file_image before = read_file(KEYRING_PATH);
    OK(tags_rekey(store, text("new")));
    file_image after = read_file("same.keys");
    const struct keyring_header *old = (void *)before.data;
    assert_null(memmem(after.data, after.size, old->wrapping.secrets.master, KEY_BYTES));
    assert_null(
        memmem(after.data, after.size, slot_in(before, key_in(image, alice), 0)->key, KEY_BYTES));
    add_subject("carol", TAGS_DEFAULT_MODE);
    close_store();
    assert_refused(TAGS_LOCKED, NULL, "wrong passphrase");
    passphrase = "new";
    reopen(READ_ONLY);
    assert_subject(store, "carol");
    EXPECT(TAGS_DENIED, tags_rekey(store, text("newer")));
    OK(switch_to(COPY_PATH, KEYRING_PATH, READ_ONLY));
    assert_subject(store, "alice");
    assert_erased(store, "bob");
    free(image.data);
    free(before.data);
    free(after.data);
}

TEST(test_a_copy_that_is_open_during_a_rekey_is_told_so)
{
    tags_store *copy = NULL;
    tags_group *group = NULL;
    tags_id alice = add_subject("alice", TAGS_DEFAULT_MODE);
    add_subject("bob", TAGS_DEFAULT_MODE);
    OK(tags_backup(store, COPY_PATH, 0));
    tags_options options = options_for(DURABLE);
    options.keyring = KEYRING_PATH;
    OK(tags_open(COPY_PATH, &options, &copy));
    EXPECT(TAGS_DENIED, tags_rekey(copy, text("new")));
    OK(tags_rekey(store, text("new")));
    OK(tags_begin(copy, &group));
    EXPECT(TAGS_LOCKED, tags_follow(group, alice, &(tags_edge){.label = numbered(0)}, 1));
    assert_said("rekeyed");
    EXPECT(TAGS_LOCKED, tags_create_snode(group, TAGS_DEFAULT_MODE, &alice));
    tags_abort(group);
    OK(tags_close(copy));
}

TEST(test_a_keyring_that_has_lost_its_name_takes_no_new_keys)
{
    tags_id snode;
    reopen(DURABLE);
    copy_file(KEYRING_PATH, KEYRING_PATH);
    tags_group *group = begin();
    EXPECT(TAGS_LOCKED, tags_create_snode(group, TAGS_DEFAULT_MODE, &snode));
    assert_said("removed or replaced");
    tags_abort(group);
}

static tags_id crowd[CROWD];

/* Each key comes from the file, since none has been read before. Counts what was wrong. */
static void *read_the_crowd(void *wrong)
{
    for (size_t i = 0; i < CROWD; i++) {
        tags_group *group = NULL;
        tags_edge edge = {.label = numbered(0)};
        *(size_t *)wrong += tags_begin_read(store, &group) != TAGS_OK ||
                            tags_follow(group, crowd[i], &edge, 1) != TAGS_OK ||
                            edge.bytes.size != i;
        tags_abort(group);
    }
    return NULL;
}

TEST(test_readers_go_on_while_keys_are_made_destroyed_and_wrapped_anew)
{
    tags_group *group = begin();
    for (size_t i = 0; i < CROWD; i++) {
        crowd[i] = new_snode(group, TAGS_DEFAULT_MODE);
        put(group, crowd[i], numbered(0), noise(i, i));
    }
    OK(tags_commit(group));
    reopen(RELAXED);
    pthread_t threads[2];
    size_t wrong[COUNT(threads)] = {0};
    for (size_t i = 0; i < COUNT(threads); i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, read_the_crowd, &wrong[i]), 0);
    }
    for (int round = 0; round < 4; round++) {
        add_alice();
        drop_subject("alice");
        OK(tags_rekey(store, text(PASSPHRASE)));
        tags_status status = tags_sync(store);
        assert_true(status == TAGS_OK || status == TAGS_PENDING);
    }
    for (size_t i = 0; i < COUNT(threads); i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(wrong[i], 0);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        ENCRYPTED_CASE(test_a_refused_open_says_why_and_does_not_even_recover),
        ENCRYPTED_CASE(test_a_memo_serves_only_the_passphrase_and_keyring_that_made_it),
        ENCRYPTED_CASE(test_nobody_can_take_a_plain_store_for_an_encrypted_one),
        ENCRYPTED_CASE(test_a_keyring_is_private_and_is_never_replaced),
        ENCRYPTED_CASE(test_an_abandoned_store_takes_its_keyring_with_it),
        ENCRYPTED_CASE(test_the_default_cost_is_high_and_a_hostile_one_is_refused),
        ENCRYPTED_CASE(test_losing_any_one_page_of_the_keyring_loses_no_key),
        ENCRYPTED_CASE(test_a_damaged_key_is_never_taken_for_an_erased_one),
        ENCRYPTED_CASE(test_an_outdated_keyring_reads_what_it_can_and_writes_nothing),
        ENCRYPTED_CASE(test_rekey_overwrites_all_that_the_old_passphrase_opened),
        ENCRYPTED_CASE(test_a_copy_that_is_open_during_a_rekey_is_told_so),
        ENCRYPTED_CASE(test_a_keyring_that_has_lost_its_name_takes_no_new_keys),
        ENCRYPTED_CASE(test_readers_go_on_while_keys_are_made_destroyed_and_wrapped_anew),
    };
    return RUN_CASES(cases, argc, argv);
}
