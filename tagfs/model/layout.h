/* What TagFS keeps in a store. docs/tagfs.md draws the graph. Integers are little-endian. */
#ifndef TAGFS_MODEL_LAYOUT_H
#define TAGFS_MODEL_LAYOUT_H

#include <stdint.h>

enum edge_kind {
    /* From the store's root. */
    EDGE_TOP,     /* numbered 0, to the root directory */
    EDGE_ORPHAN,  /* numbered by inode number, to a file with no name or an unfinished cut */
    EDGE_RESERVE, /* numbered from 0, to leaves that hold room for deleting on a full disk */
    /* From a file. */
    EDGE_INODE,       /* numbered 0, to a leaf: struct stored_inode, then the file's tail */
    EDGE_ENTRY,       /* named, from a directory to a file */
    EDGE_PARENT,      /* numbered 0, from a directory that has a name */
    EDGE_BLOCK,       /* numbered by block, to a leaf; bytes past the leaf's end are zero */
    EDGE_MAP,         /* numbered index * MAP_LEVELS + level, to a word of the block map */
    EDGE_XATTR,       /* named, to a leaf with the value */
    EDGE_XATTR_NAMES, /* numbered 0, to a leaf with each name and a NUL */
    EDGE_KINDS
};

/* Every type's name starts with this, so a store in another layout has none of them. */
#define LAYOUT_PREFIX "fs1."

#define MAP_LEVELS 8

/* With the record and a node's head, the longest tail still fits a slab slot. */
#define TAIL_BYTES 3840

#define RESERVE_PIECES 6
#define RESERVE_PIECE_BYTES (252 * 1024)

enum inode_time {
    ATIME,
    MTIME,
    CTIME,
    INODE_TIMES
};

struct stored_inode {
    uint32_t mode;
    uint32_t uid;
    uint32_t gid;
    uint32_t links;
    uint64_t device;
    uint64_t size;        /* of a directory, its number of entries */
    uint64_t block_bytes; /* the sum of its blocks' sizes */
    int64_t seconds[INODE_TIMES];
    uint32_t nanoseconds[INODE_TIMES];
    uint32_t unused;
    /* The cut: blocks in this range are no longer part of the file, and wait to be freed. */
    uint64_t cut_start;
    uint64_t cut_end;
    uint64_t map[MAP_LEVELS]; /* the first word of each level of the block map */
};

_Static_assert(sizeof(struct stored_inode) == 160, "the stored inode has no padding");

#endif
