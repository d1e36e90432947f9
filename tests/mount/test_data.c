/* The bytes of files: writes, holes, fallocate, mmap, and the space that they take. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fixture.h"

static int open_file(void)
{
    return ok(open("file", O_RDWR | O_CREAT, 0644));
}

static int reopen_cold(void)
{
    remount();
    return open_file();
}

static int filled_file(off_t size)
{
    int file = open_file();
    fill(file, 0, size, 'a');
    return file;
}

static off_t allocated(int file)
{
    return stat_of_open(file).st_blocks * 512;
}

static off_t used_space(void)
{
    struct statvfs space;
    ok(statvfs(".", &space));
    assert_true(space.f_bavail <= space.f_bfree && space.f_bfree <= space.f_blocks);
    return (off_t)((space.f_blocks - space.f_bfree) * space.f_frsize);
}

PROMISE(test_every_way_to_shorten_a_file_lasts)
{
    const char *names[] = {"rewritten", "emptied", "by-name", "by-descriptor"};
    for (int i = 0; i < 4; i++) {
        put(names[i], "abc");
    }
    remount();
    put("rewritten", "x");
    ok(open("emptied", O_WRONLY | O_TRUNC));
    ok(truncate("by-name", 1));
    ok(ftruncate(ok(open("by-descriptor", O_WRONLY)), 2));
    remount();
    assert_holds("rewritten", "x");
    assert_holds("emptied", "");
    assert_holds("by-name", "a");
    assert_holds("by-descriptor", "ab");
}

PROMISE(test_a_write_only_file_takes_appends_and_partial_pages)
{
    put("log", "one");
    put("patched", "abcdef");
    ok(chmod("patched", 0222));
    remount();
    int first = ok(open("log", O_WRONLY | O_APPEND));
    int second = ok(open("log", O_WRONLY | O_APPEND));
    ok(write(first, "-two", 4));
    ok(write(second, "-three", 6));
    ok(write(first, "-four", 5));
    become(ALICE);
    fill(ok(open("patched", O_WRONLY)), 2, 2, 'X');
    remount();
    assert_holds("log", "one-two-three-four");
    assert_holds("patched", "abXXef");
}

PROMISE(test_what_was_cut_off_comes_back_as_zeroes)
{
    const off_t sizes[] = {MIB - 1, 128 * KIB + 1, 32 * KIB, 4097, 100, 0};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        int file = filled_file(MIB);
        ok(ftruncate(file, sizes[i]));
        fill(file, MIB, 1, 'z');
        file = reopen_cold();
        assert_filled(file, 0, sizes[i], 'a');
        assert_filled(file, sizes[i], MIB - sizes[i], 0);
    }
}

PROMISE(test_seek_finds_holes_and_data)
{
    int file = filled_file(MIB);
    fill(file, 8 * MIB, MIB, 'b');
    ok(ftruncate(file, 16 * MIB));
    for (int round = 0; round < 2; round++) {
        assert_int_equal(lseek(file, 5, SEEK_DATA), 5);
        assert_int_equal(lseek(file, 5, SEEK_HOLE), MIB);
        assert_int_equal(lseek(file, 2 * MIB + 5, SEEK_HOLE), 2 * MIB + 5);
        assert_int_equal(lseek(file, MIB, SEEK_DATA), 8 * MIB);
        assert_int_equal(lseek(file, 8 * MIB, SEEK_HOLE), 9 * MIB);
        assert_fails(ENXIO, lseek(file, 9 * MIB, SEEK_DATA));
        assert_fails(ENXIO, lseek(file, 16 * MIB, SEEK_HOLE));
        file = reopen_cold();
    }
    assert_filled(file, MIB, 7 * MIB, 0);
    assert_in_range(allocated(file), 2 * MIB, 3 * MIB);
    ok(ftruncate(file, 77));
    assert_int_equal(lseek(file, 0, SEEK_HOLE), 77);
}

PROMISE(test_a_sparse_file_of_100_gib_takes_no_space)
{
    int file = filled_file(1);
    fill(file, 4 * GIB - 1, 2, 'm');
    fill(file, 100 * GIB - MIB, MIB, 'z');
    file = reopen_cold();
    assert_int_equal(stat_of_open(file).st_size, 100 * GIB);
    assert_in_range(allocated(file), MIB, 2 * MIB);
    assert_filled(file, 4 * GIB - 1, 2, 'm');
    assert_filled(file, 50 * GIB, MIB, 0);
    assert_int_equal(lseek(file, 5 * GIB, SEEK_DATA), 100 * GIB - MIB);
    ok(fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 1, 99 * GIB));
    assert_filled(file, 4 * GIB - 1, 2, 0);
    assert_filled(file, 100 * GIB - MIB, MIB, 'z');
    ok(ftruncate(file, 1));
    assert_reads(file, "a");
}

PROMISE(test_the_farthest_offsets_work_or_are_too_big)
{
    int file = filled_file(1);
    for (int bits = 40; bits <= 63; bits++) {
        off_t offset = (off_t)((UINT64_C(1) << bits) - (bits == 63 ? 8192 : 0));
        if (pwrite(file, "z", 1, offset) < 0) {
            assert_int_equal(errno, EFBIG);
            continue;
        }
        ok(fsync(file));
        assert_int_equal(posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED), 0);
        assert_filled(file, offset, 1, 'z');
    }
    assert_filled(reopen_cold(), 0, 1, 'a');
}

PROMISE(test_fallocate_extends_with_zeroes_and_keeps_data)
{
    int file = filled_file(100);
    ok(fallocate(file, 0, 50, 4 * MIB - 50));
    ok(fallocate(file, 0, 0, 10));
    file = reopen_cold();
    assert_int_equal(stat_of_open(file).st_size, 4 * MIB);
    assert_true(allocated(file) >= 4 * MIB);
    assert_filled(file, 0, 100, 'a');
    assert_filled(file, 100, 4 * MIB - 100, 0);
}

PROMISE(test_space_past_the_end_is_reserved_or_refused)
{
    int file = filled_file(3);
    bool done = fallocate(file, FALLOC_FL_KEEP_SIZE, 0, 4 * MIB) == 0;
    assert_true(done || errno == EOPNOTSUPP);
    file = reopen_cold();
    assert_reads(file, "aaa");
    assert_int_equal(allocated(file) >= 4 * MIB, done);
    ok(ftruncate(file, 0));
    assert_int_equal(allocated(reopen_cold()), 0);
}

PROMISE(test_a_punched_hole_is_zero_and_gives_space_back)
{
    int file = filled_file(4 * MIB);
    ok(fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, MIB - 7, 2 * MIB + 14));
    ok(fallocate(file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 4 * MIB - 3, MIB));
    file = reopen_cold();
    assert_int_equal(stat_of_open(file).st_size, 4 * MIB);
    assert_in_range(allocated(file), 2 * MIB - 64, 2 * MIB + 256 * KIB);
    assert_in_range(lseek(file, 0, SEEK_HOLE), MIB - 7, MIB);
    assert_filled(file, 0, MIB - 7, 'a');
    assert_filled(file, MIB - 7, 2 * MIB + 14, 0);
    assert_filled(file, 3 * MIB + 7, MIB - 10, 'a');
    assert_filled(file, 4 * MIB - 3, 3, 0);
}

PROMISE(test_the_other_fallocate_modes_are_done_or_refused)
{
    const struct {
        int mode;
        off_t size;
        char second_mib;
    } modes[] = {
        {FALLOC_FL_ZERO_RANGE, 3 * MIB, 0},
        {FALLOC_FL_ZERO_RANGE | FALLOC_FL_KEEP_SIZE, 3 * MIB, 0},
        {FALLOC_FL_COLLAPSE_RANGE, 2 * MIB, 'c'},
        {FALLOC_FL_INSERT_RANGE, 4 * MIB, 0},
    };
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++) {
        int file = filled_file(2 * MIB);
        ok(ftruncate(file, 2 * MIB));
        fill(file, 2 * MIB, MIB, 'c');
        bool done = fallocate(file, modes[i].mode, MIB, MIB) == 0;
        assert_true(done || errno == EOPNOTSUPP);
        file = reopen_cold();
        assert_int_equal(stat_of_open(file).st_size, done ? modes[i].size : 3 * MIB);
        assert_filled(file, 0, MIB, 'a');
        assert_filled(file, MIB, MIB, (char)(done ? modes[i].second_mib : 'a'));
    }
}

static char *map(int file, off_t size, int sharing)
{
    char *bytes = mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, sharing, file, 0);
    assert_ptr_not_equal(bytes, MAP_FAILED);
    return bytes;
}

PROMISE(test_a_shared_mapping_agrees_with_reads_and_writes)
{
    int file = filled_file(MIB + 10);
    char *bytes = map(file, MIB + 4 * KIB, MAP_SHARED);
    char *private = map(file, MIB, MAP_PRIVATE);
    private[0] = 'p';
    fill(file, 5, 1, 'w');
    assert_int_equal(bytes[5], 'w');
    ok(close(file));
    /* After the close, with no msync, and past the end of the file. */
    memset(bytes + 10, 'm', MIB + 100);
    ok(munmap(bytes, MIB + 4 * KIB));
    ok(munmap(private, MIB));

    file = reopen_cold();
    assert_int_equal(stat_of_open(file).st_size, MIB + 10);
    assert_filled(file, 0, 5, 'a');
    assert_filled(file, 10, MIB, 'm');
    ok(ftruncate(file, 2 * MIB));
    assert_filled(file, MIB + 10, MIB - 10, 0);
}

PROMISE(test_stores_through_a_mapping_never_undo_a_write_beside_them)
{
    int writer = ok(open("file", O_WRONLY | O_CREAT | O_EXCL, 0666));
    int other = ok(open("file", O_RDWR));
    fill(writer, 0, 4 * KIB, 0);
    volatile char *page = mmap(NULL, 4 * KIB, PROT_READ | PROT_WRITE, MAP_SHARED, other, 0);
    assert_true(page != MAP_FAILED);
    pid_t child = ok(fork());
    if (child == 0) {
        for (; page[200] == 0; usleep(20)) {
            page[100] ^= 1;
        }
        _exit(0);
    }
    int lost = 0;
    for (int round = 1, found = 0; round <= 10000; round++) {
        ok(pwrite(writer, &round, sizeof round, 0));
        ok(pread(other, &found, sizeof found, 0));
        lost += found != round;
    }
    page[200] = 1;
    ok(waitpid(child, NULL, 0));
    ok(munmap((void *)page, 4 * KIB));
    ok(close(other));
    ok(close(writer));
    assert_int_equal(lost, 0);
}

PROMISE(test_a_mapping_outlives_the_name_and_the_descriptor)
{
    filled_file(MIB);
    int file = reopen_cold();
    char *bytes = map(file, MIB, MAP_SHARED);
    ok(close(file));
    ok(unlink("file"));
    fill(open_file(), 0, MIB, 'b');
    assert_int_equal(bytes[MIB - 1], 'a');
    bytes[0] = 'm';
    ok(msync(bytes, MIB, MS_SYNC));
    ok(munmap(bytes, MIB));
    assert_filled(reopen_cold(), 0, MIB, 'b');
}

PROMISE(test_every_way_to_sync_survives_a_killed_daemon)
{
    int file = filled_file(MIB);
    ok(fsync(file));
    char *bytes = map(file, MIB, MAP_SHARED);
    bytes[0] = 'm';
    ok(msync(bytes, MIB, MS_SYNC));
    ok(munmap(bytes, MIB));
    fill(file, MIB, 10, 'd');
    ok(fdatasync(file));
    fill(ok(open("synchronous", O_WRONLY | O_CREAT | O_SYNC, 0644)), 0, 3, 's');
    ok(mkdir("folder", 0755));
    ok(fsync(ok(open(".", O_RDONLY))));
    crash_and_remount();
    file = open_file();
    assert_filled(file, 0, 1, 'm');
    assert_filled(file, 1, MIB - 1, 'a');
    assert_filled(file, MIB, 10, 'd');
    assert_holds("synchronous", "sss");
    assert_true(S_ISDIR(stat_of("folder").st_mode));
}

PROMISE(test_a_crash_never_empties_a_file_that_was_renamed_over)
{
    put("file", "old");
    remount();
    int draft = ok(open("draft", O_WRONLY | O_CREAT, 0644));
    fill(draft, 0, 3, 'n');
    ok(close(draft));
    ok(rename("draft", "file"));
    ok(fsync(ok(open(".", O_RDONLY))));
    crash_and_remount();
    assert_holds("file", "nnn");
}

PROMISE(test_du_and_df_follow_the_data)
{
    off_t empty = used_space();
    int file = filled_file(10 * MIB);
    ok(fsync(file));
    assert_in_range(allocated(file), 10 * MIB, 11 * MIB);
    assert_in_range(used_space() - empty, 10 * MIB, 14 * MIB);
    for (int round = 0; round < 3; round++) {
        ok(fsync(filled_file(10 * MIB)));
    }
    assert_in_range(allocated(reopen_cold()), 10 * MIB, 11 * MIB);
    assert_in_range(used_space() - empty, 10 * MIB, 14 * MIB);
    ok(unlink("file"));
    remount();
    assert_true(used_space() - empty < 2 * MIB);
}

PROMISE(test_a_crash_frees_files_that_were_open_but_unlinked)
{
    off_t empty = used_space();
    int file = filled_file(10 * MIB);
    ok(unlink("file"));
    ok(fsync(file));
    assert_true(used_space() - empty >= 10 * MIB);
    crash_and_remount();
    remount();
    assert_true(used_space() - empty < 2 * MIB);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        mounted_test(test_every_way_to_shorten_a_file_lasts),
        mounted_test(test_a_write_only_file_takes_appends_and_partial_pages),
        mounted_test(test_what_was_cut_off_comes_back_as_zeroes),
        mounted_test(test_seek_finds_holes_and_data),
        mounted_test(test_a_sparse_file_of_100_gib_takes_no_space),
        mounted_test(test_the_farthest_offsets_work_or_are_too_big),
        mounted_test(test_fallocate_extends_with_zeroes_and_keeps_data),
        mounted_test(test_space_past_the_end_is_reserved_or_refused),
        mounted_test(test_a_punched_hole_is_zero_and_gives_space_back),
        mounted_test(test_the_other_fallocate_modes_are_done_or_refused),
        mounted_test(test_a_shared_mapping_agrees_with_reads_and_writes),
        mounted_test(test_stores_through_a_mapping_never_undo_a_write_beside_them),
        mounted_test(test_a_mapping_outlives_the_name_and_the_descriptor),
        mounted_test(test_every_way_to_sync_survives_a_killed_daemon),
        mounted_test(test_a_crash_never_empties_a_file_that_was_renamed_over),
        mounted_test(test_du_and_df_follow_the_data),
        mounted_test(test_a_crash_frees_files_that_were_open_but_unlinked),
    };
    return run_mounted_tests(tests, argc, argv);
}
