/* Stores a few pairs, reads them back and deletes one. Usage: kv STORE */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tags/tagkv.h>

static tags_bytes text(const char *string)
{
    return (tags_bytes){string, strlen(string)};
}

static void check(tags_status status)
{
    if (status != TAGS_OK) {
        fprintf(stderr, "kv: %s\n", tags_message());
        exit(EXIT_FAILURE);
    }
}

/* The pairs point into the store, and last until the transaction ends. */
static void print_all(tagkv *db)
{
    tagkv_txn txn;
    check(tagkv_begin_read(db, &txn));
    tags_cursor cursor = {0};
    while (!cursor.done) {
        tagkv_pair pairs[64];
        size_t count;
        check(tagkv_txn_scan(&txn, &cursor, true, pairs, 64, &count));
        for (size_t i = 0; i < count; i++) {
            printf("%.*s: %.*s\n", (int)pairs[i].key.size, (const char *)pairs[i].key.data,
                   (int)pairs[i].value.size, (const char *)pairs[i].value.data);
        }
    }
    tagkv_abort(&txn);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "usage: kv STORE\n");
        return EXIT_FAILURE;
    }
    tags_options options = TAGS_OPTIONS_INIT;
    options.create = true;
    tagkv *db;
    check(tagkv_open(argv[1], &options, &db));

    check(tagkv_put(db, text("wren"), text("a small brown songbird")));
    void *value;
    size_t size;
    check(tagkv_get(db, text("wren"), &value, &size));
    printf("a wren is %s\n", (char *)value);
    free(value);

    /* All three changes happen, or none does. */
    tagkv_change changes[] = {
        {.key = text("heron"), .value = text("a wading bird")},
        {.key = text("swift"), .value = text("a bird that sleeps in flight")},
        {.key = text("wren"), .remove = true},
    };
    check(tagkv_write(db, changes, 3));
    print_all(db);

    /* Once this returns, the file holds no trace of the wren. */
    check(tagkv_close(db));
    return EXIT_SUCCESS;
}
