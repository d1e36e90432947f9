/* An old copy of an encrypted file system, after files with the secure bit have been deleted. */
#include "fixture.h"

#define KEYRING_PATH STORE_PATH ".keys"

static int set_up_encrypted(void **state)
{
    passphrase = "secret";
    return fs_set_up(state);
}

static bool note_name(void *context, const struct fs_entry *entry)
{
    ++*(size_t *)context;
    note_finding(NULL, entry->name);
    return true;
}

/* Leaves the names in `findings`. */
static size_t count_entries(fs_id directory)
{
    size_t count = 0;
    findings[0] = '\0';
    WORKS(fs_list(fs, directory, 0, note_name, &count));
    return count - 2;
}

static void remove_name(fs_id directory, const char *name, bool is_directory)
{
    fs_id orphan = 0;
    WORKS((is_directory ? fs_rmdir : fs_unlink)(fs, name_in(directory, name), &orphan));
    WORKS(fs_reclaim(fs, orphan));
}

static fs_id saved;
static fs_id saved_file;

/* The store ends as the copy from before: diary, vault and what was in it are erased, but `saved`.
 */
static void go_back_after_erasing(struct fs_options options)
{
    fs_id replaced = 0;
    make_file("kept", text("kept"));
    make_file("merely deleted", text("still here"));
    WORKS(fs_set_secure(fs, make_file("diary", repeated("diary", 100 * KIB)), true));
    fs_id vault = make(top, "vault", S_IFDIR);
    WORKS(fs_set_secure(fs, vault, true));
    make(vault, "inner", S_IFDIR);
    saved_file = make(vault, "file", S_IFREG);
    saved = make(vault, "saved", S_IFDIR);
    WORKS(fs_rename(fs, name_in(vault, "file"), name_in(saved, "file"), FS_REPLACE, &replaced));
    WORKS(fs_write(fs, saved_file, 0, text("saved")));
    OK(tags_backup(store, "copy", 0));

    WORKS(fs_rename(fs, name_in(vault, "saved"), name_in(top, "saved"), FS_REPLACE, &replaced));
    remove_name(vault, "inner", true);
    remove_name(top, "vault", true);
    delete_file("diary");
    delete_file("merely deleted");
    WORKS(fs_sync(fs));
    assert_int_equal(rename("copy", STORE_PATH), 0);
    remount(options);
}

static void assert_the_erased_are_gone(void)
{
    assert_int_equal(find(top, "diary"), 0);
    assert_int_equal(find(top, "vault"), 0);
    assert_bytes(read_at(find(top, "kept"), 0, 100), text("kept"));
    assert_bytes(read_at(find(top, "merely deleted"), 0, 100), text("still here"));
}

TEST(test_a_read_only_copy_lists_only_what_is_left_and_is_sound)
{
    go_back_after_erasing((struct fs_options){.read_only = true});
    WORKS(fs_tidy(fs));
    assert_the_erased_are_gone();
    assert_int_equal(count_entries(top), 2);
}

TEST(test_a_writer_drops_the_erased_and_rehomes_what_was_beneath_them)
{
    go_back_after_erasing((struct fs_options){0});
    WORKS(fs_tidy(fs));
    assert_false(current_stats().has_erased);
    assert_the_erased_are_gone();
    assert_int_equal(count_entries(top), 3);
    assert_int_equal(count_entries(find(top, "lost+found")), 1);
    assert_int_equal(find(saved, "file"), saved_file);
    assert_bytes(read_at(saved_file, 0, 100), text("saved"));
    make_file("diary", text("a new one"));
}

TEST(test_a_copy_beside_its_original_syncs_without_destroying_keys)
{
    WORKS(fs_set_secure(fs, make_file("diary", text("diary")), true));
    OK(tags_backup(store, "copy", 0));
    tags_store *copy = NULL;
    struct fs *original = fs;
    tags_options options = options_for(RELAXED);
    options.keyring = KEYRING_PATH;
    OK(tags_open("copy", &options, &copy));
    WORKS(fs_attach(copy, (struct fs_options){0}, &fs));
    delete_file("diary");
    WORKS(fs_sync(fs));
    fs_detach(fs);
    OK(tags_close(copy));
    fs = original;
    remount((struct fs_options){0});
    assert_bytes(read_at(find(top, "diary"), 0, 100), text("diary"));
}

#define COPY_CASE(name) cmocka_unit_test_setup_teardown(name, set_up_encrypted, fs_tear_down)

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        COPY_CASE(test_a_read_only_copy_lists_only_what_is_left_and_is_sound),
        COPY_CASE(test_a_writer_drops_the_erased_and_rehomes_what_was_beneath_them),
        COPY_CASE(test_a_copy_beside_its_original_syncs_without_destroying_keys),
    };
    return RUN_CASES(cases, argc, argv);
}
