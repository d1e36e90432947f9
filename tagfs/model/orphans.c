#include "model/orphans.h"

#include "model/blocks.h"
#include "model/file.h"

/* Takes one bounded step, and sets *done if it was the last. */
static int step_in(struct txn *txn, fs_id id, bool reclaim, bool *done)
{
    struct inode inode;
    TRY(inode_load(txn, id, &inode));
    TRY(txn->fs->options.secure ? inode_set_secure(txn, &inode, true) : 0);
    reclaim = reclaim && inode.record.links == 0;
    if (inode_has_cut(&inode)) {
        TRY(blocks_advance_cut(txn, &inode));
    } else if (reclaim && inode.record.size > BLOCKS_PER_CUT * FS_BLOCK_BYTES) {
        TRY(file_resize(txn, &inode, 0));
    } else if (reclaim) {
        *done = true;
        TRY_TAGS(tags_delete_edge(txn->group, txn->fs->anchor, orphan_label(txn, id)));
        return error_from(tags_drop_snode(txn->group, inode.snode));
    }
    *done = !reclaim && !inode_has_cut(&inode);
    return inode_save(txn, &inode);
}

static int finish(struct fs *fs, fs_id id, bool reclaim)
{
    for (bool done = false; !done;) {
        struct txn txn = txn_for(fs, TXN_FREE);
        while (txn_next(&txn)) {
            txn.error = step_in(&txn, id, reclaim, &done);
        }
        TRY(txn.error);
    }
    return 0;
}

int orphans_finish_cut(struct fs *fs, const struct inode *inode)
{
    return inode_has_cut(inode) ? finish(fs, inode_id(inode), false) : 0;
}

int fs_reclaim(struct fs *fs, fs_id orphan)
{
    return finish(fs, orphan, true);
}

/* Sets *orphan to 0 if the next edge of the store's root is of another kind. */
static int next_orphan(struct fs *fs, tags_cursor *cursor, fs_id *orphan)
{
    tags_edge edge;
    size_t count = 0;
    struct txn txn = txn_for(fs, TXN_READ);
    while (txn_next(&txn)) {
        txn.error =
            error_from(tags_list_edges(txn.group, fs->anchor, cursor, false, &edge, 1, &count));
    }
    bool found = count == 1 && edge.label.type == fs->types[EDGE_ORPHAN];
    *orphan = found ? tags_pack_snode(edge.dest) : 0;
    return txn.error;
}

static int drop_erased_files(struct fs *fs)
{
    tags_stats stats;
    TRY_TAGS(tags_get_stats(fs->store, &stats));
    return stats.has_erased && !fs->options.read_only ? error_from(fs_mend(fs->store, NULL, NULL))
                                                      : 0;
}

int fs_tidy(struct fs *fs)
{
    int last_error = drop_erased_files(fs); /* no failure may keep the orphans from being erased */
    for (tags_cursor cursor = {.done = fs->options.read_only}; !cursor.done;) {
        fs_id orphan = 0;
        TRY(next_orphan(fs, &cursor, &orphan));
        int error = orphan == 0 ? 0 : fs_reclaim(fs, orphan);
        last_error = error != 0 ? error : last_error;
    }
    return last_error;
}
