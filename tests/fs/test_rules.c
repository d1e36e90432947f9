/* The rules that the random tests do not reach. */
#include "model/blocks.h"
#include "model/file.h"

#include "fixture.h"

#include <sys/xattr.h>

#define GIB ((uint64_t)1 << 30)

TEST(test_bad_names_and_types_are_refused)
{
    struct fs_file file;
    struct fs_new_file regular = {.mode = S_IFREG};
    char name[FS_MAX_NAME + 2] = "";
    memset(name, 'n', FS_MAX_NAME);
    fs_id id = make(top, name, S_IFREG);
    name[FS_MAX_NAME] = 'n';
    FAILS(ENAMETOOLONG, fs_make(fs, name_in(top, name), &regular, &file));
    FAILS(ENAMETOOLONG, fs_lookup(fs, name_in(top, name), &file));
    const char *const bad[] = {"", ".", "..", "a/b"};
    for (size_t i = 0; i < COUNT(bad); i++) {
        FAILS(EINVAL, fs_make(fs, name_in(top, bad[i]), &regular, &file));
    }
    FAILS(EINVAL, fs_make(fs, name_in(top, "typeless"), &(struct fs_new_file){0}, &file));
    FAILS(ENOTDIR, fs_make(fs, name_in(id, "child"), &regular, &file));
    FAILS(EISDIR, fs_write(fs, top, 0, text("data")));
    FAILS(EFBIG, fs_write(fs, id, FS_MAX_FILE_SIZE - 3, text("data")));
    assert_int_equal(stat_of(top).st_size, 1);
}

TEST(test_a_link_keeps_a_target_of_any_allowed_length)
{
    struct fs_file file;
    char target[FS_MAX_TARGET + 2] = "";
    char found[FS_MAX_TARGET + 1];
    struct fs_new_file link = {.mode = S_IFLNK, .target = target};
    FAILS(ENOENT, fs_make(fs, name_in(top, "link"), &link, &file));
    memset(target, 't', FS_MAX_TARGET + 1);
    FAILS(ENAMETOOLONG, fs_make(fs, name_in(top, "link"), &link, &file));
    target[FS_MAX_TARGET] = '\0';
    WORKS(fs_make(fs, name_in(top, "link"), &link, &file));
    WORKS(fs_read_link(fs, file.id, found));
    assert_string_equal(found, target);
    FAILS(EINVAL, fs_read_link(fs, top, found));
}

TEST(test_a_set_group_id_directory_passes_on_its_group)
{
    struct fs_file file;
    WORKS(fs_change(fs, top, FS_SET_MODE | FS_SET_GID,
                    &(struct stat){.st_mode = S_ISGID, .st_gid = 77}, &file));
    struct stat directory = stat_of(make(top, "directory", S_IFDIR));
    struct stat regular = stat_of(make(top, "file", S_IFREG));
    assert_true(directory.st_gid == 77 && directory.st_mode == (S_IFDIR | S_ISGID));
    assert_true(regular.st_gid == 77 && regular.st_mode == S_IFREG);
}

TEST(test_times_keep_their_nanoseconds_and_a_write_moves_mtime)
{
    struct fs_file file;
    struct stat times = {.st_atim = {-5, 1}, .st_mtim = {INT64_C(1) << 40, 999999999}};
    fs_id id = make(top, "file", S_IFREG);
    WORKS(fs_change(fs, id, FS_SET_ATIME | FS_SET_MTIME, &times, &file));
    assert_memory_equal(&file.stat.st_mtim, &times.st_mtim, sizeof times.st_mtim);
    WORKS(fs_write(fs, id, 0, text("data")));
    struct stat after = stat_of(id);
    assert_memory_equal(&after.st_atim, &times.st_atim, sizeof times.st_atim);
    assert_memory_equal(&after.st_mtim, &after.st_ctim, sizeof after.st_ctim);
}

TEST(test_an_unlinked_file_works_until_it_is_reclaimed)
{
    struct fs_file file;
    fs_id id = make_file("file", text("old"));
    fs_id orphan = 0;
    WORKS(fs_reclaim(fs, id)); /* it has a name, so this must leave it */
    WORKS(fs_unlink(fs, name_in(top, "file"), &orphan));
    WORKS(fs_write(fs, id, 3, text(" and new")));
    assert_bytes(read_at(id, 0, 100), text("old and new"));
    FAILS(ENOENT, fs_link(fs, id, name_in(top, "again"), &file));
    remount((struct fs_options){0});
    WORKS(fs_tidy(fs));
    assert_int_equal(fs_number(make(top, "next", S_IFREG)), fs_number(id));
    FAILS(ESTALE, fs_stat(fs, id, &file));
}

TEST(test_a_removed_directory_takes_no_entries_and_outlives_its_parent)
{
    struct fs_file file;
    fs_id outer = make(top, "outer", S_IFDIR);
    fs_id inner = make(outer, "inner", S_IFDIR);
    WORKS(fs_rmdir(fs, name_in(outer, "inner"), &inner));
    WORKS(fs_rmdir(fs, name_in(top, "outer"), &outer));
    WORKS(fs_reclaim(fs, outer));
    FAILS(ENOENT, fs_make(fs, name_in(inner, "a"), &(struct fs_new_file){.mode = S_IFREG}, &file));
    assert_int_equal(stat_of(inner).st_nlink, 0);
}

TEST(test_seeking_and_cutting_skip_holes_of_any_length)
{
    fs_id id = make(top, "sparse", S_IFREG);
    const uint64_t stride = 100 * GIB * 1024 * 64;
    scatter(id, "word", 1000, stride);
    assert_int_equal(stat_of(id).st_blocks, 8);
    assert_int_equal(seek(id, stride, SEEK_HOLE), stride + FS_BLOCK_BYTES);
    assert_int_equal(seek(id, stride + FS_BLOCK_BYTES, SEEK_DATA), 2 * stride);
    WORKS(fs_punch(fs, id, 2, 998 * stride));
    assert_bytes(read_at(id, 0, 4), (tags_bytes){"wo\0", 4});
    assert_int_equal(seek(id, FS_BLOCK_BYTES, SEEK_DATA), 998 * stride);
    resize(id, stride);
    assert_int_equal(seek(id, FS_BLOCK_BYTES, SEEK_DATA), -1);
}

/* As a crash would leave it: punched, with only the first group of blocks freed. */
static fs_id half_punched_file(void)
{
    struct inode inode;
    fs_id id = make(top, "file", S_IFREG);
    scatter(id, "word", 3 * BLOCKS_PER_CUT, FS_BLOCK_BYTES);
    struct txn txn = txn_for(fs, TXN_FREE);
    while (txn_next(&txn)) {
        WORKS(file_edit(&txn, id, &inode));
        WORKS(
            blocks_clear(&txn, &inode, FS_BLOCK_BYTES, (3 * BLOCKS_PER_CUT - 1) * FS_BLOCK_BYTES));
        assert_true(inode_has_cut(&inode));
        WORKS(inode_save(&txn, &inode));
    }
    return id;
}

TEST(test_an_unfinished_cut_reads_as_a_hole_until_it_is_tidied)
{
    fs_id id = half_punched_file();
    const uint64_t inside = 2 * BLOCKS_PER_CUT * FS_BLOCK_BYTES;
    remount((struct fs_options){.read_only = true});
    OK(fs_check(store, print_finding, NULL));
    assert_bytes(read_at(id, inside, 2), (tags_bytes){"\0", 2});
    assert_int_equal(seek(id, inside, SEEK_HOLE), inside);
    assert_int_equal(seek(id, inside, SEEK_DATA), (3 * BLOCKS_PER_CUT - 1) * FS_BLOCK_BYTES);
    FAILS(EROFS, fs_write(fs, id, 0, text("data")));
    remount((struct fs_options){0});
    WORKS(fs_tidy(fs));
    assert_int_equal(stat_of(id).st_blocks, 1);
}

TEST(test_a_write_into_an_unfinished_cut_survives_it)
{
    fs_id id = half_punched_file();
    const uint64_t inside = 2 * BLOCKS_PER_CUT * FS_BLOCK_BYTES;
    WORKS(fs_write(fs, id, inside + 1, text("x")));
    WORKS(fs_tidy(fs));
    assert_bytes(read_at(id, inside, 3), (tags_bytes){"\0x", 3});
}

struct pass {
    uint64_t position;
    size_t room;
    uint8_t seen[500];
};

static bool take_some(void *context, const struct fs_entry *entry)
{
    struct pass *pass = context;
    if (pass->room == 0) {
        return false;
    }
    pass->room--;
    pass->position = entry->next;
    if (entry->name[0] == 'k') {
        pass->seen[strtoul(entry->name + 1, NULL, 10)]++;
    }
    return true;
}

TEST(test_a_listing_returns_each_lasting_entry_once_while_the_directory_grows)
{
    struct pass pass = {0};
    char name[32];
    for (size_t i = 0; i < sizeof pass.seen; i++) {
        snprintf(name, sizeof name, "k%zu", i);
        make(top, name, S_IFREG);
    }
    for (size_t added = 0; pass.room == 0;) {
        pass.room = 25;
        WORKS(fs_list(fs, top, pass.position, take_some, &pass));
        for (int i = 0; i < 50; i++) {
            snprintf(name, sizeof name, "new%zu", added++);
            make(top, name, S_IFREG);
        }
    }
    for (size_t i = 0; i < sizeof pass.seen; i++) {
        assert_int_equal(pass.seen[i], 1);
    }
}

TEST(test_attributes_obey_their_flags_and_limits)
{
    char buffer[64];
    size_t size = 0;
    FAILS(ENODATA, fs_set_xattr(fs, top, "user.a", text("one"), XATTR_REPLACE));
    WORKS(fs_set_xattr(fs, top, "user.a", text("one"), XATTR_CREATE));
    FAILS(EEXIST, fs_set_xattr(fs, top, "user.a", text("two"), XATTR_CREATE));
    FAILS(ERANGE, fs_get_xattr(fs, top, "user.a", buffer, 2, &size));
    WORKS(fs_get_xattr(fs, top, "user.a", buffer, 3, &size));
    assert_bytes((tags_bytes){buffer, size}, text("one"));
    WORKS(fs_set_xattr(fs, top, "trusted.b", (tags_bytes){0}, 0));
    WORKS(fs_get_xattr(fs, top, "trusted.b", NULL, 0, &size));
    assert_int_equal(size, 0);
    WORKS(fs_list_xattrs(fs, top, false, buffer, sizeof buffer, &size));
    assert_bytes((tags_bytes){buffer, size}, (tags_bytes){"user.a", 7});
    WORKS(fs_remove_xattr(fs, top, "user.a"));
    FAILS(ENODATA, fs_remove_xattr(fs, top, "user.a"));
    FAILS(EOPNOTSUPP, fs_set_xattr(fs, top, "system.posix_acl_access", text("acl"), 0));
    FAILS(E2BIG, fs_set_xattr(fs, top, "user.a", noise(1, FS_MAX_XATTR_VALUE + 1), 0));
    int error = 0;
    for (size = 0; error == 0; size++) {
        snprintf(buffer, sizeof buffer, "user.%058zu", size);
        error = fs_set_xattr(fs, top, buffer, text("value"), 0);
    }
    FAILS(ENOSPC, error);
    assert_int_equal(size, FS_MAX_XATTR_NAMES / sizeof buffer);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        FS_CASE(test_bad_names_and_types_are_refused),
        FS_CASE(test_a_link_keeps_a_target_of_any_allowed_length),
        FS_CASE(test_a_set_group_id_directory_passes_on_its_group),
        FS_CASE(test_times_keep_their_nanoseconds_and_a_write_moves_mtime),
        FS_CASE(test_an_unlinked_file_works_until_it_is_reclaimed),
        FS_CASE(test_a_removed_directory_takes_no_entries_and_outlives_its_parent),
        FS_CASE(test_seeking_and_cutting_skip_holes_of_any_length),
        FS_CASE(test_an_unfinished_cut_reads_as_a_hole_until_it_is_tidied),
        FS_CASE(test_a_write_into_an_unfinished_cut_survives_it),
        FS_CASE(test_a_listing_returns_each_lasting_entry_once_while_the_directory_grows),
        FS_CASE(test_attributes_obey_their_flags_and_limits),
    };
    return RUN_CASES(cases, argc, argv);
}
