/* A full disk and a failing device, played by wrappers that the linker puts around libc. */
#include "keys.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

static atomic_bool disk_full;
static atomic_uint sync_delay_us;
static atomic_int syncs_until_failure; /* only the sync that takes this to 0 fails */

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
int __real_posix_fallocate(int fd, off_t offset, off_t size);
int __wrap_posix_fallocate(int fd, off_t offset, off_t size);
int __real_fdatasync(int fd);
int __wrap_fdatasync(int fd);
ssize_t __real_pwrite(int fd, const void *bytes, size_t size, off_t offset);
ssize_t __wrap_pwrite(int fd, const void *bytes, size_t size, off_t offset);
int __real_fsync(int fd);
int __wrap_fsync(int fd);
int __real_posix_fadvise(int fd, off_t offset, off_t size, int advice);
int __wrap_posix_fadvise(int fd, off_t offset, off_t size, int advice);
/* NOLINTEND(bugprone-reserved-identifier) */

static atomic_uint sync_count;
static bool names_fail;
static bool dropped_the_cache;

static bool sync_fails(void)
{
    if (atomic_fetch_sub(&syncs_until_failure, 1) != 1) {
        return false;
    }
    errno = EIO;
    return true;
}

int __wrap_posix_fallocate(int fd, off_t offset, off_t size)
{
    return disk_full ? ENOSPC : __real_posix_fallocate(fd, offset, size);
}

int __wrap_fdatasync(int fd)
{
    usleep(sync_delay_us);
    sync_count++;
    return sync_fails() ? -1 : __real_fdatasync(fd);
}

ssize_t __wrap_pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    bool syncs = (fcntl(fd, F_GETFL) & O_DSYNC) != 0;
    return syncs && sync_fails() ? -1 : __real_pwrite(fd, bytes, size, offset);
}

int __wrap_fsync(int fd)
{
    errno = EIO;
    return names_fail ? -1 : __real_fsync(fd);
}

int __wrap_posix_fadvise(int fd, off_t offset, off_t size, int advice)
{
    dropped_the_cache |= advice == POSIX_FADV_DONTNEED;
    return __real_posix_fadvise(fd, offset, size, advice);
}

static int end_faults_and_tear_down(void **state)
{
    names_fail = false;
    disk_full = false;
    syncs_until_failure = 0;
    sync_delay_us = 0;
    return tear_down(state);
}

#define FAULT_CASE(name) cmocka_unit_test_setup_teardown(name, set_up, end_faults_and_tear_down)

static uint64_t fill_the_disk(size_t size)
{
    uint64_t count = 4 * MIB / (size + 50);
    OK(try_commit(0, count, size));
    disk_full = true;
    return fill_until_full(count, size);
}

TEST(test_writes_resume_when_the_disk_has_room_again)
{
    uint64_t count = fill_the_disk(3000);
    disk_full = false;
    OK(try_commit(count, 2000, 3000));
    reopen(READ_ONLY);
    assert_int_equal(check_keys(3000), count + 2000);
}

TEST(test_deletes_work_on_a_full_disk_and_make_room)
{
    reopen(RELAXED);
    delete_keys(0, fill_the_disk(100), 1);
    OK(tags_sync(store));
    OK(try_commit(0, 1000, 100));
    assert_int_equal(check_keys(100), 1000);
}

TEST(test_store_on_a_full_disk_reopens_and_empties_by_thousands)
{
    uint64_t count = fill_the_disk(100);
    reopen(DURABLE);
    tags_group *group = begin(); /* past the stated limit: its record outgrows the reserve */
    for (uint64_t key = 0; key < count; key++) {
        OK(tags_delete_edge(group, root, numbered(key)));
    }
    EXPECT(TAGS_FULL, tags_commit(group));
    assert_int_equal(check_keys(100), count);
    delete_keys(0, count, 1000);
    reopen(DURABLE);
    assert_int_equal(check_keys(100), 0);
}

TEST(test_group_that_met_a_full_disk_cannot_commit)
{
    disk_full = true;
    tags_group *group = begin();
    put_number(group, 0, 0);
    EXPECT(TAGS_FULL, tags_put_leaf(group, root, numbered(1), 0, noise(1, 8 * MIB), NULL));
    EXPECT(TAGS_FULL, tags_commit(group));
    assert_int_equal(check_keys(0), 0);
}

TEST(test_failed_creation_leaves_no_file)
{
    tags_store *other;
    tags_options options = TAGS_OPTIONS_INIT;
    options.create = true;
    disk_full = true;
    EXPECT(TAGS_FULL, tags_open("other", &options, &other));
    struct dirent **entries;
    int count = scandir(".", &entries, NULL, NULL);
    assert_int_equal(count, 3); /* ".", ".." and the fixture's store */
    for (int i = 0; i < count; i++) {
        free(entries[i]);
    }
    free(entries);
}

TEST(test_any_failed_sync_stops_writes_and_loses_no_commit)
{
    const uint64_t batch = 20;
    uint64_t count = 0;
    for (int failing = 1; failing <= 24; failing++) {
        tags_status status = TAGS_OK;
        syncs_until_failure = failing;
        for (int i = 0; i < 100 && status == TAGS_OK; i++) {
            status = try_commit(count, batch, 2000);
            count += status == TAGS_OK ? batch : 0;
            if (status == TAGS_OK && i % 3 == 2) {
                status = tags_sync(store);
            }
        }
        EXPECT(TAGS_IO, status);
        EXPECT(TAGS_IO, try_commit(count, 1, 2000));
        EXPECT(TAGS_IO, tags_sync(store));
        status = tags_close(store);
        store = NULL;
        EXPECT(TAGS_IO, status);

        reopen(DURABLE);
        uint64_t found = check_keys(2000);
        assert_true(found == count || found == count + batch);
        count = found;
    }
}

enum {
    REWRITTEN_KEYS = 3000
};

static void *sync_store(void *status)
{
    *(tags_status *)status = tags_sync(store);
    return NULL;
}

static void *rewrite_keys(void *status)
{
    *(_Atomic tags_status *)status = try_commit(0, REWRITTEN_KEYS, 100);
    return NULL;
}

static void spoil_keys_and_abort(void)
{
    tags_group *group = begin();
    for (uint64_t key = 0; key < REWRITTEN_KEYS; key++) {
        put(group, root, numbered(key), text("never committed"));
    }
    tags_abort(group);
}

/* The sync starts before an abort and ends after it, while a later commit waits for the next. */
TEST(test_slow_sync_never_takes_readers_back_in_time)
{
    OK(try_commit(0, REWRITTEN_KEYS, 100));
    OK(tags_sync(store));
    spoil_keys_and_abort();
    sync_delay_us = 200000;
    pthread_t syncer;
    pthread_t writer;
    tags_status synced = TAGS_PENDING;
    _Atomic tags_status written = TAGS_PENDING;
    assert_int_equal(pthread_create(&syncer, NULL, sync_store, &synced), 0);
    usleep(10000);
    spoil_keys_and_abort();
    assert_int_equal(pthread_create(&writer, NULL, rewrite_keys, (void *)&written), 0);
    while (written == TAGS_PENDING) {
        assert_int_equal(check_keys(100), REWRITTEN_KEYS);
    }
    sync_delay_us = 0;
    pthread_join(writer, NULL);
    pthread_join(syncer, NULL);
    OK(written);
    OK(synced);
}

/* Returns how many syncs came between an abort and the end of the commit after it. */
static unsigned abort_then_churn(void)
{
    tags_id snodes[3500];
    tags_group *group = begin();
    put(group, root, numbered(0), noise(0, MIB));
    tags_abort(group);
    unsigned before = sync_count;
    group = begin();
    for (size_t i = 0; i < COUNT(snodes); i++) {
        snodes[i] = new_snode(group, TAGS_DEFAULT_MODE);
    }
    for (size_t i = 0; i < COUNT(snodes); i++) {
        OK(tags_delete_snode(group, snodes[i]));
    }
    OK(tags_commit(group));
    return sync_count - before;
}

TEST(test_zeroes_of_an_abort_are_synced_before_the_pool_or_the_journal_grows)
{
    reopen(RELAXED);
    assert_true(abort_then_churn() > 0); /* the pool grows */
    unsigned syncs = 0;
    for (int i = 0; i < 4; i++) { /* the journal leaves its home */
        syncs += abort_then_churn();
    }
    assert_true(syncs > 0);
}

/* That sync covers the file's data too, so the cache may then hold zeroes that the disk does not.
 */
TEST(test_failed_sync_of_the_name_drops_the_cache)
{
    tags_store *other = NULL;
    tags_options options = options_for(DURABLE);
    options.create = true;
    OK(tags_open("new.tags", &options, &other));
    OK(tags_close(other));
    names_fail = true;
    dropped_the_cache = false;
    EXPECT(TAGS_IO, tags_open("new.tags", &options, &other));
    assert_true(dropped_the_cache);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_zeroes_of_an_abort_are_synced_before_the_pool_or_the_journal_grows),
        FAULT_CASE(test_writes_resume_when_the_disk_has_room_again),
        FAULT_CASE(test_deletes_work_on_a_full_disk_and_make_room),
        FAULT_CASE(test_store_on_a_full_disk_reopens_and_empties_by_thousands),
        FAULT_CASE(test_group_that_met_a_full_disk_cannot_commit),
        FAULT_CASE(test_failed_creation_leaves_no_file),
        FAULT_CASE(test_failed_sync_of_the_name_drops_the_cache),
        FAULT_CASE(test_slow_sync_never_takes_readers_back_in_time),
        FAULT_CASE(test_any_failed_sync_stops_writes_and_loses_no_commit),
    };
    return RUN_CASES(cases, argc, argv);
}
