#include "model/blocks.h"

#include <string.h>

static char zeroes[FS_BLOCK_BYTES]; /* not const, to keep it out of the binary */

/* The part of a range of bytes that lies in one block. */
struct part {
    uint64_t block;
    size_t start;
    size_t end;
};

static struct part part_at(uint64_t offset, uint64_t end)
{
    uint64_t block = offset / FS_BLOCK_BYTES;
    return (struct part){block, offset % FS_BLOCK_BYTES,
                         smaller(end - block * FS_BLOCK_BYTES, FS_BLOCK_BYTES)};
}

static uint64_t blocks_to_hold(uint64_t bytes)
{
    return (bytes + FS_BLOCK_BYTES - 1) / FS_BLOCK_BYTES;
}

void pieces_add(struct pieces *pieces, const void *data, size_t size)
{
    if (size > 0) {
        pieces->at[pieces->count++] = (struct iovec){(void *)data, size};
    }
}

int blocks_read(struct txn *txn, const struct inode *inode, uint64_t start, uint64_t end,
                struct pieces *pieces)
{
    tags_edge edges[BLOCKS_PER_READ];
    uint64_t first = start / FS_BLOCK_BYTES;
    size_t count = start < end ? blocks_to_hold(end) - first : 0;
    for (size_t i = 0; i < count; i++) {
        edges[i].label = txn_numbered(txn, EDGE_BLOCK, first + i);
    }
    TRY_TAGS(tags_follow(txn->group, inode->snode, edges, count));
    for (size_t i = 0; i < count; i++) {
        struct part part = part_at(start, end);
        size_t stored_end =
            inode_cuts(inode, part.block) ? 0 : smaller(edges[i].bytes.size, part.end);
        if (stored_end > part.start) {
            pieces_add(pieces, (const char *)edges[i].bytes.data + part.start,
                       stored_end - part.start);
        }
        pieces_add(pieces, zeroes, part.end - larger(stored_end, part.start));
        start += part.end - part.start;
    }
    return 0;
}

int blocks_size_of(struct txn *txn, const struct inode *inode, uint64_t block, uint64_t *size)
{
    tags_id leaf;
    tags_info info = {0};
    tags_status status =
        tags_get_dest(txn->group, inode->snode, txn_numbered(txn, EDGE_BLOCK, block), &leaf);
    if (status != TAGS_NOT_FOUND) {
        TRY_TAGS(status);
        TRY_TAGS(tags_get_info(txn->group, leaf, &info));
    }
    *size = info.size;
    return 0;
}

static int get_block(struct txn *txn, const struct inode *inode, uint64_t block, tags_bytes *bytes)
{
    TRY(txn_get(txn, inode->snode, txn_numbered(txn, EDGE_BLOCK, block), bytes));
    if (bytes->size > FS_BLOCK_BYTES) {
        return error_saying("inode %u has an oversized block", fs_number(inode_id(inode)));
    }
    return 0;
}

/* No bytes remove the block. The caller marks the map. */
static int put_block(struct txn *txn, struct inode *inode, uint64_t block, uint64_t old_size,
                     tags_bytes bytes)
{
    inode->record.block_bytes += bytes.size - old_size;
    return txn_put(txn, inode->snode, txn_numbered(txn, EDGE_BLOCK, block),
                   bytes.size > 0 ? bytes : (tags_bytes){0});
}

/* The old bytes are read only if some survive, so a damaged block can be written over. */
static int write_part(struct txn *txn, struct inode *inode, struct part part, const char *data)
{
    uint64_t old_size = 0;
    TRY(blocks_size_of(txn, inode, part.block, &old_size));
    if (part.start == 0 && part.end >= old_size) {
        return put_block(txn, inode, part.block, old_size, (tags_bytes){data, part.end});
    }
    char merged[FS_BLOCK_BYTES];
    tags_bytes old;
    TRY(get_block(txn, inode, part.block, &old));
    if (old.size > 0) {
        memcpy(merged, old.data, old.size);
    }
    if (part.start > old.size) {
        memset(merged + old.size, 0, part.start - old.size);
    }
    memcpy(merged + part.start, data, part.end - part.start);
    return put_block(txn, inode, part.block, old.size,
                     (tags_bytes){merged, larger(old.size, part.end)});
}

int blocks_write(struct txn *txn, struct inode *inode, uint64_t offset, tags_bytes bytes)
{
    uint64_t end = offset + bytes.size;
    for (size_t done = 0; done < bytes.size;) {
        struct part part = part_at(offset + done, end);
        TRY(write_part(txn, inode, part, (const char *)bytes.data + done));
        done += part.end - part.start;
    }
    return bytes.size == 0
               ? 0
               : blockmap_mark(txn, inode, offset / FS_BLOCK_BYTES, blocks_to_hold(end), true);
}

int blocks_fill(struct txn *txn, struct inode *inode, uint64_t start, uint64_t end)
{
    for (uint64_t block = start / FS_BLOCK_BYTES; block < blocks_to_hold(end); block++) {
        struct part part = part_at(block * FS_BLOCK_BYTES, end);
        TRY(blocks_size_of(txn, inode, block, &part.start));
        if (part.start < part.end) {
            TRY(write_part(txn, inode, part, zeroes));
        }
    }
    return blockmap_mark(txn, inode, start / FS_BLOCK_BYTES, blocks_to_hold(end), true);
}

static int clear_part(struct txn *txn, struct inode *inode, struct part part)
{
    uint64_t old_size = 0;
    tags_bytes old = {0};
    TRY(blocks_size_of(txn, inode, part.block, &old_size));
    if (part.start >= old_size) {
        return 0;
    }
    if (part.end < old_size) {
        return write_part(txn, inode, part, zeroes);
    }
    TRY(part.start > 0 ? get_block(txn, inode, part.block, &old)
                       : blockmap_mark(txn, inode, part.block, part.block + 1, false));
    return put_block(txn, inode, part.block, old_size, (tags_bytes){old.data, part.start});
}

int blocks_clear(struct txn *txn, struct inode *inode, uint64_t start, uint64_t end)
{
    uint64_t first_whole = blocks_to_hold(start);
    uint64_t end_whole = end / FS_BLOCK_BYTES;
    if (start % FS_BLOCK_BYTES != 0) {
        TRY(clear_part(txn, inode, part_at(start, end)));
    }
    if (end % FS_BLOCK_BYTES != 0 && end_whole >= first_whole) {
        TRY(clear_part(txn, inode, part_at(end_whole * FS_BLOCK_BYTES, end)));
    }
    inode->record.cut_start = first_whole;
    inode->record.cut_end = end_whole;
    return blocks_advance_cut(txn, inode);
}

int blocks_advance_cut(struct txn *txn, struct inode *inode)
{
    struct stored_inode *record = &inode->record;
    for (unsigned freed = 0; freed < BLOCKS_PER_CUT && inode_has_cut(inode);) {
        uint64_t first = 0;
        uint64_t word = 0;
        TRY(blockmap_next_stored(txn, inode, record->cut_start, &first));
        TRY(blockmap_word(txn, inode, 0, first / MAP_WORD_BITS, &word));
        /* A word of the map at a time, so that it is rewritten once. */
        uint64_t end = smaller(record->cut_end, (first / MAP_WORD_BITS + 1) * MAP_WORD_BITS);
        for (uint64_t block = first; block < end; block++) {
            if ((word >> block % MAP_WORD_BITS & 1) != 0) {
                uint64_t old_size = 0;
                TRY(blocks_size_of(txn, inode, block, &old_size));
                TRY(put_block(txn, inode, block, old_size, (tags_bytes){0}));
                freed++;
            }
        }
        TRY(blockmap_mark(txn, inode, first, end, false));
        record->cut_start = end;
    }
    if (!inode_has_cut(inode)) {
        record->cut_start = 0;
        record->cut_end = 0;
    }
    return 0;
}

int blocks_seek(struct txn *txn, const struct inode *inode, uint64_t from, bool data,
                uint64_t *block)
{
    if (data) {
        TRY(blockmap_next_stored(txn, inode, from, block));
        return inode_cuts(inode, *block)
                   ? blockmap_next_stored(txn, inode, inode->record.cut_end, block)
                   : 0;
    }
    TRY(blockmap_next_missing(txn, inode, from, block));
    if (from < inode->record.cut_end) {
        *block = smaller(*block, larger(from, inode->record.cut_start));
    }
    return 0;
}
