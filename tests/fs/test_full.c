/* A full disk, played by a wrapper that the linker puts around posix_fallocate. */
#include "fixture.h"

#include <stdatomic.h>
#include <sys/stat.h>

static atomic_bool disk_full;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
int __real_posix_fallocate(int fd, off_t offset, off_t size);
int __wrap_posix_fallocate(int fd, off_t offset, off_t size);
/* NOLINTEND(bugprone-reserved-identifier) */

int __wrap_posix_fallocate(int fd, off_t offset, off_t size)
{
    struct stat file;
    bool grows = fstat(fd, &file) != 0 || offset + size > file.st_size;
    return disk_full && grows ? ENOSPC : __real_posix_fallocate(fd, offset, size);
}

/* With blocks, and then with empty files, until there is no room for either. */
static void fill_the_disk(void)
{
    struct fs_file file;
    char name[32];
    fs_id filler = make(top, "filler", S_IFREG);
    int error = 0;
    disk_full = true;
    for (uint64_t at = 0; error == 0; at += FS_BLOCK_BYTES) {
        error = fs_write(fs, filler, at, noise(at, FS_BLOCK_BYTES));
    }
    FAILS(ENOSPC, error);
    error = 0;
    for (unsigned i = 0; error == 0; i++) {
        snprintf(name, sizeof name, "filler%u", i);
        error = fs_make(fs, name_in(top, name), &(struct fs_new_file){.mode = S_IFREG}, &file);
    }
    FAILS(ENOSPC, error);
}

static void assert_there_is_room(void)
{
    assert_bytes(read_at(make_file("new", noise(1, 100 * KIB)), 0, MIB), noise(1, 100 * KIB));
    disk_full = false;
}

/* Freeing these in one group would need a record several times the journal's reserve. */
static fs_id make_huge_file(void)
{
    fs_id id = make(top, "huge", S_IFREG);
    char word[201] = "";
    memset(word, 'w', sizeof word - 1);
    scatter(id, word, 20000, 64 * FS_BLOCK_BYTES);
    return id;
}

TEST(test_a_huge_file_is_deleted_on_a_full_disk)
{
    make_huge_file();
    fill_the_disk();
    delete_file("huge");
    assert_there_is_room();
}

TEST(test_a_huge_file_is_truncated_on_a_full_disk)
{
    fs_id id = make_huge_file();
    fill_the_disk();
    resize(id, 1);
    assert_there_is_room();
}

TEST(test_allocated_blocks_can_be_written_on_a_full_disk)
{
    fs_id id = make(top, "file", S_IFREG);
    WORKS(fs_allocate(fs, id, 0, MIB));
    fill_the_disk();
    for (uint64_t round = 0; round < 2; round++) {
        WORKS(fs_write(fs, id, 0, noise(round, MIB)));
        assert_bytes(read_at(id, 0, MIB), noise(round, MIB));
    }
    FAILS(ENOSPC, fs_write(fs, id, MIB, noise(1, MIB)));
    assert_int_equal(stat_of(id).st_size, MIB);
    fs_id orphan = 0;
    WORKS(fs_rename(fs, name_in(top, "file"), name_in(top, "renamed"), FS_REPLACE, &orphan));
    WORKS(fs_set_secure(fs, id, true));
    remount((struct fs_options){0});
    delete_file("renamed");
    assert_there_is_room();
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        FS_CASE(test_a_huge_file_is_deleted_on_a_full_disk),
        FS_CASE(test_a_huge_file_is_truncated_on_a_full_disk),
        FS_CASE(test_allocated_blocks_can_be_written_on_a_full_disk),
    };
    return RUN_CASES(cases, argc, argv);
}
