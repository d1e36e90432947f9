/* A long run of large nodes is written out behind the writer, before any sync asks for it. */
#include "support.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

#define NODE_BYTES (32 * KIB)
#define NODES_PER_MIB (MIB / NODE_BYTES)
#define PATIENCE_MS 20000

static _Atomic uint64_t bytes_sent;
static _Atomic bool waited;

/* NOLINTBEGIN(bugprone-reserved-identifier) */
int __real_sync_file_range(int fd, off_t offset, off_t size, unsigned flags);
int __wrap_sync_file_range(int fd, off_t offset, off_t size, unsigned flags);
/* NOLINTEND(bugprone-reserved-identifier) */

int __wrap_sync_file_range(int fd, off_t offset, off_t size, unsigned flags)
{
    waited = waited || flags != SYNC_FILE_RANGE_WRITE;
    bytes_sent += (uint64_t)size;
    return __real_sync_file_range(fd, offset, size, flags);
}

static void await_sending(void)
{
    for (unsigned slept = 0; bytes_sent == 0 && slept < PATIENCE_MS; slept++) {
        usleep(1000);
    }
    assert_true(bytes_sent > 0);
}

static tags_group *begin_storing(uint64_t first, uint64_t count)
{
    tags_group *group = begin();
    for (uint64_t i = first; i < first + count; i++) {
        put(group, root, numbered(i), noise(i, NODE_BYTES));
    }
    return group;
}

TEST(test_a_long_run_is_on_its_way_before_the_commit)
{
    const uint64_t count = 24 * NODES_PER_MIB;
    bytes_sent = 0;
    tags_group *group = begin_storing(0, count);
    await_sending();
    OK(tags_commit(group));
    reopen(READ_ONLY);
    assert_false(waited); /* a wait would take an error that the sync must report */
    assert_in_range(bytes_sent, 1, current_stats().node_bytes);
    group = begin_read();
    for (uint64_t i = 0; i < count; i++) {
        assert_leaf(group, root, numbered(i), noise(i, NODE_BYTES));
    }
    tags_abort(group);
}

TEST(test_a_run_that_is_synced_often_is_left_to_the_syncs)
{
    bytes_sent = 0;
    for (uint64_t mib = 0; mib < 24; mib += 3) {
        OK(tags_commit(begin_storing(mib * NODES_PER_MIB, 3 * NODES_PER_MIB)));
    }
    reopen(DURABLE);
    assert_int_equal(bytes_sent, 0);
}

TEST(test_an_aborted_run_leaves_no_bytes)
{
    bytes_sent = 0;
    tags_group *group = begin();
    for (uint64_t i = 0; i < 24 * NODES_PER_MIB; i++) {
        put(group, root, numbered(i), repeated("never-committed", NODE_BYTES));
    }
    await_sending();
    tags_abort(group);
    OK(tags_sync(store));
    assert_false(file_contains("never-committed"));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_a_long_run_is_on_its_way_before_the_commit),
        CASE(test_a_run_that_is_synced_often_is_left_to_the_syncs),
        CASE(test_an_aborted_run_leaves_no_bytes),
    };
    return RUN_CASES(cases, argc, argv);
}
