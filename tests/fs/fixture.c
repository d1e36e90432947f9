#include "fixture.h"

struct fs *fs;
fs_id top;

static void attach(struct fs_options options)
{
    tags_options opening = options_for(options.read_only ? READ_ONLY : RELAXED);
    opening.create = !options.read_only;
    OK(tags_open(STORE_PATH, &opening, &store));
    WORKS(fs_attach(store, options, &fs));
    top = fs_root(fs);
}

int fs_set_up(void **state)
{
    if (set_up(state) != 0) {
        return -1;
    }
    close_store(); /* it has the edge type of libtags' own tests */
    unlink(STORE_PATH);
    unlink(STORE_PATH ".keys");
    attach((struct fs_options){0});
    return 0;
}

int fs_tear_down(void **state)
{
    tags_status status = left_damaged ? TAGS_OK : fs_check(store, print_finding, NULL);
    fs_detach(fs);
    return tear_down(state) == 0 && status == TAGS_OK ? 0 : -1;
}

void remount(struct fs_options options)
{
    fs_detach(fs);
    close_store();
    attach(options);
}

struct fs_name name_in(fs_id directory, const char *text)
{
    return (struct fs_name){directory, text};
}

fs_id make(fs_id directory, const char *name, mode_t mode)
{
    struct fs_file file;
    WORKS(fs_make(fs, name_in(directory, name), &(struct fs_new_file){.mode = mode}, &file));
    return file.id;
}

fs_id make_file(const char *name, tags_bytes bytes)
{
    fs_id id = make(top, name, S_IFREG);
    WORKS(fs_write(fs, id, 0, bytes));
    return id;
}

fs_id find(fs_id directory, const char *name)
{
    struct fs_file file = {0};
    int error = fs_lookup(fs, name_in(directory, name), &file);
    WORKS(error == ENOENT ? 0 : error);
    return file.id;
}

struct stat stat_of(fs_id id)
{
    struct fs_file file;
    WORKS(fs_stat(fs, id, &file));
    return file.stat;
}

void resize(fs_id id, uint64_t size)
{
    struct fs_file file;
    WORKS(fs_change(fs, id, FS_SET_SIZE, &(struct stat){.st_size = (off_t)size}, &file));
}

bool is_secure(fs_id id)
{
    bool secure = false;
    WORKS(fs_get_secure(fs, id, &secure));
    return secure;
}

int64_t seek(fs_id id, uint64_t offset, int whence)
{
    uint64_t found = 0;
    int error = fs_seek(fs, id, offset, whence, &found);
    WORKS(error == ENXIO ? 0 : error);
    return error == 0 ? (int64_t)found : -1;
}

void delete_file(const char *name)
{
    fs_id orphan = 0;
    WORKS(fs_unlink(fs, name_in(top, name), &orphan));
    WORKS(fs_reclaim(fs, orphan));
}

static void gather(void *context, const struct iovec *pieces, int count)
{
    static char gathered[FS_MAX_READ];
    size_t size = 0;
    for (int i = 0; i < count; size += pieces[i++].iov_len) {
        memcpy(gathered + size, pieces[i].iov_base, pieces[i].iov_len);
    }
    *(tags_bytes *)context = (tags_bytes){gathered, size};
}

tags_bytes read_at(fs_id id, uint64_t offset, size_t size)
{
    tags_bytes bytes;
    WORKS(fs_read(fs, id, offset, size, gather, &bytes));
    return bytes;
}

void scatter(fs_id id, const char *word, size_t count, uint64_t stride)
{
    for (size_t i = 0; i < count; i++) {
        WORKS(fs_write(fs, id, i * stride, text(word)));
    }
}
