/* Erasure and expiry on a real ext4 that has not one block free. */
#include "fixture.h"
#include "volume.h"

#include <unistd.h>

#define RECORDS 3000

static volume disk;

static int set_up_disk(void **state)
{
    int failed = set_up_database(state);
    close_database();
    disk = volume_attach(24 * MIB);
    volume_mount_ext4(&disk, "disk");
    assert_int_equal(chdir("disk"), 0);
    open_database(DATABASE, RELAXED);
    return failed;
}

static int tear_down_disk(void **state)
{
    close_database();
    assert_int_equal(chdir(".."), 0);
    volume_unmount("disk");
    volume_detach(&disk);
    return tear_down(state);
}

#undef CASE
#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up_disk, tear_down_disk)

/* Takes the file system's room, and then what the store had spare. */
static void fill_up(void)
{
    KEEP(db, 'a', .subject = "ann");
    keep_many(db, "zelda", RECORDS,
              &(tagkv_metadata){
                  .subject = "zelda", .expires_ms = START_MS + DAY_MS, ADD(PURPOSE("billing"))});
    OK(tagkv_sync(db));
    volume_add_ballast(0);
    uint64_t key = 0;
    for (size_t size = 64 * KIB; size >= 16; size /= 8) {
        tags_status status = TAGS_OK;
        for (; status == TAGS_OK; key++) {
            status = tagkv_put(db, (tags_bytes){&key, sizeof key}, noise(key, size));
        }
        EXPECT(TAGS_FULL, status);
    }
}

static void make_room(void)
{
    assert_int_equal(unlink("ballast"), 0);
    volume_add_ballast(4 * MIB);
}

static void erase_when_full(tagkv_audit_mode mode)
{
    set_audit(mode);
    fill_up();
    assert_int_equal(erase_subject(db, "zelda").ledger_entry, 1);
    assert_false(file_has(DATABASE, "zelda"));
    make_room();
    OK(try_get(db, 'a'));
}

TEST(test_erasure_gets_its_receipt)
{
    erase_when_full(TAGKV_UNAUDITED);
}

TEST(test_without_a_ledger_records_are_zeroed_and_the_receipt_waits_for_room)
{
    fill_up();
    assert_int_equal(rename(LEDGER, "elsewhere"), 0);
    EXPECT(TAGS_FULL, tagkv_erase(db, &(tagkv_query){.subject = "zelda"}, &(tagkv_receipt){0}));
    assert_false(file_has(DATABASE, "zelda-"));
    assert_int_equal(count_found(db, (tagkv_query){.subject = "zelda"}), 0);
    make_room();
    assert_int_equal(erase_subject(db, "zelda").ledger_entry, 1);
    assert_false(file_has(DATABASE, "zelda"));
}

TEST(test_erasure_in_an_audited_store_gets_its_receipt_and_is_logged)
{
    erase_when_full(TAGKV_STRICT);
    assert_true(times_logged("owner erase done default (erased)") > 0);
    OK(tagkv_verify_audit(db, NULL, &(tagkv_verdict){0}));
}

TEST(test_destroyed_namespace_reaches_the_ledger_once_there_is_room)
{
    ONLY_IF(!encrypted);
    tagkv *doomed = new_namespace("doomed");
    keep_many(doomed, "yves", RECORDS, &(tagkv_metadata){.subject = "yves"});
    tagkv_detach(doomed);
    OK(tagkv_backup(db, "../" COPY, 0));
    fill_up();
    assert_int_equal(rename(LEDGER, "elsewhere"), 0); /* and with it its spare room */
    OK(tagkv_destroy_namespace(db, text("doomed")));
    make_room();
    close_database();
    OK(tagkv_restore("../" COPY, NULL, "../restored.tags", NULL, NULL));
    assert_false(file_has("../restored.tags", "yves"));
}

TEST(test_records_expire)
{
    set_audit(TAGKV_BATCHED);
    fill_up();
    calendar_advance(DAY_MS);
    OK(tagkv_sync(db));
    assert_false(file_has(DATABASE, "zelda-"));
}

TEST(test_strict_read_is_refused_rather_than_left_out_of_the_log)
{
    set_audit(TAGKV_STRICT);
    fill_up();
    size_t answered = 0;
    tags_status status;
    while ((status = try_get(db, 'a')) == TAGS_OK && answered < 300) {
        answered++;
    }
    EXPECT(status == TAGS_OK ? TAGS_OK : TAGS_FULL, status);
    make_room();
    OK(try_get(db, 'a'));
    assert_true(times_logged("owner read done default ann key-a") > answered);
}

TEST(test_close_says_so_if_a_batched_log_loses_events)
{
    set_audit(TAGKV_BATCHED);
    fill_up();
    for (size_t i = 0; i < 50000; i++) {
        OK(try_get(db, 'a'));
    }
    EXPECT(TAGS_FULL, tagkv_close(db));
    db = NULL;
    assert_said("lost its latest events");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_erasure_gets_its_receipt),
        CASE(test_without_a_ledger_records_are_zeroed_and_the_receipt_waits_for_room),
        CASE(test_erasure_in_an_audited_store_gets_its_receipt_and_is_logged),
        CASE(test_destroyed_namespace_reaches_the_ledger_once_there_is_room),
        CASE(test_records_expire),
        CASE(test_strict_read_is_refused_rather_than_left_out_of_the_log),
        CASE(test_close_says_so_if_a_batched_log_loses_events),
    };
    volumes_require();
    return RUN_BOTH_WAYS(cases, argc, argv);
}
