/*
 * The file system as a graph in a Tags store. It knows nothing of FUSE, and checks no permissions:
 * that is for its caller, as it is for the kernel above any other file system.
 *
 * A call returns 0 or an errno value. Each is one group, and so all or nothing, unless it says
 * otherwise. One thread at a time may make changes, while any number read or sync.
 */
#ifndef TAGFS_MODEL_FS_H
#define TAGFS_MODEL_FS_H

#include <tags/tags.h>

#include <sys/stat.h>
#include <sys/uio.h>

#define FS_APPLICATION "tagfs" /* for tags_options */

#define FS_BLOCK_BYTES ((size_t)32 * 1024)
#define FS_MAX_READ ((size_t)1024 * 1024)
#define FS_MAX_FILE_SIZE ((uint64_t)INT64_MAX)
#define FS_MAX_NAME 255
#define FS_MAX_TARGET 4095
#define FS_MAX_XATTR_VALUE 65536
#define FS_MAX_XATTR_NAMES 16384 /* of one file, with a NUL after each */

/* Names a file until it is reclaimed, after which it gives ESTALE. Never 0 or 1. */
typedef uint64_t fs_id;

/* The inode number, which no other file has now. It is below 2^26. */
static inline uint32_t fs_number(fs_id id)
{
    return (uint32_t)(id & ((UINT32_C(1) << 26) - 1));
}

struct fs_file {
    fs_id id;
    struct stat stat;
};

/* Says why the calling thread last got EIO, or why fs_attach failed. */
const char *fs_message(void);

/* ---- The whole ---- */

struct fs;

struct fs_options {
    bool read_only;
    bool secure; /* treat every file as having the secure bit, and give it to those that change */
};

/* Makes an empty file system, owned by this process's user, if a writable store holds none. */
int fs_attach(tags_store *store, struct fs_options options, struct fs **fs);

/* Leaves the store open. */
void fs_detach(struct fs *fs);

fs_id fs_root(const struct fs *fs);

/* Makes every change durable, and all that was erased zero on the device. */
int fs_sync(struct fs *fs);

/*
 * Reclaims every orphan, and finishes every truncation that a crash cut short. For when no file
 * is open: after attaching, and before detaching. Takes many groups. In an old copy of an encrypted
 * store, it also drops the files that have been erased since; until then they give ENOENT.
 */
int fs_tidy(struct fs *fs);

/*
 * Frees a file that has lost its last name, once nobody has it open. A large one takes many groups.
 */
int fs_reclaim(struct fs *fs, fs_id orphan);

/*
 * Checks the file system's own invariants, in a store that nothing changes meanwhile. Passes each
 * that is broken to `report`, and returns TAGS_DAMAGED if there was any.
 */
tags_status fs_check(tags_store *store, tags_reporter *report, void *context);

/* Restores them in a store that tags_salvage made, and tells `report`, unless that is NULL, what
 * each file has lost. */
tags_status fs_mend(tags_store *store, tags_reporter *report, void *context);

/* ---- Names ---- */

struct fs_name {
    fs_id directory;
    const char *text;
};

struct fs_new_file {
    mode_t mode; /* with the type */
    uid_t uid;
    gid_t gid;
    dev_t device;       /* of a special file */
    const char *target; /* of a symbolic link */
    bool secure;        /* even if its directory is not */
};

enum fs_rename_mode {
    FS_REPLACE,
    FS_NO_REPLACE,
    FS_EXCHANGE,
};

int fs_lookup(struct fs *fs, struct fs_name name, struct fs_file *file);
int fs_make(struct fs *fs, struct fs_name name, const struct fs_new_file *new_file,
            struct fs_file *file);
int fs_link(struct fs *fs, fs_id id, struct fs_name name, struct fs_file *file);

/* These set *orphan to the file that lost its last name, or to 0. It works until it is reclaimed.
 */
int fs_unlink(struct fs *fs, struct fs_name name, fs_id *orphan);
int fs_rmdir(struct fs *fs, struct fs_name name, fs_id *orphan);
int fs_rename(struct fs *fs, struct fs_name from, struct fs_name to, enum fs_rename_mode mode,
              fs_id *orphan);

struct fs_entry {
    char name[FS_MAX_NAME + 1];
    struct fs_file file; /* the mode is 0 if the file is too damaged to describe */
    uint64_t next;       /* the position after this entry; below 2^63 */
};

/*
 * Lists a directory from `position`, 0 at first, until `take` returns false. "." and ".." come
 * first. An entry that exists for the whole of a listing appears once, whatever else changes.
 */
int fs_list(struct fs *fs, fs_id directory, uint64_t position,
            bool (*take)(void *context, const struct fs_entry *entry), void *context);

/* ---- Attributes ---- */

enum {
    FS_SET_MODE = 1,
    FS_SET_UID = 2,
    FS_SET_GID = 4,
    FS_SET_SIZE = 8,
    FS_SET_ATIME = 16, /* a time may be UTIME_NOW */
    FS_SET_MTIME = 32,
};

int fs_stat(struct fs *fs, fs_id id, struct fs_file *file);

/* A truncation takes effect in one group, and may take more to free what it cut off. */
int fs_change(struct fs *fs, fs_id id, unsigned fields, const struct stat *values,
              struct fs_file *file);

int fs_read_link(struct fs *fs, fs_id id, char target[FS_MAX_TARGET + 1]);

int fs_get_secure(struct fs *fs, fs_id id, bool *secure);
int fs_set_secure(struct fs *fs, fs_id id, bool secure);

/* As the system calls do, these only set *size if `capacity` is 0, and take XATTR_ flags. */
int fs_get_xattr(struct fs *fs, fs_id id, const char *name, void *value, size_t capacity,
                 size_t *size);
int fs_list_xattrs(struct fs *fs, fs_id id, bool with_trusted, char *names, size_t capacity,
                   size_t *size);
int fs_set_xattr(struct fs *fs, fs_id id, const char *name, tags_bytes value, int flags);
int fs_remove_xattr(struct fs *fs, fs_id id, const char *name);

/* ---- Data ---- */

/* Receives checked bytes, which are valid until it returns. */
typedef void fs_deliver(void *context, const struct iovec *pieces, int count);

/* Reads up to FS_MAX_READ bytes, or fewer at the end. Calls `deliver` once, unless it fails. */
int fs_read(struct fs *fs, fs_id id, uint64_t offset, size_t size, fs_deliver *deliver,
            void *context);

/* On a full disk, a write over stored blocks takes a group for each. */
int fs_write(struct fs *fs, fs_id id, uint64_t offset, tags_bytes bytes);

/* Takes effect in one group, and may take more to free the blocks. */
int fs_punch(struct fs *fs, fs_id id, uint64_t offset, uint64_t size);

/* Stores zeroes in the holes of a range, and grows the file to cover it. Takes many groups. */
int fs_allocate(struct fs *fs, fs_id id, uint64_t offset, uint64_t size);

/* `whence` is SEEK_DATA or SEEK_HOLE. */
int fs_seek(struct fs *fs, fs_id id, uint64_t offset, int whence, uint64_t *found);

#endif
