/* Seeded random operations, against an array of bytes and an array of names. */
#include "fixture.h"

static uint64_t seed;

static size_t below(size_t bound)
{
    return random_below(&seed, bound);
}

/* ---- Data: a window of a file whose other bytes are zero ---- */

#define WINDOW (12 * FS_BLOCK_BYTES)

struct window {
    fs_id id;
    uint64_t base;
    size_t size; /* the file ends at base + size */
    uint8_t bytes[WINDOW];
};

/* Often at the file's end or beside a block's edge, where the cases differ. */
static size_t draw_offset(const struct window *window)
{
    size_t near = below(2) == 0 ? window->size : below(12) * FS_BLOCK_BYTES;
    size_t offset = below(3) == 0 ? near : near + below(3000) - 2000;
    return offset < WINDOW && below(5) != 0 ? offset : below(WINDOW);
}

static void change_window(struct window *window)
{
    static const size_t longest[] = {10, 2000, 5000, 3 * FS_BLOCK_BYTES};
    size_t offset = draw_offset(window);
    size_t size = below(8) == 0 ? FS_BLOCK_BYTES : 1 + below(longest[below(COUNT(longest))]);
    size = size < WINDOW - offset ? size : WINDOW - offset;
    size_t grown = window->size > offset + size ? window->size : offset + size;
    size_t choice = below(10);
    if (choice == 0) {
        resize(window->id, window->base + offset);
        memset(window->bytes + offset, 0, WINDOW - offset);
        window->size = offset;
    } else if (choice < 3) {
        WORKS(fs_punch(fs, window->id, window->base + offset, size));
        memset(window->bytes + offset, 0, size);
    } else if (choice == 3) {
        WORKS(fs_allocate(fs, window->id, window->base + offset, size));
        window->size = grown;
        assert_true(seek(window->id, window->base + offset, SEEK_HOLE) >=
                    (int64_t)(window->base + offset + size));
    } else {
        tags_bytes bytes = noise(seed, size);
        WORKS(fs_write(fs, window->id, window->base + offset, bytes));
        memcpy(window->bytes + offset, bytes.data, size);
        window->size = grown;
    }
}

static void compare_window(const struct window *window)
{
    static const uint8_t zeroes[WINDOW];
    assert_int_equal(stat_of(window->id).st_size, window->base + window->size);
    size_t start = below(2) * below(window->size + 1);
    tags_bytes got = read_at(window->id, window->base + start, WINDOW);
    assert_int_equal(got.size, window->size - start);
    assert_true(memcmp(got.data, window->bytes + start, got.size) == 0);
    for (size_t at = 0; at < window->size;) { /* what seeking calls a hole must be zeroes */
        int64_t data = seek(window->id, window->base + at, SEEK_DATA);
        size_t end = data < 0 ? window->size : (uint64_t)data - window->base;
        assert_true(memcmp(window->bytes + at, zeroes, end - at) == 0);
        at = data < 0 ? end : (uint64_t)seek(window->id, (uint64_t)data, SEEK_HOLE) - window->base;
        assert_true(data < 0 || at > end);
    }
}

TEST(test_data_matches_an_array_wherever_it_lies)
{
    /* The start, the edges of words at two levels of the block map, and the largest file's end. */
    static const uint64_t bases[] = {0, 58 * FS_BLOCK_BYTES, 4090 * FS_BLOCK_BYTES,
                                     FS_MAX_FILE_SIZE - WINDOW};
    static struct window window;
    seed = first_seed();
    for (size_t i = 0; i < COUNT(bases); i++) {
        window = (struct window){.id = make(top, "file", S_IFREG), .base = bases[i]};
        resize(window.id, window.base);
        for (int step = 1; step <= 1000; step++) {
            change_window(&window);
            compare_window(&window);
            if (step % 20 == 0) {
                OK(fs_check(store, print_finding, NULL));
            }
        }
        remount((struct fs_options){0});
        compare_window(&window);
        delete_file("file");
    }
}

/* ---- Names: each directory has the same few ---- */

#define FILES 24
#define NAMES 4

static const char *const names[NAMES] = {"a", "b", "c", "d"};

static struct file {
    fs_id id; /* 0 in a free slot */
    bool is_directory;
    struct file *entries[NAMES];
} files[FILES];

struct place {
    struct file **entry;
    struct file *directory;
    struct fs_name name;
};

static struct place draw_place(void)
{
    struct file *directory = NULL;
    do {
        directory = &files[below(FILES)];
    } while (!directory->is_directory);
    size_t index = below(NAMES);
    return (struct place){&directory->entries[index], directory, {directory->id, names[index]}};
}

static bool holds(const struct file *file, const struct file *sought)
{
    bool found = file == sought;
    for (size_t i = 0; file != NULL && i < NAMES; i++) {
        found = found || holds(file->entries[i], sought);
    }
    return found;
}

static size_t count_entries(const struct file *directory, bool only_directories)
{
    size_t count = 0;
    for (size_t i = 0; i < NAMES; i++) {
        const struct file *entry = directory->entries[i];
        count += entry != NULL && (entry->is_directory || !only_directories);
    }
    return count;
}

static size_t count_names(const struct file *file)
{
    size_t count = 0;
    for (size_t i = 0; i < FILES * NAMES; i++) {
        count += files[i / NAMES].entries[i % NAMES] == file;
    }
    return count;
}

static int removal_error(const struct file *file, bool as_directory)
{
    if (file->is_directory != as_directory) {
        return as_directory ? ENOTDIR : EISDIR;
    }
    return count_entries(file, false) > 0 ? ENOTEMPTY : 0;
}

static void note_lost_name(struct file *file, fs_id orphan)
{
    assert_int_equal(orphan, file != NULL && count_names(file) == 0 ? file->id : 0);
    if (file != NULL && orphan != 0) {
        WORKS(fs_reclaim(fs, orphan));
        *file = (struct file){0};
    }
}

static void try_to_add(struct place place, struct file *file)
{
    struct fs_file made;
    bool directory = file->id == 0 && below(2) == 0;
    int wanted = *place.entry != NULL ? EEXIST : file->is_directory ? EPERM : 0;
    FAILS(wanted,
          file->id != 0
              ? fs_link(fs, file->id, place.name, &made)
              : fs_make(fs, place.name,
                        &(struct fs_new_file){.mode = directory ? S_IFDIR : S_IFREG}, &made));
    if (wanted == 0) {
        *file = (struct file){made.id, directory, {0}};
        *place.entry = file;
    }
}

static void try_to_remove(struct place place, bool as_directory)
{
    struct file *file = *place.entry;
    fs_id orphan = 0;
    int wanted = file == NULL ? ENOENT : removal_error(file, as_directory);
    FAILS(wanted, (as_directory ? fs_rmdir : fs_unlink)(fs, place.name, &orphan));
    if (wanted == 0) {
        *place.entry = NULL;
        note_lost_name(file, orphan);
    }
}

static bool rename_is_allowed(struct place from, struct place to, enum fs_rename_mode mode)
{
    const struct file *moved = *from.entry;
    const struct file *other = *to.entry;
    if (moved == NULL || mode == (other == NULL ? FS_EXCHANGE : FS_NO_REPLACE)) {
        return false;
    }
    if (moved == other || holds(moved, to.directory)) {
        return moved == other;
    }
    return mode == FS_EXCHANGE ? !holds(other, from.directory)
                               : other == NULL || removal_error(other, moved->is_directory) == 0;
}

static void try_to_rename(struct place from, struct place to, enum fs_rename_mode mode)
{
    struct file *other = *to.entry;
    fs_id orphan = 0;
    bool allowed = rename_is_allowed(from, to, mode);
    assert_int_equal(fs_rename(fs, from.name, to.name, mode, &orphan) == 0, allowed);
    if (allowed && other != *from.entry) {
        *to.entry = *from.entry;
        *from.entry = mode == FS_EXCHANGE ? other : NULL;
        note_lost_name(other, orphan);
    }
}

static void compare_file(const struct file *file)
{
    assert_int_equal(stat_of(file->id).st_nlink,
                     file->is_directory ? 2 + count_entries(file, true) : count_names(file));
    for (size_t i = 0; file->is_directory && i < NAMES; i++) {
        assert_int_equal(find(file->id, names[i]),
                         file->entries[i] == NULL ? 0 : file->entries[i]->id);
    }
}

TEST(test_names_match_a_table)
{
    seed = first_seed();
    files[0] = (struct file){top, true, {0}};
    for (int step = 1; step <= 5000; step++) {
        struct place place = draw_place();
        size_t choice = below(3);
        if (choice == 0) {
            try_to_add(place, &files[below(FILES)]);
        } else if (choice == 1) {
            try_to_remove(place, below(2) == 0);
        } else {
            struct place to = draw_place();
            try_to_rename(place, to, (enum fs_rename_mode)below(3));
        }
        for (size_t i = 0; i < FILES; i++) {
            if (files[i].id != 0) {
                compare_file(&files[i]);
            }
        }
        if (step % 50 == 0) {
            OK(fs_check(store, print_finding, NULL));
        }
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        FS_CASE(test_data_matches_an_array_wherever_it_lies),
        FS_CASE(test_names_match_a_table),
    };
    return RUN_CASES(cases, argc, argv);
}
