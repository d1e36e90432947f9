/* A file's record: loaded into memory, edited there, and saved as a new leaf. */
#ifndef TAGFS_MODEL_INODE_H
#define TAGFS_MODEL_INODE_H

#include "model/txn.h"

struct inode {
    tags_id snode;
    struct stored_inode record;
    /*
     * The file's last bytes, which no block holds. So a small file or a link's target is all in
     * one leaf, and a short append does not copy a block.
     */
    tags_bytes tail;
    bool in_orphans; /* as stored; inode_save brings it up to date */
};

/* Gives a record an s-node, and the time now. The caller saves it. */
int inode_create(struct txn *txn, bool secure, struct inode *inode);

int inode_load(struct txn *txn, fs_id id, struct inode *inode);

/* Loads a file that is about to change, and sets its ctime. */
int inode_edit(struct txn *txn, fs_id id, struct inode *inode);

int inode_save(struct txn *txn, struct inode *inode);

void inode_set_time(struct inode *inode, enum inode_time which, struct timespec time);
void inode_describe(const struct inode *inode, struct fs_file *file);

int inode_is_secure(struct txn *txn, const struct inode *inode, bool *secure);
int inode_set_secure(struct txn *txn, const struct inode *inode, bool secure);

static inline unsigned snode_mode(bool secure)
{
    return TAGS_READ | TAGS_WRITE | (secure ? TAGS_SECURE : 0);
}

static inline fs_id inode_id(const struct inode *inode)
{
    return tags_pack_snode(inode->snode);
}

static inline bool inode_is_directory(const struct inode *inode)
{
    return S_ISDIR(inode->record.mode);
}

static inline uint64_t inode_tail_start(const struct inode *inode)
{
    return inode->record.size - inode->tail.size;
}

static inline bool inode_has_cut(const struct inode *inode)
{
    return inode->record.cut_start < inode->record.cut_end;
}

static inline bool inode_cuts(const struct inode *inode, uint64_t block)
{
    return block >= inode->record.cut_start && block < inode->record.cut_end;
}

/* Whether there is work to finish on it after a crash. */
static inline bool inode_belongs_in_orphans(const struct inode *inode)
{
    return inode->record.links == 0 || inode_has_cut(inode);
}

static inline tags_label orphan_label(const struct txn *txn, fs_id id)
{
    return txn_numbered(txn, EDGE_ORPHAN, fs_number(id));
}

#endif
