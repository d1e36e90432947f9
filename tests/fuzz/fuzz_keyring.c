/*
 * The input is a list of changes to the keyring of a small store, after which the headers'
 * checksums are put right. Each value must then read correctly or give an error, and a key that
 * was not destroyed must never pass for one that was.
 */
#include "fuzz.h"

#include "base/format.h"

#include <unistd.h>
#include <xxhash.h>

#define SNODES 4 /* the last is deleted */
#define MOST_BYTES (4 * PAGE_BYTES)
#define CHEAP_COST 8

struct change {
    uint16_t offset;
    uint8_t flip;
} __attribute__((packed));

static char folder[] = "/dev/shm/tags-fuzz-XXXXXX";
static char store_path[sizeof folder + 16];
static char keyring_path[sizeof folder + 16];
static tags_options options = TAGS_OPTIONS_INIT;
static tags_id snodes[SNODES];
static tags_id nodes[SNODES];
static uint8_t specimen[MOST_BYTES];
static size_t specimen_size;

static void clean_up(void)
{
    unlink(store_path);
    unlink(keyring_path);
    rmdir(folder);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    tags_store *store = NULL;
    tags_group *group = NULL;
    REQUIRE(mkdtemp(folder) != NULL && atexit(clean_up) == 0);
    snprintf(store_path, sizeof store_path, "%s/store", folder);
    snprintf(keyring_path, sizeof keyring_path, "%s/store.keys", folder);
    options.passphrase = (tags_bytes){"fuzz", 4};
    options.passphrase_cost = 1;
    options.create = true;
    MUST(tags_open(store_path, &options, &store));
    MUST(tags_begin(store, &group));
    for (size_t i = 0; i < SNODES; i++) {
        MUST(tags_create_snode(group, TAGS_DEFAULT_MODE, &snodes[i]));
        MUST(tags_create_node(group, snodes[i], 0, (tags_bytes){&i, sizeof i}, &nodes[i]));
    }
    MUST(tags_drop_snode(group, snodes[SNODES - 1]));
    MUST(tags_commit(group));
    MUST(tags_close(store));
    options.create = false;
    FILE *file = fopen(keyring_path, "rb");
    REQUIRE(file != NULL);
    specimen_size = fread(specimen, 1, sizeof specimen, file);
    fclose(file);
    return 0;
}

/* A change past the end cuts the file short instead. */
static void write_keyring(const uint8_t *data, size_t size)
{
    _Alignas(8) uint8_t bytes[MOST_BYTES];
    size_t length = specimen_size;
    memcpy(bytes, specimen, sizeof bytes);
    for (struct change change; size >= sizeof change;
         data += sizeof change, size -= sizeof change) {
        memcpy(&change, data, sizeof change);
        if (change.offset < MOST_BYTES) {
            bytes[change.offset] ^= change.flip;
        } else if (change.flip == 0) {
            length = change.offset % MOST_BYTES;
        }
    }
    for (size_t side = 0; side < KEYRING_SIDES; side++) {
        struct keyring_header *header = (void *)(bytes + side * PAGE_BYTES);
        uint32_t *cost = &header->wrapping.cost;
        *cost = *cost > CHEAP_COST && *cost <= MAX_PASSPHRASE_COST ? CHEAP_COST : *cost;
        header->checksum = XXH3_64bits(header, offsetof(struct keyring_header, checksum));
    }
    FILE *file = fopen(keyring_path, "wb");
    REQUIRE(file != NULL && fwrite(bytes, 1, length, file) == length && fclose(file) == 0);
}

static void read_all(tags_store *store)
{
    tags_group *group = NULL;
    MUST(tags_begin_read(store, &group));
    for (size_t i = 0; i < SNODES - 1; i++) {
        tags_bytes bytes;
        tags_status status = tags_read(group, nodes[i], 0, &bytes);
        REQUIRE(status == TAGS_OK ? bytes.size == sizeof i && memcmp(bytes.data, &i, sizeof i) == 0
                                  : status == TAGS_LOCKED || status == TAGS_DAMAGED);
    }
    tags_abort(group);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    write_keyring(data, size);
    tags_store *store = NULL;
    options.read_only = size % sizeof(struct change) != 0;
    tags_status status = tags_open(store_path, &options, &store);
    REQUIRE(status == TAGS_OK || status == TAGS_LOCKED);
    if (status == TAGS_OK) {
        read_all(store);
        MUST(options.read_only ? TAGS_OK : tags_rekey(store, options.passphrase));
        read_all(store);
        MUST(tags_close(store));
    }
    return 0;
}
