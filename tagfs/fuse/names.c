/* Requests about directories and their entries. */
#include "fuse/volume.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct fs_name name_of(fuse_req_t request, fuse_ino_t directory, const char *text)
{
    return (struct fs_name){id_of(request, directory), text};
}

static struct fuse_entry_param entry_for(const struct fs_file *file)
{
    return (struct fuse_entry_param){.ino = file->id,
                                     .attr = file->stat,
                                     .attr_timeout = CACHE_SECONDS,
                                     .entry_timeout = CACHE_SECONDS};
}

/* `handle` is for a CREATE, and otherwise NULL. */
static void reply_entry(fuse_req_t request, int error, const struct fs_file *file,
                        const struct fuse_file_info *handle)
{
    struct volume *volume = volume_of(request);
    if (replied_error(request, error)) {
        return;
    }
    struct fuse_entry_param entry = entry_for(file);
    int failure = handle != NULL ? fuse_reply_create(request, &entry, handle)
                                 : fuse_reply_entry(request, &entry);
    if (failure == 0 && file->id != 0) {
        references_add(&volume->references, file->id);
    }
}

/* An entry with node ID 0 lets the kernel remember that the name is free. */
static void on_lookup(fuse_req_t request, fuse_ino_t directory, const char *name)
{
    struct fs_file file = {0};
    int error = fs_lookup(fs_of(request), name_of(request, directory, name), &file);
    reply_entry(request, error == ENOENT ? 0 : error, &file, NULL);
}

static void on_forget_multi(fuse_req_t request, size_t count, struct fuse_forget_data *forgets)
{
    struct volume *volume = volume_of(request);
    for (size_t i = 0; i < count; i++) {
        fs_id id = id_of(request, forgets[i].ino);
        if (references_drop(&volume->references, id, forgets[i].nlookup)) {
            log_failure(fs_reclaim(volume->fs, id));
        }
    }
    fuse_reply_none(request);
}

static void on_forget(fuse_req_t request, fuse_ino_t node, uint64_t count)
{
    on_forget_multi(request, 1, &(struct fuse_forget_data){node, count});
}

static void make(fuse_req_t request, fuse_ino_t directory, const char *name,
                 struct fs_new_file new_file, const struct fuse_file_info *handle)
{
    struct fs_file file;
    new_file.uid = fuse_req_ctx(request)->uid;
    new_file.gid = fuse_req_ctx(request)->gid;
    struct fs_name place = name_of(request, directory, name);
    struct vacancies *vacancies = &volume_of(request)->vacancies;
    new_file.secure = S_ISREG(new_file.mode) && vacancies_take(vacancies, place);
    int error = fs_make(fs_of(request), place, &new_file, &file);
    if (error != 0 && new_file.secure) {
        vacancies_add(vacancies, place); /* for the next attempt */
    }
    reply_entry(request, error, &file, handle);
}

/* Not direct_io, though it saves a copy: a page that a mapping dirtied could undo such a write. */
static void on_create(fuse_req_t request, fuse_ino_t directory, const char *name, mode_t mode,
                      struct fuse_file_info *handle)
{
    handle->keep_cache = true;
    make(request, directory, name, (struct fs_new_file){.mode = mode}, handle);
}

static void on_mknod(fuse_req_t request, fuse_ino_t directory, const char *name, mode_t mode,
                     dev_t device)
{
    make(request, directory, name, (struct fs_new_file){.mode = mode, .device = device}, NULL);
}

static void on_mkdir(fuse_req_t request, fuse_ino_t directory, const char *name, mode_t mode)
{
    make(request, directory, name, (struct fs_new_file){.mode = S_IFDIR | (mode & ALLPERMS)}, NULL);
}

static void on_symlink(fuse_req_t request, const char *target, fuse_ino_t directory,
                       const char *name)
{
    make(request, directory, name,
         (struct fs_new_file){.mode = S_IFLNK | ACCESSPERMS, .target = target}, NULL);
}

static void on_link(fuse_req_t request, fuse_ino_t node, fuse_ino_t directory, const char *name)
{
    struct fs_file file;
    int error =
        fs_link(fs_of(request), id_of(request, node), name_of(request, directory, name), &file);
    reply_entry(request, error, &file, NULL);
}

static void reply_removal(fuse_req_t request, int error, fs_id orphan)
{
    struct volume *volume = volume_of(request);
    if (orphan != 0 && references_orphan(&volume->references, orphan)) {
        log_failure(fs_reclaim(volume->fs, orphan));
    }
    reply_status(request, error);
}

static void on_unlink(fuse_req_t request, fuse_ino_t directory, const char *name)
{
    fs_id orphan = 0;
    int error = fs_unlink(fs_of(request), name_of(request, directory, name), &orphan);
    reply_removal(request, error, orphan);
}

static void on_rmdir(fuse_req_t request, fuse_ino_t directory, const char *name)
{
    fs_id orphan = 0;
    int error = fs_rmdir(fs_of(request), name_of(request, directory, name), &orphan);
    reply_removal(request, error, orphan);
}

static bool names_a_secure_file(struct fs *fs, struct fs_name name)
{
    struct fs_file file;
    bool secure = false;
    return fs_lookup(fs, name, &file) == 0 && S_ISREG(file.stat.st_mode) &&
           fs_get_secure(fs, file.id, &secure) == 0 && secure;
}

static void on_rename(fuse_req_t request, fuse_ino_t directory, const char *name,
                      fuse_ino_t new_directory, const char *new_name, unsigned flags)
{
    enum fs_rename_mode mode = flags == RENAME_NOREPLACE  ? FS_NO_REPLACE
                               : flags == RENAME_EXCHANGE ? FS_EXCHANGE
                                                          : FS_REPLACE;
    fs_id orphan = 0;
    struct fs_name from = name_of(request, directory, name);
    struct fs_name to = name_of(request, new_directory, new_name);
    bool vacates = mode != FS_EXCHANGE && names_a_secure_file(fs_of(request), from);
    int error = mode == FS_REPLACE && flags != 0
                    ? EINVAL
                    : fs_rename(fs_of(request), from, to, mode, &orphan);
    if (error == 0 && vacates) {
        vacancies_add(&volume_of(request)->vacancies, from);
    }
    reply_removal(request, error, orphan);
}

struct listing {
    fuse_req_t request;
    bool plus; /* with attributes, which makes each entry a lookup */
    char *buffer;
    size_t capacity;
    size_t used;
};

static bool add_entry(void *context, const struct fs_entry *entry)
{
    struct listing *listing = context;
    char *end = listing->buffer + listing->used;
    size_t room = listing->capacity - listing->used;
    struct fuse_entry_param described = entry_for(&entry->file);
    if (entry->file.stat.st_mode == 0 || strcmp(entry->name, ".") == 0 ||
        strcmp(entry->name, "..") == 0) {
        described.ino = 0; /* not a lookup */
    }
    size_t size = listing->plus ? fuse_add_direntry_plus(listing->request, end, room, entry->name,
                                                         &described, (off_t)entry->next)
                                : fuse_add_direntry(listing->request, end, room, entry->name,
                                                    &described.attr, (off_t)entry->next);
    if (size > room) {
        return false;
    }
    listing->used += size;
    if (listing->plus && described.ino != 0) {
        references_add(&volume_of(listing->request)->references, described.ino);
    }
    return true;
}

static void list(fuse_req_t request, fuse_ino_t node, size_t size, off_t offset, bool plus)
{
    struct listing listing = {request, plus, malloc(size), size, 0};
    int error = listing.buffer == NULL ? ENOMEM
                                       : fs_list(fs_of(request), id_of(request, node),
                                                 (uint64_t)offset, add_entry, &listing);
    /* Entries that were counted must be sent. The next request meets the error again. */
    if (!replied_error(request, listing.used > 0 ? 0 : error)) {
        fuse_reply_buf(request, listing.buffer, listing.used);
    }
    free(listing.buffer);
}

static void on_readdir(fuse_req_t request, fuse_ino_t node, size_t size, off_t offset,
                       struct fuse_file_info *handle)
{
    (void)handle;
    list(request, node, size, offset, false);
}

static void on_readdirplus(fuse_req_t request, fuse_ino_t node, size_t size, off_t offset,
                           struct fuse_file_info *handle)
{
    (void)handle;
    list(request, node, size, offset, true);
}

void add_name_handlers(struct fuse_lowlevel_ops *handlers)
{
    handlers->lookup = on_lookup;
    handlers->forget = on_forget;
    handlers->forget_multi = on_forget_multi;
    handlers->create = on_create;
    handlers->mknod = on_mknod;
    handlers->mkdir = on_mkdir;
    handlers->symlink = on_symlink;
    handlers->link = on_link;
    handlers->unlink = on_unlink;
    handlers->rmdir = on_rmdir;
    handlers->rename = on_rename;
    handlers->readdir = on_readdir;
    handlers->readdirplus = on_readdirplus;
}
