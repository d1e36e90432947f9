/* A salvage keeps what is intact, says what is not, and never brings back what was deleted. */
#include "layout.h"
#include "sample.h"

#include <unistd.h>

#define COPY "copy.tags"
#define COMMITS 12

static uint64_t seed;
static uint64_t losses;

/* $TAGS_TEST_SCALE multiplies the rounds. */
static unsigned rounds(unsigned usual)
{
    const char *scale = getenv("TAGS_TEST_SCALE");
    return usual * (scale == NULL ? 1 : (unsigned)strtoul(scale, NULL, 10));
}

/* Whatever else, the source is unchanged, and the copy is sound, true, and whole unless it says. */
static tags_status salvage(file_image image, struct tally *tally)
{
    write_file(STORE_PATH, image.data, image.size);
    unlink(COPY);
    findings[0] = '\0';
    *tally = (struct tally){0};
    tags_status status = tags_salvage(STORE_PATH, NULL, COPY, 0, note_finding, NULL, &losses);
    assert_file_holds(STORE_PATH, image.data, image.size);
    assert_int_equal(access(COPY, F_OK) == 0, status == TAGS_OK);
    if (status == TAGS_OK) {
        *tally = sample_compare(COPY);
        assert_true(losses > 0 || tally->in_place == tally->wanted);
    }
    return status;
}

static tags_status salvage_spoiled(file_image image, size_t offset, size_t size, int byte,
                                   struct tally *tally)
{
    file_image spoiled = {malloc(image.size), image.size};
    assert_non_null(spoiled.data);
    memcpy(spoiled.data, image.data, image.size);
    for (size_t at = offset; at < offset + size && at < image.size; at++) {
        spoiled.data[at] = byte == 0 ? 0 : spoiled.data[at] ^ (uint8_t)byte;
    }
    tags_status status = salvage(spoiled, tally);
    free(spoiled.data);
    return status;
}

static void churn(void)
{
    for (unsigned i = 0; i < COMMITS; i++) {
        sample_churn(&seed, 10);
    }
}

/* The reader keeps all that is deleted in the file, with its checksums. */
static void churn_without_erasing(void)
{
    begin_read();
    churn();
    EXPECT(TAGS_PENDING, tags_sync(store));
}

static void churn_before_the_durable_mark(void)
{
    begin_read();
    churn();
}

static void churn_and_erase(void)
{
    churn();
    OK(tags_sync(store));
}

/* Without `work`, of a store that was closed. */
static file_image image_after(void (*work)(void), uint32_t facts)
{
    seed = first_seed();
    sample_build(seed, facts);
    sample_churn(&seed, facts / 4);
    if (work != NULL) {
        run_and_die(DURABLE, work);
    }
    close_store();
    return read_file(STORE_PATH);
}

static size_t record_offset(file_image image, unsigned index)
{
    size_t offset = header_in(image)->checkpoint.offset;
    while (index-- > 0) {
        offset += ((const struct record *)(void *)(image.data + offset))->words * sizeof(uint64_t);
    }
    return offset;
}

TEST(test_either_header_is_enough_and_neither_is_an_error)
{
    struct tally tally;
    file_image image = image_after(churn_without_erasing, 300);
    for (size_t copy = 0; copy < HEADER_COPIES; copy++) {
        OK(salvage_spoiled(image, copy * PAGE_BYTES, PAGE_BYTES, 0, &tally));
        assert_int_equal(losses, 0);
    }
    EXPECT(TAGS_DAMAGED, salvage_spoiled(image, 100, PAGE_BYTES + 1, 1, &tally));
    free(image.data);
}

TEST(test_no_one_line_of_the_index_costs_a_node)
{
    file_image image = image_after(churn_without_erasing, 300);
    unsigned tried = 0;
    for (uint64_t line = ROOT_HEAP; line < image.size / LINE_BYTES; line++) {
        static const uint64_t zeroes[LINE_WORDS];
        struct tally tally;
        if (is_sealed(image, line) && memcmp(line_in(image, line), zeroes, sizeof zeroes) != 0) {
            OK(salvage_spoiled(image, line * LINE_BYTES, LINE_BYTES, 0x55, &tally));
            if (tally.found != tally.wanted) {
                fail_msg("line %zu: %u of %u\n%s", (size_t)line, tally.found, tally.wanted,
                         findings);
            }
            tried++;
        }
    }
    assert_true(tried > 100);
    free(image.data);
}

TEST(test_maps_make_up_for_a_table_and_tables_for_the_maps)
{
    struct tally tally;
    file_image image = image_after(churn_without_erasing, 3000);
    const struct vertex *snode = line_in(image, registered(image, ROOT_SNODES, 3));
    uint64_t directory = array_in(snode->table >> 6, 0);
    const uint64_t pages[] = {directory, *(uint64_t *)line_in(image, directory) >> 6,
                              chunk_in(image, 0)};
    for (size_t i = 0; i < COUNT(pages); i++) {
        OK(salvage_spoiled(image, pages[i] * LINE_BYTES, PAGE_BYTES, 0x55, &tally));
        assert_int_equal(losses, 0);
    }
    OK(salvage_spoiled(image, ROOTS_OFFSET, PAGE_BYTES, 0x55, &tally));
    assert_true(tally.in_place > tally.wanted * 3 / 4); /* all but the plain nodes and theirs */
    free(image.data);
}

TEST(test_snodes_outlast_the_page_of_roots)
{
    static tags_id snodes[30000]; /* enough for a registry of three levels */
    tags_group *group = begin();
    for (uint64_t i = 0; i < COUNT(snodes); i++) {
        snodes[i] = new_snode(group, TAGS_DEFAULT_MODE);
        put(group, snodes[i], numbered(i), noise(i, 20));
    }
    OK(tags_commit(group));
    close_store();
    file_image image = read_file(STORE_PATH);
    memset(image.data + ROOTS_OFFSET, 0, PAGE_BYTES);
    write_file(COPY, image.data, image.size);
    free(image.data);
    OK(tags_salvage(COPY, NULL, STORE_PATH, TAGS_REPLACE, NULL, NULL, &losses));
    reopen(READ_ONLY);
    OK(tags_check(store, NULL, NULL));
    group = begin_read();
    for (uint64_t i = 0; i < COUNT(snodes); i++) {
        assert_leaf(group, snodes[i], numbered(i), noise(i, 20));
    }
    tags_abort(group);
}

TEST(test_damaged_node_is_reported_and_costs_no_other)
{
    struct tally tally;
    file_image image = image_after(NULL, 300);
    for (uint32_t number = 1; number < 300; number += 20) {
        if (sample->facts[number].version != 0) {
            OK(salvage_spoiled(image, offset_in(image, sample_mark(number)) + 1, 1, 1, &tally));
            assert_int_equal(tally.found, tally.wanted - 1);
            assert_non_null(strstr(findings, "damaged"));
        }
    }
    free(image.data);
}

TEST(test_file_cut_short_keeps_what_lies_before_the_cut)
{
    struct tally tally = {0};
    uint32_t found = 0;
    file_image image = image_after(NULL, 3000);
    for (size_t size = PAGE_BYTES; size < image.size; size += 50001) {
        OK(salvage((file_image){image.data, size}, &tally));
        assert_true(tally.found >= found);
        found = tally.found;
    }
    assert_true(found > tally.wanted * 9 / 10);
    free(image.data);
}

TEST(test_journal_is_replayed_past_a_lost_record_once_its_deletions_are_erased)
{
    struct tally tally;
    uint32_t found = 0;
    uint32_t wanted = 0;
    file_image image = image_after(churn_and_erase, 3000);
    for (unsigned i = 0; i < COMMITS - 1; i += 2) {
        size_t offset = record_offset(image, i);
        OK(salvage_spoiled(image, offset, record_offset(image, i + 1) - offset, 0, &tally));
        assert_non_null(strstr(findings, "lost part of the journal"));
        found += tally.found;
        wanted += tally.wanted;
    }
    assert_true(found > wanted * 2 / 3); /* a line that the record changed may be lost for good */
    free(image.data);
}

static void expect_refusal_for_a_lost_record(file_image image, unsigned index)
{
    struct tally tally;
    size_t offset = record_offset(image, index);
    EXPECT(TAGS_PENDING,
           salvage_spoiled(image, offset, record_offset(image, index + 1) - offset, 0, &tally));
    OK(tags_salvage(STORE_PATH, NULL, COPY, TAGS_RISK_DELETED, note_finding, NULL, &losses));
    assert_non_null(strstr(findings, "may be back"));
}

TEST(test_lost_record_whose_deletions_are_not_erased_is_refused)
{
    file_image image = image_after(churn_without_erasing, 300);
    expect_refusal_for_a_lost_record(image, 3);
    expect_refusal_for_a_lost_record(image, COMMITS - 1);
    free(image.data);
}

/* Recovery takes these for a torn commit, and shows an earlier version. */
TEST(test_deletions_hold_after_damage_that_no_durable_mark_covers)
{
    struct tally tally;
    file_image image = image_after(churn_before_the_durable_mark, 300);
    expect_refusal_for_a_lost_record(image, 3);
    OK(salvage_spoiled(image, record_offset(image, 3), 1, 1, &tally));
    assert_int_equal(losses, 0);
    uint32_t latest = 1;
    for (uint32_t number = 1; number < sample->count; number++) {
        latest = sample->facts[number].version > sample->facts[latest].version ? number : latest;
    }
    OK(salvage_spoiled(image, offset_in(image, sample_mark(latest)), 1, 1, &tally));
    assert_int_equal(tally.found, tally.wanted - 1);
    free(image.data);
}

TEST(test_last_record_that_has_only_its_head_is_refused)
{
    struct tally tally;
    file_image image = image_after(churn_before_the_durable_mark, 300);
    size_t body = record_offset(image, COMMITS - 1) + sizeof(struct record);
    EXPECT(TAGS_PENDING,
           salvage_spoiled(image, body, record_offset(image, COMMITS) - body, 0, &tally));
    free(image.data);
}

TEST(test_flipped_bit_in_the_journal_brings_nothing_back)
{
    file_image image = image_after(churn_without_erasing, 300);
    size_t start = record_offset(image, 0);
    unsigned copies = 0;
    for (unsigned i = 0; i < rounds(100); i++) {
        struct tally tally;
        size_t offset = start + random_below(&seed, record_offset(image, COMMITS) - start);
        tags_status status = salvage_spoiled(image, offset, 1, 1 << random_below(&seed, 8), &tally);
        assert_true(status == TAGS_OK || status == TAGS_PENDING);
        copies += status == TAGS_OK;
    }
    assert_true(copies > rounds(100) * 3 / 4);
    free(image.data);
}

/* Up to four places that are in use, each from a byte to a few pages. The first header is spared.
 */
static void damage_at_random(file_image image)
{
    static const size_t sizes[] = {1, 1, 8, LINE_BYTES, 512, 512, PAGE_BYTES, 4 * PAGE_BYTES};
    file_image spoiled = {malloc(image.size), image.size};
    unsigned copies = 0;
    assert_non_null(spoiled.data);
    for (unsigned i = 0; i < rounds(60); i++) {
        struct tally tally;
        memcpy(spoiled.data, image.data, image.size);
        for (uint64_t left = 1 + random_below(&seed, 4); left > 0;) {
            size_t size = sizes[random_below(&seed, COUNT(sizes))];
            size_t at =
                random_below(&seed, random_below(&seed, 4) != 0 ? 2 * CHUNK_BYTES : image.size);
            if (image.data[at] != 0 && at / size * size >= PAGE_BYTES) {
                memcpy(spoiled.data + at / size * size,
                       random_below(&seed, 2) == 0 ? noise(seed, size).data
                                                   : repeated("\xff", size).data,
                       size);
                left--;
            }
        }
        spoiled.size = random_below(&seed, 10) == 0
                           ? image.size - random_below(&seed, image.size / 2)
                           : image.size;
        tags_status status = salvage(spoiled, &tally);
        assert_true(status == TAGS_OK || status == TAGS_PENDING);
        copies += status == TAGS_OK;
    }
    assert_true(copies > rounds(60) / 4);
    free(spoiled.data);
    free(image.data);
}

TEST(test_random_damage_to_a_closed_store)
{
    damage_at_random(image_after(NULL, 400));
}

TEST(test_random_damage_after_a_crash)
{
    damage_at_random(image_after(churn_and_erase, 400));
}

TEST(test_random_damage_after_a_crash_with_erasures_owing)
{
    damage_at_random(image_after(churn_without_erasing, 400));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_either_header_is_enough_and_neither_is_an_error),
        CASE(test_no_one_line_of_the_index_costs_a_node),
        CASE(test_maps_make_up_for_a_table_and_tables_for_the_maps),
        CASE(test_snodes_outlast_the_page_of_roots),
        CASE(test_damaged_node_is_reported_and_costs_no_other),
        CASE(test_file_cut_short_keeps_what_lies_before_the_cut),
        CASE(test_journal_is_replayed_past_a_lost_record_once_its_deletions_are_erased),
        CASE(test_lost_record_whose_deletions_are_not_erased_is_refused),
        CASE(test_deletions_hold_after_damage_that_no_durable_mark_covers),
        CASE(test_last_record_that_has_only_its_head_is_refused),
        CASE(test_flipped_bit_in_the_journal_brings_nothing_back),
        CASE(test_random_damage_to_a_closed_store),
        CASE(test_random_damage_after_a_crash),
        CASE(test_random_damage_after_a_crash_with_erasures_owing),
    };
    return RUN_CASES(cases, argc, argv);
}
