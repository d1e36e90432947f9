/* A destroyed namespace is gone: from the file, from every copy, and whatever gets in the way. */
#include "destroy.h"
#include "layout.h"
#include "tenants.h"

#include <signal.h>
#include <sys/resource.h>

#define COPY "copy.tags"

static void fill_both(const tagkv_settings *settings)
{
    tagkv *doomed = new_tenant("SECRET-NAME", settings);
    OK(fill_tenant(doomed, "SECRET", 3000, 30));
    OK(fill_tenant(doomed, "SECRET-LARGE", 3, 100 * KIB));
    OK(fill_tenant(owner, "KEPT", 100, 4));

    tagkv_txn txn;
    tags_id companion;
    OK(tagkv_begin(doomed, &txn));
    OK(catalog_companion(&txn, true, &companion));
    OK(tags_put_leaf(txn.group, companion, key_label(doomed, text("SECRET")), 0, text(""), NULL));
    OK(tagkv_commit(&txn));
    OK(tagkv_close(doomed));
}

static bool holds_a_secret(const char *path)
{
    file_image image = read_file(path);
    bool found = memmem(image.data, image.size, "SECRET", strlen("SECRET")) != NULL;
    free(image.data);
    return found;
}

/* Leaves the store as a writer would that was killed just after it had hidden the namespace. */
static tags_id crash_in_destruction(void)
{
    tagkv *doomed = NULL;
    OK(tagkv_open_namespace(owner, text("SECRET-NAME"), &doomed));
    tags_id ns = doomed->keys;
    OK(tagkv_close(doomed));
    close_owner();
    pid_t child = fork_child();
    if (child == 0) {
        tagkv_txn txn;
        reopen_owner(DURABLE);
        OK(tagkv_begin(owner, &txn));
        OK(destroy_begin(&txn, text("SECRET-NAME"), ns));
        OK(tagkv_commit(&txn));
        OK(tags_sync(owner->store));
        raise(SIGKILL);
    }
    reap_killed(child);
    assert_true(holds_a_secret(STORE_PATH));
    return ns;
}

/* Puts the copy in the store's place, where the fixture checks it. */
static void assert_copy_has_only_what_was_kept(void)
{
    close_owner();
    assert_int_equal(rename(COPY, STORE_PATH), 0);
    reopen_owner(DURABLE);
    assert_int_equal(stats_of(owner).namespaces, 1);
    assert_value(owner, "KEPT99", "KEPT");
    OK(tagkv_sync(owner));
    assert_false(holds_a_secret(STORE_PATH));
}

TEST(test_destruction_erases_even_what_was_deleted_insecurely)
{
    fill_both(&(tagkv_settings){.insecure = true, .max_keys = 5000});
    tagkv *doomed = NULL;
    OK(tagkv_open_namespace(owner, text("SECRET-NAME"), &doomed));
    OK(tagkv_delete(doomed, text("SECRET-LARGE0")));
    OK(tagkv_close(doomed));
    OK(tagkv_destroy_namespace(owner, text("SECRET-NAME")));
    OK(tagkv_sync(owner));
    assert_false(holds_a_secret(STORE_PATH));
    assert_value(owner, "KEPT99", "KEPT");
}

TEST(test_making_a_namespace_secure_erases_what_it_had_left)
{
    tagkv *ns = new_tenant("acme", &(tagkv_settings){.insecure = true});
    OK(tagkv_put(ns, text("key"), repeated("SECRET", 100 * KIB)));
    OK(tagkv_delete(ns, text("key")));
    OK(tagkv_sync(ns));
    assert_true(holds_a_secret(STORE_PATH));
    OK(tagkv_set_namespace(owner, text("acme"), NULL));
    OK(tagkv_close(ns));
    assert_false(holds_a_secret(STORE_PATH));
}

TEST(test_next_writer_finishes_before_sync_succeeds)
{
    fill_both(NULL);
    crash_in_destruction();
    reopen_owner(READ_ONLY);
    assert_int_equal(stats_of(owner).namespaces, 1);
    OK(tagkv_check(owner, print_finding, NULL));
    reopen_owner(RELAXED);
    OK(tagkv_sync(owner));
    assert_false(holds_a_secret(STORE_PATH));
}

TEST(test_next_writer_finishes_before_close_succeeds)
{
    fill_both(NULL);
    crash_in_destruction();
    reopen_owner(RELAXED);
    OK(tagkv_compact(owner));
    close_owner();
    assert_false(holds_a_secret(STORE_PATH));
}

TEST(test_backup_of_a_half_destroyed_namespace_holds_none_of_it)
{
    fill_both(NULL);
    crash_in_destruction();
    reopen_owner(READ_ONLY);
    OK(tagkv_backup(owner, COPY, 0));
    assert_false(holds_a_secret(COPY));
    assert_copy_has_only_what_was_kept();
}

TEST(test_salvage_of_a_half_destroyed_namespace_holds_none_of_it)
{
    uint64_t losses = 0;
    fill_both(NULL);
    crash_in_destruction();
    OK(tags_salvage(STORE_PATH, NULL, COPY, 0, print_finding, NULL, &losses));
    assert_int_equal(losses, 0);
    assert_false(holds_a_secret(COPY));
    assert_copy_has_only_what_was_kept();
}

/* It then looks just like a living namespace that has lost its name, but for the mark. */
TEST(test_salvage_leaves_it_out_though_its_mode_and_roster_entry_are_lost)
{
    fill_both(NULL);
    tags_id ns = crash_in_destruction();
    OK(tags_open(STORE_PATH, NULL, &store)); /* brings the lines in the file up to date */
    close_store();
    file_image image = read_file(STORE_PATH);
    memset(line_in(image, registered(image, ROOT_SNODES, snode_number(ns))), 0, LINE_BYTES);
    uint8_t *link = memmem(image.data, image.size, &ns, sizeof ns);
    assert_non_null(link);
    *link ^= 1;
    write_file(STORE_PATH, image.data, image.size);
    free(image.data);
    uint64_t losses = 0;
    OK(tags_salvage(STORE_PATH, NULL, COPY, 0, NULL, NULL, &losses));
    OK(tags_open(COPY, NULL, &store));
    OK(tagkv_mend_graph(store, NULL, NULL));
    close_store();
    assert_copy_has_only_what_was_kept();
}

TEST(test_destruction_needs_no_room)
{
    struct rlimit before;
    tagkv *doomed = new_tenant("SECRET-NAME", NULL);
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){6 * MIB, before.rlim_max}), 0);
    EXPECT(TAGS_FULL, fill_tenant(doomed, "SECRET", SIZE_MAX, 200));
    OK(tagkv_close(doomed));
    EXPECT(TAGS_FULL, fill_tenant(owner, "KEPT", SIZE_MAX, 4));
    OK(tagkv_destroy_namespace(owner, text("SECRET-NAME")));
    OK(tagkv_sync(owner));
    OK(fill_tenant(owner, "MORE", 100, 200));
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
    assert_false(holds_a_secret(STORE_PATH));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        OWNER_CASE(test_destruction_erases_even_what_was_deleted_insecurely),
        OWNER_CASE(test_making_a_namespace_secure_erases_what_it_had_left),
        OWNER_CASE(test_next_writer_finishes_before_sync_succeeds),
        OWNER_CASE(test_next_writer_finishes_before_close_succeeds),
        OWNER_CASE(test_backup_of_a_half_destroyed_namespace_holds_none_of_it),
        OWNER_CASE(test_salvage_of_a_half_destroyed_namespace_holds_none_of_it),
        OWNER_CASE(test_salvage_leaves_it_out_though_its_mode_and_roster_entry_are_lost),
        OWNER_CASE(test_destruction_needs_no_room),
    };
    return RUN_CASES(cases, argc, argv);
}
