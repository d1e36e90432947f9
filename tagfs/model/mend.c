/*
 * Puts a salvaged store in order, in one group. Any edge may be gone, so all that can be worked out
 * from the others is: counts, block maps, lists of attributes and parents. Files that have lost
 * every name get one in /lost+found, unless they had been deleted. An old copy of an encrypted
 * store is put in order in the same way, once its erased files have been dropped.
 */
#include "model/anchor.h"
#include "model/blocks.h"
#include "model/census.h"
#include "model/directory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct mender {
    struct txn *txn;
    tags_reporter *report;
    void *context;
    tags_type lost; /* TAGS_LOST_AND_FOUND, or 0 */
    struct census census;
};

/* One source, while its edges are gone through. */
struct patient {
    struct mender *mender;
    struct inode inode;
    tags_id stand_in;
    uint64_t end; /* of its last block */
    bool is_directory;
    char xattr_names[FS_MAX_XATTR_NAMES];
    size_t xattr_bytes;
};

static void tell(const struct mender *mender, fs_id id, const char *loss)
{
    char text[128];
    snprintf(text, sizeof text, "inode %" PRIu32 ": %s", fs_number(id), loss);
    if (mender->report != NULL) {
        mender->report(mender->context, text);
    }
}

static int each_edge(struct patient *patient, tags_id source,
                     int (*visit)(void *patient, const tags_edge *edge))
{
    return txn_each_edge(patient->mender->txn, source, (tags_cursor){0}, visit, patient);
}

static int cut(struct patient *patient, tags_id source, tags_label label)
{
    return txn_put(patient->mender->txn, source, label, (tags_bytes){0});
}

/* ---- Edges whose source is unknown. Ours all lead from s-nodes. ---- */

static int adopt_edge(void *context, const tags_edge *edge)
{
    struct patient *patient = context;
    tags_group *group = patient->mender->txn->group;
    tags_edge found = {.label = edge->label};
    tags_info info;
    TRY_TAGS(tags_follow(group, patient->stand_in, &found, 1));
    TRY_TAGS(tags_get_info(group, found.dest, &info));
    tags_status status =
        info.is_snode
            ? tags_create_edge(group, patient->inode.snode, found.label, found.dest)
            : tags_put_leaf(group, patient->inode.snode, found.label, 0, found.bytes, NULL);
    TRY_TAGS(status == TAGS_EXISTS ? TAGS_OK : status);
    return cut(patient, patient->stand_in, edge->label);
}

static int adopt_stand_in(void *context, const tags_edge *edge)
{
    struct patient *patient = context;
    tags_group *group = patient->mender->txn->group;
    tags_info info = {.is_snode = true};
    TRY_TAGS(edge->label.type == patient->mender->lost ? tags_get_info(group, edge->dest, &info)
                                                       : TAGS_OK);
    if (info.is_snode) {
        return 0;
    }
    patient->stand_in = edge->dest;
    TRY(each_edge(patient, edge->dest, adopt_edge));
    TRY(cut(patient, patient->inode.snode, edge->label));
    return error_from(tags_delete_node(group, edge->dest));
}

static int each_snode(struct mender *mender, int (*visit)(struct mender *mender, tags_id snode))
{
    tags_id snode = {0};
    for (tags_status status;
         (status = tags_next_snode(mender->txn->group, &snode)) != TAGS_NOT_FOUND;) {
        TRY_TAGS(status);
        TRY(visit(mender, snode));
        tags_release(mender->txn->group);
    }
    return 0;
}

/* ---- Erased files. All edges to them go first, those among themselves included. ---- */

static int cut_if_erased(void *context, const tags_edge *edge)
{
    struct patient *patient = context;
    struct txn *txn = patient->mender->txn;
    bool erased = edge->label.type != txn->fs->types[EDGE_BLOCK] && txn_is_erased(txn, edge->dest);
    return erased ? cut(patient, patient->inode.snode, edge->label) : 0;
}

static int cut_edges_to_erased(struct mender *mender, tags_id snode)
{
    struct patient patient = {.mender = mender, .inode.snode = snode};
    if (txn_is_erased(mender->txn, snode)) {
        return error_from(tags_empty_snode(mender->txn->group, snode));
    }
    TRY(each_edge(&patient, snode, adopt_stand_in));
    return each_edge(&patient, snode, cut_if_erased);
}

static int drop_if_erased(struct mender *mender, tags_id snode)
{
    struct txn *txn = mender->txn;
    return txn_is_erased(txn, snode) ? error_from(tags_drop_snode(txn->group, snode)) : 0;
}

static int drop_erased_files(struct mender *mender)
{
    tags_stats stats;
    TRY_TAGS(tags_get_stats(mender->txn->fs->store, &stats));
    if (!stats.has_erased) {
        return 0;
    }
    TRY(each_snode(mender, cut_edges_to_erased));
    TRY(each_snode(mender, drop_if_erased));
    return error_from(tags_erased_dropped(mender->txn->group));
}

/* ---- A file's own contents ---- */

static int drop_map_word(void *context, const tags_edge *edge)
{
    struct patient *patient = context;
    bool is_word = edge->label.type == patient->mender->txn->fs->types[EDGE_MAP];
    return is_word ? cut(patient, patient->inode.snode, edge->label) : 0;
}

static int recount(void *context, const tags_edge *edge)
{
    struct patient *patient = context;
    struct txn *txn = patient->mender->txn;
    const tags_label *label = &edge->label;
    const tags_type *types = txn->fs->types;
    patient->is_directory |= label->type == types[EDGE_ENTRY] || label->type == types[EDGE_PARENT];
    if (label->type == types[EDGE_XATTR] &&
        label->name.size < sizeof patient->xattr_names - patient->xattr_bytes) {
        memcpy(patient->xattr_names + patient->xattr_bytes, label->name.data, label->name.size);
        patient->xattr_bytes += label->name.size + 1;
    } else if (label->type == types[EDGE_BLOCK] && label->number < BLOCK_LIMIT) {
        uint64_t size = 0;
        TRY(blocks_size_of(txn, &patient->inode, label->number, &size));
        patient->inode.record.block_bytes += size;
        patient->end = larger(patient->end, label->number * FS_BLOCK_BYTES + size);
        return blockmap_mark(txn, &patient->inode, label->number, label->number + 1, true);
    }
    return 0;
}

static int save_if_changed(struct txn *txn, struct inode *inode, const struct stored_inode *old)
{
    return memcmp(old, &inode->record, sizeof *old) == 0 ? 0 : inode_save(txn, inode);
}

/* Also makes the file's edge among the orphans agree with its record. */
static int mend_contents(struct mender *mender, fs_id id)
{
    struct txn *txn = mender->txn;
    struct patient patient = {.mender = mender, .inode.snode = tags_unpack_snode(id)};
    struct inode *inode = &patient.inode;
    tags_edge orphan = {.label = orphan_label(txn, id)};
    TRY(each_edge(&patient, inode->snode, adopt_stand_in));
    TRY(each_edge(&patient, inode->snode, drop_map_word));
    TRY_TAGS(tags_follow(txn->group, txn->fs->anchor, &orphan, 1));
    bool has_record = inode_load(txn, id, inode) == 0;
    const struct stored_inode old = inode->record;
    inode->record.block_bytes = 0;
    memset(inode->record.map, 0, sizeof inode->record.map);
    TRY(each_edge(&patient, inode->snode, recount));
    TRY(txn_put(
        txn, inode->snode, txn_numbered(txn, EDGE_XATTR_NAMES, 0),
        (tags_bytes){patient.xattr_bytes > 0 ? patient.xattr_names : NULL, patient.xattr_bytes}));
    if (!has_record) {
        tell(mender, id, "lost its type, owner, mode, times and last bytes");
        inode->record.mode =
            patient.is_directory || id == txn->fs->root ? S_IFDIR | 0700 : S_IFREG | 0600;
        inode->record.uid = geteuid();
        inode->record.gid = getegid();
        inode->record.size = patient.end;
        inode->record.links = !orphan.found;
    } else if (inode->record.block_bytes != old.block_bytes) {
        tell(mender, id, "lost blocks, which now read as zeroes");
    }
    inode->in_orphans = orphan.found;
    return orphan.found != inode_belongs_in_orphans(inode) ? inode_save(txn, inode)
                                                           : save_if_changed(txn, inode, &old);
}

/* ---- The tree ---- */

static int meet(struct mender *mender, fs_id id, bool by_name, struct inode *inode)
{
    TRY(census_has(&mender->census, id) ? 0 : mend_contents(mender, id));
    TRY(census_meet(&mender->census, id, by_name));
    return inode_load(mender->txn, id, inode);
}

static int mend_entry(void *context, const tags_edge *edge)
{
    struct patient *patient = context;
    struct txn *txn = patient->mender->txn;
    struct inode child;
    fs_id id = tags_pack_snode(edge->dest);
    if (edge->label.type != txn->fs->types[EDGE_ENTRY]) {
        return 0;
    }
    bool met = census_has(&patient->mender->census, id);
    TRY(meet(patient->mender, id, true, &child));
    if (inode_is_directory(&child) && met) { /* it went to lost+found before its parent did */
        return cut(patient, patient->inode.snode, edge->label);
    }
    patient->inode.record.size++;
    if (inode_is_directory(&child)) {
        tags_label parent = txn_numbered(txn, EDGE_PARENT, 0);
        patient->inode.record.links++;
        TRY(cut(patient, child.snode, parent));
        TRY_TAGS(tags_create_edge(txn->group, child.snode, parent, patient->inode.snode));
    }
    return 0;
}

static int mend_waiting_directories(struct mender *mender)
{
    struct patient patient = {.mender = mender};
    for (fs_id id; (id = census_take(&mender->census)) != 0;) {
        TRY(inode_load(mender->txn, id, &patient.inode));
        const struct stored_inode old = patient.inode.record;
        if (inode_is_directory(&patient.inode) && old.links != 0) {
            patient.inode.record.size = 0;
            patient.inode.record.links = 2;
            TRY(each_edge(&patient, patient.inode.snode, mend_entry));
            if (patient.inode.record.size < old.size) {
                tell(mender, id, "lost entries");
            }
            TRY(save_if_changed(mender->txn, &patient.inode, &old));
        }
        tags_release(mender->txn->group);
    }
    return 0;
}

/* Finds an entry of the root that is a directory, or is free and can become one. */
static int load_lost_and_found(struct mender *mender, struct inode *directory)
{
    struct txn *txn = mender->txn;
    struct inode root;
    char name[32] = "lost+found";
    TRY(inode_load(txn, txn->fs->root, &root));
    for (unsigned tries = 2;; snprintf(name, sizeof name, "lost+found.%u", tries++)) {
        fs_id id = 0;
        TRY(directory_find(txn, &root, name, &id));
        if (id == 0) {
            break;
        }
        TRY(inode_load(txn, id, directory));
        if (inode_is_directory(directory)) {
            return 0;
        }
    }
    TRY(directory_make_empty(txn, S_IRWXU, directory));
    TRY(directory_add(txn, &root, name, directory));
    TRY(census_meet(&mender->census, inode_id(directory), true));
    census_take(&mender->census); /* it needs no mending */
    return inode_save(txn, &root);
}

static int rehome(struct mender *mender, tags_id snode)
{
    struct txn *txn = mender->txn;
    struct inode inode;
    struct inode directory;
    fs_id id = tags_pack_snode(snode);
    if (census_has(&mender->census, id) || tags_same_id(snode, txn->fs->anchor)) {
        return 0;
    }
    TRY(meet(mender, id, false, &inode));
    if (inode.record.links != 0) {
        char name[48];
        snprintf(name, sizeof name, "#%" PRIu32 "-%" PRIx64, fs_number(id), snode.generation);
        tell(mender, id, "lost its name, and is now in /lost+found");
        TRY(load_lost_and_found(mender, &directory));
        TRY(txn_put(txn, snode, txn_numbered(txn, EDGE_PARENT, 0), (tags_bytes){0}));
        TRY(directory_add(txn, &directory, name, &inode));
        TRY(inode_save(txn, &directory));
        TRY(census_meet(&mender->census, id, true));
    }
    return mend_waiting_directories(mender);
}

static int rehome_from_anchor(void *context, const tags_edge *edge)
{
    struct patient *patient = context;
    struct mender *mender = patient->mender;
    const struct fs *fs = mender->txn->fs;
    bool lost = edge->label.type == mender->lost;
    TRY(lost ? cut(patient, fs->anchor, edge->label) : 0);
    return lost || edge->label.type == fs->types[EDGE_ORPHAN] ? rehome(mender, edge->dest) : 0;
}

/* These go before other files, so that all beneath them keeps its place. */
static int rehome_if_parent_is_gone(struct mender *mender, tags_id snode)
{
    struct inode inode;
    fs_id id = tags_pack_snode(snode);
    fs_id parent = 0;
    bool is_top = !census_has(&mender->census, id) && inode_load(mender->txn, id, &inode) == 0 &&
                  inode_is_directory(&inode) && directory_parent(mender->txn, id, &parent) != 0;
    return is_top ? rehome(mender, snode) : 0;
}

static int mend_link_counts(struct mender *mender)
{
    for (size_t number = 0; number < mender->census.capacity; number++) {
        const struct tally *tally = &mender->census.tallies[number];
        struct inode inode = {0};
        TRY(tally->id == 0 ? 0 : inode_load(mender->txn, tally->id, &inode));
        if (tally->id != 0 && !inode_is_directory(&inode) && inode.record.links != tally->names) {
            inode.record.links = tally->names;
            TRY(inode_save(mender->txn, &inode));
        }
        tags_release(mender->txn->group);
    }
    return 0;
}

static int mend_in(struct mender *mender)
{
    struct txn *txn = mender->txn;
    struct patient anchor = {.mender = mender};
    struct inode root;
    TRY(anchor_find(txn));
    anchor.inode.snode = txn->fs->anchor;
    if (tags_find_edge_type(txn->group, TAGS_LOST_AND_FOUND, &mender->lost) != TAGS_OK) {
        mender->lost = 0;
    }
    TRY(each_edge(&anchor, txn->fs->anchor, adopt_stand_in));
    TRY(drop_erased_files(mender));
    if (anchor_find_root(txn) != 0) {
        TRY(anchor_make_root(txn));
    }
    TRY(meet(mender, txn->fs->root, true, &root));
    TRY(mend_waiting_directories(mender));
    TRY(each_edge(&anchor, txn->fs->anchor, rehome_from_anchor));
    TRY(each_snode(mender, rehome_if_parent_is_gone));
    TRY(each_snode(mender, rehome));
    return mend_link_counts(mender);
}

tags_status fs_mend(tags_store *store, tags_reporter *report, void *context)
{
    struct fs fs = {.store = store};
    struct txn txn = txn_for(&fs, TXN_FREE);
    while (txn_next(&txn)) {
        struct mender mender = {.txn = &txn, .report = report, .context = context};
        txn.error = mend_in(&mender);
        census_free(&mender.census);
    }
    return txn.error == 0
               ? TAGS_OK
               : tags_fail(txn.error == ENOMEM ? TAGS_NO_MEMORY : TAGS_IO, "%s", fs_message());
}
