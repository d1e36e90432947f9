/* A full disk is an error, not an event: on a real ext4 of 48 MiB, mounted for each test. */
#include "keys.h"
#include "volume.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

#define DISK_SIZE (48 * MIB)

static volume disk;

static void make_the_store_sparse(void)
{
    file_image image = read_file(STORE_PATH);
    write_sparse_file(STORE_PATH, image.data, image.size);
    free(image.data);
}

static int set_up_disk(void **state)
{
    int failed = set_up(state);
    close_store();
    file_image image = read_file(STORE_PATH);
    disk = volume_attach(DISK_SIZE);
    volume_mount_ext4(&disk, "disk");
    assert_int_equal(chdir("disk"), 0);
    write_file(STORE_PATH, image.data, image.size);
    free(image.data);
    return failed;
}

static int tear_down_disk(void **state)
{
    assert_int_equal(chdir(".."), 0);
    volume_unmount("disk");
    volume_detach(&disk);
    return tear_down(state);
}

#define DISK_CASE(name) cmocka_unit_test_setup_teardown(name, set_up_disk, tear_down_disk)

static void fill_delete_and_refill(enum open_mode mode, size_t size)
{
    reopen(mode);
    uint64_t count = fill_until_full(0, size);
    print_message("%zu-byte values filled %zu%% of the disk\n", size,
                  (size_t)count * size * 100 / DISK_SIZE);
    assert_true(count * size >= DISK_SIZE / 2);
    volume_add_ballast(0);
    delete_keys(count - count / 8, count, size < MIB ? 1000 : 1);
    OK(tags_sync(store));
    OK(try_commit(count - count / 8, count / 32, size));
    reopen(READ_ONLY);
    assert_int_equal(check_keys(size), count - count / 8 + count / 32);
}

TEST(test_small_values_fill_half_then_deletes_work_and_puts_resume)
{
    fill_delete_and_refill(RELAXED, 200);
}

TEST(test_large_values_fill_half_then_deletes_work_and_puts_resume)
{
    fill_delete_and_refill(DURABLE, MIB);
}

TEST(test_space_that_was_freed_without_zeroing_can_hold_the_index)
{
    reopen(RELAXED);
    tags_group *group = begin();
    OK(tags_set_mode(group, root, TAGS_READ | TAGS_WRITE));
    OK(tags_commit(group));
    uint64_t count = fill_until_full(0, MIB);
    volume_add_ballast(0);
    delete_keys(0, count, 1);
    OK(tags_sync(store));
    count = fill_until_full(0, 16);
    assert_true(count * 64 >= DISK_SIZE / 2);
    OK(tags_check(store, print_finding, NULL));
}

TEST(test_compaction_works_on_a_full_disk)
{
    struct stat file;
    reopen(RELAXED);
    uint64_t count = fill_until_full(0, 200);
    volume_add_ballast(0);
    for (uint64_t first = 0; first < count; first += 1000) {
        tags_group *group = begin();
        for (uint64_t key = first; key < first + 1000 && key < count; key++) {
            OK(key % 10 == 0 ? TAGS_OK : tags_delete_edge(group, root, numbered(key)));
        }
        OK(tags_commit(group));
    }
    reopen(DURABLE);
    volume_add_ballast(0);
    OK(tags_compact(store));
    reopen(READ_ONLY);
    assert_int_equal(stat(STORE_PATH, &file), 0);
    assert_in_range(file.st_size, 1, DISK_SIZE / 6);
    tags_group *group = begin_read();
    assert_int_equal(info_of(group, root).edges, (count + 9) / 10);
    tags_abort(group);
}

TEST(test_same_handle_writes_again_when_another_file_goes)
{
    reopen(DURABLE);
    volume_add_ballast(2 * MIB);
    uint64_t count = fill_until_full(0, 3000);
    assert_int_equal(unlink("ballast"), 0);
    OK(try_commit(count, 3000, 3000));
    assert_int_equal(check_keys(3000), count + 3000);
}

TEST(test_space_that_was_given_back_and_taken_is_not_written_to)
{
    reopen(RELAXED);
    OK(try_commit(0, 3000, 3000));
    commit_leaf(named("last"), noise(0, MIB));
    delete_keys(900, 3000, 1000);
    reopen(RELAXED);
    volume_add_ballast(0);
    delete_keys(0, 900, 1);
    tags_group *group = begin();
    OK(tags_delete_edge(group, root, named("last")));
    OK(tags_commit(group));
    OK(tags_sync(store));
    volume_add_ballast(0);
    uint64_t count = fill_until_full(0, 500);
    reopen(READ_ONLY);
    assert_int_equal(check_keys(500), count);
}

/* Leaves zeroes everywhere: in values, in free slots and pages, and among the index's lines. */
static void make_a_store_full_of_zeroes(void)
{
    static const uint8_t zeroes[300 * KIB];
    tags_group *group = begin();
    tags_id snode = new_snode(group, TAGS_DEFAULT_MODE);
    for (uint64_t key = 0; key < 2000; key++) {
        put(group, root, numbered(key), noise(key, 500));
        put(group, snode, numbered(key), (tags_bytes){zeroes, key % 200 ? 2000 : sizeof zeroes});
    }
    OK(tags_create_edge(group, root, named("zeroes"), snode));
    OK(tags_commit(group));
    delete_keys(500, 2000, 1000);
}

static tags_status drop_the_zeroes(void)
{
    tags_group *group = begin();
    tags_id snode = follow(group, root, named("zeroes")).dest;
    tags_delete_edge(group, root, named("zeroes")); /* a failure fails the commit */
    tags_drop_snode(group, snode);
    return tags_commit(group);
}

TEST(test_sparse_copy_on_a_full_disk_gives_errors_and_no_signal)
{
    reopen(RELAXED);
    make_a_store_full_of_zeroes();
    close_store();
    make_the_store_sparse();
    volume_add_ballast(0);
    reopen(RELAXED);
    EXPECT(TAGS_FULL, try_commit(500, 1000, 500));
    EXPECT(TAGS_FULL, drop_the_zeroes()); /* not even the journal has blocks */
    close_store();

    volume_add_ballast(300 * KIB);
    reopen(RELAXED);
    volume_add_ballast(0);
    OK(drop_the_zeroes());
    delete_keys(100, 500, 1);
    OK(tags_sync(store));
    uint64_t count = fill_until_full(100, 500);
    assert_int_equal(unlink("ballast"), 0);
    OK(try_commit(count, 5000, 500));
    reopen(READ_ONLY);
    assert_int_equal(check_keys(500), count + 5000);
}

TEST(test_sparse_copy_of_a_crashed_store_on_a_full_disk_loses_nothing)
{
    run_and_die(RELAXED, make_a_store_full_of_zeroes);
    make_the_store_sparse();
    volume_add_ballast(0);
    tags_options options = options_for(DURABLE);
    if (tags_open(STORE_PATH, &options, &store) != TAGS_OK) {
        assert_said("No space left");
    }
    reopen(READ_ONLY);
    tags_group *group = begin_read();
    assert_leaf(group, root, numbered(499), noise(499, 500));
    tags_abort(group);
    assert_int_equal(unlink("ballast"), 0);
    reopen(DURABLE);
    OK(drop_the_zeroes());
    assert_int_equal(check_keys(500), 500);
}

TEST(test_crashed_store_is_read_on_a_read_only_file_system)
{
    run_and_die(RELAXED, make_a_store_full_of_zeroes);
    file_image before = read_file(STORE_PATH);
    assert_return_code(mount(disk.path, ".", NULL, MS_REMOUNT | MS_RDONLY, NULL), errno);
    EXPECT(TAGS_DENIED, tags_open(STORE_PATH, NULL, &store));
    assert_said("Read-only file system");
    reopen(READ_ONLY);
    assert_true(current_stats().needs_recovery);
    tags_group *group = begin_read();
    assert_leaf(group, root, numbered(499), noise(499, 500));
    tags_abort(group);
    close_store();
    assert_file_holds(STORE_PATH, before.data, before.size);
    free(before.data);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        DISK_CASE(test_small_values_fill_half_then_deletes_work_and_puts_resume),
        DISK_CASE(test_large_values_fill_half_then_deletes_work_and_puts_resume),
        DISK_CASE(test_space_that_was_freed_without_zeroing_can_hold_the_index),
        DISK_CASE(test_compaction_works_on_a_full_disk),
        DISK_CASE(test_same_handle_writes_again_when_another_file_goes),
        DISK_CASE(test_space_that_was_given_back_and_taken_is_not_written_to),
        DISK_CASE(test_sparse_copy_on_a_full_disk_gives_errors_and_no_signal),
        DISK_CASE(test_sparse_copy_of_a_crashed_store_on_a_full_disk_loses_nothing),
        DISK_CASE(test_crashed_store_is_read_on_a_read_only_file_system),
    };
    volumes_require();
    return RUN_CASES(cases, argc, argv);
}
