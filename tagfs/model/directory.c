#include "model/directory.h"

#include <string.h>
#include <unistd.h>

/* Positions 0 and 1 are "." and "..". An entry's is its edge's rank, after those. */
#define DOT_ENTRIES 2

#define LISTING_FULL (-1)

static tags_label entry_label(const struct txn *txn, const char *name)
{
    return tags_named(txn->fs->types[EDGE_ENTRY], name, strlen(name));
}

static int require_directory(const struct inode *inode)
{
    return !inode_is_directory(inode) ? ENOTDIR : inode->record.links == 0 ? ENOENT : 0;
}

static int load_directory(struct txn *txn, fs_id id, struct inode *directory)
{
    TRY(inode_load(txn, id, directory));
    return require_directory(directory);
}

int directory_edit(struct txn *txn, fs_id id, struct inode *directory)
{
    TRY(inode_edit(txn, id, directory));
    inode_set_time(directory, MTIME, txn->now);
    return require_directory(directory);
}

int directory_make_empty(struct txn *txn, mode_t permissions, struct inode *directory)
{
    *directory =
        (struct inode){.record = {S_IFDIR | permissions, geteuid(), getegid(), .links = 2}};
    TRY(inode_create(txn, false, directory));
    return inode_save(txn, directory);
}

bool directory_allows_name(tags_bytes name)
{
    return name.size > 0 && name.size <= FS_MAX_NAME &&
           !(name.size <= 2 && memcmp(name.data, "..", name.size) == 0) &&
           memchr(name.data, '/', name.size) == NULL && memchr(name.data, '\0', name.size) == NULL;
}

int directory_find(struct txn *txn, const struct inode *directory, const char *name, fs_id *child)
{
    tags_edge edge = {.label = entry_label(txn, name)};
    if (edge.label.name.size > FS_MAX_NAME) {
        return ENAMETOOLONG;
    }
    TRY_TAGS(tags_follow(txn->group, directory->snode, &edge, 1));
    *child = edge.found ? tags_pack_snode(edge.dest) : 0;
    return 0;
}

int directory_add(struct txn *txn, struct inode *directory, const char *name,
                  const struct inode *child)
{
    tags_label label = entry_label(txn, name);
    if (!directory_allows_name(label.name)) {
        return EINVAL;
    }
    TRY_TAGS(tags_create_edge(txn->group, directory->snode, label, child->snode));
    directory->record.size++;
    if (inode_is_directory(child)) {
        directory->record.links++;
        TRY_TAGS(tags_create_edge(txn->group, child->snode, txn_numbered(txn, EDGE_PARENT, 0),
                                  directory->snode));
    }
    return 0;
}

int directory_remove(struct txn *txn, struct inode *directory, const char *name,
                     const struct inode *child)
{
    TRY_TAGS(tags_delete_edge(txn->group, directory->snode, entry_label(txn, name)));
    directory->record.size--;
    if (inode_is_directory(child)) {
        directory->record.links--;
        TRY_TAGS(tags_delete_edge(txn->group, child->snode, txn_numbered(txn, EDGE_PARENT, 0)));
    }
    return 0;
}

int directory_parent(struct txn *txn, fs_id directory, fs_id *parent)
{
    tags_id dest = tags_unpack_snode(directory);
    if (directory != txn->fs->root) {
        TRY_TAGS(tags_get_dest(txn->group, dest, txn_numbered(txn, EDGE_PARENT, 0), &dest));
    }
    *parent = tags_pack_snode(dest);
    return 0;
}

static int lookup_in(struct txn *txn, struct fs_name name, struct fs_file *file)
{
    struct inode inode;
    fs_id child = 0;
    TRY(load_directory(txn, name.directory, &inode));
    TRY(directory_find(txn, &inode, name.text, &child));
    TRY(child == 0 ? ENOENT : inode_load(txn, child, &inode));
    inode_describe(&inode, file);
    return 0;
}

int fs_lookup(struct fs *fs, struct fs_name name, struct fs_file *file)
{
    struct txn txn = txn_for(fs, TXN_READ);
    while (txn_next(&txn)) {
        txn.error = lookup_in(&txn, name, file);
    }
    return txn.error;
}

struct listing {
    struct txn *txn;
    bool (*take)(void *context, const struct fs_entry *entry);
    void *context;
};

/* A damaged file is still listed, so that it does not hide its neighbours. An erased one is gone.
 */
static int offer(const struct listing *listing, tags_bytes name, fs_id id, uint64_t position)
{
    struct inode inode;
    struct fs_entry entry = {.file = {id, {.st_ino = fs_number(id)}}, .next = position + 1};
    memcpy(entry.name, name.data, smaller(name.size, FS_MAX_NAME));
    int error = inode_load(listing->txn, id, &inode);
    if (error == ENOENT) {
        return 0;
    }
    if (error == 0) {
        inode_describe(&inode, &entry.file);
    }
    return listing->take(listing->context, &entry) ? 0 : LISTING_FULL;
}

static int offer_edge(void *context, const tags_edge *edge)
{
    const struct listing *listing = context;
    if (edge->label.type != listing->txn->fs->types[EDGE_ENTRY]) {
        return 0;
    }
    return offer(listing, edge->label.name, tags_pack_snode(edge->dest), DOT_ENTRIES + edge->rank);
}

static int list_in(struct listing *listing, fs_id id, uint64_t position)
{
    struct inode directory;
    TRY(load_directory(listing->txn, id, &directory));
    for (; position < DOT_ENTRIES; position++) {
        TRY(position == 0 ? 0 : directory_parent(listing->txn, inode_id(&directory), &id));
        TRY(offer(listing, (tags_bytes){"..", position + 1}, id, position));
    }
    return txn_each_edge(listing->txn, directory.snode, tags_cursor_at(position - DOT_ENTRIES),
                         offer_edge, listing);
}

int fs_list(struct fs *fs, fs_id directory, uint64_t position,
            bool (*take)(void *context, const struct fs_entry *entry), void *context)
{
    struct txn txn = txn_for(fs, TXN_READ);
    struct listing listing = {&txn, take, context};
    while (txn_next(&txn)) {
        txn.error = list_in(&listing, directory, position);
    }
    return txn.error == LISTING_FULL ? 0 : txn.error;
}
