#include "model/file.h"

#include "model/blocks.h"
#include "model/orphans.h"

#include <string.h>
#include <unistd.h>

#define ALLOCATE_STEP_BYTES (128 * FS_BLOCK_BYTES)

static int require_regular(const struct inode *inode)
{
    return S_ISREG(inode->record.mode) ? 0 : inode_is_directory(inode) ? EISDIR : EINVAL;
}

static int load_regular(struct txn *txn, fs_id id, struct inode *inode)
{
    TRY(inode_load(txn, id, inode));
    return require_regular(inode);
}

static int check_range(uint64_t offset, uint64_t size)
{
    return offset <= FS_MAX_FILE_SIZE && size <= FS_MAX_FILE_SIZE - offset ? 0 : EFBIG;
}

int file_edit(struct txn *txn, fs_id id, struct inode *inode)
{
    TRY(inode_edit(txn, id, inode));
    TRY(require_regular(inode));
    inode_set_time(inode, MTIME, txn->now);
    while (inode_has_cut(inode)) { /* only if finishing it failed before */
        TRY(blocks_advance_cut(txn, inode));
    }
    return 0;
}

/* Moves the tail into blocks, if it starts before `end`. */
static int spill_tail(struct txn *txn, struct inode *inode, uint64_t end)
{
    if (end > inode_tail_start(inode)) {
        TRY(blocks_write(txn, inode, inode_tail_start(inode), inode->tail));
        inode->tail.size = 0;
    }
    return 0;
}

int file_resize(struct txn *txn, struct inode *inode, uint64_t size)
{
    uint64_t tail_start = inode_tail_start(inode);
    TRY(check_range(size, 0));
    if (size > inode->record.size) {
        TRY(spill_tail(txn, inode, size));
    } else if (size >= tail_start) {
        inode->tail.size = size - tail_start;
    } else {
        inode->tail.size = 0;
        TRY(blocks_clear(txn, inode, size, BLOCK_LIMIT * FS_BLOCK_BYTES));
    }
    inode->record.size = size;
    return 0;
}

static int read_in(struct txn *txn, fs_id id, uint64_t offset, size_t size, fs_deliver *deliver,
                   void *context)
{
    struct inode inode;
    struct pieces pieces;
    pieces.count = 0;
    TRY(load_regular(txn, id, &inode));
    uint64_t start = smaller(offset, inode.record.size);
    uint64_t end = smaller(start + size, inode.record.size);
    uint64_t tail_start = inode_tail_start(&inode);
    TRY(blocks_read(txn, &inode, start, smaller(end, tail_start), &pieces));
    if (end > tail_start) {
        start = larger(start, tail_start);
        pieces_add(&pieces, (const char *)inode.tail.data + (start - tail_start), end - start);
    }
    deliver(context, pieces.at, pieces.count);
    return 0;
}

int fs_read(struct fs *fs, fs_id id, uint64_t offset, size_t size, fs_deliver *deliver,
            void *context)
{
    struct txn txn = txn_for(fs, TXN_READ);
    while (txn_next(&txn)) {
        txn.error = size > FS_MAX_READ ? EINVAL : read_in(&txn, id, offset, size, deliver, context);
    }
    return txn.error;
}

static int write_in(struct txn *txn, fs_id id, uint64_t offset, tags_bytes bytes)
{
    struct inode inode;
    char tail[TAIL_BYTES];
    TRY(file_edit(txn, id, &inode));
    uint64_t tail_start = inode_tail_start(&inode);
    uint64_t size = larger(inode.record.size, offset + bytes.size);
    if (offset >= tail_start && offset <= inode.record.size && size - tail_start <= sizeof tail) {
        memcpy(tail, inode.tail.data, inode.tail.size);
        memcpy(tail + (offset - tail_start), bytes.data, bytes.size);
        inode.tail = (tags_bytes){tail, size - tail_start};
    } else {
        TRY(spill_tail(txn, &inode, offset + bytes.size));
        TRY(blocks_write(txn, &inode, offset, bytes));
    }
    inode.record.size = size;
    return inode_save(txn, &inode);
}

static int write_as(struct fs *fs, enum txn_kind kind, fs_id id, uint64_t offset, tags_bytes bytes)
{
    struct txn txn = txn_for(fs, kind);
    while (txn_next(&txn)) {
        txn.error = write_in(&txn, id, offset, bytes);
    }
    return txn.error;
}

/* Each new block frees an old one, so a block at a time fits in the reserve. */
static int overwrite_when_full(struct fs *fs, fs_id id, uint64_t offset, tags_bytes bytes)
{
    uint64_t hole = 0;
    uint64_t end = offset + bytes.size;
    if (fs_seek(fs, id, offset, SEEK_HOLE, &hole) != 0 || hole < end) {
        return ENOSPC;
    }
    for (size_t done = 0, step = 0; done < bytes.size; done += step) {
        step = smaller(bytes.size - done, FS_BLOCK_BYTES - (offset + done) % FS_BLOCK_BYTES);
        TRY(write_as(fs, TXN_REWRITE, id, offset + done,
                     (tags_bytes){(const char *)bytes.data + done, step}));
    }
    return 0;
}

int fs_write(struct fs *fs, fs_id id, uint64_t offset, tags_bytes bytes)
{
    TRY(check_range(offset, bytes.size));
    int error = bytes.size == 0 ? 0 : write_as(fs, TXN_GROW, id, offset, bytes);
    return error == ENOSPC ? overwrite_when_full(fs, id, offset, bytes) : error;
}

static int punch_in(struct txn *txn, fs_id id, uint64_t start, uint64_t end, struct inode *inode)
{
    TRY(file_edit(txn, id, inode));
    if (start < smaller(end, inode->record.size)) {
        TRY(spill_tail(txn, inode, end));
        TRY(blocks_clear(txn, inode, start, end));
    }
    return inode_save(txn, inode);
}

int fs_punch(struct fs *fs, fs_id id, uint64_t offset, uint64_t size)
{
    struct inode inode = {0};
    TRY(check_range(offset, size));
    struct txn txn = txn_for(fs, TXN_FREE);
    while (txn_next(&txn)) {
        txn.error = punch_in(&txn, id, offset, offset + size, &inode);
    }
    TRY(txn.error);
    return orphans_finish_cut(fs, &inode);
}

static int allocate_in(struct txn *txn, fs_id id, uint64_t start, uint64_t end)
{
    struct inode inode;
    TRY(file_edit(txn, id, &inode));
    TRY(spill_tail(txn, &inode, end));
    TRY(blocks_fill(txn, &inode, start, end));
    inode.record.size = larger(inode.record.size, end);
    return inode_save(txn, &inode);
}

int fs_allocate(struct fs *fs, fs_id id, uint64_t offset, uint64_t size)
{
    TRY(check_range(offset, size));
    for (uint64_t end = offset + size, next = 0; offset < end; offset = next) {
        next = smaller(end, offset - offset % FS_BLOCK_BYTES + ALLOCATE_STEP_BYTES);
        struct txn txn = txn_for(fs, TXN_GROW);
        while (txn_next(&txn)) {
            txn.error = allocate_in(&txn, id, offset, next);
        }
        TRY(txn.error);
    }
    return 0;
}

static int seek_in(struct txn *txn, fs_id id, uint64_t offset, bool data, uint64_t *found)
{
    struct inode inode;
    uint64_t block = 0;
    TRY(load_regular(txn, id, &inode));
    if (offset >= inode.record.size) {
        return ENXIO;
    }
    TRY(blocks_seek(txn, &inode, offset / FS_BLOCK_BYTES, data, &block));
    uint64_t tail_start = inode_tail_start(&inode);
    *found = larger(offset, smaller(block * FS_BLOCK_BYTES, tail_start));
    if (!data && *found >= tail_start) {
        *found = inode.record.size;
    }
    return data && *found == inode.record.size ? ENXIO : 0;
}

int fs_seek(struct fs *fs, fs_id id, uint64_t offset, int whence, uint64_t *found)
{
    if (whence != SEEK_DATA && whence != SEEK_HOLE) {
        return EINVAL;
    }
    struct txn txn = txn_for(fs, TXN_READ);
    while (txn_next(&txn)) {
        txn.error = seek_in(&txn, id, offset, whence == SEEK_DATA, found);
    }
    return txn.error;
}
