/*
 * Power loss under the real kernel. A writer runs on ext4 on a loop device. While it is stopped,
 * the device's backing file holds what a disk would, and none of the file system's dirty pages: a
 * copy of that file is what a power cut would leave.
 */
#include "secrets.h"
#include "volume.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEVICE_BYTES (32 * MIB)
#define BLOCK_BYTES (4 * KIB)
#define LARGEST_VALUE (40 * KIB)
#define CUTS 6
#define SLOTS 32
#define COMMITS_PER_SYNC 50

/* Commit n writes secret n to slot n % SLOTS, and n itself to a key past the slots. */
#define COUNT_KEY SLOTS

/* Shared with the writer. */
struct progress {
    _Atomic unsigned allowed; /* the writer waits here, should the test fall behind */
    _Atomic unsigned begun;
    _Atomic unsigned durable;
    _Atomic unsigned synced;
};

static struct progress *progress;

static tags_bytes value_of(unsigned commit)
{
    static uint8_t bytes[LARGEST_VALUE];
    uint64_t seed = commit;
    size_t size = MARKER_BYTES + random_below(&seed, commit % 5 == 0 ? 39 * KIB : 300);
    secret_spell((secret)commit, bytes, size);
    return (tags_bytes){bytes, size};
}

static void open_at(const char *path, enum open_mode mode, bool create)
{
    tags_options options = options_for(mode);
    options.create = create;
    OK(tags_open(path, &options, &store));
    tags_group *group = begin_read();
    OK(tags_root(group, &root));
    if (!create) {
        OK(tags_find_edge_type(group, "slot", &type));
    }
    tags_abort(group);
}

static void write_for_ever(enum open_mode mode)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    open_at("live/store", mode, true);
    for (unsigned commit = 1;; commit++) {
        while (commit > progress->allowed) {
            usleep(1000);
        }
        progress->begun = commit;
        tags_group *group = begin();
        if (commit == 1) {
            OK(tags_create_edge_type(group, "slot", &type));
        }
        put(group, root, numbered(commit % SLOTS), value_of(commit));
        put_number(group, COUNT_KEY, commit);
        OK(tags_commit(group));
        progress->durable = mode == DURABLE ? commit : progress->durable;
        if (commit % COMMITS_PER_SYNC == 0) {
            OK(tags_sync(store));
            progress->durable = commit;
            progress->synced = commit;
        }
    }
}

static uint8_t *map_backing(const volume *device)
{
    void *map = mmap(NULL, DEVICE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, device->backing_fd, 0);
    assert_ptr_not_equal(map, MAP_FAILED);
    return map;
}

/* The kernel may write back by itself, so the copy is done only when a whole pass changes nothing.
 */
static void copy_device(const volume *from, const volume *to)
{
    uint8_t *source = map_backing(from);
    uint8_t *copy = map_backing(to);
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t at = 0; at < DEVICE_BYTES; at += BLOCK_BYTES) {
            if (memcmp(copy + at, source + at, BLOCK_BYTES) != 0) {
                memcpy(copy + at, source + at, BLOCK_BYTES);
                changed = true;
            }
        }
    }
    munmap(source, DEVICE_BYTES);
    munmap(copy, DEVICE_BYTES);
}

/* Of the secrets up to `end`, only those that commit `last` holds or later ones wrote may be left.
 */
static void assert_erased(const volume *device, unsigned last, unsigned end)
{
    struct secrets gone = {0};
    for (unsigned number = 1; number <= end; number++) {
        if (number + SLOTS <= last || number > last) {
            secrets_add(&gone, (secret)number);
        }
    }
    uint8_t *bytes = map_backing(device);
    assert_null(secrets_find(&gone, bytes, DEVICE_BYTES));
    munmap(bytes, DEVICE_BYTES);
}

/* Returns the number of the last commit that the copy holds. */
static unsigned check_copy(enum open_mode mode)
{
    open_at("copy/store", mode, false);
    OK(tags_check(store, NULL, NULL));
    tags_group *group = begin_read();
    unsigned last = (unsigned)get_number(group, COUNT_KEY);
    assert_in_range(last, progress->durable, progress->begun);
    for (unsigned commit = last - SLOTS + 1; commit <= last; commit++) {
        assert_leaf(group, root, numbered(commit % SLOTS), value_of(commit));
    }
    tags_abort(group);
    close_store();
    return last;
}

/* Returns whether the cut lost a commit that had returned. */
static bool cut_power(const volume *live)
{
    volume copy = volume_attach(DEVICE_BYTES);
    copy_device(live, &copy);
    assert_erased(&copy, progress->synced, progress->synced);
    volume_mount(&copy, "copy");
    unsigned last = check_copy(READ_ONLY);
    assert_int_equal(check_copy(DURABLE), last);
    volume_unmount("copy");
    assert_erased(&copy, last, progress->begun);
    volume_detach(&copy);
    return last + 1 < progress->begun;
}

/* Returns how many of the cuts lost commits. */
static unsigned cut_power_often(enum open_mode mode)
{
    uint64_t seed = first_seed();
    unsigned losses = 0;
    int status = 0;
    *progress = (struct progress){0};
    volume live = volume_attach(DEVICE_BYTES);
    volume_mount_ext4(&live, "live");
    pid_t writer = fork_child();
    if (writer == 0) {
        write_for_ever(mode);
    }
    for (unsigned cut = 0; cut < CUTS; cut++) {
        unsigned target = progress->begun + 60 + (unsigned)random_below(&seed, 200);
        /* A relaxed writer is nearly always in a sync, so every other cut finds it between two. */
        bool between_syncs = cut % 2 == 0;
        target += between_syncs ? COMMITS_PER_SYNC * 3 / 2 - target % COMMITS_PER_SYNC : 0;
        progress->allowed = target + (between_syncs ? 0 : 1000);
        while (progress->begun < target) {
            assert_int_equal(waitpid(writer, &status, WNOHANG), 0);
            usleep(100);
        }
        assert_return_code(kill(writer, SIGSTOP), errno);
        assert_int_equal(waitpid(writer, &status, WUNTRACED), writer);
        assert_true(WIFSTOPPED(status));
        losses += cut_power(&live);
        progress->allowed = progress->begun;
        assert_return_code(kill(writer, SIGCONT), errno);
    }
    assert_return_code(kill(writer, SIGKILL), errno);
    reap_killed(writer);
    volume_unmount("live");
    volume_detach(&live);
    return losses;
}

TEST(test_durable_commits_survive_a_power_cut)
{
    cut_power_often(DURABLE);
}

TEST(test_a_power_cut_keeps_a_prefix_of_relaxed_commits)
{
    unsigned losses = cut_power_often(RELAXED);
    print_message("%u of %d cuts lost relaxed commits\n", losses, CUTS);
    assert_int_not_equal(losses, 0); /* or the copy is no power cut */
}

int main(int argc, char **argv)
{
    volumes_require();
    progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const struct CMUnitTest cases[] = {
        CASE(test_durable_commits_survive_a_power_cut),
        CASE(test_a_power_cut_keeps_a_prefix_of_relaxed_commits),
    };
    return progress == MAP_FAILED || RUN_CASES(cases, argc, argv);
}
