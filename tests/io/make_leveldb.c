/*
 * Makes a LevelDB for the tests, and prints what it holds as `ldb dump --hex` would.
 *
 *     make_leveldb DIRECTORY COUNT [comparator | hold]
 *
 * The pairs end up in several tables and a log, with some overwritten and some deleted. With
 * `hold`, it closes standard output and keeps the database open until standard input ends.
 */
#include <leveldb/c.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void check(const char *error)
{
    if (error != NULL) {
        fprintf(stderr, "make_leveldb: %s\n", error);
        exit(1);
    }
}

static void on_destroy(void *state)
{
    (void)state;
}

static int on_compare(void *state, const char *a, size_t a_size, const char *b, size_t b_size)
{
    (void)state;
    int order = memcmp(b, a, a_size < b_size ? a_size : b_size);
    return order != 0 ? order : (a_size > b_size) - (a_size < b_size);
}

static const char *on_name(void *state)
{
    (void)state;
    return "test.Reversed";
}

static void fill(leveldb_t *db, long count)
{
    leveldb_writeoptions_t *options = leveldb_writeoptions_create();
    char *error = NULL;
    for (long round = 0; round < 2; round++) {
        for (long i = 0; i < count; i += round == 0 ? 1 : 7) {
            char key[32];
            char value[96];
            size_t key_size = (size_t)snprintf(key, sizeof key, "%c%ld\xff", 0, i * 7919 % count);
            int size = snprintf(value, sizeof value, "SECRET %ld %ld %060ld", round, i, i * i);
            if (round == 1 && i % 2 == 0) {
                leveldb_delete(db, options, key, key_size, &error);
            } else {
                leveldb_put(db, options, key, key_size, value, (size_t)size, &error);
            }
            check(error);
        }
    }
    leveldb_put(db, options, "", 0, "", 0, &error);
    check(error);
    leveldb_writeoptions_destroy(options);
}

static void print_hex(const char *prefix, const char *bytes, size_t size)
{
    fputs(prefix, stdout);
    for (size_t i = 0; i < size; i++) {
        printf("%02X", (unsigned char)bytes[i]);
    }
}

static void print_pairs(leveldb_t *db)
{
    leveldb_readoptions_t *options = leveldb_readoptions_create();
    leveldb_iterator_t *pair = leveldb_create_iterator(db, options);
    long count = 0;
    for (leveldb_iter_seek_to_first(pair); leveldb_iter_valid(pair); leveldb_iter_next(pair)) {
        size_t size = 0;
        const char *bytes = leveldb_iter_key(pair, &size);
        print_hex("0x", bytes, size);
        bytes = leveldb_iter_value(pair, &size);
        print_hex(" ==> 0x", bytes, size);
        putchar('\n');
        count++;
    }
    printf("Keys in range: %ld\n", count);
    leveldb_iter_destroy(pair);
    leveldb_readoptions_destroy(options);
}

int main(int argc, char **argv)
{
    check(argc < 3 ? "usage: make_leveldb DIRECTORY COUNT [comparator | hold]" : NULL);
    const char *mode = argc > 3 ? argv[3] : "";
    leveldb_comparator_t *reversed =
        leveldb_comparator_create(NULL, on_destroy, on_compare, on_name);
    leveldb_options_t *options = leveldb_options_create();
    leveldb_options_set_create_if_missing(options, 1);
    long count = strtol(argv[2], NULL, 10);
    leveldb_options_set_write_buffer_size(options, (size_t)count * 16);
    if (strcmp(mode, "comparator") == 0) {
        leveldb_options_set_comparator(options, reversed);
    }
    char *error = NULL;
    leveldb_t *db = leveldb_open(options, argv[1], &error);
    check(error);
    fill(db, count);
    print_pairs(db);
    if (strcmp(mode, "hold") == 0) {
        fclose(stdout);
        getchar();
    }
    leveldb_close(db);
    leveldb_options_destroy(options);
    leveldb_comparator_destroy(reversed);
    return 0;
}
