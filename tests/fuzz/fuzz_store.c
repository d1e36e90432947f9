/*
 * Opens a forged store, and checks, reads, changes and copies it. Any call may fail, but none may
 * raise a signal, leak or hang. A store that passes tags_check must also read without damage.
 */
#include "forge.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#define LARGEST_FILE_BYTES (32 << 20)
#define MOST_PLACES 64
#define BATCH 64

/* What is done after the reading. */
enum work {
    CHANGE,
    COMPACT,
    BACK_UP,
    SALVAGE,
};

static char folder[PATH_MAX];
static char store_path[PATH_MAX + 8];
static char copy_path[PATH_MAX + 8];
static struct forge forges[2];
static uint8_t *forged;
static _Atomic uint64_t entropy;

/* What reading found, for writing to change. */
static tags_id places[MOST_PLACES];
static size_t place_count;
static bool met_damage;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */
int __wrap_getentropy(void *bytes, size_t size);
int __real_posix_fallocate(int fd, off_t offset, off_t size);
int __wrap_posix_fallocate(int fd, off_t offset, off_t size);
/* NOLINTEND(bugprone-reserved-identifier) */

/* So that an input means the same in every run. */
int __wrap_getentropy(void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        entropy = entropy * UINT64_C(6364136223846793005) + 1;
        ((uint8_t *)bytes)[i] = (uint8_t)(entropy >> 56);
    }
    return 0;
}

int __wrap_posix_fallocate(int fd, off_t offset, off_t size)
{
    return offset + size > LARGEST_FILE_BYTES ? ENOSPC : __real_posix_fallocate(fd, offset, size);
}

static bool works(tags_status status)
{
    met_damage |= status == TAGS_DAMAGED;
    return status == TAGS_OK;
}

/* Bytes that a call returns must be there to read. */
static void touch(tags_bytes bytes)
{
    const volatile uint8_t *data = bytes.data;
    if (bytes.size > 0) {
        (void)data[0];
        (void)data[bytes.size - 1];
    }
}

static void note_place(tags_id id)
{
    for (size_t i = 0; i < place_count; i++) {
        if (tags_same_id(places[i], id)) {
            return;
        }
    }
    if (place_count < MOST_PLACES) {
        places[place_count++] = id;
    }
}

static void read_edges(tags_group *group, tags_id source)
{
    tags_edge edges[BATCH];
    size_t count = 0;
    for (tags_cursor cursor = {0}; !cursor.done;) {
        if (!works(tags_list_edges(group, source, &cursor, true, edges, BATCH, &count))) {
            return;
        }
        for (size_t i = 0; i < count; i++) {
            touch(edges[i].label.name);
            touch(edges[i].bytes);
            if (edges[i].label.name.data != NULL) {
                note_place(edges[i].dest);
            }
        }
        works(tags_follow(group, source, edges, count < 4 ? count : 4));
    }
}

static void read_nodes(tags_group *group, tags_id snode)
{
    tags_id nodes[BATCH];
    tags_bytes bytes;
    size_t count = 0;
    for (tags_cursor cursor = {0}; !cursor.done;) {
        if (!works(tags_list_nodes(group, snode, &cursor, nodes, BATCH, &count))) {
            return;
        }
        for (size_t i = 0; i < count && i < 8; i++) {
            if (works(tags_read_part(group, nodes[i], 0, i * 1000, 70000, &bytes))) {
                touch(bytes);
            }
        }
    }
}

static void read_everything(tags_store *store)
{
    tags_group *group;
    tags_stats stats;
    tags_info info;
    tags_type type;
    tags_id id;
    works(tags_get_stats(store, &stats));
    MUST(tags_begin_read(store, &group));
    works(tags_find_edge_type(group, SPECIMEN_TYPE, &type));
    if (works(tags_root(group, &id))) {
        note_place(id);
    }
    for (size_t i = 0; i < place_count; i++) {
        read_edges(group, places[i]);
        works(tags_snode_of(group, places[i], &id));
        if (works(tags_get_info(group, places[i], &info)) && info.is_snode) {
            read_nodes(group, places[i]);
        }
    }
    tags_abort(group);
}

static void add_to(tags_group *group, tags_id place, tags_type type)
{
    static const uint8_t bytes[300000];
    const size_t sizes[] = {1, 100, 3000, 5000, place_count % 2 == 0 ? sizeof bytes : 0};
    tags_id id;
    for (uint64_t i = 0; i < 24; i++) {
        tags_bytes value = {bytes, i < COUNT(sizes) ? sizes[i] : 1};
        tags_put_leaf(group, place, tags_numbered(type, i), 0, value, NULL);
    }
    tags_create_node(group, place, 1, (tags_bytes){bytes, 10}, &id);
    tags_create_snode(group, TAGS_DEFAULT_MODE, &id);
    tags_create_edge(group, place, tags_named(type, "new", 3), id);
    tags_move_edge(group, place, tags_named(type, "..", 2), id);
    tags_set_mode(group, place, TAGS_DEFAULT_MODE);
}

static void remove_place(tags_group *group, tags_id place, tags_type type)
{
    const char *const names[] = {"large", "plain", "late"};
    for (size_t i = 0; i < COUNT(names); i++) {
        tags_delete_edge(group, places[0], tags_named(type, names[i], strlen(names[i])));
    }
    tags_delete_edge(group, place, tags_named(type, "next", 4));
    tags_delete_node(group, place);
    tags_drop_snode(group, place);
}

/* Each change has a group of its own, so that one which meets damage does not hide the rest. */
static void change_everything(tags_store *store)
{
    for (size_t step = 0; step < 12 && place_count > 0; step++) {
        tags_group *group;
        tags_type type = 0;
        if (tags_begin(store, &group) != TAGS_OK) {
            return;
        }
        tags_create_edge_type(group, "new", &type);
        tags_delete_edge_type(group, type);
        tags_find_edge_type(group, SPECIMEN_TYPE, &type);
        (step < 6 ? add_to : remove_place)(group, places[step % 6 % place_count], type);
        tags_commit(group);
    }
    tags_sync(store);
}

/* A sound store can be copied, and any copy that is made is sound. */
static void check_copy(tags_status made, bool sound)
{
    tags_store *copy;
    tags_options options = TAGS_OPTIONS_INIT;
    options.read_only = true;
    REQUIRE(made == TAGS_OK || !sound);
    REQUIRE(tags_open(copy_path, &options, &copy) == (made == TAGS_OK ? TAGS_OK : TAGS_NOT_FOUND));
    if (made == TAGS_OK) {
        MUST(tags_check(copy, NULL, NULL));
        MUST(tags_close(copy));
        unlink(copy_path);
    }
}

static void remove_files(void)
{
    unlink(store_path);
    unlink(copy_path);
    rmdir(folder);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    const char *parent = getenv("TMPDIR");
    snprintf(folder, sizeof folder, "%s/tags-fuzz-XXXXXX", parent == NULL ? "/tmp" : parent);
    REQUIRE(mkdtemp(folder) != NULL);
    snprintf(store_path, sizeof store_path, "%s/store", folder);
    snprintf(copy_path, sizeof copy_path, "%s/copy", folder);
    atexit(remove_files);
    struct image crashed;
    struct image closed;
    specimen_make(store_path, &crashed, &closed);
    forge_init(&forges[0], closed);
    forge_init(&forges[1], crashed);
    forged = malloc(crashed.size + closed.size);
    REQUIRE(forged != NULL);
    return 0;
}

static void write_forged(const uint8_t *data, size_t size)
{
    size = forge_apply(&forges[data[0] % 2], data + 1, size - 1, forged);
    int fd = open(store_path, O_WRONLY | O_CREAT, 0600);
    REQUIRE(write(fd, forged, size) == (ssize_t)size && ftruncate(fd, (off_t)size) == 0);
    close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0) {
        return 0;
    }
    enum work work = data[0] / 2 % (SALVAGE + 1);
    entropy = 1;
    place_count = 0;
    met_damage = false;
    write_forged(data, size);
    tags_store *store;
    tags_options options = TAGS_OPTIONS_INIT;
    options.read_only = true;
    bool sound = false;
    if (tags_open(store_path, &options, &store) == TAGS_OK) {
        sound = tags_check(store, NULL, NULL) == TAGS_OK;
        read_everything(store);
        REQUIRE(!sound || !met_damage);
        if (work == BACK_UP) {
            check_copy(tags_backup(store, copy_path, 0), sound);
        }
        MUST(tags_close(store));
    }
    REQUIRE(sound || size > 1); /* or the forge itself breaks the seals */

    if (work == SALVAGE) {
        uint64_t losses;
        check_copy(
            tags_salvage(store_path, NULL, copy_path, TAGS_RISK_DELETED, NULL, NULL, &losses),
            sound);
    }
    options.read_only = false;
    options.relaxed = true;
    if (work <= COMPACT && tags_open(store_path, &options, &store) == TAGS_OK) {
        if (work == COMPACT) {
            tags_compact(store);
        } else {
            change_everything(store);
        }
        REQUIRE(tags_close(store) != TAGS_IN_USE);
    }
    return 0;
}
