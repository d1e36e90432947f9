/* Giving files names and taking them away. */
#include "model/directory.h"

#include <string.h>

#define MAX_LINKS INT32_MAX

/* Loads the directory of a name that must be free. */
static int edit_for_new_name(struct txn *txn, struct fs_name name, struct inode *directory)
{
    fs_id existing = 0;
    TRY(directory_edit(txn, name.directory, directory));
    TRY(directory_find(txn, directory, name.text, &existing));
    return existing == 0 ? 0 : EEXIST;
}

static int add_name(struct txn *txn, struct inode *directory, const char *name, struct inode *inode,
                    struct fs_file *file)
{
    inode->record.links++;
    inode_describe(inode, file);
    TRY(directory_add(txn, directory, name, inode));
    TRY(inode_save(txn, inode));
    return inode_save(txn, directory);
}

static int set_up_type(const struct fs_new_file *new_file, struct inode *inode)
{
    switch (new_file->mode & S_IFMT) {
    case S_IFDIR:
        inode->record.links = 1; /* its "." */
        return 0;
    case S_IFLNK:
        inode->tail = (tags_bytes){new_file->target, strlen(new_file->target)};
        inode->record.size = inode->tail.size;
        return inode->tail.size == 0 ? ENOENT : inode->tail.size > FS_MAX_TARGET ? ENAMETOOLONG : 0;
    case S_IFCHR:
    case S_IFBLK:
        inode->record.device = new_file->device;
        return 0;
    case S_IFREG:
    case S_IFIFO:
    case S_IFSOCK:
        return 0;
    default:
        return EINVAL;
    }
}

static int make_in(struct txn *txn, struct fs_name name, const struct fs_new_file *new_file,
                   struct fs_file *file)
{
    struct inode directory;
    struct inode inode = {
        .record = {.mode = new_file->mode, .uid = new_file->uid, .gid = new_file->gid}};
    bool secure = false;
    TRY(edit_for_new_name(txn, name, &directory));
    TRY(set_up_type(new_file, &inode));
    if ((directory.record.mode & S_ISGID) != 0) {
        inode.record.gid = directory.record.gid;
        inode.record.mode |= inode_is_directory(&inode) ? S_ISGID : 0;
    }
    TRY(inode_is_secure(txn, &directory, &secure));
    TRY(inode_create(txn, secure || new_file->secure, &inode));
    return add_name(txn, &directory, name.text, &inode, file);
}

int fs_make(struct fs *fs, struct fs_name name, const struct fs_new_file *new_file,
            struct fs_file *file)
{
    struct txn txn = txn_for(fs, TXN_GROW);
    while (txn_next(&txn)) {
        txn.error = make_in(&txn, name, new_file, file);
    }
    return txn.error;
}

static int link_in(struct txn *txn, fs_id id, struct fs_name name, struct fs_file *file)
{
    struct inode directory;
    struct inode inode;
    TRY(edit_for_new_name(txn, name, &directory));
    TRY(inode_edit(txn, id, &inode));
    if (inode_is_directory(&inode)) {
        return EPERM;
    }
    if (inode.record.links == 0 || inode.record.links >= MAX_LINKS) {
        return inode.record.links == 0 ? ENOENT : EMLINK;
    }
    return add_name(txn, &directory, name.text, &inode, file);
}

int fs_link(struct fs *fs, fs_id id, struct fs_name name, struct fs_file *file)
{
    struct txn txn = txn_for(fs, TXN_GROW);
    while (txn_next(&txn)) {
        txn.error = link_in(&txn, id, name, file);
    }
    return txn.error;
}

/* Takes a name from a file, which must be an empty directory or no directory, and saves the file.
 */
static int drop_name(struct txn *txn, struct inode *directory, const char *name,
                     struct inode *inode, bool as_directory, fs_id *orphan)
{
    if (inode_is_directory(inode) != as_directory) {
        return as_directory ? ENOTDIR : EISDIR;
    }
    if (as_directory && inode->record.size != 0) {
        return ENOTEMPTY;
    }
    TRY(directory_remove(txn, directory, name, inode));
    inode->record.links = as_directory ? 0 : inode->record.links - 1;
    *orphan = inode->record.links == 0 ? inode_id(inode) : 0;
    return inode_save(txn, inode);
}

static int remove_in(struct txn *txn, struct fs_name name, bool as_directory, fs_id *orphan)
{
    struct inode directory;
    struct inode inode;
    fs_id id = 0;
    TRY(directory_edit(txn, name.directory, &directory));
    TRY(directory_find(txn, &directory, name.text, &id));
    TRY(id == 0 ? ENOENT : inode_edit(txn, id, &inode));
    TRY(drop_name(txn, &directory, name.text, &inode, as_directory, orphan));
    return inode_save(txn, &directory);
}

static int remove_name(struct fs *fs, struct fs_name name, bool as_directory, fs_id *orphan)
{
    struct txn txn = txn_for(fs, TXN_FREE);
    while (txn_next(&txn)) {
        txn.error = remove_in(&txn, name, as_directory, orphan);
    }
    *orphan = txn.error == 0 ? *orphan : 0;
    return txn.error;
}

int fs_unlink(struct fs *fs, struct fs_name name, fs_id *orphan)
{
    return remove_name(fs, name, false, orphan);
}

int fs_rmdir(struct fs *fs, struct fs_name name, fs_id *orphan)
{
    return remove_name(fs, name, true, orphan);
}

/* One of the two names in a rename. */
struct side {
    const char *name;
    struct inode *directory; /* the two sides share one if it is the same */
    fs_id id;                /* 0 if the name is free */
    struct inode inode;
    bool secure;
};

static int load_side(struct txn *txn, struct side *side)
{
    TRY(directory_find(txn, side->directory, side->name, &side->id));
    if (side->id != 0) {
        TRY(inode_edit(txn, side->id, &side->inode));
        TRY(inode_is_secure(txn, &side->inode, &side->secure));
    }
    return 0;
}

/* A directory cannot be moved beneath itself. */
static int check_move(struct txn *txn, const struct side *from, const struct side *to)
{
    if (!inode_is_directory(&from->inode) || from->directory == to->directory) {
        return 0;
    }
    fs_id above = inode_id(to->directory);
    for (uint32_t depth = 0; above != txn->fs->root; depth++) {
        if (above == from->id || depth > TAGS_MAX_SNODES) {
            return EINVAL;
        }
        TRY(directory_parent(txn, above, &above));
    }
    return 0;
}

/* Editors save by renaming a new file over the old one, so the secure bit stays with the name. */
static int arrive(struct txn *txn, struct side *from, const struct side *to)
{
    TRY(to->secure ? inode_set_secure(txn, &from->inode, true) : 0);
    TRY(directory_add(txn, to->directory, to->name, &from->inode));
    return inode_save(txn, &from->inode);
}

static int move(struct txn *txn, struct side *from, struct side *to, bool exchange, fs_id *orphan)
{
    TRY(check_move(txn, from, to));
    TRY(exchange ? check_move(txn, to, from) : 0);
    TRY(directory_remove(txn, from->directory, from->name, &from->inode));
    if (exchange) {
        TRY(directory_remove(txn, to->directory, to->name, &to->inode));
        TRY(arrive(txn, to, from));
    } else if (to->id != 0) {
        TRY(drop_name(txn, to->directory, to->name, &to->inode, inode_is_directory(&from->inode),
                      orphan));
    }
    TRY(arrive(txn, from, to));
    TRY(inode_save(txn, from->directory));
    return from->directory == to->directory ? 0 : inode_save(txn, to->directory);
}

static int rename_in(struct txn *txn, struct fs_name old_name, struct fs_name new_name,
                     enum fs_rename_mode mode, fs_id *orphan)
{
    struct inode directories[2];
    struct side from = {.name = old_name.text, .directory = &directories[0]};
    struct side to = {.name = new_name.text,
                      .directory = &directories[old_name.directory != new_name.directory]};
    TRY(directory_edit(txn, old_name.directory, from.directory));
    TRY(directory_edit(txn, new_name.directory, to.directory));
    TRY(load_side(txn, &from));
    TRY(load_side(txn, &to));
    if (from.id == 0 || (mode == FS_EXCHANGE && to.id == 0)) {
        return ENOENT;
    }
    if (mode == FS_NO_REPLACE && to.id != 0) {
        return EEXIST;
    }
    if (to.id == old_name.directory && mode != FS_EXCHANGE) {
        return ENOTEMPTY; /* and it is loaded twice */
    }
    return from.id == to.id ? 0 : move(txn, &from, &to, mode == FS_EXCHANGE, orphan);
}

int fs_rename(struct fs *fs, struct fs_name from, struct fs_name to, enum fs_rename_mode mode,
              fs_id *orphan)
{
    fs_id replaced = 0;
    struct txn txn = txn_for(fs, TXN_REWRITE);
    while (txn_next(&txn)) {
        txn.error = rename_in(&txn, from, to, mode, &replaced);
    }
    *orphan = txn.error == 0 ? replaced : 0;
    return txn.error;
}
