/* Groups from many threads. A check that fails in a thread ends the whole program. */
#include "support.h"

#include <pthread.h>
#include <stdatomic.h>

#define ACCOUNTS 50
#define OPENING_BALANCE 1000000
#define COUNTER ACCOUNTS
#define SCRATCH 1000
#define WRITERS 3
#define READERS 2
#define MAINTAINERS 3

static atomic_bool finished;
static unsigned transfers_each;

static void *transfer(void *argument)
{
    uint64_t *seed = argument;
    for (unsigned done = 0; done < transfers_each;) {
        uint64_t from = random_below(seed, ACCOUNTS);
        uint64_t to = random_below(seed, ACCOUNTS);
        uint64_t amount = random_below(seed, 100);
        tags_group *group = begin();
        put_number(group, from, get_number(group, from) - amount);
        /* Other edges come and go, so that the table splits under the readers. */
        tags_change change = {.label = numbered(SCRATCH + random_below(seed, 5000)),
                              .remove = amount < 30,
                              .bytes = noise(amount, amount * amount)};
        OK(tags_apply(group, root, &change, 1));
        if (random_below(seed, 8) == 0) {
            tags_abort(group);
            continue;
        }
        put_number(group, to, get_number(group, to) + amount);
        put_number(group, COUNTER, get_number(group, COUNTER) + 1);
        OK(tags_commit(group));
        if (++done % 200 == 0) {
            tags_status status = tags_sync(store);
            OK(status == TAGS_PENDING ? TAGS_OK : status);
        }
    }
    return NULL;
}

/* Checks the sum, and returns how many transfers have been made. */
static uint64_t audit(tags_store *bank)
{
    uint64_t sum = 0;
    tags_group *group;
    OK(tags_begin_read(bank, &group));
    uint64_t transfers = get_number(group, COUNTER);
    for (uint64_t account = 0; account < ACCOUNTS; account++) {
        sum += get_number(group, account);
    }
    assert_int_equal(sum, ACCOUNTS * OPENING_BALANCE);
    assert_int_equal(get_number(group, COUNTER), transfers);
    tags_abort(group);
    return transfers;
}

static void *keep_auditing(void *unused)
{
    for (uint64_t previous = 0; !atomic_load(&finished);) {
        uint64_t transfers = audit(store);
        assert_true(transfers >= previous);
        previous = transfers;
    }
    return unused;
}

static void check(void)
{
    OK(tags_check(store, print_finding, NULL));
}

static void compact(void)
{
    tags_status status = tags_compact(store);
    OK(status == TAGS_PENDING ? TAGS_OK : status);
}

static void back_up(void)
{
    tags_store *copy;
    tags_options options = options_for(READ_ONLY);
    options.keyring = current_stats().keyring;
    uint64_t before = audit(store);
    OK(tags_backup(store, "copy", TAGS_REPLACE));
    OK(tags_open("copy", &options, &copy));
    assert_true(audit(copy) >= before);
    OK(tags_check(copy, print_finding, NULL));
    OK(tags_close(copy));
}

static void *keep_maintaining(void *job)
{
    do {
        (*(void (**)(void))job)();
    } while (!atomic_load(&finished));
    return NULL;
}

static void open_accounts(void)
{
    tags_group *group = begin();
    for (uint64_t account = 0; account < ACCOUNTS; account++) {
        put_number(group, account, OPENING_BALANCE);
    }
    put_number(group, COUNTER, 0);
    OK(tags_commit(group));
}

static void run_bank(enum open_mode mode, unsigned transfers, unsigned maintainers)
{
    static void (*jobs[MAINTAINERS])(void) = {check, compact, back_up};
    pthread_t threads[WRITERS + READERS + MAINTAINERS];
    uint64_t seeds[WRITERS + READERS];
    close_store();
    tags_options options = options_for(mode);
    options.erase_wait_ms = 2000;
    OK(tags_open(STORE_PATH, &options, &store));
    open_accounts();
    transfers_each = transfers;
    atomic_store(&finished, false);
    for (size_t i = 0; i < COUNT(seeds); i++) {
        seeds[i] = first_seed() * 100 + i;
        assert_int_equal(
            pthread_create(&threads[i], NULL, i < WRITERS ? transfer : keep_auditing, &seeds[i]),
            0);
    }
    for (size_t i = 0; i < maintainers; i++) {
        assert_int_equal(
            pthread_create(&threads[COUNT(seeds) + i], NULL, keep_maintaining, &jobs[i]), 0);
    }
    for (size_t i = 0; i < COUNT(seeds) + maintainers; i++) {
        atomic_store(&finished, i >= WRITERS);
        pthread_join(threads[i], NULL);
    }
    reopen(READ_ONLY);
    assert_int_equal(audit(store), WRITERS * transfers);
}

TEST(test_durable_transfers_keep_the_sum_for_every_reader)
{
    run_bank(DURABLE, 300, 0);
}

TEST(test_relaxed_transfers_keep_the_sum_for_every_reader)
{
    run_bank(RELAXED, 4000, 0);
}

TEST(test_durable_transfers_go_on_through_checks_backups_and_compactions)
{
    run_bank(DURABLE, 300, MAINTAINERS);
}

TEST(test_relaxed_transfers_go_on_through_checks_backups_and_compactions)
{
    run_bank(RELAXED, 2000, MAINTAINERS);
}

static void *audit_once(void *unused)
{
    audit(store);
    return unused;
}

TEST(test_reader_does_not_wait_for_a_writer)
{
    pthread_t reader;
    open_accounts();
    tags_group *group = begin();
    put_number(group, 0, 0);
    assert_int_equal(pthread_create(&reader, NULL, audit_once, NULL), 0);
    pthread_join(reader, NULL);
    tags_abort(group);
}

static void *fail_to_open(void *unused)
{
    tags_store *other;
    EXPECT(TAGS_NOT_FOUND, tags_open("theirs", NULL, &other));
    return unused;
}

TEST(test_each_thread_has_its_own_message)
{
    pthread_t thread;
    tags_store *other;
    EXPECT(TAGS_NOT_FOUND, tags_open("ours", NULL, &other));
    assert_int_equal(pthread_create(&thread, NULL, fail_to_open, NULL), 0);
    pthread_join(thread, NULL);
    assert_non_null(strstr(tags_message(), "ours"));
}

static void *begin_impatiently(void *status)
{
    tags_group *group;
    *(tags_status *)status = tags_begin_within(store, 5, &group);
    tags_abort(group);
    return NULL;
}

static tags_status begin_on_another_thread(void)
{
    pthread_t thread;
    tags_status status = TAGS_INVALID;
    assert_int_equal(pthread_create(&thread, NULL, begin_impatiently, &status), 0);
    pthread_join(thread, NULL);
    return status;
}

static void test_writer_can_give_up_waiting_for_its_turn(void **state)
{
    (void)state;
    tags_group *group = begin();
    EXPECT(TAGS_BUSY, begin_on_another_thread());
    tags_abort(group);
    while (begin_on_another_thread() == TAGS_BUSY) { /* upkeep takes turns too */
    }
    OK(tags_begin_within(store, 60000, &group));
    OK(tags_commit(group));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_durable_transfers_keep_the_sum_for_every_reader),
        CASE(test_relaxed_transfers_keep_the_sum_for_every_reader),
        CASE(test_durable_transfers_go_on_through_checks_backups_and_compactions),
        CASE(test_relaxed_transfers_go_on_through_checks_backups_and_compactions),
        CASE(test_reader_does_not_wait_for_a_writer),
        CASE(test_writer_can_give_up_waiting_for_its_turn),
        CASE(test_each_thread_has_its_own_message),
    };
    return RUN_CASES(cases, argc, argv);
}
