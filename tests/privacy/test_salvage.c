/* Damage may lose a record, but never frees one from its subject or its restrictions. */
#include "fixture.h"
#include "layout.h"

#include <unistd.h>

#define EXPIRY (START_MS + DAY_MS)
#define KEPT "abcdef"

static const struct original {
    const char *subject;
    size_t value_size;
} originals[] = {{"ann", 20}, {"ann", 20}, {"bob", 20}, {"bob", 5000}, {NULL, 20}, {"cy", 0}};

static tags_bytes original_value(size_t index)
{
    return noise(index, originals[index].value_size);
}

static file_image build(void)
{
    tagkv_txn txn;
    OK(tagkv_set_policy(db, &(tagkv_policy){.audit = TAGKV_BATCHED, .region = "eu"}));
    OK(tagkv_set_ttl(db, text(TAGKV_DEFAULT_NAMESPACE), NULL, DAY_MS));
    OK(tagkv_close(admit("clerk", TAGKV_MAY_READ, "billing")));
    KEEP(db, 'z', .subject = "zelda");
    OK(tagkv_begin(db, &txn));
    for (size_t i = 0; i < COUNT(originals); i++) {
        OK(tagkv_txn_put_record(&txn, key_of(KEPT[i]), original_value(i),
                                &(tagkv_metadata){.subject = originals[i].subject,
                                                  ADD(PURPOSE("ads"), PURPOSE("billing"),
                                                      OBJECTION("ads"), REGION("eu"))}));
    }
    OK(tagkv_commit(&txn));
    erase_subject(db, "zelda");
    close_database();
    return read_file(DATABASE);
}

static void salvage_and_open(file_image image)
{
    uint64_t losses;
    tags_options options = database_options(RELAXED);
    write_sparse_file(DATABASE, image.data, image.size);
    unlink(COPY ".erasures");
    OK(tags_salvage(DATABASE, &options, COPY, TAGS_REPLACE, NULL, NULL, &losses));
    OK(tags_open(COPY, &options, &store));
    OK(tagkv_mend_graph(store, NULL, NULL));
    close_store();
    open_database(COPY, RELAXED);
}

/* Returns how many there are. The indexes must have each of them. */
static size_t check_records(void)
{
    size_t count = 0;
    size_t of_ann = 0;
    tagkv_txn txn;
    OK(tagkv_begin_read(db, &txn));
    for (size_t i = 0; i < COUNT(originals); i++) {
        tagkv_record record;
        tags_status status = tagkv_txn_get_record(&txn, key_of(KEPT[i]), true, &record);
        if (status != TAGS_NOT_FOUND) {
            OK(status);
            assert_bytes(record.value, original_value(i));
            assert_int_equal(record.expires_ms, EXPIRY);
            assert_string_equal(record.subject == NULL ? "" : record.subject,
                                originals[i].subject == NULL ? "" : originals[i].subject);
            count++;
            of_ann += i < 2;
        }
    }
    tagkv_abort(&txn);
    tagkv_term terms[] = {PURPOSE("billing"), OBJECTION("ads"), REGION("eu")};
    for (size_t i = 0; i < COUNT(terms); i++) {
        assert_int_equal(count_found(db, (tagkv_query){.terms = &terms[i], .term_count = 1}),
                         count);
    }
    assert_int_equal(count_keys(db), count);
    assert_int_equal(count_found(db, (tagkv_query){.expires_before_ms = EXPIRY + 1}), count);
    assert_int_equal(count_found(db, (tagkv_query){.subject = "ann"}), of_ann);
    return count;
}

static void check_rules(void)
{
    tagkv_policy policy;
    OK(tagkv_get_policy(db, &policy));
    assert_int_not_equal(policy.audit, TAGKV_UNAUDITED);
    HOLDS_FOR(db, "ads", "");
    EXPECT(TAGS_DENIED, tagkv_backup_to(db, "abroad", &(tagkv_destination){.region = "us"}));
    erase_subject(db, "ann");
    assert_int_equal(try_get(db, 'a'), TAGS_NOT_FOUND);
    assert_int_equal(try_get(db, 'b'), TAGS_NOT_FOUND);
    assert_false(file_has(COPY, "key-a") || file_has(COPY, "key-b") || file_has(COPY, "zelda"));
}

TEST(test_damage_to_any_one_node_costs_at_most_one_record_and_no_restriction)
{
    ONLY_IF(!encrypted);
    file_image image = build();
    size_t tried = 0;
    size_t lost = 0;
    tags_bytes large = original_value(3);
    size_t middle = offset_in(image, large) + 100;
    for (size_t at = FIXED_CHUNKS * CHUNK_BYTES; at < image.size; at += 3 * GRANULE_BYTES) {
        bool dull = at > middle && at < middle + large.size - 200;
        if (!dull && (image.data[at] != 0 || image.data[at + 1] != 0)) {
            image.data[at] ^= 1;
            salvage_and_open(image);
            image.data[at] ^= 1;
            size_t count = check_records();
            assert_in_range(count, COUNT(originals) - 1, COUNT(originals));
            check_rules();
            close_database();
            tried++;
            lost += count < COUNT(originals);
        }
    }
    assert_true(lost >= COUNT(originals) && tried > 2 * lost);
    free(image.data);
}

TEST(test_records_outlast_the_lines_of_all_snodes)
{
    ONLY_IF(!encrypted);
    file_image image = build();
    memset(line_in(image, registered(image, ROOT_SNODES, 1)), 0, PAGE_BYTES);
    salvage_and_open(image);
    assert_int_equal(check_records(), COUNT(originals));
    check_rules();
    free(image.data);
}

TEST(test_salvage_of_a_sound_store_loses_nothing)
{
    file_image image = build();
    salvage_and_open(image);
    assert_int_equal(check_records(), COUNT(originals));
    OK(tagkv_verify_audit(db, NULL, &(tagkv_verdict){0}));
    tagkv *clerk;
    OK(tagkv_open_as(db, "clerk", text(TAGKV_DEFAULT_NAMESPACE), "billing", &clerk));
    assert_int_equal(count_found(clerk, (tagkv_query){0}), COUNT(originals));
    OK(tagkv_close(clerk));
    free(image.data);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_damage_to_any_one_node_costs_at_most_one_record_and_no_restriction),
        CASE(test_records_outlast_the_lines_of_all_snodes),
        CASE(test_salvage_of_a_sound_store_loses_nothing),
    };
    return RUN_BOTH_WAYS(cases, argc, argv);
}
