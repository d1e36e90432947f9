/* Each of the file system's invariants, broken through libtags so that every checksum holds. */
#include "model/blocks.h"
#include "model/directory.h"

#include "fixture.h"

#define FAR_BLOCK 5000

static struct txn txn;
static struct inode file;
static struct inode directory;

static int set_up_files(void **state)
{
    int result = fs_set_up(state);
    fs_id parent = make(top, "directory", S_IFDIR);
    fs_id id = make(parent, "file", S_IFREG);
    make(parent, "inner", S_IFDIR);
    WORKS(fs_write(fs, id, 0, noise(1, 2 * FS_BLOCK_BYTES)));
    WORKS(fs_write(fs, id, FAR_BLOCK * FS_BLOCK_BYTES, text("far")));
    WORKS(fs_set_xattr(fs, id, "user.name", text("value"), 0));
    OK(fs_check(store, print_finding, NULL));
    txn = txn_for(fs, TXN_GROW);
    assert_true(txn_next(&txn));
    WORKS(inode_load(&txn, id, &file));
    WORKS(inode_load(&txn, parent, &directory));
    findings[0] = '\0';
    return result;
}

static void assert_found(const char *words)
{
    assert_false(txn_next(&txn));
    left_damaged = true;
    OK(tags_check(store, print_finding, NULL));
    EXPECT(TAGS_DAMAGED, fs_check(store, note_finding, NULL));
    if (strstr(findings, words) == NULL) {
        fail_msg("the check found \"%s\", without \"%s\"", findings, words);
    }
}

static void save_and_find(struct inode *inode, const char *words)
{
    WORKS(inode_save(&txn, inode));
    assert_found(words);
}

static void cut_and_find(tags_id source, tags_label label, const char *words)
{
    OK(tags_delete_edge(txn.group, source, label));
    assert_found(words);
}

static tags_label named_as(enum edge_kind kind, const char *name)
{
    return tags_named(fs->types[kind], name, strlen(name));
}

TEST(test_a_files_link_count)
{
    file.record.links++;
    save_and_find(&file, "count of names is 2, but should be 1");
}

TEST(test_a_directorys_link_count)
{
    directory.record.links--;
    save_and_find(&directory, "link count is 2, but should be 3");
}

TEST(test_a_directorys_size)
{
    directory.record.size++;
    save_and_find(&directory, "size is 3, but should be 2");
}

TEST(test_a_block_past_the_end)
{
    file.record.size--;
    save_and_find(&file, "block past its end");
}

TEST(test_the_count_of_stored_bytes)
{
    file.record.block_bytes++;
    save_and_find(&file, "count of stored bytes");
}

TEST(test_a_lost_block)
{
    cut_and_find(file.snode, txn_numbered(&txn, EDGE_BLOCK, 1), "mapped blocks is 3");
}

TEST(test_a_block_that_the_map_lacks)
{
    WORKS(blockmap_mark(&txn, &file, FAR_BLOCK, FAR_BLOCK + 1, false));
    save_and_find(&file, "map lacks a bit");
}

TEST(test_a_bit_for_a_word_that_is_not_there)
{
    file.record.map[1] |= 4;
    save_and_find(&file, "a bit too many");
}

TEST(test_a_lost_record)
{
    cut_and_find(file.snode, txn_numbered(&txn, EDGE_INODE, 0), "has no record");
}

TEST(test_a_lost_attribute)
{
    cut_and_find(file.snode, named_as(EDGE_XATTR, "user.name"), "attribute that it lacks");
}

TEST(test_an_unlisted_attribute)
{
    cut_and_find(file.snode, txn_numbered(&txn, EDGE_XATTR_NAMES, 0), "listed attributes is 0");
}

TEST(test_a_wrong_parent)
{
    OK(tags_move_edge(txn.group, directory.snode, txn_numbered(&txn, EDGE_PARENT, 0),
                      directory.snode));
    assert_found("parent is not the directory it is in");
}

TEST(test_a_file_that_nothing_reaches)
{
    cut_and_find(directory.snode, named_as(EDGE_ENTRY, "file"), "reachable files is 3");
}

TEST(test_a_bad_name)
{
    OK(tags_create_edge(txn.group, directory.snode, named_as(EDGE_ENTRY, "a/b"), file.snode));
    assert_found("bad name");
}

TEST(test_an_orphan_that_has_a_name)
{
    OK(tags_create_edge(txn.group, fs->anchor, orphan_label(&txn, inode_id(&file)), file.snode));
    assert_found("among the orphans");
}

TEST(test_a_cut_that_a_crash_would_forget)
{
    file.record.cut_end = 1;
    file.in_orphans = true;
    save_and_find(&file, "missing from the orphans");
}

#define CHECK_CASE(name) cmocka_unit_test_setup_teardown(name, set_up_files, fs_tear_down)

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CHECK_CASE(test_a_files_link_count),
        CHECK_CASE(test_a_directorys_link_count),
        CHECK_CASE(test_a_directorys_size),
        CHECK_CASE(test_a_block_past_the_end),
        CHECK_CASE(test_the_count_of_stored_bytes),
        CHECK_CASE(test_a_lost_block),
        CHECK_CASE(test_a_block_that_the_map_lacks),
        CHECK_CASE(test_a_bit_for_a_word_that_is_not_there),
        CHECK_CASE(test_a_lost_record),
        CHECK_CASE(test_a_lost_attribute),
        CHECK_CASE(test_an_unlisted_attribute),
        CHECK_CASE(test_a_wrong_parent),
        CHECK_CASE(test_a_file_that_nothing_reaches),
        CHECK_CASE(test_a_bad_name),
        CHECK_CASE(test_an_orphan_that_has_a_name),
        CHECK_CASE(test_a_cut_that_a_crash_would_forget),
    };
    return RUN_CASES(cases, argc, argv);
}
