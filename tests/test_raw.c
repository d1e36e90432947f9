/* A block device as the store. STORE_PATH is a link to a loop device that each test makes. */
#include "keys.h"
#include "volume.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEVICE_SIZE (16 * MIB)

static volume device;
static atomic_int writes_until_kill; /* the write that takes this to 0 is the last */

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
ssize_t __real_pwrite(int fd, const void *bytes, size_t size, off_t offset);
ssize_t __wrap_pwrite(int fd, const void *bytes, size_t size, off_t offset);
/* NOLINTEND(bugprone-reserved-identifier) */

ssize_t __wrap_pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    ssize_t written = __real_pwrite(fd, bytes, size, offset);
    if (atomic_fetch_sub(&writes_until_kill, 1) == 1) {
        raise(SIGKILL);
    }
    return written;
}

static void attach(uint64_t size)
{
    device = volume_attach(size);
    unlink(STORE_PATH);
    assert_int_equal(symlink(device.path, STORE_PATH), 0);
}

static void replace_device(uint64_t size)
{
    close_store();
    volume_detach(&device);
    attach(size);
}

static int set_up_device(void **state)
{
    int failed = set_up(state);
    close_store();
    attach(DEVICE_SIZE);
    return failed;
}

static int tear_down_device(void **state)
{
    volume_detach(&device);
    return tear_down(state);
}

#define RAW_CASE(name) cmocka_unit_test_setup_teardown(name, set_up_device, tear_down_device)

static tags_status try_init(void)
{
    tags_options options = options_for(DURABLE);
    options.create = true;
    options.init = true;
    return tags_open(STORE_PATH, &options, &store);
}

static void init(void)
{
    OK(try_init());
    name_root_and_type();
}

static tags_bytes device_bytes(void)
{
    static uint8_t bytes[DEVICE_SIZE];
    assert_int_equal(pread(device.fd, bytes, sizeof bytes, 0), sizeof bytes);
    return (tags_bytes){bytes, sizeof bytes};
}

static bool device_contains(const char *word)
{
    return memmem(device_bytes().data, DEVICE_SIZE, word, strlen(word)) != NULL;
}

static void assert_device_holds(size_t offset, const char *word)
{
    char *wanted = calloc(1, DEVICE_SIZE + 1);
    assert_non_null(wanted);
    memcpy(wanted + offset, word, strlen(word) + 1);
    assert_bytes(device_bytes(), (tags_bytes){wanted, DEVICE_SIZE});
    free(wanted);
}

TEST(test_only_init_formats_a_device)
{
    tags_options options = options_for(DURABLE);
    options.create = true;
    EXPECT(TAGS_WRONG_FORMAT, tags_open(STORE_PATH, &options, &store));
    assert_said("init");
    assert_device_holds(0, "");
    init();
    OK(try_commit(0, 1000, 100));
    close_store();
    EXPECT(TAGS_EXISTS, try_init());
    assert_said("a Tags store");
    reopen(READ_ONLY);
    assert_int_equal(check_keys(100), 1000);
    assert_int_equal(current_stats().file_bytes, DEVICE_SIZE);
    assert_in_range(current_stats().node_bytes, 100 * 1000, 200 * 1000);
}

TEST(test_device_with_one_byte_of_data_is_refused_and_untouched)
{
    const size_t offsets[] = {0, 8, 1080, 768 * KIB, 2 * MIB - 1, 2 * MIB, DEVICE_SIZE - 1};
    for (size_t i = 0; i < COUNT(offsets); i++) {
        char place[32];
        snprintf(place, sizeof place, "at byte %zu,", offsets[i]);
        assert_int_equal(pwrite(device.fd, "x", 1, (off_t)offsets[i]), 1);
        EXPECT(TAGS_EXISTS, try_init());
        assert_said(place);
        assert_said("blkdiscard -z");
        assert_device_holds(offsets[i], "x");
        assert_int_equal(pwrite(device.fd, "", 1, (off_t)offsets[i]), 1);
    }
}

TEST(test_mounted_or_claimed_device_is_refused)
{
    int claim = open(device.path, O_RDONLY | O_EXCL);
    assert_true(claim >= 0);
    EXPECT(TAGS_BUSY, try_init());
    close(claim);
    volume_mount_ext4(&device, "mounted");
    EXPECT(TAGS_BUSY, try_init());
    assert_said("mounted");
    volume_unmount("mounted");
    EXPECT(TAGS_EXISTS, try_init());
}

TEST(test_read_only_device_is_read_and_tells_a_writer_why_not)
{
    tags_store *writer = NULL;
    init();
    close_store();
    tags_options options = options_for(READ_ONLY);
    assert_int_equal(ioctl(device.fd, BLKROSET, &(int){1}), 0);
    tags_status writing = tags_open(STORE_PATH, NULL, &writer);
    bool explained = strstr(tags_message(), "read-only") != NULL;
    tags_status reading = tags_open(STORE_PATH, &options, &store);
    assert_int_equal(ioctl(device.fd, BLKROSET, &(int){0}), 0); /* it would outlast the test */
    EXPECT(TAGS_DENIED, writing);
    assert_true(explained);
    OK(reading);
}

TEST(test_tiny_device_is_refused)
{
    replace_device(MIB - 512);
    EXPECT(TAGS_WRONG_FORMAT, try_init());
    assert_said("too small");
}

TEST(test_writer_keeps_out_openers_and_claims)
{
    tags_store *other;
    tags_options options = options_for(READ_ONLY);
    init();
    EXPECT(TAGS_BUSY, tags_open(device.path, &options, &other));
    assert_said("open for writing in process");
    assert_true(open(device.path, O_RDONLY | O_EXCL) < 0 && errno == EBUSY);
    reopen(READ_ONLY);
    OK(tags_open(device.path, &options, &other));
    OK(tags_close(other));
    options.read_only = false;
    EXPECT(TAGS_BUSY, tags_open(device.path, &options, &other));
}

TEST(test_init_killed_after_any_write_runs_again_or_is_complete)
{
    int status = -1;
    unsigned repeated_inits = 0;
    for (int writes = 1; status != 0; writes++) {
        replace_device(2 * MIB);
        pid_t child = fork_child();
        if (child == 0) {
            writes_until_kill = writes;
            OK(try_init());
            _exit(0);
        }
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_true(status == 0 || WTERMSIG(status) == SIGKILL);
        if (try_init() == TAGS_OK) {
            repeated_inits++;
        } else {
            assert_said("a Tags store");
            reopen(DURABLE);
        }
        name_root_and_type();
        OK(try_commit(0, 100, 3000));
        reopen(READ_ONLY);
        assert_int_equal(check_keys(3000), 100);
    }
    assert_true(repeated_inits >= 3);
}

TEST(test_abandon_zeroes_the_device_and_keeps_its_name)
{
    init();
    OK(try_commit(0, 2000, 3000));
    OK(tags_abandon(store));
    store = NULL;
    assert_device_holds(0, "");
    init();
}

TEST(test_full_device_reads_deletes_and_resumes)
{
    init();
    uint64_t count = fill_until_full(0, 1000);
    assert_true(count * 1000 > DEVICE_SIZE / 2);
    reopen(RELAXED);
    delete_keys(count / 10, count, 1000);
    reopen(DURABLE);
    assert_true(fill_until_full(count / 10, 1000) > count * 9 / 10);
}

TEST(test_compaction_leaves_the_end_of_the_device_zero_and_usable)
{
    init();
    OK(try_commit(0, 10000, 1000));
    delete_keys(0, 9000, 1000);
    OK(tags_compact(store));
    reopen(DURABLE);
    assert_null(memchr((const char *)device_bytes().data + DEVICE_SIZE / 2, 1, DEVICE_SIZE / 2));
    OK(try_commit(0, 9000, 1000));
    assert_int_equal(check_keys(1000), 10000);
}

static void commit_and_leave_a_group_open(void)
{
    OK(try_commit(0, 1000, 100));
    put(begin(), root, named("lost"), repeated("UNCOMMITTED", 100 * KIB));
}

TEST(test_device_recovers_and_erases_like_a_file)
{
    init();
    run_and_die(RELAXED, commit_and_leave_a_group_open);
    assert_true(device_contains("UNCOMMITTED"));
    reopen(DURABLE);
    assert_false(device_contains("UNCOMMITTED"));
    assert_int_equal(check_keys(100), 1000);
    commit_leaf(numbered(0), repeated("SECRET", 3 * MIB));
    assert_true(device_contains("SECRET"));
    delete_keys(0, 1, 1);
    close_store();
    assert_false(device_contains("SECRET"));
}

/* The kernel drops a device's cache on request, so what is cached afterwards is what was read. */
TEST(test_opening_reads_little_of_a_large_device)
{
    static unsigned char cached[512 * MIB / (4 * KIB)];
    const size_t size = COUNT(cached) * 4 * KIB;
    replace_device(size);
    init();
    close_store();
    assert_int_equal(fsync(device.fd), 0);
    assert_int_equal(posix_fadvise(device.fd, 0, 0, POSIX_FADV_DONTNEED), 0);
    reopen(DURABLE);
    commit_leaf(numbered(0), text("value"));
    OK(tags_close(store)); /* without the fixture's check, which does read it all */
    store = NULL;
    void *map = mmap(NULL, size, PROT_READ, MAP_SHARED, device.fd, 0);
    assert_int_equal(mincore(map, size, cached), 0);
    munmap(map, size);
    size_t pages = 0;
    for (size_t i = 0; i < COUNT(cached); i++) {
        pages += cached[i] & 1U;
    }
    assert_in_range(pages * (size_t)sysconf(_SC_PAGESIZE), 1, size / 8);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        RAW_CASE(test_only_init_formats_a_device),
        RAW_CASE(test_device_with_one_byte_of_data_is_refused_and_untouched),
        RAW_CASE(test_mounted_or_claimed_device_is_refused),
        RAW_CASE(test_read_only_device_is_read_and_tells_a_writer_why_not),
        RAW_CASE(test_tiny_device_is_refused),
        RAW_CASE(test_writer_keeps_out_openers_and_claims),
        RAW_CASE(test_init_killed_after_any_write_runs_again_or_is_complete),
        RAW_CASE(test_abandon_zeroes_the_device_and_keeps_its_name),
        RAW_CASE(test_full_device_reads_deletes_and_resumes),
        RAW_CASE(test_compaction_leaves_the_end_of_the_device_zero_and_usable),
        RAW_CASE(test_device_recovers_and_erases_like_a_file),
        RAW_CASE(test_opening_reads_little_of_a_large_device),
    };
    volumes_require();
    return RUN_CASES(cases, argc, argv);
}
