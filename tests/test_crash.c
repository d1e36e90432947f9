/*
 * Writers killed at random moments. What commit N does follows from N alone, and the store records
 * N, so the survivor knows exactly what it must find.
 */
#include "support.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#define KEYS 4000
#define COUNTER KEYS
#define KILLS 30
#define ABORTED "<aborted>"

/* For each key, the commit that last put it, or 0. */
static uint64_t versions[KEYS];

static tags_bytes value_of(uint64_t key, uint64_t commit)
{
    uint64_t seed = commit * KEYS + key;
    uint64_t bound = random_below(&seed, 200) == 0 ? 300000 : 300;
    return noise(seed, random_below(&seed, bound));
}

/* Makes a commit's changes in `group`, or in `versions` if that is NULL. */
static void play(tags_group *group, uint64_t commit)
{
    uint64_t seed = first_seed() ^ (commit << 20);
    uint64_t changes = 1 + random_below(&seed, commit % 40 == 0 ? 3000 : 8);
    for (uint64_t i = 0; i < changes; i++) {
        uint64_t key = random_below(&seed, KEYS);
        tags_change change = {.label = numbered(key),
                              .remove = random_below(&seed, 3) == 0,
                              .bytes = value_of(key, commit)};
        if (group == NULL) {
            versions[key] = change.remove ? 0 : commit;
        } else {
            OK(tags_apply(group, root, &change, 1));
        }
    }
}

static void write_until_killed(enum open_mode mode, _Atomic uint64_t *acknowledged)
{
    reopen(mode);
    for (uint64_t commit = *acknowledged + 1;; commit++) {
        tags_group *group = begin();
        if (commit % 5 == 0) {
            tags_group *inner = begin_nested(group);
            put(inner, root, named(ABORTED), repeated(ABORTED, commit % 9000));
            tags_abort(inner);
        }
        play(group, commit);
        put_number(group, COUNTER, commit);
        OK(tags_commit(group));
        *acknowledged = commit;
        if (commit % 97 == 0) {
            OK(tags_sync(store));
        } else if (commit % 151 == 0) {
            reopen(mode);
        }
    }
}

/* Checks the store, given that `versions` is as of commit `played`. Returns its last commit. */
static uint64_t check_store(uint64_t played, uint64_t acknowledged)
{
    tags_group *group = begin_read();
    uint64_t last = get_number(group, COUNTER);
    assert_in_range(last, acknowledged, acknowledged + 1);
    while (played < last) {
        play(NULL, ++played);
    }
    uint64_t edges = 1;
    for (uint64_t key = 0; key < KEYS; key++) {
        tags_edge edge = follow(group, root, numbered(key));
        assert_int_equal(edge.found, versions[key] != 0);
        if (edge.found) {
            assert_bytes(edge.bytes, value_of(key, versions[key]));
            edges++;
        }
    }
    assert_int_equal(info_of(group, root).edges, edges);
    tags_abort(group);
    return last;
}

static void kill_writers(enum open_mode mode)
{
    uint64_t seed = first_seed();
    uint64_t last = 0;
    _Atomic uint64_t *acknowledged =
        mmap(NULL, sizeof(uint64_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(acknowledged != MAP_FAILED);
    memset(versions, 0, sizeof versions);
    tags_group *group = begin();
    put_number(group, COUNTER, 0);
    OK(tags_commit(group));

    for (int round = 0; round < KILLS; round++) {
        *acknowledged = last;
        pid_t child = fork_child();
        if (child == 0) {
            write_until_killed(mode, acknowledged);
        }
        /* Every third writer dies early, perhaps while it recovers from the one before. */
        for (int i = 0; round % 3 != 0 && *acknowledged == last && i < 10000; i++) {
            usleep(1000);
        }
        usleep((useconds_t)random_below(&seed, round % 3 == 0 ? 5000 : 60000));
        kill(child, SIGKILL);
        reap_killed(child);
        reopen(READ_ONLY);
        last = check_store(last, *acknowledged);
        if (round % 4 == 1) {
            reopen(mode);
            assert_int_equal(check_store(last, last), last);
            close_store();
            assert_false(file_contains(ABORTED));
        }
    }
    assert_true(last >= KILLS / 2);
    munmap(acknowledged, sizeof(uint64_t));
}

TEST(test_killed_durable_writer_loses_no_commit_and_leaves_no_part_of_one)
{
    kill_writers(DURABLE);
}

TEST(test_killed_relaxed_writer_loses_no_commit_and_leaves_no_part_of_one)
{
    kill_writers(RELAXED);
}

static void commit_one_large_group_and_start_another(void)
{
    for (uint64_t version = 1; version <= 2; version++) {
        tags_group *group = begin();
        for (uint64_t key = 0; key < 100000; key++) {
            put_number(group, key, version);
        }
        if (version == 1) {
            OK(tags_commit(group));
        }
    }
}

TEST(test_large_group_is_all_or_nothing)
{
    run_and_die(DURABLE, commit_one_large_group_and_start_another);
    reopen(DURABLE);
    tags_group *group = begin_read();
    for (uint64_t key = 0; key < 100000; key++) {
        assert_int_equal(get_number(group, key), 1);
    }
    tags_abort(group);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_killed_durable_writer_loses_no_commit_and_leaves_no_part_of_one),
        CASE(test_killed_relaxed_writer_loses_no_commit_and_leaves_no_part_of_one),
        CASE(test_large_group_is_all_or_nothing),
    };
    return RUN_CASES(cases, argc, argv);
}
