#include "support.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_DATA_SIZE (16 * MIB)

tags_store *store;
tags_id root;
tags_type type;
bool left_damaged;
const char *passphrase;

static char folder[PATH_MAX];
static uint64_t noise_words[(MAX_DATA_SIZE + MIB) / sizeof(uint64_t)];

void name_root_and_type(void)
{
    tags_group *group = begin();
    OK(tags_root(group, &root));
    OK(tags_create_edge_type(group, "test", &type));
    OK(tags_commit(group));
}

int set_up(void **state)
{
    (void)state;
    uint64_t seed = 0;
    if (noise_words[0] == 0) {
        for (size_t i = 0; i < COUNT(noise_words); i++) {
            noise_words[i] = random_below(&seed, UINT64_MAX);
        }
    }
    passphrase = passphrase != NULL ? passphrase : getenv("TAGS_TEST_PASSPHRASE");
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/tags-test-XXXXXX", parent == NULL ? "/tmp" : parent);
    if (mkdtemp(folder) == NULL || chdir(folder) != 0) {
        return -1;
    }
    tags_options options = options_for(DURABLE);
    options.create = true;
    OK(tags_open(STORE_PATH, &options, &store));
    name_root_and_type();
    return 0;
}

void print_finding(void *context, const char *finding)
{
    (void)context;
    print_error("%s\n", finding);
}

char findings[64 * KIB];

void note_finding(void *context, const char *finding)
{
    (void)context;
    size_t length = strlen(findings);
    snprintf(findings + length, sizeof findings - length, "%s\n", finding);
}

static tags_status check_if_open(void)
{
    return store == NULL || left_damaged ? TAGS_OK : tags_check(store, print_finding, NULL);
}

int tear_down(void **state)
{
    (void)state;
    tags_status checked = check_if_open();
    tags_status status = tags_close(store);
    store = NULL;
    left_damaged = false;
    DIR *listing = opendir(".");
    if (listing == NULL) {
        return -1;
    }
    for (struct dirent *entry = readdir(listing); entry != NULL; entry = readdir(listing)) {
        unlink(entry->d_name);
    }
    closedir(listing);
    if (chdir("/") != 0 || rmdir(folder) != 0) {
        return -1;
    }
    OK(checked);
    OK(status);
    return 0;
}

void expect_status(tags_status wanted, tags_status got, const char *call, const char *file,
                   int line)
{
    if (got != wanted) {
        print_error("%s:%d: %s returned %d, not %d: %s\n", file, line, call, got, wanted,
                    got == TAGS_OK ? "success" : tags_message());
        _fail(file, line);
    }
    if (got != TAGS_OK) {
        assert_true(tags_message()[0] != '\0');
    }
}

void assert_said(const char *words)
{
    if (strstr(tags_message(), words) == NULL) {
        fail_msg("the message was \"%s\", without \"%s\"", tags_message(), words);
    }
}

tags_options options_for(enum open_mode mode)
{
    tags_options options = TAGS_OPTIONS_INIT;
    options.relaxed = mode == RELAXED;
    options.read_only = mode == READ_ONLY;
    options.lock_wait_ms = 20;
    options.erase_wait_ms = 20;
    options.passphrase = passphrase != NULL ? text(passphrase) : options.passphrase;
    options.passphrase_cost = 1;
    return options;
}

void close_store(void)
{
    OK(check_if_open());
    tags_status status = tags_close(store);
    store = NULL;
    OK(status);
}

void reopen(enum open_mode mode)
{
    close_store();
    tags_options options = options_for(mode);
    OK(tags_open(STORE_PATH, &options, &store));
}

tags_stats current_stats(void)
{
    tags_stats stats;
    OK(tags_get_stats(store, &stats));
    return stats;
}

tags_group *begin(void)
{
    tags_group *group;
    OK(tags_begin(store, &group));
    return group;
}

tags_group *begin_read(void)
{
    tags_group *group;
    OK(tags_begin_read(store, &group));
    return group;
}

tags_group *begin_nested(tags_group *parent)
{
    tags_group *group;
    OK(tags_begin_nested(parent, &group));
    return group;
}

tags_id new_snode(tags_group *group, unsigned mode)
{
    tags_id snode;
    OK(tags_create_snode(group, mode, &snode));
    return snode;
}

tags_id new_node(tags_group *group, tags_id snode, const char *string)
{
    tags_id node;
    OK(tags_create_node(group, snode, 0, text(string), &node));
    return node;
}

tags_id put(tags_group *group, tags_id source, tags_label label, tags_bytes bytes)
{
    tags_id leaf;
    OK(tags_put_leaf(group, source, label, 0, bytes, &leaf));
    return leaf;
}

tags_info info_of(tags_group *group, tags_id id)
{
    tags_info info;
    OK(tags_get_info(group, id, &info));
    return info;
}

void commit_leaf(tags_label label, tags_bytes bytes)
{
    tags_group *group = begin();
    put(group, root, label, bytes);
    OK(tags_commit(group));
}

tags_edge follow(tags_group *group, tags_id source, tags_label label)
{
    tags_edge edge = {.label = label};
    OK(tags_follow(group, source, &edge, 1));
    return edge;
}

void assert_bytes(tags_bytes got, tags_bytes wanted)
{
    assert_int_equal(got.size, wanted.size);
    assert_true(got.size == 0 || memcmp(got.data, wanted.data, got.size) == 0);
}

void assert_leaf(tags_group *group, tags_id source, tags_label label, tags_bytes wanted)
{
    tags_edge edge = follow(group, source, label);
    assert_true(edge.found);
    assert_bytes(edge.bytes, wanted);
}

void put_number(tags_group *group, uint64_t key, uint64_t value)
{
    put(group, root, numbered(key), (tags_bytes){&value, sizeof value});
}

uint64_t get_number(tags_group *group, uint64_t key)
{
    uint64_t value;
    tags_edge edge = follow(group, root, numbered(key));
    assert_true(edge.found);
    assert_int_equal(edge.bytes.size, sizeof value);
    memcpy(&value, edge.bytes.data, sizeof value);
    return value;
}

tags_bytes text(const char *string)
{
    return (tags_bytes){string, strlen(string)};
}

tags_label named(const char *name)
{
    return tags_named(type, name, strlen(name));
}

tags_label numbered(uint64_t number)
{
    return tags_numbered(type, number);
}

uint64_t first_seed(void)
{
    const char *seed = getenv("TAGS_TEST_SEED");
    return seed == NULL ? 1 : strtoull(seed, NULL, 10);
}

/* SplitMix64. */
uint64_t random_below(uint64_t *seed, uint64_t bound)
{
    *seed += UINT64_C(0x9e3779b97f4a7c15);
    uint64_t mixed = (*seed ^ (*seed >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94d049bb133111eb);
    return (mixed ^ (mixed >> 31)) % bound;
}

tags_bytes noise(uint64_t seed, size_t size)
{
    assert_true(size <= MAX_DATA_SIZE);
    return (tags_bytes){(const uint8_t *)noise_words + random_below(&seed, MIB), size};
}

tags_bytes repeated(const char *word, size_t size)
{
    static char buffer[MAX_DATA_SIZE];
    assert_true(size <= sizeof buffer);
    size_t length = strlen(word);
    for (size_t i = 0; i < size; i++) {
        buffer[i] = word[i % length];
    }
    return (tags_bytes){buffer, size};
}

file_image read_file(const char *path)
{
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    file_image image = {malloc((size_t)status.st_size + 1), 0};
    FILE *file = fopen(path, "rb");
    assert_true(file != NULL && image.data != NULL);
    image.size = fread(image.data, 1, (size_t)status.st_size, file);
    assert_false(ferror(file));
    fclose(file);
    return image;
}

void write_file(const char *path, const void *data, size_t size)
{
    unlink(path); /* ext4 flushes a file that is truncated and rewritten, which is slow */
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(data, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

void write_sparse_file(const char *path, const void *data, size_t size)
{
    static const uint8_t zeroes[4 * KIB];
    unlink(path);
    int fd = open(path, O_WRONLY | O_CREAT, 0600);
    assert_int_equal(ftruncate(fd, (off_t)size), 0);
    for (size_t at = 0; at < size; at += sizeof zeroes) {
        const uint8_t *block = (const uint8_t *)data + at;
        if (memcmp(block, zeroes, sizeof zeroes) != 0) {
            assert_int_equal(pwrite(fd, block, sizeof zeroes, (off_t)at), sizeof zeroes);
        }
    }
    close(fd);
}

void assert_file_holds(const char *path, const void *data, size_t size)
{
    file_image image = read_file(path);
    assert_bytes((tags_bytes){image.data, image.size}, (tags_bytes){data, size});
    free(image.data);
}

bool file_contains(const char *word)
{
    file_image image = read_file(STORE_PATH);
    bool found = memmem(image.data, image.size, word, strlen(word)) != NULL;
    free(image.data);
    return found;
}

pid_t fork_child(void)
{
    close_store();
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signal(SIGSEGV, SIG_DFL); /* cmocka's handlers would go on to the next test */
        signal(SIGBUS, SIG_DFL);
    }
    return child;
}

void reap_killed(pid_t child)
{
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));
    assert_int_equal(WTERMSIG(status), SIGKILL);
}

void run_and_die(enum open_mode mode, void (*work)(void))
{
    pid_t child = fork_child();
    if (child == 0) {
        reopen(mode);
        work();
        raise(SIGKILL);
    }
    reap_killed(child);
}

int watch_file(const char *path)
{
    int watch = open(path, O_PATH | O_CLOEXEC);
    assert_true(watch >= 0);
    return watch;
}

bool watched_file_is_zero(int watch)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", watch);
    file_image image = read_file(path);
    assert_true(image.size > 0);
    bool zero = image.data[0] == 0 && memcmp(image.data, image.data + 1, image.size - 1) == 0;
    free(image.data);
    close(watch);
    return zero;
}
