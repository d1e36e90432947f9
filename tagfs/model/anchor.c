/* Finding the file system in a store, or making one. */
#include "model/anchor.h"

#include "model/directory.h"

#include <stdlib.h>

static const char *const type_names[EDGE_KINDS] = {
    [EDGE_TOP] = LAYOUT_PREFIX "top",         [EDGE_ORPHAN] = LAYOUT_PREFIX "orphan",
    [EDGE_RESERVE] = LAYOUT_PREFIX "reserve", [EDGE_INODE] = LAYOUT_PREFIX "inode",
    [EDGE_ENTRY] = LAYOUT_PREFIX "entry",     [EDGE_PARENT] = LAYOUT_PREFIX "parent",
    [EDGE_BLOCK] = LAYOUT_PREFIX "block",     [EDGE_MAP] = LAYOUT_PREFIX "map",
    [EDGE_XATTR] = LAYOUT_PREFIX "xattr",     [EDGE_XATTR_NAMES] = LAYOUT_PREFIX "xattr-names",
};

int anchor_find(struct txn *txn)
{
    struct fs *fs = txn->fs;
    tags_id piece;
    for (enum edge_kind kind = 0; kind < EDGE_KINDS; kind++) {
        tags_status status = tags_find_edge_type(txn->group, type_names[kind], &fs->types[kind]);
        if (status == TAGS_NOT_FOUND) {
            return error_saying("the store holds no file system that this version can read: "
                                "it lacks the edge type %s",
                                type_names[kind]);
        }
        TRY_TAGS(status);
    }
    TRY_TAGS(tags_root(txn->group, &fs->anchor));
    while (fs->reserve < RESERVE_PIECES &&
           tags_get_dest(txn->group, fs->anchor, txn_numbered(txn, EDGE_RESERVE, fs->reserve),
                         &piece) == TAGS_OK) {
        fs->reserve++;
    }
    return 0;
}

int anchor_find_root(struct txn *txn)
{
    tags_id root;
    TRY_TAGS(tags_get_dest(txn->group, txn->fs->anchor, txn_numbered(txn, EDGE_TOP, 0), &root));
    txn->fs->root = tags_pack_snode(root);
    return 0;
}

int anchor_make_root(struct txn *txn)
{
    struct inode root;
    TRY(directory_make_empty(txn, 0755, &root));
    txn->fs->root = inode_id(&root);
    return error_from(
        tags_create_edge(txn->group, txn->fs->anchor, txn_numbered(txn, EDGE_TOP, 0), root.snode));
}

static int format_in(struct txn *txn)
{
    for (enum edge_kind kind = 0; kind < EDGE_KINDS; kind++) {
        TRY_TAGS(tags_create_edge_type(txn->group, type_names[kind], &txn->fs->types[kind]));
    }
    TRY(anchor_find(txn));
    return anchor_make_root(txn);
}

/* Turning the bit on for any s-node erases all that was freed without it. */
static int scrub_in(struct txn *txn)
{
    TRY_TAGS(tags_set_mode(txn->group, txn->fs->anchor, snode_mode(false)));
    return error_from(tags_set_mode(txn->group, txn->fs->anchor, snode_mode(true)));
}

static int run(struct fs *fs, enum txn_kind kind, int (*work)(struct txn *txn))
{
    struct txn txn = txn_for(fs, kind);
    while (txn_next(&txn)) {
        txn.error = work(&txn);
    }
    return txn.error;
}

static int attach(struct fs *fs)
{
    tags_stats stats;
    bool writable = !fs->options.read_only;
    TRY_TAGS(tags_get_stats(fs->store, &stats));
    TRY(writable && stats.edge_types == 0 ? run(fs, TXN_FREE, format_in) : 0);
    TRY(run(fs, TXN_READ, anchor_find));
    TRY(run(fs, TXN_READ, anchor_find_root));
    return writable && fs->options.secure ? run(fs, TXN_FREE, scrub_in) : 0;
}

int fs_attach(tags_store *store, struct fs_options options, struct fs **fs)
{
    *fs = malloc(sizeof **fs);
    if (*fs == NULL) {
        error_saying("out of memory");
        return ENOMEM;
    }
    **fs = (struct fs){.store = store, .options = options};
    int error = attach(*fs);
    if (error != 0) {
        fs_detach(*fs);
        *fs = NULL;
    }
    return error;
}

void fs_detach(struct fs *fs)
{
    free(fs);
}

fs_id fs_root(const struct fs *fs)
{
    return fs->root;
}
