/* Opening, closing and locking. */
#include "keys.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static tags_status try_open(enum open_mode mode)
{
    tags_store *other;
    tags_options options = options_for(mode);
    tags_status status = tags_open(STORE_PATH, &options, &other);
    if (status == TAGS_OK) {
        OK(tags_close(other));
    }
    return status;
}

TEST(test_store_is_created_only_on_request_and_for_its_owner)
{
    tags_store *other;
    struct stat file;
    EXPECT(TAGS_NOT_FOUND, tags_open("missing", NULL, &other));
    assert_non_null(strstr(tags_message(), "missing"));
    assert_int_equal(access("missing", F_OK), -1);
    assert_int_equal(stat(STORE_PATH, &file), 0);
    assert_int_equal(file.st_mode & 0777, 0600);
    assert_int_equal(current_stats().format_version, 3);
}

TEST(test_init_makes_only_a_new_store)
{
    tags_store *other;
    tags_options options = TAGS_OPTIONS_INIT;
    options.init = true;
    EXPECT(TAGS_INVALID, tags_open("other", &options, &other));
    options.create = true;
    EXPECT(TAGS_EXISTS, tags_open(STORE_PATH, &options, &other));
    write_file("other", "", 0);
    EXPECT(TAGS_EXISTS, tags_open("other", &options, &other));
    assert_file_holds("other", "", 0);
    OK(tags_open("new", &options, &other));
    OK(tags_close(other));
}

TEST(test_store_of_another_application_is_refused)
{
    tags_store *other;
    tags_options options = TAGS_OPTIONS_INIT;
    options.create = true;
    options.application = "sixteen-letters!";
    assert_int_not_equal(tags_open("other", &options, &other), TAGS_OK);
    options.application = "fifteen-letters";
    OK(tags_open("other", &options, &other));
    OK(tags_close(other));
    OK(tags_open("other", &options, &other));
    OK(tags_close(other));
    options.application = "fifteen";
    EXPECT(TAGS_WRONG_FORMAT, tags_open("other", &options, &other));
    OK(tags_open("other", NULL, &other));
    OK(tags_close(other));
}

TEST(test_abandon_wipes_only_a_store_that_the_handle_created)
{
    tags_store *other;
    tags_options options = TAGS_OPTIONS_INIT;
    options.create = true;
    OK(tags_open("other", &options, &other));
    int watch = watch_file("other");
    OK(tags_abandon(other));
    assert_int_equal(access("other", F_OK), -1);
    assert_true(watched_file_is_zero(watch));
    close_store();
    OK(tags_open(STORE_PATH, &options, &other));
    OK(tags_abandon(other));
    reopen(DURABLE);
}

TEST(test_store_with_an_open_group_stays_open)
{
    tags_group *group = begin_read();
    EXPECT(TAGS_IN_USE, tags_close(store));
    tags_abort(group);
    group = begin();
    EXPECT(TAGS_IN_USE, tags_close(store));
    put_number(group, 1, 1);
    OK(tags_commit(group));
}

TEST(test_read_only_handle_never_writes)
{
    tags_group *group;
    commit_leaf(named("a"), text("value"));
    close_store();
    file_image before = read_file(STORE_PATH);
    reopen(READ_ONLY);
    EXPECT(TAGS_DENIED, tags_begin(store, &group));
    group = begin_read();
    assert_leaf(group, root, named("a"), text("value"));
    tags_abort(group);
    assert_false(current_stats().needs_recovery);
    close_store();
    assert_file_holds(STORE_PATH, before.data, before.size);
    free(before.data);
}

TEST(test_store_has_one_writer_or_many_readers)
{
    EXPECT(TAGS_BUSY, try_open(DURABLE));
    EXPECT(TAGS_BUSY, try_open(READ_ONLY));
    commit_leaf(named("a"), text("the first handle still works"));
    reopen(READ_ONLY);
    OK(try_open(READ_ONLY));
    EXPECT(TAGS_BUSY, try_open(DURABLE));
}

TEST(test_lock_outlives_a_forked_child)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        execlp("true", "true", NULL); /* closes the child's descriptors, and exits */
        abort();
    }
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    EXPECT(TAGS_BUSY, try_open(DURABLE));
    commit_leaf(named("a"), text("the parent's handle still works"));
}

TEST(test_holder_is_named_and_leaves_no_lock_when_killed)
{
    int status;
    char holder[32];
    pid_t child = fork_child();
    if (child == 0) {
        reopen(DURABLE);
        raise(SIGSTOP);
    }
    assert_int_equal(waitpid(child, &status, WUNTRACED), child);
    assert_true(WIFSTOPPED(status));
    snprintf(holder, sizeof holder, "process %d", child);
    EXPECT(TAGS_BUSY, try_open(DURABLE));
    assert_non_null(strstr(tags_message(), holder));
    kill(child, SIGKILL);
    reap_killed(child);
    OK(try_open(DURABLE));
}

TEST(test_openers_wait_their_turn)
{
    pid_t children[6];
    tags_group *group = begin();
    put_number(group, 1, 0);
    OK(tags_commit(group));
    for (size_t i = 0; i < COUNT(children); i++) {
        children[i] = fork_child();
        if (children[i] == 0) {
            OK(tags_open(STORE_PATH, NULL, &store));
            group = begin();
            put_number(group, 1, get_number(group, 1) + 1);
            OK(tags_commit(group));
            close_store();
            raise(SIGKILL);
        }
    }
    for (size_t i = 0; i < COUNT(children); i++) {
        reap_killed(children[i]);
    }
    reopen(READ_ONLY);
    group = begin_read();
    assert_int_equal(get_number(group, 1), COUNT(children));
    tags_abort(group);
}

/* In KiB, from /proc/self/status. */
static size_t memory_figure(const char *name)
{
    char line[256];
    size_t figure = 0;
    FILE *file = fopen("/proc/self/status", "r");
    assert_non_null(file);
    while (fgets(line, sizeof line, file) != NULL) {
        if (strncmp(line, name, strlen(name)) == 0) {
            figure = strtoull(line + strlen(name), NULL, 10);
        }
    }
    fclose(file);
    return figure;
}

static void fill_the_address_space(void)
{
    close_store();
    rlim_t most = memory_figure("VmSize:") * KIB + 128 * MIB;
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){most, most}), 0);
    reopen(RELAXED);
    uint64_t count = 0;
    tags_status status;
    while ((status = try_commit(count, 1, MIB)) == TAGS_OK) {
        count++;
    }
    assert_said(status == TAGS_LIMIT ? "ulimit -v" : "Cannot allocate memory");
    assert_true(count > 0);
    assert_int_equal(check_keys(MIB), count);
}

TEST(test_limit_on_the_address_space_gives_a_clear_error)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    skip(); /* the sanitizers themselves fail under such a limit */
#endif
    run_and_die(RELAXED, fill_the_address_space);
    reopen(DURABLE);
    OK(try_commit(check_keys(MIB), 10, MIB));
}

static void rewrite_a_few_keys(void)
{
    OK(try_commit(0, 4, 256 * KIB));
}

static size_t mapped_bytes(void)
{
    return (memory_figure("RssFile:") + memory_figure("RssShmem:")) * KIB;
}

/* The bound allows for a few folios of 2 MiB, wherever the index, journal and leases fall. */
TEST(test_recovery_touches_little_of_a_large_store)
{
    OK(try_commit(0, 800, 256 * KIB));
    run_and_die(RELAXED, rewrite_a_few_keys);
    size_t before = mapped_bytes();
    reopen(RELAXED);
    assert_in_range(mapped_bytes() - before, 1, 40 * MIB);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_store_is_created_only_on_request_and_for_its_owner),
        CASE(test_init_makes_only_a_new_store),
        CASE(test_store_of_another_application_is_refused),
        CASE(test_abandon_wipes_only_a_store_that_the_handle_created),
        CASE(test_store_with_an_open_group_stays_open),
        CASE(test_read_only_handle_never_writes),
        CASE(test_store_has_one_writer_or_many_readers),
        CASE(test_lock_outlives_a_forked_child),
        CASE(test_holder_is_named_and_leaves_no_lock_when_killed),
        CASE(test_openers_wait_their_turn),
        CASE(test_limit_on_the_address_space_gives_a_clear_error),
        CASE(test_recovery_touches_little_of_a_large_store),
    };
    return RUN_CASES(cases, argc, argv);
}
