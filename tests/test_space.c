/* The allocators: every size fits, and freed space is used again or given back. */
#include "support.h"

#include <sys/stat.h>
#include <unistd.h>

static uint64_t disk_usage(void)
{
    struct stat file;
    assert_int_equal(stat(STORE_PATH, &file), 0);
    return (uint64_t)file.st_blocks * 512;
}

/* Every size up to just past a page, then those around each power of two up to 8 MiB. */
static size_t next_size(size_t size)
{
    if (size < 4200) {
        return size + 1;
    }
    size_t power = 8 * KIB;
    while (power + 1 <= size) {
        power *= 2;
    }
    return size < power - 40 ? power - 40 : size < power ? power : power + 1;
}

TEST(test_nodes_of_every_size_keep_apart)
{
    tags_group *group = begin();
    for (size_t size = 0; size <= 8 * MIB; size = next_size(size)) {
        put(group, root, numbered(size), noise(size, size));
    }
    OK(tags_commit(group));
    reopen(READ_ONLY);
    group = begin_read();
    for (size_t size = 0; size <= 8 * MIB; size = next_size(size)) {
        assert_leaf(group, root, numbered(size), noise(size, size));
    }
    tags_abort(group);
}

static void fill(size_t total, size_t size, bool keep)
{
    tags_group *group = begin();
    for (size_t i = 0; i < total / size; i++) {
        put(group, root, numbered(i), noise(i, size));
    }
    if (keep) {
        OK(tags_commit(group));
    } else {
        tags_abort(group);
    }
}

static void delete_range(size_t start, size_t end)
{
    tags_group *group = begin();
    for (size_t i = start; i < end; i++) {
        OK(tags_delete_edge(group, root, numbered(i)));
    }
    OK(tags_commit(group));
}

TEST(test_freed_space_is_reused_by_nodes_of_other_sizes)
{
    const size_t sizes[] = {300, 2 * MIB, 3000, 50000};
    uint64_t settled = 0;
    for (size_t round = 0; round < 5 * COUNT(sizes); round++) {
        size_t size = sizes[round % COUNT(sizes)];
        fill(4 * MIB, size, false);
        fill(4 * MIB, size, true);
        uint64_t file_bytes = current_stats().file_bytes;
        if (round < COUNT(sizes)) {
            settled = file_bytes > settled ? file_bytes : settled;
        }
        assert_in_range(file_bytes, 0, 2 * settled);
        delete_range(0, 4 * MIB / size);
        OK(tags_sync(store));
    }
}

TEST(test_large_nodes_take_little_more_than_their_size)
{
    const size_t sizes[] = {256 * KIB, MIB, 2 * MIB, 600 * KIB};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        fill(24 * MIB, sizes[i], true);
        reopen(DURABLE);
        assert_in_range(disk_usage(), 0, 30 * MIB);
        delete_range(0, 24 * MIB / sizes[i]);
        reopen(DURABLE);
    }
}

TEST(test_deleting_the_newest_data_gives_space_back)
{
    fill(40 * MIB, 2 * KIB, true);
    reopen(DURABLE);
    uint64_t full = disk_usage();
    delete_range(2 * KIB, 20 * KIB);
    close_store();
    assert_in_range(disk_usage(), 0, full / 2);
}

TEST(test_deleting_the_oldest_data_gives_space_back)
{
    fill(40 * MIB, 2 * KIB, true);
    reopen(DURABLE);
    uint64_t full = disk_usage();
    delete_range(0, 18 * KIB);
    close_store();
    assert_in_range(disk_usage(), 0, full / 2);
}

TEST(test_large_snodes_do_not_share_pages_and_small_ones_do)
{
    enum {
        TENANTS = 4,
        SMALL = 5000,
        EACH = 20000
    };
    static uint8_t page_owners[64 * MIB / (4 * KIB)];
    tags_id tenants[TENANTS];
    tags_group *group = begin();
    for (int i = 0; i < SMALL; i++) {
        put(group, new_snode(group, TAGS_DEFAULT_MODE), numbered(0), noise(0, 100));
    }
    for (int i = 0; i < TENANTS; i++) {
        tenants[i] = new_snode(group, TAGS_DEFAULT_MODE);
    }
    OK(tags_commit(group));
    reopen(RELAXED);
    assert_in_range(current_stats().file_bytes, 1, SMALL * KIB);

    group = begin();
    for (uint64_t i = 0; i < (uint64_t)TENANTS * EACH; i++) {
        tags_id leaf = put(group, tenants[i % TENANTS], numbered(i), noise(i, 100));
        if (i / TENANTS >= EACH / 4) {
            uint8_t *owner = &page_owners[(uint32_t)leaf.address * 16 / (4 * KIB)];
            assert_true(*owner == 0 || *owner == 1 + i % TENANTS);
            *owner = (uint8_t)(1 + i % TENANTS);
        }
    }
    OK(tags_commit(group));
}

TEST(test_small_nodes_gather_apart_from_large_ones)
{
    bool has_small[128] = {false};
    size_t folios = 0;
    tags_group *group = begin();
    for (uint64_t i = 0; i < 4000; i++) {
        put(group, root, numbered(2 * i), noise(i, 16 * KIB));
        tags_id small = put(group, root, numbered(2 * i + 1), noise(i, 400));
        bool *seen = &has_small[(uint32_t)small.address * 16 / (2 * MIB)];
        folios += !*seen;
        *seen = true;
    }
    OK(tags_commit(group));
    assert_in_range(folios, 1, 12); /* of 40; the first 8 come before there are zones */
}

TEST(test_space_that_one_snode_frees_serves_another)
{
    reopen(RELAXED);
    for (int round = 0; round < 12; round++) {
        tags_group *group = begin();
        tags_id snode = new_snode(group, TAGS_DEFAULT_MODE);
        for (uint64_t key = 0; key < 30000; key++) {
            put(group, snode, numbered(key), noise(key, 200));
        }
        for (uint64_t key = 0; key < 30000; key++) {
            OK(key % 20 == 0 ? TAGS_OK : tags_delete_edge(group, snode, numbered(key)));
        }
        assert_int_equal(info_of(group, snode).bytes, 1500 * 200);
        OK(tags_commit(group));
        OK(tags_sync(store));
    }
    assert_in_range(current_stats().file_bytes, 1, 40 * MIB); /* 80 MiB were written */
}

TEST(test_an_idle_store_gives_back_space_that_was_not_secure)
{
    tags_group *group = begin();
    OK(tags_set_mode(group, root, TAGS_READ | TAGS_WRITE));
    put(group, root, numbered(0), repeated("STAINED", 16 * MIB));
    put(group, root, numbered(1), noise(0, MIB));
    OK(tags_commit(group));
    delete_range(0, 1);
    for (int waited = 0; waited < 600 && disk_usage() > 12 * MIB; waited++) {
        usleep(100000);
    }
    assert_in_range(disk_usage(), MIB, 12 * MIB);
}

#define NAME_SIZE 300

/* Names that differ only in 14 bits, which start at `first` and lie `step` apart. */
static uint64_t index_bytes_for_names(unsigned first, unsigned step, bool scatter)
{
    const unsigned bits = 14;
    uint64_t before = current_stats().index_bytes;
    tags_group *group = begin();
    tags_id snode = new_snode(group, TAGS_DEFAULT_MODE);
    for (unsigned i = 0; i < 1U << bits; i++) {
        uint8_t name[NAME_SIZE] = {0};
        for (unsigned bit = 0, place = first; bit < bits; bit++, place += step) {
            name[place / 8] |= (uint8_t)((i >> bit & 1) << place % 8);
        }
        put(group, snode, tags_named(type, scatter ? noise(i, NAME_SIZE).data : name, NAME_SIZE),
            text(""));
    }
    OK(tags_commit(group));
    return current_stats().index_bytes - before;
}

/* A lookup reads a bounded number of buckets, so hashes that cluster show as a larger table. */
TEST(test_names_with_shared_prefixes_and_patterns_spread_like_random_ones)
{
    uint64_t scattered = index_bytes_for_names(0, 0, true);
    assert_in_range(index_bytes_for_names(NAME_SIZE * 8 - 14, 1, false), 1, scattered * 3 / 2);
    assert_in_range(index_bytes_for_names(0, 1, false), 1, scattered * 3 / 2);
    assert_in_range(index_bytes_for_names(7, 8, false), 1, scattered * 3 / 2);
    assert_in_range(index_bytes_for_names(63, 128, false), 1, scattered * 3 / 2);
}

TEST(test_thousand_marked_names_and_values_leave_no_trace)
{
    for (int deleting = 0; deleting < 2; deleting++) {
        reopen(RELAXED);
        for (unsigned i = 0; i < 1000; i++) {
            char name[32];
            snprintf(name, sizeof name, "MARK%u", i);
            tags_change change = {named(name), deleting, .bytes = repeated("MARK", 4 + i * 9)};
            tags_group *group = begin();
            OK(tags_apply(group, root, &change, 1));
            OK(tags_commit(group));
        }
        close_store();
        assert_int_equal(file_contains("MARK"), !deleting);
    }
}

TEST(test_names_of_any_size_hold_any_bytes)
{
    static const uint8_t zeroes[TAGS_MAX_NAME_SIZE];
    const size_t sizes[] = {0, 1, 255, 256, 511, 512, 4096, TAGS_MAX_NAME_SIZE};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        commit_leaf(tags_named(type, zeroes, sizes[i]), noise(i, i));
    }
    reopen(READ_ONLY);
    tags_group *group = begin_read();
    for (size_t i = 0; i < COUNT(sizes); i++) {
        assert_leaf(group, root, tags_named(type, zeroes, sizes[i]), noise(i, i));
    }
    assert_false(follow(group, root, tags_named(type, zeroes, 513)).found);
    tags_abort(group);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_an_idle_store_gives_back_space_that_was_not_secure),
        CASE(test_large_snodes_do_not_share_pages_and_small_ones_do),
        CASE(test_small_nodes_gather_apart_from_large_ones),
        CASE(test_space_that_one_snode_frees_serves_another),
        CASE(test_nodes_of_every_size_keep_apart),
        CASE(test_freed_space_is_reused_by_nodes_of_other_sizes),
        CASE(test_large_nodes_take_little_more_than_their_size),
        CASE(test_deleting_the_newest_data_gives_space_back),
        CASE(test_deleting_the_oldest_data_gives_space_back),
        CASE(test_names_with_shared_prefixes_and_patterns_spread_like_random_ones),
        CASE(test_thousand_marked_names_and_values_leave_no_trace),
        CASE(test_names_of_any_size_hold_any_bytes),
    };
    return RUN_CASES(cases, argc, argv);
}
