/* Never a wrong byte: a damaged file gives an error or the right value. */
#include "support.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define KEYS 120
#define HEADER_SIZE (4 * KIB)
#define VERSION_OFFSET 8

static tags_bytes value_of(uint64_t key)
{
    return noise(key, key % 40 == 1 ? 5000 : key);
}

/* Commits in several groups, with both leaves and plain nodes. */
static void fill(void)
{
    for (uint64_t key = 0; key < KEYS;) {
        tags_group *group = begin();
        for (int i = 0; i < KEYS / 4; i++, key++) {
            if (key % 4 == 0) {
                tags_id node;
                OK(tags_create_node(group, root, 1, value_of(key), &node));
                OK(tags_create_edge(group, root, numbered(key), node));
            } else {
                put(group, root, numbered(key), value_of(key));
            }
        }
        OK(tags_commit(group));
    }
}

static file_image filled_image(void)
{
    fill();
    close_store();
    return read_file(STORE_PATH);
}

static tags_status read_everything(tags_group *group)
{
    tags_edge edges[KEYS + 1];
    size_t count = 0;
    tags_status status = TAGS_OK;
    for (uint64_t key = 0; key < KEYS && status == TAGS_OK; key++) {
        tags_edge edge = {.label = numbered(key)};
        status = tags_follow(group, root, &edge, 1);
        if (status == TAGS_OK) {
            assert_true(edge.found);
            assert_bytes(edge.bytes, value_of(key));
        }
    }
    if (status == TAGS_OK) {
        status = tags_list_edges(group, root, &(tags_cursor){0}, true, edges, KEYS + 1, &count);
        assert_true(status != TAGS_OK || count == KEYS);
    }
    for (size_t i = 0; status == TAGS_OK && i < count; i++) {
        assert_bytes(edges[i].bytes, value_of(edges[i].label.number));
    }
    return status;
}

/* Returns whether all was read, having checked that nothing read was wrong. */
static bool is_readable(enum open_mode mode)
{
    tags_store *damaged = NULL;
    tags_group *group = NULL;
    tags_options options = options_for(mode);
    tags_status status = tags_open(STORE_PATH, &options, &damaged);
    bool opened = status == TAGS_OK;
    if (opened) {
        OK(tags_begin_read(damaged, &group));
        status = read_everything(group);
    }
    if (status != TAGS_OK) {
        EXPECT(!opened && status == TAGS_WRONG_FORMAT ? TAGS_WRONG_FORMAT : TAGS_DAMAGED, status);
        assert_non_null(strstr(tags_message(), STORE_PATH));
    }
    if (opened) {
        tags_abort(group);
        assert_int_not_equal(tags_close(damaged), TAGS_IN_USE);
    }
    return status == TAGS_OK;
}

/* Picks a byte in a word that is not zero, since most of a small store is unused. */
static size_t random_used_offset(file_image image, uint64_t *seed)
{
    const uint64_t zero = 0;
    for (;;) {
        size_t offset = random_below(seed, image.size);
        if (memcmp(image.data + offset / 8 * 8, &zero, sizeof zero) != 0) {
            return offset;
        }
    }
}

TEST(test_flipped_bit_gives_an_error_or_the_right_value)
{
    uint64_t seed = first_seed();
    unsigned errors = 0;
    file_image image = filled_image();
    int fd = open(STORE_PATH, O_WRONLY);
    for (int i = 0; i < 1500; i++) {
        size_t offset = random_used_offset(image, &seed);
        uint8_t flipped = (uint8_t)(image.data[offset] ^ (1U << random_below(&seed, 8)));
        assert_int_equal(pwrite(fd, &flipped, 1, (off_t)offset), 1);
        errors += !is_readable(READ_ONLY);
        assert_int_equal(pwrite(fd, image.data + offset, 1, (off_t)offset), 1);
    }
    close(fd);
    assert_true(errors > 0);
    assert_file_holds(STORE_PATH, image.data, image.size);
    free(image.data);
}

TEST(test_zeroed_page_gives_an_error_or_the_right_value)
{
    uint64_t seed = first_seed();
    file_image image = filled_image();
    for (int i = 0; i < 60; i++) {
        uint8_t saved[4 * KIB];
        uint8_t *page = image.data + random_used_offset(image, &seed) / sizeof saved * sizeof saved;
        memcpy(saved, page, sizeof saved);
        memset(page, 0, sizeof saved);
        write_file(STORE_PATH, image.data, image.size);
        memcpy(page, saved, sizeof saved);
        is_readable(i % 2 == 0 ? READ_ONLY : DURABLE);
    }
    free(image.data);
}

static void fill_and_sync(void)
{
    fill();
    OK(tags_sync(store));
}

TEST(test_damage_after_a_crash_never_rolls_back_what_was_synced)
{
    uint64_t seed = first_seed();
    run_and_die(DURABLE, fill_and_sync);
    file_image image = read_file(STORE_PATH);
    for (int i = 0; i < 150; i++) {
        size_t offset = random_used_offset(image, &seed);
        image.data[offset] ^= 0x10;
        write_file(STORE_PATH, image.data, image.size);
        image.data[offset] ^= 0x10;
        is_readable(i % 5 == 0 ? DURABLE : READ_ONLY);
    }
    free(image.data);
}

TEST(test_damage_in_a_large_node_is_found_by_the_part_that_covers_it)
{
    const tags_bytes value = noise(1, MIB);
    const size_t bad = 700000;
    tags_bytes bytes;
    tags_group *group = begin();
    tags_id leaf = put(group, root, numbered(1), value);
    OK(tags_commit(group));
    close_store();
    file_image image = read_file(STORE_PATH);
    uint8_t *place = memmem(image.data, image.size, (const char *)value.data + bad, 32);
    assert_non_null(place);
    *place ^= 1;
    write_file(STORE_PATH, image.data, image.size);
    free(image.data);
    reopen(READ_ONLY);
    left_damaged = true;
    group = begin_read();
    OK(tags_read_part(group, leaf, 0, 0, 1000, &bytes));
    EXPECT(TAGS_DAMAGED, tags_read_part(group, leaf, 0, bad, 1, &bytes));
    EXPECT(TAGS_DAMAGED, tags_read(group, leaf, 0, &bytes));
    tags_abort(group);
}

TEST(test_either_header_is_enough)
{
    free(filled_image().data);
    for (size_t round = 0; round < 4; round++) {
        file_image image = read_file(STORE_PATH);
        memset(image.data + round % 2 * HEADER_SIZE, round < 2 ? 0 : 0xa5, HEADER_SIZE);
        write_file(STORE_PATH, image.data, image.size);
        free(image.data);
        assert_true(is_readable(READ_ONLY));
        assert_true(is_readable(DURABLE)); /* which also mends it for the next round */
    }
}

TEST(test_file_cut_short_gives_an_error_or_the_right_value)
{
    file_image image = filled_image();
    for (size_t size = 0; size < image.size; size += size / 3 + 7) {
        write_file(STORE_PATH, image.data, size);
        if (!is_readable(READ_ONLY)) {
            assert_false(is_readable(DURABLE));
            assert_file_holds(STORE_PATH, image.data, size);
        }
    }
    free(image.data);
}

static void assert_refused_and_untouched(const void *data, size_t size, const char *reason)
{
    tags_store *other;
    tags_options options = TAGS_OPTIONS_INIT;
    options.create = true;
    write_file("other", data, size);
    EXPECT(TAGS_WRONG_FORMAT, tags_open("other", &options, &other));
    assert_non_null(strstr(tags_message(), reason));
    assert_file_holds("other", data, size);
}

TEST(test_file_that_is_no_store_is_refused_and_untouched)
{
    tags_store *other;
    const size_t sizes[] = {0, 1, 100, HEADER_SIZE, 2 * HEADER_SIZE, MIB};
    for (size_t i = 0; i < COUNT(sizes); i++) {
        assert_refused_and_untouched(noise(i, sizes[i]).data, sizes[i], "not a Tags store");
    }
    assert_int_equal(mkfifo("fifo", 0600), 0);
    EXPECT(TAGS_WRONG_FORMAT, tags_open("fifo", NULL, &other));
    assert_int_not_equal(tags_open(".", NULL, &other), TAGS_OK);
}

TEST(test_unknown_format_version_is_refused_and_untouched)
{
    const uint32_t version = 999;
    file_image image = filled_image();
    memcpy(image.data + VERSION_OFFSET, &version, sizeof version);
    memcpy(image.data + HEADER_SIZE + VERSION_OFFSET, &version, sizeof version);
    assert_refused_and_untouched(image.data, image.size, "999");
    free(image.data);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_flipped_bit_gives_an_error_or_the_right_value),
        CASE(test_zeroed_page_gives_an_error_or_the_right_value),
        CASE(test_damage_after_a_crash_never_rolls_back_what_was_synced),
        CASE(test_damage_in_a_large_node_is_found_by_the_part_that_covers_it),
        CASE(test_either_header_is_enough),
        CASE(test_file_cut_short_gives_an_error_or_the_right_value),
        CASE(test_file_that_is_no_store_is_refused_and_untouched),
        CASE(test_unknown_format_version_is_refused_and_untouched),
    };
    return RUN_CASES(cases, argc, argv);
}
