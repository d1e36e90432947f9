/*
 * Each piece of work is run once for every system call and allocation that it makes, with that one
 * failing or with the process killed there. Nothing may leak, no live key may be lost, and the
 * work must be possible afterwards.
 */
#include "fixture.h"
#include "inject.h"

#include <signal.h>
#include <sys/wait.h>

#define NEW_PATH "new.tags"
#define NEW_KEYRING NEW_PATH ".keys"

static file_image store_before;
static file_image keyring_before;

static bool open_as(const char *path, bool create)
{
    tags_options options = options_for(DURABLE);
    options.create = create;
    return tags_open(path, &options, &store) == TAGS_OK;
}

static bool close_quietly(void)
{
    tags_status status = tags_close(store);
    store = NULL;
    return status == TAGS_OK;
}

/* Returns whether the work got as far as its nth call. */
static bool attempt(bool (*work)(void), enum fault fault, long nth, bool *worked)
{
    *worked = false;
    if (fault == KILL) {
        int status = 0;
        pid_t child = fork_child();
        if (child == 0) {
            inject_start(KILL, nth);
            _exit(!work());
        }
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_true(status == 0 || WTERMSIG(status) == SIGKILL);
        return status != 0;
    }
    inject_start(fault, nth);
    *worked = work();
    struct injection injection = inject_stop();
    if (injection.leaked != 0) {
        fail_msg("%ld leaked after call %ld, to %s, failed", injection.leaked, nth, injection.call);
    }
    assert_true(*worked || injection.call != NULL);
    return injection.call != NULL;
}

static void try_every_call(bool (*work)(void), void (*verify)(bool worked))
{
    close_store();
    store_before = read_file(STORE_PATH);
    keyring_before = read_file(KEYRING_PATH);
    const enum fault faults[] = {FAIL_ONCE, KILL};
    for (size_t i = 0; i < COUNT(faults); i++) {
        long nth = 0;
        for (bool worked = false, reached = true; reached;) {
            passphrase = PASSPHRASE;
            write_file(STORE_PATH, store_before.data, store_before.size);
            write_file(KEYRING_PATH, keyring_before.data, keyring_before.size);
            unlink(NEW_PATH);
            unlink(NEW_KEYRING);
            reached = attempt(work, faults[i], ++nth, &worked);
            verify(worked);
            close_store();
        }
        assert_true(nth > 20);
    }
    free(store_before.data);
    free(keyring_before.data);
}

static bool create(void)
{
    return open_as(NEW_PATH, true) && close_quietly();
}

static void verify_creation(bool worked)
{
    assert_true(open_as(NEW_PATH, !worked));
}

TEST(test_a_creation_that_was_cut_short_is_not_in_the_way_of_the_next)
{
    try_every_call(create, verify_creation);
}

static bool replace_alice(void)
{
    tags_group *group = NULL;
    tags_id alice;
    tags_id carol;
    if (!open_as(STORE_PATH, false)) {
        return false;
    }
    bool edited = tags_begin(store, &group) == TAGS_OK &&
                  tags_get_dest(group, root, named("alice"), &alice) == TAGS_OK &&
                  tags_create_snode(group, TAGS_DEFAULT_MODE, &carol) == TAGS_OK &&
                  tags_put_leaf(group, carol, numbered(0), 0, text("carol"), NULL) == TAGS_OK &&
                  tags_move_edge(group, root, named("alice"), carol) == TAGS_OK &&
                  tags_drop_snode(group, alice) == TAGS_OK;
    if (!edited) {
        tags_abort(group);
    }
    edited = edited && tags_commit(group) == TAGS_OK;
    return close_quietly() && edited;
}

/* Alice is in both the store and its old copy, or in neither. */
static void verify_erasure(bool worked)
{
    if (worked) {
        OK(switch_to(COPY_PATH, KEYRING_PATH, READ_ONLY));
        assert_erased(store, "alice");
    }
    reopen(DURABLE);
    assert_false(current_stats().has_erased);
    tags_group *group = begin_read();
    tags_id subject = follow(group, root, named("alice")).dest;
    bool replaced = follow(group, subject, numbered(0)).bytes.size == strlen("carol");
    tags_abort(group);
    assert_true(replaced || !worked);
    OK(switch_to(COPY_PATH, KEYRING_PATH, READ_ONLY));
    (replaced ? assert_erased : assert_subject)(store, "alice");
}

TEST(test_a_key_goes_exactly_if_its_snode_does)
{
    add_subject("alice", TAGS_DEFAULT_MODE);
    OK(tags_backup(store, COPY_PATH, 0));
    try_every_call(replace_alice, verify_erasure);
}

static bool rekey(void)
{
    bool done = open_as(STORE_PATH, false) && tags_rekey(store, text("new")) == TAGS_OK;
    return close_quietly() && done;
}

static void verify_rekey(bool worked)
{
    if (worked || !open_as(STORE_PATH, false)) {
        passphrase = "new";
        reopen(DURABLE);
    }
    assert_subject(store, "alice");
}

TEST(test_after_any_rekey_one_of_the_passphrases_works)
{
    add_subject("alice", TAGS_DEFAULT_MODE);
    try_every_call(rekey, verify_rekey);
}

static bool encrypt_copy(void)
{
    passphrase = NULL;
    bool done = open_as(COPY_PATH, false) &&
                tags_backup_encrypted(store, NEW_PATH, 0, text(PASSPHRASE), NULL) == TAGS_OK;
    return close_quietly() && done;
}

static void verify_encryption(bool worked)
{
    if (!worked && access(NEW_PATH, F_OK) != 0) {
        assert_true(encrypt_copy());
    }
    passphrase = PASSPHRASE;
    OK(switch_to(NEW_PATH, NULL, DURABLE));
    assert_subject(store, "alice");
}

TEST(test_an_encrypted_copy_never_appears_without_its_keyring)
{
    close_store();
    passphrase = NULL;
    assert_true(open_as(COPY_PATH, true));
    name_root_and_type();
    add_subject("alice", TAGS_DEFAULT_MODE);
    try_every_call(encrypt_copy, verify_encryption);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        ENCRYPTED_CASE(test_a_creation_that_was_cut_short_is_not_in_the_way_of_the_next),
        ENCRYPTED_CASE(test_a_key_goes_exactly_if_its_snode_does),
        ENCRYPTED_CASE(test_after_any_rekey_one_of_the_passphrases_works),
        ENCRYPTED_CASE(test_an_encrypted_copy_never_appears_without_its_keyring),
    };
    return RUN_CASES(cases, argc, argv);
}
