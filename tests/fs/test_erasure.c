/* The secure bit, by searching the raw store. Each search first finds the bytes while they live. */
#include "fixture.h"

#define WORD "confidential"
#define LARGE (5 * FS_BLOCK_BYTES + 100)

static void assert_erased(const char *word)
{
    WORKS(fs_sync(fs));
    assert_false(file_contains(word));
}

static void assert_present(const char *word)
{
    WORKS(fs_sync(fs));
    assert_true(file_contains(word));
}

static fs_id make_secure_file(const char *name, size_t size)
{
    fs_id id = make(top, name, S_IFREG);
    WORKS(fs_set_secure(fs, id, true));
    WORKS(fs_write(fs, id, 0, repeated(WORD, size)));
    assert_present(WORD);
    return id;
}

TEST(test_each_way_to_destroy_data_erases_it)
{
    static const size_t sizes[] = {100, 10000, LARGE, 9 * MIB};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        WORKS(fs_write(fs, make_secure_file("file", sizes[i]), 0, noise(1, sizes[i])));
        assert_erased(WORD);
        delete_file("file");
        resize(make_secure_file("file", sizes[i]), 3);
        assert_erased(WORD);
        delete_file("file");
        WORKS(fs_punch(fs, make_secure_file("file", sizes[i]), 3, sizes[i] - 6));
        assert_erased(WORD);
        delete_file("file");
        make_secure_file("file", sizes[i]);
        delete_file("file");
        assert_erased(WORD);
    }
}

TEST(test_setting_the_bit_erases_earlier_versions)
{
    fs_id id = make_file("file", repeated(WORD, LARGE));
    WORKS(fs_write(fs, id, 0, noise(1, LARGE)));
    assert_present(WORD); /* so without the bit, nothing would have erased it */
    WORKS(fs_set_secure(fs, id, true));
    assert_erased(WORD);
}

TEST(test_names_attributes_and_targets_are_erased)
{
    struct fs_file link;
    fs_id orphan = 0;
    WORKS(fs_set_secure(fs, top, true));
    WORKS(fs_make(fs, name_in(top, "first-name"),
                  &(struct fs_new_file){.mode = S_IFLNK, .target = "the-target"}, &link));
    WORKS(fs_set_xattr(fs, link.id, "user.the-attribute", repeated(WORD, 20000), 0));
    assert_present("first-name");
    WORKS(
        fs_rename(fs, name_in(top, "first-name"), name_in(top, "last-name"), FS_REPLACE, &orphan));
    assert_erased("first-name");
    const char *const words[] = {"last-name", "the-target", "the-attribute", WORD};
    for (size_t i = 0; i < COUNT(words); i++) {
        assert_present(words[i]);
    }
    delete_file("last-name");
    for (size_t i = 0; i < COUNT(words); i++) {
        assert_erased(words[i]);
    }
}

TEST(test_the_bit_is_inherited_and_stays_with_a_name)
{
    fs_id orphan = 0;
    fs_id directory = make(top, "directory", S_IFDIR);
    fs_id before = make(directory, "before", S_IFREG);
    WORKS(fs_set_secure(fs, directory, true));
    assert_true(is_secure(make(directory, "after", S_IFREG)));
    fs_id saved = make(top, "saved", S_IFREG);
    assert_false(is_secure(before) || is_secure(saved));
    WORKS(fs_rename(fs, name_in(top, "saved"), name_in(directory, "after"), FS_REPLACE, &orphan));
    assert_true(is_secure(saved));
    WORKS(fs_rename(fs, name_in(directory, "after"), name_in(directory, "before"), FS_EXCHANGE,
                    &orphan));
    assert_true(is_secure(saved) && is_secure(before));
}

TEST(test_an_open_file_is_erased_by_the_next_mount)
{
    fs_id orphan = 0;
    make_secure_file("file", LARGE);
    WORKS(fs_unlink(fs, name_in(top, "file"), &orphan));
    remount((struct fs_options){0});
    assert_present(WORD);
    WORKS(fs_tidy(fs));
    assert_erased(WORD);
}

TEST(test_the_secure_option_covers_what_was_there_before)
{
    fs_id id = make_file("kept", repeated(WORD, LARGE));
    make_file("deleted", repeated("long-gone", LARGE));
    delete_file("deleted");
    assert_present("long-gone");
    remount((struct fs_options){.secure = true});
    assert_erased("long-gone");
    FAILS(EPERM, fs_set_secure(fs, id, false));
    assert_present(WORD);
    resize(id, 0);
    assert_erased(WORD);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        FS_CASE(test_each_way_to_destroy_data_erases_it),
        FS_CASE(test_setting_the_bit_erases_earlier_versions),
        FS_CASE(test_names_attributes_and_targets_are_erased),
        FS_CASE(test_the_bit_is_inherited_and_stays_with_a_name),
        FS_CASE(test_an_open_file_is_erased_by_the_next_mount),
        FS_CASE(test_the_secure_option_covers_what_was_there_before),
    };
    return RUN_CASES(cases, argc, argv);
}
