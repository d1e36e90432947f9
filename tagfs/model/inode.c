#include "model/inode.h"

#include <string.h>

#define SECTOR_BYTES 512 /* the unit of st_blocks */

int inode_create(struct txn *txn, bool secure, struct inode *inode)
{
    for (enum inode_time which = 0; which < INODE_TIMES; which++) {
        inode_set_time(inode, which, txn->now);
    }
    return error_from(tags_create_snode(txn->group, snode_mode(secure), &inode->snode));
}

int inode_load(struct txn *txn, fs_id id, struct inode *inode)
{
    tags_bytes leaf;
    *inode = (struct inode){.snode = tags_unpack_snode(id)};
    TRY(txn_get(txn, inode->snode, txn_numbered(txn, EDGE_INODE, 0), &leaf));
    if (leaf.size < sizeof inode->record) {
        return error_saying("inode %u has no record", fs_number(id));
    }
    memcpy(&inode->record, leaf.data, sizeof inode->record);
    inode->tail.data = (const char *)leaf.data + sizeof inode->record;
    inode->tail.size = leaf.size - sizeof inode->record;
    if (inode->tail.size > smaller(inode->record.size, FS_MAX_TARGET) ||
        inode->record.size > FS_MAX_FILE_SIZE) {
        return error_saying("inode %u has an impossible size", fs_number(id));
    }
    inode->in_orphans = inode_belongs_in_orphans(inode);
    return 0;
}

int inode_edit(struct txn *txn, fs_id id, struct inode *inode)
{
    TRY(inode_load(txn, id, inode));
    inode_set_time(inode, CTIME, txn->now);
    return txn->fs->options.secure ? inode_set_secure(txn, inode, true) : 0;
}

int inode_save(struct txn *txn, struct inode *inode)
{
    char leaf[sizeof inode->record + FS_MAX_TARGET];
    memcpy(leaf, &inode->record, sizeof inode->record);
    if (inode->tail.size > 0) {
        memcpy(leaf + sizeof inode->record, inode->tail.data, inode->tail.size);
    }
    TRY(txn_put(txn, inode->snode, txn_numbered(txn, EDGE_INODE, 0),
                (tags_bytes){leaf, sizeof inode->record + inode->tail.size}));
    if (inode->in_orphans == inode_belongs_in_orphans(inode)) {
        return 0;
    }
    inode->in_orphans = !inode->in_orphans;
    tags_label label = orphan_label(txn, inode_id(inode));
    return error_from(inode->in_orphans
                          ? tags_create_edge(txn->group, txn->fs->anchor, label, inode->snode)
                          : tags_delete_edge(txn->group, txn->fs->anchor, label));
}

void inode_set_time(struct inode *inode, enum inode_time which, struct timespec time)
{
    inode->record.seconds[which] = time.tv_sec;
    inode->record.nanoseconds[which] = (uint32_t)time.tv_nsec;
}

static struct timespec time_of(const struct stored_inode *record, enum inode_time which)
{
    return (struct timespec){record->seconds[which], record->nanoseconds[which]};
}

void inode_describe(const struct inode *inode, struct fs_file *file)
{
    const struct stored_inode *record = &inode->record;
    uint64_t stored = record->block_bytes + inode->tail.size;
    file->id = inode_id(inode);
    file->stat = (struct stat){.st_ino = fs_number(file->id),
                               .st_mode = record->mode,
                               .st_nlink = record->links,
                               .st_uid = record->uid,
                               .st_gid = record->gid,
                               .st_rdev = record->device,
                               .st_size = (off_t)record->size,
                               .st_blksize = FS_BLOCK_BYTES,
                               .st_blocks = (blkcnt_t)((stored + SECTOR_BYTES - 1) / SECTOR_BYTES),
                               .st_atim = time_of(record, ATIME),
                               .st_mtim = time_of(record, MTIME),
                               .st_ctim = time_of(record, CTIME)};
}

int inode_is_secure(struct txn *txn, const struct inode *inode, bool *secure)
{
    tags_info info;
    TRY_TAGS(tags_get_info(txn->group, inode->snode, &info));
    *secure = txn->fs->options.secure || (info.mode & TAGS_SECURE) != 0;
    return 0;
}

int inode_set_secure(struct txn *txn, const struct inode *inode, bool secure)
{
    return error_from(tags_set_mode(txn->group, inode->snode, snode_mode(secure)));
}
