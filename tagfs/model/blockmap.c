#include "model/blockmap.h"

#include <string.h>

static tags_label word_label(const struct txn *txn, unsigned level, uint64_t index)
{
    return txn_numbered(txn, EDGE_MAP, index * MAP_LEVELS + level);
}

int blockmap_word(struct txn *txn, const struct inode *inode, unsigned level, uint64_t index,
                  uint64_t *word)
{
    tags_bytes leaf = {&inode->record.map[level], sizeof *word};
    *word = 0;
    if (index != 0) {
        TRY(txn_get(txn, inode->snode, word_label(txn, level, index), &leaf));
    }
    if (leaf.size == sizeof *word) {
        memcpy(word, leaf.data, sizeof *word);
    }
    return 0;
}

static int put_word(struct txn *txn, struct inode *inode, unsigned level, uint64_t index,
                    uint64_t word)
{
    if (index == 0) {
        inode->record.map[level] = word;
        return 0;
    }
    return txn_put(txn, inode->snode, word_label(txn, level, index),
                   (tags_bytes){word == 0 ? NULL : &word, sizeof word});
}

/* Changes bits of one word at level 0, and the bits above that stand for it. */
static int mark_word(struct txn *txn, struct inode *inode, uint64_t index, uint64_t mask, bool set)
{
    for (unsigned level = 0; level < MAP_LEVELS; level++) {
        uint64_t old = 0;
        TRY(blockmap_word(txn, inode, level, index, &old));
        uint64_t word = set ? old | mask : old & ~mask;
        if (word != old) {
            TRY(put_word(txn, inode, level, index, word));
        }
        if ((word == 0) == (old == 0)) {
            break;
        }
        mask = UINT64_C(1) << index % MAP_WORD_BITS;
        index /= MAP_WORD_BITS;
    }
    return 0;
}

int blockmap_mark(struct txn *txn, struct inode *inode, uint64_t first, uint64_t end, bool stored)
{
    while (first < end) {
        uint64_t count = smaller(end - first, MAP_WORD_BITS - first % MAP_WORD_BITS);
        uint64_t mask = UINT64_MAX >> (MAP_WORD_BITS - count) << first % MAP_WORD_BITS;
        TRY(mark_word(txn, inode, first / MAP_WORD_BITS, mask, stored));
        first += count;
    }
    return 0;
}

/* Climbs until a word has a bit at or after the position, then descends through first bits. */
int blockmap_next_stored(struct txn *txn, const struct inode *inode, uint64_t from, uint64_t *block)
{
    uint64_t position = from;
    for (unsigned level = 0; level < MAP_LEVELS;) {
        uint64_t word = 0;
        TRY(blockmap_word(txn, inode, level, position / MAP_WORD_BITS, &word));
        word >>= position % MAP_WORD_BITS;
        if (word == 0) {
            position = position / MAP_WORD_BITS + 1;
            level++;
            continue;
        }
        position += (unsigned)__builtin_ctzll(word);
        if (level == 0) {
            *block = position;
            return 0;
        }
        position *= MAP_WORD_BITS;
        level--;
    }
    *block = BLOCK_LIMIT;
    return 0;
}

int blockmap_next_missing(struct txn *txn, const struct inode *inode, uint64_t from,
                          uint64_t *block)
{
    for (;; from += MAP_WORD_BITS - from % MAP_WORD_BITS) {
        uint64_t word = 0;
        TRY(blockmap_word(txn, inode, 0, from / MAP_WORD_BITS, &word));
        uint64_t missing = ~word >> from % MAP_WORD_BITS;
        if (missing != 0) {
            *block = from + (unsigned)__builtin_ctzll(missing);
            return 0;
        }
    }
}
