/* A backup is one version, whole or absent, packed, and without deleted bytes. */
#include "layout.h"
#include "sample.h"

#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define COPY "copy.tags"
#define ACCOUNTS 2000
#define OPENING_BALANCE 1000000

static struct stat stat_of(const char *path)
{
    struct stat file;
    assert_int_equal(stat(path, &file), 0);
    return file;
}

static size_t count_files(void)
{
    size_t count = 0;
    DIR *listing = opendir(".");
    assert_non_null(listing);
    while (listing != NULL && readdir(listing) != NULL) {
        count++;
    }
    assert_true(listing != NULL && closedir(listing) == 0);
    return count - 2;
}

static void continue_with_the_copy(void)
{
    close_store();
    assert_int_equal(rename(COPY, STORE_PATH), 0);
    reopen(DURABLE);
}

TEST(test_backup_holds_the_graph_and_can_be_written_on)
{
    uint64_t seed = first_seed();
    sample_build(seed, SAMPLE_FACTS);
    sample_churn(&seed, 1000);
    mode_t mask = umask(0);
    OK(tags_backup(store, COPY, 0));
    umask(mask);
    assert_int_equal(stat_of(COPY).st_mode & 0777, 0600);
    struct tally tally = sample_compare(COPY);
    assert_int_equal(tally.in_place, tally.wanted);
    continue_with_the_copy();
    assert_false(current_stats().needs_recovery);
    sample_churn(&seed, 1000);
    close_store();
    tally = sample_compare(STORE_PATH);
    assert_int_equal(tally.in_place, tally.wanted);
}

TEST(test_backup_keeps_ids_modes_order_and_what_no_edge_reaches)
{
    const char *const names[] = {"first", "second", "third"};
    tags_type types[2];
    tags_id nodes[COUNT(names) + 1];
    tags_bytes bytes;
    size_t count = 0;
    tags_group *group = begin();
    tags_id gone = new_snode(group, TAGS_DEFAULT_MODE);
    tags_id island = new_snode(group, TAGS_DEFAULT_MODE);
    OK(tags_create_edge_type(group, "gone", &types[0]));
    OK(tags_create_edge_type(group, "unused", &types[1]));
    tags_id early = new_node(group, island, "deleted, so that the last takes its number");
    new_node(group, island, names[0]);
    new_node(group, island, names[1]);
    OK(tags_delete_node(group, early));
    new_node(group, island, names[2]);
    OK(tags_delete_snode(group, gone));
    OK(tags_delete_edge_type(group, types[0]));
    OK(tags_set_mode(group, island, TAGS_READ));
    OK(tags_commit(group));
    OK(tags_backup(store, COPY, 0));
    continue_with_the_copy();
    group = begin_read();
    assert_int_equal(info_of(group, island).mode, TAGS_READ);
    assert_true(info_of(group, root).is_snode);
    EXPECT(TAGS_BAD_ID, tags_get_info(group, gone, &(tags_info){0}));
    EXPECT(TAGS_NOT_FOUND, tags_find_edge_type(group, "gone", &types[0]));
    OK(tags_find_edge_type(group, "unused", &types[0]));
    assert_int_equal(types[0], types[1]);
    OK(tags_list_nodes(group, island, &(tags_cursor){0}, nodes, COUNT(nodes), &count));
    assert_int_equal(count, COUNT(names));
    for (size_t i = 0; i < COUNT(names); i++) {
        OK(tags_read(group, nodes[i], 0, &bytes));
        assert_bytes(bytes, text(names[i]));
    }
    tags_abort(group);
}

TEST(test_backup_is_packed_and_holds_no_deleted_bytes)
{
    tags_group *group = begin();
    OK(tags_set_mode(group, root, TAGS_READ | TAGS_WRITE));
    for (uint64_t key = 0; key < 20000; key++) {
        put(group, root, numbered(key),
            repeated(key % 10 == 0 ? "kept" : "SECRET", key % 500 == 1 ? 20000 : 400));
    }
    OK(tags_commit(group));
    tags_group *reader = begin_read(); /* keeps them from being erased */
    group = begin();
    for (uint64_t key = 0; key < 20000; key++) {
        OK(key % 10 == 0 ? TAGS_OK : tags_delete_edge(group, root, numbered(key)));
    }
    OK(tags_commit(group));
    group = begin();
    put(group, root, numbered(1), text("SECRET, and not committed"));
    OK(tags_backup(store, COPY, 0));
    tags_abort(group);
    assert_true(file_contains("SECRET"));
    tags_abort(reader);
    continue_with_the_copy();
    assert_false(file_contains("SECRET"));
    assert_true(current_stats().file_bytes <= current_stats().node_bytes + MIB);
    assert_true(current_stats().node_bytes > 2000 * UINT64_C(400));
}

static atomic_bool finished;
static atomic_uint transfers;

static void *move_money(void *argument)
{
    for (uint64_t *seed = argument; !finished; transfers++) {
        uint64_t from = random_below(seed, ACCOUNTS);
        uint64_t to = random_below(seed, ACCOUNTS);
        uint64_t amount = random_below(seed, 100);
        tags_group *group = begin();
        put_number(group, from, get_number(group, from) - amount);
        put_number(group, to, get_number(group, to) + amount);
        OK(tags_commit(group));
    }
    return NULL;
}

TEST(test_sum_holds_in_backups_made_while_money_moves)
{
    uint64_t seeds[] = {first_seed(), first_seed() + 1};
    pthread_t threads[COUNT(seeds)];
    reopen(RELAXED);
    tags_group *group = begin();
    for (uint64_t account = 0; account < ACCOUNTS; account++) {
        put_number(group, account, OPENING_BALANCE);
    }
    OK(tags_commit(group));
    for (size_t i = 0; i < COUNT(seeds); i++) {
        assert_int_equal(pthread_create(&threads[i], NULL, move_money, &seeds[i]), 0);
    }
    for (unsigned overlapped = 0; overlapped < 8;) {
        tags_store *copy;
        tags_options options = options_for(READ_ONLY);
        unsigned before = transfers;
        OK(tags_backup(store, COPY, TAGS_REPLACE));
        overlapped += transfers != before;
        OK(tags_check(store, print_finding, NULL));
        OK(tags_open(COPY, &options, &copy));
        OK(tags_check(copy, print_finding, NULL));
        OK(tags_begin_read(copy, &group));
        uint64_t sum = 0;
        for (uint64_t account = 0; account < ACCOUNTS; account++) {
            sum += get_number(group, account);
        }
        assert_int_equal(sum, (uint64_t)ACCOUNTS * OPENING_BALANCE);
        tags_abort(group);
        OK(tags_close(copy));
    }
    finished = true;
    for (size_t i = 0; i < COUNT(seeds); i++) {
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    }
}

TEST(test_file_is_replaced_only_if_asked_and_never_the_store_or_one_in_use)
{
    tags_store *other;
    write_file(COPY, "mine", 4);
    EXPECT(TAGS_EXISTS, tags_backup(store, COPY, 0));
    assert_file_holds(COPY, "mine", 4);
    assert_true(link(STORE_PATH, "hard") == 0 && symlink(STORE_PATH, "soft") == 0);
    assert_true(mkfifo("fifo", 0600) == 0 && symlink("nowhere", "dangling") == 0);
    const char *const refused[] = {STORE_PATH, "hard", "soft", "fifo", "dangling", "."};
    for (size_t i = 0; i < COUNT(refused); i++) {
        EXPECT(TAGS_INVALID, tags_backup(store, refused[i], TAGS_REPLACE));
    }
    EXPECT(TAGS_NOT_FOUND, tags_backup(store, "absent/copy", 0));
    OK(tags_backup(store, COPY, TAGS_REPLACE));
    OK(tags_open(COPY, NULL, &other));
    EXPECT(TAGS_BUSY, tags_backup(store, COPY, TAGS_REPLACE));
    OK(tags_close(other));
    assert_int_equal(count_files(), 6);
}

TEST(test_replaced_file_is_zeroed_unless_someone_still_has_it)
{
    OK(tags_backup(store, COPY, 0));
    int watch = watch_file(COPY);
    OK(tags_backup(store, COPY, TAGS_REPLACE));
    assert_true(watched_file_is_zero(watch));

    watch = watch_file(COPY);
    FILE *upload = fopen(COPY, "r");
    OK(tags_backup(store, COPY, TAGS_REPLACE));
    assert_false(watched_file_is_zero(watch));
    assert_int_equal(fclose(upload), 0);

    watch = watch_file(COPY);
    assert_int_equal(link(COPY, "yesterday"), 0);
    OK(tags_backup(store, COPY, TAGS_REPLACE));
    assert_false(watched_file_is_zero(watch));
}

static void die(int number)
{
    (void)number;
    raise(SIGKILL);
}

/* The limit on a file's size stops the copy when it has 2 MiB: first by an error, then by death. */
static void back_up_under_a_limit(void)
{
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){2 * MIB, 2 * MIB}), 0);
    signal(SIGXFSZ, SIG_IGN);
    EXPECT(TAGS_FULL, tags_backup(store, COPY, TAGS_REPLACE));
    signal(SIGXFSZ, die);
    tags_backup(store, "new", 0);
    _exit(0);
}

TEST(test_interrupted_backup_leaves_nothing_and_spares_the_old_one)
{
    for (uint64_t key = 0; key < 8; key++) {
        commit_leaf(numbered(key), noise(key, 500 * KIB));
    }
    write_file(COPY, "old", 3);
    run_and_die(READ_ONLY, back_up_under_a_limit);
    assert_file_holds(COPY, "old", 3);
    assert_int_equal(count_files(), 2);
}

TEST(test_damage_fails_the_backup)
{
    sample_build(first_seed(), 200);
    close_store();
    file_image image = read_file(STORE_PATH);
    const struct vertex *snode = line_in(image, registered(image, ROOT_SNODES, 3));
    const size_t places[] = {offset_in(image, sample_mark(1)),
                             offset_in(image, sample_mark(7)) + PIECE_BYTES,
                             offset_in(image, sample_mark(41)),
                             offset_in(image, sample_mark(100)),
                             (snode->table >> 6) * LINE_BYTES,
                             registered(image, ROOT_NODES, 2) * LINE_BYTES,
                             registered(image, ROOT_SNODES, 4) * LINE_BYTES,
                             registered(image, ROOT_TYPES, 1) * LINE_BYTES};
    left_damaged = true;
    for (size_t i = 0; i < COUNT(places); i++) {
        image.data[places[i]] ^= 1;
        write_file(STORE_PATH, image.data, image.size);
        image.data[places[i]] ^= 1;
        reopen(READ_ONLY);
        EXPECT(TAGS_DAMAGED, tags_backup(store, COPY, 0));
        assert_non_null(strstr(tags_message(), STORE_PATH));
        assert_int_equal(count_files(), 1);
    }
    free(image.data);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_backup_holds_the_graph_and_can_be_written_on),
        CASE(test_backup_keeps_ids_modes_order_and_what_no_edge_reaches),
        CASE(test_backup_is_packed_and_holds_no_deleted_bytes),
        CASE(test_sum_holds_in_backups_made_while_money_moves),
        CASE(test_file_is_replaced_only_if_asked_and_never_the_store_or_one_in_use),
        CASE(test_replaced_file_is_zeroed_unless_someone_still_has_it),
        CASE(test_interrupted_backup_leaves_nothing_and_spares_the_old_one),
        CASE(test_damage_fails_the_backup),
    };
    return RUN_CASES(cases, argc, argv);
}
