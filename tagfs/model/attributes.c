/* What stat shows, a link's target, and the secure bit. */
#include "model/file.h"
#include "model/orphans.h"

#include <string.h>

int fs_stat(struct fs *fs, fs_id id, struct fs_file *file)
{
    struct txn txn = txn_for(fs, TXN_READ);
    while (txn_next(&txn)) {
        struct inode inode;
        txn.error = inode_load(&txn, id, &inode);
        inode_describe(&inode, file);
    }
    return txn.error;
}

static struct timespec given_or_now(const struct txn *txn, struct timespec time)
{
    return time.tv_nsec == UTIME_NOW ? txn->now : time;
}

static int change_in(struct txn *txn, fs_id id, unsigned fields, const struct stat *values,
                     struct inode *inode)
{
    struct stored_inode *record = &inode->record;
    if ((fields & FS_SET_SIZE) != 0) {
        TRY(values->st_size < 0 ? EINVAL : file_edit(txn, id, inode));
        TRY(file_resize(txn, inode, (uint64_t)values->st_size));
    } else {
        TRY(inode_edit(txn, id, inode));
    }
    if ((fields & FS_SET_MODE) != 0) {
        record->mode = (record->mode & S_IFMT) | (values->st_mode & ALLPERMS);
    }
    if ((fields & FS_SET_UID) != 0) {
        record->uid = values->st_uid;
    }
    if ((fields & FS_SET_GID) != 0) {
        record->gid = values->st_gid;
    }
    if ((fields & FS_SET_ATIME) != 0) {
        inode_set_time(inode, ATIME, given_or_now(txn, values->st_atim));
    }
    if ((fields & FS_SET_MTIME) != 0) {
        inode_set_time(inode, MTIME, given_or_now(txn, values->st_mtim));
    }
    return inode_save(txn, inode);
}

int fs_change(struct fs *fs, fs_id id, unsigned fields, const struct stat *values,
              struct fs_file *file)
{
    struct inode inode = {0};
    struct txn txn = txn_for(fs, (fields & FS_SET_SIZE) != 0 ? TXN_FREE : TXN_REWRITE);
    while (txn_next(&txn)) {
        txn.error = change_in(&txn, id, fields, values, &inode);
    }
    TRY(txn.error);
    TRY(orphans_finish_cut(fs, &inode));
    return fs_stat(fs, id, file);
}

static int read_link_in(struct txn *txn, fs_id id, char *target)
{
    struct inode inode;
    TRY(inode_load(txn, id, &inode));
    if (!S_ISLNK(inode.record.mode)) {
        return EINVAL;
    }
    memcpy(target, inode.tail.data, inode.tail.size);
    target[inode.tail.size] = '\0';
    return 0;
}

int fs_read_link(struct fs *fs, fs_id id, char target[FS_MAX_TARGET + 1])
{
    struct txn txn = txn_for(fs, TXN_READ);
    while (txn_next(&txn)) {
        txn.error = read_link_in(&txn, id, target);
    }
    return txn.error;
}

int fs_get_secure(struct fs *fs, fs_id id, bool *secure)
{
    struct inode inode = {.snode = tags_unpack_snode(id)};
    struct txn txn = txn_for(fs, TXN_READ);
    while (txn_next(&txn)) {
        txn.error = inode_is_secure(&txn, &inode, secure);
    }
    return txn.error;
}

static int set_secure_in(struct txn *txn, fs_id id, bool secure)
{
    struct inode inode;
    if (!secure && txn->fs->options.secure) {
        return EPERM;
    }
    TRY(inode_edit(txn, id, &inode));
    TRY(inode_set_secure(txn, &inode, secure));
    return inode_save(txn, &inode);
}

int fs_set_secure(struct fs *fs, fs_id id, bool secure)
{
    struct txn txn =
        txn_for(fs, TXN_FREE); /* so that a full disk does not stand in erasure's way */
    while (txn_next(&txn)) {
        txn.error = set_secure_in(&txn, id, secure);
    }
    return txn.error;
}
