/*
 * A workload of TagFS's model: files in the root and in one directory. A file is a row of cells,
 * each a secret or a hole, and its names, attribute and link target are secrets too. Each operation
 * is one commit of the ledger, so a rename that left an empty file would match none.
 */
#include "ledger.h"
#include "model/fs.h"
#include "tally.h"
#include "threads.h"

#include <errno.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define FILES 8
#define ENTRIES 8 /* the odd ones are in the directory */
#define CELLS 400 /* spread one to a block, more than a group frees */
#define MOST_CELLS_WRITTEN 4
#define XATTR_BYTES 5000
#define DIRECTORY "directory"

struct shape {
    size_t cell;
    size_t stride;
    size_t cells;
};

enum {
    SPREAD
};

static const struct shape shapes[] = {[SPREAD] = {32, FS_BLOCK_BYTES, CELLS},
                                      {1024, 1024, 8},
                                      {8192, 8192, 12},
                                      {FS_BLOCK_BYTES, FS_BLOCK_BYTES, 4}};

/* Hashed as bytes, so it has no padding. */
struct file {
    uint64_t size;
    uint32_t mode; /* the type, and the shape as permissions; 0 for a free slot */
    uint32_t links;
    uint16_t secure;
    secret target;
    secret xattr_name;
    secret xattr_value;
    secret cells[CELLS];
};

struct tree {
    struct secrets spared;
    struct file files[FILES]; /* one with no links is open, and not yet reclaimed */
    struct entry {
        secret name; /* 0 for none */
        uint16_t file;
    } entries[ENTRIES];
    bool has_directory; /* its files inherit its secure bit */
    bool directory_is_secure;
};

struct text {
    char at[sizeof "user." + 3 * MARKER_BYTES];
};

static struct fs *fs;
static fs_id ids[FILES];
static fs_id directories[2];
static struct tree next;
static char buffer[MOST_CELLS_WRITTEN * FS_BLOCK_BYTES];

static const struct shape *shape_of(const struct file *file)
{
    return &shapes[(file->mode & ALLPERMS) % COUNT(shapes)];
}

static struct text spell(const char *prefix, secret number)
{
    struct text text = {""};
    secret_spell(number, stpcpy(text.at, prefix), 3 * MARKER_BYTES);
    return text;
}

/* One whose marker can be part of a name. */
static secret new_name(void)
{
    for (;;) {
        secret number = ledger_new_secret();
        if (strcspn(spell("", number).at, "/") == 3 * MARKER_BYTES) {
            return number;
        }
    }
}

static tags_status status_of(int error)
{
    return error == 0 ? TAGS_OK
                      : tags_fail(error == ENOSPC ? TAGS_FULL
                                  : error == EIO  ? TAGS_IO
                                                  : TAGS_INVALID,
                                  "%s; %s", strerror(error), fs_message());
}

/* ---- Digests ---- */

static uint64_t digest_entry(size_t directory, secret name, const struct file *file)
{
    return XXH3_64bits_withSeed(file, sizeof *file, (uint64_t)name << 1 | directory);
}

static uint64_t digest_state(const void *state)
{
    const struct tree *tree = state;
    uint64_t digest = (uint64_t)tree->has_directory + tree->directory_is_secure;
    for (size_t i = 0; i < ENTRIES; i++) {
        const struct entry *entry = &tree->entries[i];
        digest +=
            entry->name == 0 ? 0 : digest_entry(i % 2, entry->name, &tree->files[entry->file]);
    }
    return digest;
}

static secret secret_or_hole(const char *bytes, size_t size)
{
    secret number = secret_read(bytes, size);
    if (number == 0 && size > 0 && (bytes[0] != 0 || memcmp(bytes, bytes + 1, size - 1) != 0)) {
        trial_fail("a file holds bytes that were never written");
    }
    return number;
}

static void take_cell(void *cell, const struct iovec *pieces, int count)
{
    size_t size = 0;
    for (int i = 0; i < count; size += pieces[i++].iov_len) {
        memcpy(buffer + size, pieces[i].iov_base, pieces[i].iov_len);
    }
    *(secret *)cell = secret_or_hole(buffer, size);
}

static struct file read_file(const struct fs_file *found)
{
    struct file file = {.mode = found->stat.st_mode, .links = (uint32_t)found->stat.st_nlink};
    bool secure = false;
    char name[sizeof(struct text)];
    size_t size = 0;
    MUST(status_of(fs_get_secure(fs, found->id, &secure)));
    file.secure = secure;
    MUST(status_of(fs_list_xattrs(fs, found->id, true, name, sizeof name, &size)));
    if (size > 0) {
        file.xattr_name = secret_or_hole(name + strlen("user."), 3 * MARKER_BYTES);
        MUST(status_of(fs_get_xattr(fs, found->id, name, buffer, sizeof buffer, &size)));
        file.xattr_value = secret_or_hole(buffer, size);
    }
    if (S_ISLNK(file.mode)) {
        MUST(status_of(fs_read_link(fs, found->id, buffer)));
        file.target = secret_or_hole(buffer, strlen(buffer));
        return file;
    }
    const struct shape *shape = shape_of(&file);
    file.size = (uint64_t)found->stat.st_size;
    for (size_t i = 0; i < CELLS && i * shape->stride < file.size; i++) {
        MUST(status_of(
            fs_read(fs, found->id, i * shape->stride, shape->cell, take_cell, &file.cells[i])));
    }
    return file;
}

struct walk {
    size_t directory;
    uint64_t digest;
};

static bool digest_listed(void *context, const struct fs_entry *entry)
{
    struct walk *walk = context;
    if (strcmp(entry->name, DIRECTORY) == 0) {
        struct walk inner = {.directory = 1};
        bool secure = false;
        MUST(status_of(fs_get_secure(fs, entry->file.id, &secure)));
        MUST(status_of(fs_list(fs, entry->file.id, 0, digest_listed, &inner)));
        walk->digest += 1U + secure + inner.digest;
    } else if (entry->name[0] != '.') {
        struct file file = read_file(&entry->file);
        walk->digest +=
            digest_entry(walk->directory, secret_or_hole(entry->name, strlen(entry->name)), &file);
    }
    return true;
}

static void fail_on(void *context, const char *finding)
{
    (void)context;
    trial_fail("%s", finding);
}

static uint64_t digest_store(tags_store *store)
{
    struct walk walk = {0};
    MUST(fs_check(store, fail_on, NULL));
    if (fs != NULL) {
        MUST(status_of(fs_list(fs, fs_root(fs), 0, digest_listed, &walk)));
    }
    return walk.digest;
}

static void list_file(const struct file *file, struct secrets *set)
{
    secrets_add(set, file->target);
    secrets_add(set, file->xattr_name);
    secrets_add(set, file->xattr_value);
    for (size_t i = 0; i < CELLS; i++) {
        secrets_add(set, file->cells[i]);
    }
}

static void list_secrets(const void *state, struct secrets *live)
{
    const struct tree *tree = state;
    for (size_t i = 0; i < FILES; i++) {
        list_file(&tree->files[i], live);
    }
    for (size_t i = 0; i < ENTRIES; i++) {
        secrets_add(live, tree->entries[i].name);
    }
}

/* ---- Operations: each edits `next`, proposes it, and then makes the call ---- */

#define COMMIT(call)                                                                               \
    do {                                                                                           \
        const struct commit *commit = ledger_propose(&next);                                       \
        threads_set_activity("file operation");                                                    \
        ledger_conclude(commit, status_of(call));                                                  \
        next = *(const struct tree *)ledger_state();                                               \
    } while (0)

/* What a file without the bit holds now need never be erased. */
static struct file *edit(size_t slot)
{
    if (!next.files[slot].secure) {
        list_file(&next.files[slot], &next.spared);
    }
    return &next.files[slot];
}

static void set_secure(struct file *file, bool secure)
{
    if (secure && !file->secure) {
        next.spared = (struct secrets){0};
    }
    file->secure = secure;
}

static struct fs_name name_of(size_t entry, const struct text *text)
{
    return (struct fs_name){directories[entry % 2], text->at};
}

static int make_file(struct fs_name name, size_t slot)
{
    struct text target = spell("", next.files[slot].target);
    struct fs_new_file new_file = {.mode = next.files[slot].mode, .target = target.at};
    struct fs_file made = {0};
    int error = fs_make(fs, name, &new_file, &made);
    ids[slot] = made.id;
    return error;
}

/* Names a new file, or one that has a name already. */
static void add_name(size_t entry, size_t slot)
{
    struct file *file = &next.files[slot];
    struct fs_file linked;
    if (file->mode != 0 && file->links == 0) {
        return;
    }
    next.entries[entry] = (struct entry){new_name(), (uint16_t)slot};
    struct text text = spell("", next.entries[entry].name);
    if (file->links++ > 0) {
        COMMIT(fs_link(fs, ids[slot], name_of(entry, &text), &linked));
        return;
    }
    file->target = one_in(8) ? new_name() : 0;
    file->mode = (file->target != 0 ? S_IFLNK : S_IFREG) | (uint32_t)random_below(COUNT(shapes));
    file->secure = entry % 2 == 1 && next.directory_is_secure;
    COMMIT(make_file(name_of(entry, &text), slot));
}

static void unlink_entry(size_t entry)
{
    struct text text = spell("", next.entries[entry].name);
    fs_id orphan = 0;
    next.files[next.entries[entry].file].links--;
    next.entries[entry].name = 0;
    COMMIT(fs_unlink(fs, name_of(entry, &text), &orphan));
}

static void rename_entry(size_t from, size_t to)
{
    struct entry *source = &next.entries[from];
    struct entry *target = &next.entries[to];
    fs_id orphan = 0;
    if (target->name == 0) {
        target->name = new_name();
    } else if (target->file == source->file) {
        return;
    } else {
        tally_add("renames over a file");
        next.files[target->file].links--;
        set_secure(&next.files[source->file],
                   next.files[source->file].secure || next.files[target->file].secure);
    }
    struct text old_text = spell("", source->name);
    struct text new_text = spell("", target->name);
    target->file = source->file;
    source->name = 0;
    COMMIT(fs_rename(fs, name_of(from, &old_text), name_of(to, &new_text), FS_REPLACE, &orphan));
}

static void write_cells(size_t slot, size_t first, size_t count)
{
    struct file *file = edit(slot);
    const struct shape *shape = shape_of(file);
    size_t size = 0;
    for (size_t i = first; i < first + count && i < shape->cells; i++, size += shape->cell) {
        file->cells[i] = ledger_new_secret();
        secret_spell(file->cells[i], buffer + size, shape->cell);
    }
    size_t offset = first * shape->stride;
    file->size = file->size > offset + size ? file->size : offset + size;
    COMMIT(fs_write(fs, ids[slot], offset, (tags_bytes){buffer, size}));
}

static void change_data(size_t slot)
{
    const struct shape *shape = shape_of(&next.files[slot]);
    size_t first = one_in(3) ? 0 : random_below(shape->cells);
    bool spread = shape == &shapes[SPREAD];
    bool huge = spread && ledger_is_smooth() && one_in(10);
    if (huge) {
        tally_add("cuts of many groups");
        for (size_t i = 0; i < CELLS && !ledger_stopped(); i++) {
            write_cells(slot, i, 1);
        }
        first = random_below(8);
    } else if (!one_in(4)) { /* on a full disk, only a write within a block is one group */
        write_cells(slot, first,
                    spread || !ledger_is_smooth() ? 1 : random_between(1, MOST_CELLS_WRITTEN));
        return;
    }
    struct file *file = edit(slot);
    size_t count = huge        ? CELLS - first - random_below(2)
                   : one_in(2) ? shape->cells - first
                               : random_between(1, shape->cells - first);
    memset(file->cells + first, 0, count * sizeof *file->cells);
    if (first + count < shape->cells) {
        COMMIT(fs_punch(fs, ids[slot], first * shape->stride, count * shape->stride));
        return;
    }
    struct fs_file changed;
    file->size = first * shape->stride;
    COMMIT(fs_change(fs, ids[slot], FS_SET_SIZE, &(struct stat){.st_size = (off_t)file->size},
                     &changed));
}

static void change_xattr(size_t slot)
{
    struct file *file = edit(slot);
    bool remove = file->xattr_name != 0 && one_in(2);
    secret number = file->xattr_name != 0 ? file->xattr_name : new_name();
    struct text name = spell("user.", number);
    tags_bytes value = {buffer, one_in(2) ? XATTR_BYTES : MARKER_BYTES};
    file->xattr_name = remove ? 0 : number;
    file->xattr_value = remove ? 0 : ledger_new_secret();
    secret_spell(file->xattr_value, buffer, value.size);
    COMMIT(remove ? fs_remove_xattr(fs, ids[slot], name.at)
                  : fs_set_xattr(fs, ids[slot], name.at, value, 0));
}

/* Closes the files that have no name. Those of an earlier life were reclaimed when it opened. */
static void close_orphans(void)
{
    for (size_t slot = 0; slot < FILES && !ledger_stopped(); slot++) {
        if (next.files[slot].mode != 0 && next.files[slot].links == 0) {
            tally_add(ids[slot] == 0 ? "files left open by a crash" : "files reclaimed");
            *edit(slot) = (struct file){0};
            COMMIT(ids[slot] == 0 ? 0 : fs_reclaim(fs, ids[slot]));
        }
    }
}

static void operate(void)
{
    size_t entry = random_below(ENTRIES);
    size_t slot = next.entries[entry].file;
    size_t choice = random_below(20);
    if (next.entries[entry].name == 0) {
        add_name(entry, random_below(FILES));
    } else if (choice < 2) {
        unlink_entry(entry);
    } else if (choice < 5) {
        rename_entry(entry, random_below(ENTRIES));
    } else if (choice < 7) {
        set_secure(edit(slot), !one_in(4));
        COMMIT(fs_set_secure(fs, ids[slot], next.files[slot].secure));
    } else if (choice < 9 || S_ISLNK(next.files[slot].mode)) {
        change_xattr(slot);
    } else {
        change_data(slot);
    }
}

/* ---- Lives ---- */

static fs_id look_up(size_t entry, const struct text *text)
{
    struct fs_file file;
    MUST(status_of(fs_lookup(fs, name_of(entry, text), &file)));
    return file.id;
}

/* Makes what is missing of the file system and its directory, and finds the files. */
static bool prepare(tags_store *store)
{
    struct fs_file made;
    next = *(const struct tree *)ledger_state();
    if (fs == NULL && !WORKED(status_of(fs_attach(store, (struct fs_options){0}, &fs)))) {
        return false;
    }
    directories[0] = fs_root(fs);
    if (!next.has_directory) {
        next.has_directory = true;
        COMMIT(fs_make(fs, (struct fs_name){fs_root(fs), DIRECTORY},
                       &(struct fs_new_file){.mode = S_IFDIR}, &made));
    }
    if (!next.has_directory || ledger_stopped()) {
        return false;
    }
    directories[1] = look_up(0, &(struct text){DIRECTORY});
    if (!next.directory_is_secure) {
        next.directory_is_secure = true;
        COMMIT(fs_set_secure(fs, directories[1], true));
    }
    memset(ids, 0, sizeof ids);
    for (size_t i = 0; i < ENTRIES && !ledger_stopped(); i++) {
        if (next.entries[i].name != 0) {
            struct text text = spell("", next.entries[i].name);
            ids[next.entries[i].file] = look_up(i, &text);
        }
    }
    close_orphans();
    return true;
}

static void work(tags_store *store, size_t steps)
{
    size_t pace_us = one_in(2) ? 100 : 80000;
    for (steps = prepare(store) ? steps : 0; steps > 0 && !ledger_stopped(); steps--) {
        operate();
        if (one_in(2)) {
            close_orphans();
        }
        if (one_in(12)) {
            ledger_sync(store, false);
        } else if (one_in(30)) {
            ledger_wait_a_second(false);
        }
        ledger_pause(random_below(pace_us));
    }
}

static tags_status close_store(tags_store *store)
{
    fs_detach(fs);
    fs = NULL;
    return tags_close(store);
}

/* As a mount does, except that `work` makes the file system, so that a full disk may refuse. */
static tags_status open_store(const char *path, const tags_options *options, tags_store **store)
{
    tags_stats stats;
    tags_status status = tags_open(path, options, store);
    if (status != TAGS_OK || tags_get_stats(*store, &stats) != TAGS_OK || stats.edge_types == 0) {
        return status;
    }
    int error = fs_attach(*store, (struct fs_options){.read_only = options->read_only}, &fs);
    error = error != 0 ? error : fs_tidy(fs);
    if (error != 0) {
        close_store(*store);
    }
    return status_of(error);
}

static const char *const goals[] = {"renames over a file", "cuts of many groups",
                                    "files left open by a crash", NULL};

const struct workload fs_workload = {
    .name = "fs",
    .state_size = sizeof(struct tree),
    .open = open_store,
    .close = close_store,
    .work = work,
    .digest_store = digest_store,
    .digest_state = digest_state,
    .list_secrets = list_secrets,
    .goals = goals,
};
