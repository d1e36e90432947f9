/*
 * Extended attributes. Each value is a leaf under its name. One more leaf lists the names, since
 * listing the file's edges would go through all its blocks or entries.
 */
#include "model/inode.h"

#include <string.h>
#include <sys/xattr.h>

static bool starts_with(const char *name, const char *prefix)
{
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

/* "system." is refused: an access control list would be stored and not enforced. */
static int label_for(const struct txn *txn, const char *name, tags_label *label)
{
    *label = tags_named(txn->fs->types[EDGE_XATTR], name, strlen(name));
    if (!starts_with(name, "user.") && !starts_with(name, "trusted.") &&
        !starts_with(name, "security.")) {
        return EOPNOTSUPP;
    }
    return strchr(name, '.')[1] == '\0' ? EINVAL : label->name.size > FS_MAX_NAME ? ERANGE : 0;
}

static int copy_out(tags_bytes bytes, void *buffer, size_t capacity, size_t *size)
{
    *size = bytes.size;
    if (capacity == 0 || bytes.size == 0) {
        return 0;
    }
    if (bytes.size > capacity) {
        return ERANGE;
    }
    memcpy(buffer, bytes.data, bytes.size);
    return 0;
}

static int get_in(struct txn *txn, fs_id id, const char *name, tags_bytes *value)
{
    tags_label label;
    TRY(label_for(txn, name, &label));
    TRY(txn_get(txn, tags_unpack_snode(id), label, value));
    return value->data == NULL ? ENODATA : 0;
}

int fs_get_xattr(struct fs *fs, fs_id id, const char *name, void *value, size_t capacity,
                 size_t *size)
{
    struct txn txn = txn_for(fs, TXN_READ);
    while (txn_next(&txn)) {
        tags_bytes found;
        txn.error = get_in(&txn, id, name, &found);
        txn.error = txn.error != 0 ? txn.error : copy_out(found, value, capacity, size);
    }
    return txn.error;
}

struct names {
    char text[FS_MAX_XATTR_NAMES];
    size_t size;
};

/* Loads the list, less any name for which `omit(name, argument)` holds. */
static int load_names(struct txn *txn, fs_id id, bool (*omit)(const char *, const char *),
                      const char *argument, struct names *names)
{
    tags_bytes leaf;
    names->size = 0;
    TRY(txn_get(txn, tags_unpack_snode(id), txn_numbered(txn, EDGE_XATTR_NAMES, 0), &leaf));
    const char *text = leaf.data;
    if (leaf.size > sizeof names->text || (leaf.size > 0 && text[leaf.size - 1] != '\0')) {
        return error_saying("inode %u has a malformed list of attributes", fs_number(id));
    }
    for (size_t at = 0, size = 0; at < leaf.size; at += size) {
        size = strlen(text + at) + 1;
        if (omit == NULL || !omit(text + at, argument)) {
            memcpy(names->text + names->size, text + at, size);
            names->size += size;
        }
    }
    return 0;
}

int fs_list_xattrs(struct fs *fs, fs_id id, bool with_trusted, char *names, size_t capacity,
                   size_t *size)
{
    struct names found = {.size = 0};
    struct txn txn = txn_for(fs, TXN_READ);
    while (txn_next(&txn)) {
        txn.error = load_names(&txn, id, with_trusted ? NULL : starts_with, "trusted.", &found);
    }
    TRY(txn.error);
    return copy_out((tags_bytes){found.text, found.size}, names, capacity, size);
}

static bool is_same(const char *name, const char *other)
{
    return strcmp(name, other) == 0;
}

#define NAMES_FULL (-1) /* ENOSPC, but no sync would make room */

/* NULL `value.data` removes the attribute. */
static int put_in(struct txn *txn, fs_id id, const char *name, tags_bytes value, int flags)
{
    struct inode inode;
    struct names names;
    tags_change change = {.remove = value.data == NULL, .bytes = value};
    TRY(label_for(txn, name, &change.label));
    TRY(inode_edit(txn, id, &inode));
    TRY(load_names(txn, id, is_same, name, &names));
    if (!change.remove) {
        size_t size = strlen(name) + 1;
        TRY(size > sizeof names.text - names.size ? NAMES_FULL : 0);
        memcpy(names.text + names.size, name, size);
        names.size += size;
    }
    TRY_TAGS(tags_apply(txn->group, inode.snode, &change, 1));
    if ((flags & (change.found ? XATTR_CREATE : XATTR_REPLACE)) != 0) {
        return change.found ? EEXIST : ENODATA;
    }
    TRY(txn_put(txn, inode.snode, txn_numbered(txn, EDGE_XATTR_NAMES, 0),
                (tags_bytes){names.size > 0 ? names.text : NULL, names.size}));
    return inode_save(txn, &inode);
}

static int put(struct fs *fs, fs_id id, const char *name, tags_bytes value, int flags)
{
    struct txn txn = txn_for(fs, value.data == NULL ? TXN_FREE : TXN_GROW);
    while (txn_next(&txn)) {
        txn.error = put_in(&txn, id, name, value, flags);
    }
    return txn.error == NAMES_FULL ? ENOSPC : txn.error;
}

int fs_set_xattr(struct fs *fs, fs_id id, const char *name, tags_bytes value, int flags)
{
    if ((flags & ~(XATTR_CREATE | XATTR_REPLACE)) != 0) {
        return EINVAL;
    }
    value.data = value.size == 0 ? "" : value.data;
    return value.size > FS_MAX_XATTR_VALUE ? E2BIG : put(fs, id, name, value, flags);
}

int fs_remove_xattr(struct fs *fs, fs_id id, const char *name)
{
    return put(fs, id, name, (tags_bytes){0}, XATTR_REPLACE);
}
