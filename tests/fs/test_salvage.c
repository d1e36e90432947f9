/* Damage anywhere, then salvage and mend: the copy is sound, and nothing is lost unreported. */
#include "fixture.h"

#define DAMAGED_PATH "damaged.tags"
#define COPY_PATH "copy.tags"
#define DATA_BYTES (FS_BLOCK_BYTES + 5000)

static fs_id kept;
static fs_id deleted;

static file_image make_image(void)
{
    struct fs_file link;
    fs_id outer = make(top, "outer", S_IFDIR);
    fs_id inner = make(outer, "inner", S_IFDIR);
    kept = make(inner, "the-name", S_IFREG);
    WORKS(fs_write(fs, kept, 0, repeated("the-data", DATA_BYTES)));
    WORKS(fs_set_xattr(fs, kept, "user.name", text("value"), 0));
    fs_id sparse = make(outer, "sparse", S_IFREG);
    scatter(sparse, "word", 3, 5000 * FS_BLOCK_BYTES);
    WORKS(fs_link(fs, sparse, name_in(top, "link"), &link));
    make_file("deleted", text("deleted"));
    WORKS(fs_unlink(fs, name_in(top, "deleted"), &deleted));
    remount((struct fs_options){.read_only = true});
    return read_file(STORE_PATH);
}

/* Returns whether the kept file came through whole. */
static bool salvage_with_damage(file_image image, size_t offset)
{
    tags_options options = options_for(RELAXED);
    tags_store *copy = NULL;
    struct fs *original = fs;
    struct fs_file file;
    uint64_t losses = 0;
    image.data[offset] ^= 1;
    write_sparse_file(DAMAGED_PATH, image.data, image.size);
    image.data[offset] ^= 1;
    OK(tags_salvage(DAMAGED_PATH, &options, COPY_PATH, TAGS_REPLACE, NULL, NULL, &losses));
    OK(tags_open(COPY_PATH, &options, &copy));
    findings[0] = '\0';
    OK(fs_mend(copy, note_finding, NULL));
    OK(fs_check(copy, print_finding, NULL));
    WORKS(fs_attach(copy, (struct fs_options){0}, &fs));
    WORKS(fs_tidy(fs));
    FAILS(ESTALE, fs_stat(fs, deleted, &file));
    tags_bytes got = read_at(kept, 0, MIB);
    bool whole = got.size == DATA_BYTES &&
                 memcmp(got.data, repeated("the-data", DATA_BYTES).data, DATA_BYTES) == 0;
    assert_true(whole || findings[0] != '\0');
    fs_detach(fs);
    fs = original;
    OK(tags_close(copy));
    return whole;
}

static size_t offset_of(file_image image, const void *bytes, size_t size)
{
    const uint8_t *found = memmem(image.data, image.size, bytes, size);
    assert_non_null(found);
    return (size_t)(found - image.data);
}

TEST(test_a_lost_block_is_reported_and_a_lost_name_costs_no_data)
{
    file_image image = make_image();
    assert_false(salvage_with_damage(image, offset_of(image, "the-data", 8)));
    const char *const names[] = {"the-name", "inner", "outer", "link", "user.name"};
    for (size_t i = 0; i < COUNT(names); i++) {
        assert_true(salvage_with_damage(image, offset_of(image, names[i], strlen(names[i]))));
    }
    free(image.data);
}

/* The edge types' names are left alone: without one of those there is no file system to mend. */
TEST(test_any_damage_leaves_a_sound_copy)
{
    file_image image = make_image();
    uint64_t seed = first_seed();
    size_t last_tried = 0;
    size_t tried = 0;
    for (size_t at = 16 * KIB; at + 64 < image.size; at++) {
        const uint8_t *near = image.data + at - 64;
        if (image.data[at] != 0 && at > last_tried + 48 && random_below(&seed, 100) == 0 &&
            memmem(near, 128, "fs1.", 4) == NULL && memmem(near, 128, "the-data", 8) == NULL) {
            salvage_with_damage(image, last_tried = at);
            tried++;
        }
    }
    assert_true(tried > 10);
    free(image.data);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        FS_CASE(test_a_lost_block_is_reported_and_a_lost_name_costs_no_data),
        FS_CASE(test_any_damage_leaves_a_sound_copy),
    };
    return RUN_CASES(cases, argc, argv);
}
