/* An encrypted store and its keyring on a real ext4 that is full. */
#include "fixture.h"
#include "volume.h"

#define SUBJECTS 3000

static volume disk;
static tags_id subjects[SUBJECTS];

static int set_up_disk(void **state)
{
    int failed = set_up_encrypted(state);
    close_store();
    disk = volume_attach(16 * MIB);
    volume_mount_ext4(&disk, "disk");
    copy_file(STORE_PATH, "disk/" STORE_PATH);
    copy_file(KEYRING_PATH, "disk/" KEYRING_PATH);
    assert_int_equal(chdir("disk"), 0);
    return failed;
}

static int tear_down_disk(void **state)
{
    close_store();
    assert_int_equal(chdir(".."), 0);
    volume_unmount("disk");
    volume_detach(&disk);
    return tear_down(state);
}

TEST(test_keys_are_destroyed_and_rewrapped_without_room_and_made_again_with_it)
{
    reopen(DURABLE);
    add_subject("alice", TAGS_DEFAULT_MODE);
    tags_group *group = begin();
    for (size_t i = 0; i < SUBJECTS; i++) {
        subjects[i] = new_snode(group, TAGS_DEFAULT_MODE);
    }
    OK(tags_commit(group));
    OK(tags_backup(store, "../" COPY_PATH, 0));
    volume_add_ballast(0);

    tags_status status = TAGS_OK;
    group = begin();
    for (tags_id snode; status == TAGS_OK;) { /* deleting each keeps the store's needs small */
        status = tags_create_snode(group, TAGS_WRITE, &snode);
        status = status != TAGS_OK ? status : tags_delete_snode(group, snode);
    }
    EXPECT(TAGS_FULL, status);
    assert_said(KEYRING_PATH);
    tags_abort(group);

    group = begin();
    for (size_t i = 0; i < SUBJECTS; i++) {
        OK(tags_delete_snode(group, subjects[i]));
    }
    OK(tags_commit(group));
    drop_subject("alice");
    OK(tags_sync(store));
    OK(tags_rekey(store, text(PASSPHRASE)));
    assert_int_equal(unlink("ballast"), 0);
    add_subject("bob", TAGS_DEFAULT_MODE);
    reopen(READ_ONLY);
    assert_subject(store, "bob");
    OK(switch_to("../" COPY_PATH, KEYRING_PATH, READ_ONLY));
    assert_erased(store, "alice");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        cmocka_unit_test_setup_teardown(
            test_keys_are_destroyed_and_rewrapped_without_room_and_made_again_with_it, set_up_disk,
            tear_down_disk),
    };
    volumes_require();
    return RUN_CASES(cases, argc, argv);
}
