/*
 * libtags: a persistent graph of nodes and edges in one memory-mapped file.
 *
 * A node is a run of bytes that never changes. An edge leads from a source to a destination and
 * is found by its label. Every node belongs to an s-node, which holds its permissions and says
 * whether it is erased when deleted. All of it is read and changed through groups.
 *
 * A store may be shared by threads. A group is used by one thread at a time, and a writing group
 * is ended by the thread that began it. No handle may be used in the child of a fork.
 */
#ifndef TAGS_TAGS_H
#define TAGS_TAGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define TAGS_VERSION_MAJOR 0
#define TAGS_VERSION_MINOR 1
#define TAGS_VERSION_PATCH 0

/* ---- Limits. A call that would pass one returns TAGS_LIMIT. ---- */

#define TAGS_MAX_STORE_SIZE (UINT64_C(1) << 42) /* 4 TiB */
#define TAGS_MAX_NODE_SIZE (UINT64_C(1) << 30)  /* 1 GiB */
#define TAGS_MAX_SNODES 67108862
#define TAGS_MAX_NODES UINT64_C(4294967295)    /* leaves do not count */
#define TAGS_MAX_INCOMING UINT64_C(4294967295) /* edges to one node or s-node */
#define TAGS_MAX_EDGE_TYPES 65535
#define TAGS_MAX_NAME_SIZE 65535
#define TAGS_MAX_NESTING 64
#define TAGS_MAX_READERS 1024

/* ---- Errors ---- */

typedef enum tags_status {
    TAGS_OK = 0,
    TAGS_NOT_FOUND,   /* no such edge, edge type or store */
    TAGS_EXISTS,      /* the edge, edge type or store is already there */
    TAGS_IN_USE,      /* something still depends on what was to be deleted or closed */
    TAGS_BAD_ID,      /* a stale or invented ID, or one from a session that has ended */
    TAGS_WRONG_MAGIC, /* the node is not of the type that the caller expected */
    TAGS_DENIED,      /* by an s-node's mode, a session or a read-only handle */
    TAGS_INVALID,     /* the call breaks a rule in this header */
    TAGS_LIMIT,
    TAGS_BUSY,    /* another opener holds the store */
    TAGS_PENDING, /* all is durable, but a reader keeps deleted bytes from being zeroed */
    TAGS_FULL,    /* no room on the device; reads, and modest groups of deletes, still work */
    TAGS_NO_MEMORY,
    TAGS_IO,           /* after a failed write or sync, the handle refuses further changes */
    TAGS_DAMAGED,      /* a checksum or bound failed; the message says where */
    TAGS_WRONG_FORMAT, /* not a store, another application's, or an unknown format version */
    TAGS_LOCKED, /* the passphrase or the keyring is missing or wrong; the message says which */
    TAGS_ERASED  /* in an old copy of an encrypted store: the s-node's key has been destroyed */
} tags_status;

/* Describes the calling thread's latest failure. Valid until that thread's next call. */
const char *tags_message(void);

/* For libraries built on this one: sets tags_message(), which may be an argument. */
__attribute__((format(printf, 2, 3))) tags_status tags_fail(tags_status status, const char *format,
                                                            ...);

/* ---- Stores ---- */

typedef struct tags_store tags_store;

/*
 * Bytes that a call returns stay valid until the group ends, or until tags_release. They lie in the
 * mapping; or, if the store is encrypted, in memory of the group's, which is wiped then.
 */
typedef struct tags_bytes {
    const void *data;
    size_t size;
} tags_bytes;

/*
 * Remembers the key that a passphrase gave, so that opening again need not derive it. Start it
 * zeroed, use it on one thread at a time, and guard and wipe it like the passphrase.
 */
typedef struct tags_memo {
    uint8_t key[32];
    uint8_t proof[32];
} tags_memo;

/* Start from TAGS_OPTIONS_INIT, which holds the defaults. */
typedef struct tags_options {
    uint32_t size;            /* of this struct, so that a later version can tell old callers */
    bool create;              /* make the store, with mode 0600, if the path does not exist */
    bool read_only;           /* share the store with other readers, and never write to it */
    bool relaxed;             /* commits survive a kill at once, and power loss within a second */
    bool init;                /* with `create`: the store must be new, and may be a block device */
    uint32_t lock_wait_ms;    /* how long to wait for another opener */
    uint32_t erase_wait_ms;   /* how long tags_sync waits for readers */
    const char *application;  /* up to 15 bytes, recorded at creation and matched unless NULL */
    tags_bytes passphrase;    /* encrypts a new store, and opens an encrypted one; see Encryption */
    const char *keyring;      /* NULL for the store's path and ".keys"; a block device needs one */
    uint32_t passphrase_cost; /* of one that this handle sets: 2^cost KiB, up to 20. 0 means 17 */
    tags_memo *memo;          /* or NULL */
} tags_options;

#define TAGS_OPTIONS_INIT                                                                          \
    {                                                                                              \
        sizeof(tags_options), false, false, false, false, 10000, 2000, NULL, {NULL, 0}, NULL, 0,   \
            NULL                                                                                   \
    }

/*
 * `options` may be NULL. A store has one writing handle, or any number of read-only ones.
 *
 * Only `init` makes a store on a block device, after reading all of it: TAGS_EXISTS unless it holds
 * nothing but zeroes, and TAGS_BUSY if it is mounted. Later it is opened like a file.
 */
tags_status tags_open(const char *path, const tags_options *options, tags_store **store);

/* Makes every commit durable, and every deleted byte zero on the device. */
tags_status tags_sync(tags_store *store);

/* Makes every commit durable. It erases nothing, and so waits for no reader. */
tags_status tags_flush(tags_store *store);

/*
 * Syncs and frees the handle, which may be NULL. Only TAGS_IN_USE, for a group that has not
 * ended, leaves it open. Close its sessions first.
 */
tags_status tags_close(tags_store *store);

/* As tags_close, but zeroes and removes the store if this handle created it. */
tags_status tags_abandon(tags_store *store);

/*
 * Packs the store in place, and gives the space saved back to the file system; the file's length
 * follows when it is closed. Other threads may go on meanwhile. It is safe to interrupt, and works
 * on a full disk. Leaves get new IDs; nodes that are not leaves stay where they are. TAGS_PENDING
 * if a reader holds on to what has moved: call it again later.
 */
tags_status tags_compact(tags_store *store);

typedef struct tags_stats {
    uint32_t format_version;
    bool needs_recovery; /* a writer crashed; the next one will finish its erasures */
    uint64_t snodes;
    uint64_t edge_types;
    uint64_t file_bytes;
    uint64_t node_bytes;    /* nodes and edge labels, with their headers and padding */
    uint64_t index_bytes;   /* edge tables and allocator maps */
    uint64_t pending_bytes; /* deleted, and not yet free for reuse */
    bool encrypted;
    bool has_erased;           /* when it was opened, keys of its s-nodes may have been destroyed */
    const char *keyring;       /* its path, or NULL. Both paths are valid while the store is open */
    const char *keyring_owner; /* in a writer, the other store that the keyring serves; or NULL */
} tags_stats;

tags_status tags_get_stats(tags_store *store, tags_stats *stats);

/* ---- Maintenance ---- */

/* Takes one line of plain ASCII, valid during the call. It must not use the store. */
typedef void tags_reporter(void *context, const char *finding);

/*
 * Verifies every checksum and invariant of one committed version, that no space is leaked or owned
 * twice, and that erased space is zero. Passes each finding to `report`, which may be NULL, and
 * returns TAGS_DAMAGED if there was any. It changes nothing, and other threads may write
 * meanwhile; it passes over free space while one of them keeps a group open for long.
 */
tags_status tags_check(tags_store *store, tags_reporter *report, void *context);

enum {
    TAGS_REPLACE = 1,     /* and zero a regular file that has the copy's name, once that is whole */
    TAGS_RISK_DELETED = 2 /* salvage even if deleted records may come back */
};

/*
 * Writes one committed version to a new, packed store of mode 0600, while other threads go on. The
 * file gets its name only when it is whole and durable, and holds nothing that was deleted. Damage
 * to what it must copy fails it. The IDs of s-nodes, edge types, modes, ranks and the order of
 * listings are kept; other nodes get new IDs, so find them through edges or listings.
 */
tags_status tags_backup(tags_store *store, const char *path, unsigned flags);

#define TAGS_LOST_AND_FOUND "lost+found"

/*
 * As tags_backup, for what is intact in a store that may not even open; it is not changed. Passes
 * each loss to `report`, which may be NULL, and counts them: TAGS_OK only says that the copy was
 * made. Nothing deleted comes back, and TAGS_PENDING says that a damaged journal leaves this in
 * doubt. Numbered edges of the type TAGS_LOST_AND_FOUND lead from the root to each s-node that lost
 * an edge to it, and from an s-node to empty nodes that stand in for lost or unknown sources.
 */
tags_status tags_salvage(const char *path, const tags_options *options, const char *copy,
                         unsigned flags, tags_reporter *report, void *context, uint64_t *losses);

/* ---- Groups ---- */

typedef struct tags_group tags_group;

/*
 * Begins a group that reads and writes, and sees its own writes. Writing groups take turns, which
 * makes them serializable: this call waits while another thread has one open.
 *
 * A call that is refused changes nothing. One that fails with TAGS_FULL, TAGS_NO_MEMORY, TAGS_IO
 * or TAGS_DAMAGED, or at the size limit of the store, may have done half its work: the group then
 * returns that error until it is aborted.
 */
tags_status tags_begin(tags_store *store, tags_group **group);

/* As tags_begin, but TAGS_BUSY if any thread, this one included, has the writer's turn. */
tags_status tags_try_begin(tags_store *store, tags_group **group);

/* As tags_begin, but TAGS_BUSY after `wait_ms`. For a thread that has other work to get on with. */
tags_status tags_begin_within(tags_store *store, uint32_t wait_ms, tags_group **group);

/* For long work, between its groups: lets a thread that is waiting in tags_begin go first. */
void tags_yield(tags_store *store);

/* Begins a group that reads one committed version throughout. It never waits for a writer. */
tags_status tags_begin_read(tags_store *store, tags_group **group);

/* Outermost groups of one handle that have the same version began with the same contents. */
uint64_t tags_group_version(const tags_group *group);

/* Begins a group inside a writing one, which cannot be used until the new one ends. */
tags_status tags_begin_nested(tags_group *parent, tags_group **group);

/*
 * Ends a group and keeps its changes; those of a nested group become its parent's. A group that
 * cannot commit is aborted. After TAGS_IO the next open finds all of the group or none of it.
 */
tags_status tags_commit(tags_group *group);

/* Ends a group, and any inside it, and erases what they wrote. Accepts NULL. */
void tags_abort(tags_group *group);

/*
 * Says that no bytes which the group has returned are needed any more, so that a long scan of an
 * encrypted store runs in bounded memory. In a plain store it does nothing.
 */
void tags_release(tags_group *group);

/* ---- Encryption ---- */

/*
 * A store that is created with a passphrase has all its bytes and labels encrypted, each s-node's
 * under a random key of its own. The keys lie in a second file, the keyring, which all copies of
 * the store share. A passphrase or keyring for a plain store is TAGS_INVALID.
 *
 * Deleting an s-node that has TAGS_SECURE destroys its key, by the time that tags_sync or
 * tags_close succeeds. In older copies that s-node is then erased: to read or write its contents is
 * TAGS_ERASED, which spoils no group. It can still be dropped, and be asked for its tags_info.
 *
 * Only the keyring's own store destroys keys. A copy that is written beside it (`keyring_owner` in
 * tags_stats) puts that off until the other is gone, and tags_sync says so with TAGS_PENDING.
 */

/* Whether the file is an encrypted store. It takes no lock, and any failure gives false. */
bool tags_is_encrypted(const char *path);

/*
 * Replaces the master key and the passphrase, and overwrites all that the old ones protected in the
 * keyring. Old copies of the store open with the new passphrase. After a crash, one of the two
 * works.
 */
tags_status tags_rekey(tags_store *store, tags_bytes passphrase);

/* As tags_backup, from a plain store to an encrypted one. `keyring` must be new, or NULL. */
tags_status tags_backup_encrypted(tags_store *store, const char *path, unsigned flags,
                                  tags_bytes passphrase, const char *keyring);

/* Records that the caller has dropped every erased s-node. Its commit clears `has_erased`. */
tags_status tags_erased_dropped(tags_group *group);

/* ---- Nodes ---- */

/*
 * Names a node or an s-node until that is deleted, across closing and reopening. A leaf's ID may
 * also end at tags_compact.
 */
typedef struct tags_id {
    uint64_t address;    /* the s-node's number in the high 26 bits, the place in the file below */
    uint64_t generation; /* tells apart the nodes that have had this address */
} tags_id;

static inline bool tags_same_id(tags_id a, tags_id b)
{
    return a.address == b.address && a.generation == b.generation;
}

/* `magic` is the caller's type for the node. Unless it is 0, the bytes are aligned to 8. */
tags_status tags_create_node(tags_group *group, tags_id snode, uint32_t magic, tags_bytes bytes,
                             tags_id *node);

/* TAGS_IN_USE while any edge leads to or from the node. */
tags_status tags_delete_node(tags_group *group, tags_id node);

/* Gets a node's checked bytes without a copy. Unless `magic` is 0, it must be the node's. */
tags_status tags_read(tags_group *group, tags_id node, uint32_t magic, tags_bytes *bytes);

/* The same for up to `size` bytes from `offset`, checking little more than those. */
tags_status tags_read_part(tags_group *group, tags_id node, uint32_t magic, size_t offset,
                           size_t size, tags_bytes *bytes);

/* ---- S-nodes ---- */

enum {
    TAGS_READ = 1,    /* read the s-node's nodes, and follow and list its edges and theirs */
    TAGS_WRITE = 2,   /* create and delete them */
    TAGS_SECURE = 4,  /* zero them on the device once they are deleted */
    TAGS_DOOMED = 8,  /* being deleted bit by bit: a backup or salvage copies it empty */
    TAGS_MARKED = 16, /* the caller's own; salvage never sets it, so it shows a mode is intact */
    TAGS_DEFAULT_MODE = TAGS_READ | TAGS_WRITE | TAGS_SECURE
};

/* An s-node's ID fits 58 bits, the low 26 of which are a number that no other s-node has now. */
static inline uint64_t tags_pack_snode(tags_id snode)
{
    return snode.generation << 26 | snode.address >> 38;
}

static inline tags_id tags_unpack_snode(uint64_t packed)
{
    tags_id snode = {packed << 38, packed >> 26};
    return snode;
}

/* The s-node that every store starts with; in a session, the session's root. */
tags_status tags_root(tags_group *group, tags_id *root);

tags_status tags_create_snode(tags_group *group, unsigned mode, tags_id *snode);

/* TAGS_IN_USE while the s-node has nodes, or any edge leads to or from it. */
tags_status tags_delete_snode(tags_group *group, tags_id snode);

/* Deletes an s-node, its nodes and their edges. TAGS_IN_USE if an edge leads in from outside. */
tags_status tags_drop_snode(tags_group *group, tags_id snode);

/* Deletes an s-node's nodes, their edges and its own. Like a drop, it works on an erased one. */
tags_status tags_empty_snode(tags_group *group, tags_id snode);

/*
 * Moves *snode on to the next of all s-nodes, even if it has been deleted. A zeroed ID gives the
 * root, and the last gives TAGS_NOT_FOUND. Not for sessions.
 */
tags_status tags_next_snode(tags_group *group, tags_id *snode);

/* Turning TAGS_SECURE on also erases whatever was deleted without it. Not for sessions. */
tags_status tags_set_mode(tags_group *group, tags_id snode, unsigned mode);

/* Finds the s-node that a node belongs to. Not for sessions. */
tags_status tags_snode_of(tags_group *group, tags_id node, tags_id *snode);

typedef struct tags_info {
    bool is_snode;
    unsigned mode;  /* of the s-node that governs it */
    uint32_t magic; /* of a node */
    uint64_t size;  /* of a node */
    uint64_t edges; /* that lead from it */
    uint64_t nodes; /* of an s-node, leaves included */
    uint64_t bytes; /* of an s-node: the bytes of those nodes and the names of all its edges */
    bool erased;    /* of an s-node: its key has been destroyed, and its counts may be stale */
} tags_info;

/* Without TAGS_READ, a node is refused and an s-node tells only its mode. */
tags_status tags_get_info(tags_group *group, tags_id id, tags_info *info);

/* ---- Edge types ---- */

typedef uint64_t tags_type;

/* Sessions may find types, but not create or delete them. */
tags_status tags_create_edge_type(tags_group *group, const char *name, tags_type *type);
tags_status tags_find_edge_type(tags_group *group, const char *name, tags_type *type);

/* TAGS_IN_USE while any edge has the type. */
tags_status tags_delete_edge_type(tags_group *group, tags_type type);

/* ---- Edges ---- */

/* What tells apart the edges of one source: a type, and either a name or a number. */
typedef struct tags_label {
    tags_type type;
    tags_bytes name; /* any bytes, matched exactly; `data` is NULL in a numbered label */
    uint64_t number; /* in a named label, 0; in a veiled one, TAGS_VEILED */
} tags_label;

static inline tags_label tags_named(tags_type type, const void *name, size_t size)
{
    tags_label label = {type, {name == NULL && size == 0 ? "" : name, size}, 0};
    return label;
}

static inline tags_label tags_numbered(tags_type type, uint64_t number)
{
    tags_label label = {type, {NULL, 0}, number};
    return label;
}

/*
 * A veil is 96 bits of a name's keyed hash, and lasts as long as the store and its copies do. A
 * veiled label is the same label as the named one, with the same rank, but holds no byte of the
 * name. So one s-node can refer to what another holds, and have nothing to erase when that goes.
 */
typedef struct tags_veil {
    uint8_t bytes[12];
} tags_veil;

#define TAGS_VEILED UINT64_MAX

/* `label` is named or veiled; its type does not matter. */
tags_veil tags_veil_of(const tags_group *group, tags_label label);

static inline tags_label tags_veiled(tags_type type, const tags_veil *veil)
{
    tags_label label = {type, {veil, sizeof *veil}, TAGS_VEILED};
    return label;
}

/*
 * An edge may lead to any s-node, but to a node only from within that node's s-node.
 * TAGS_EXISTS if the source already has an edge with this label.
 */
tags_status tags_create_edge(tags_group *group, tags_id source, tags_label label, tags_id dest);

/* Points an existing edge at another destination. */
tags_status tags_move_edge(tags_group *group, tags_id source, tags_label label, tags_id dest);

tags_status tags_delete_edge(tags_group *group, tags_id source, tags_label label);
tags_status tags_get_dest(tags_group *group, tags_id source, tags_label label, tags_id *dest);

/*
 * Creates or moves an edge so that it leads to a new leaf; `leaf` may be NULL.
 *
 * A leaf is a node that is stored together with the label of the one edge that leads to it, so
 * that one memory access finds both. It belongs to its source's s-node, takes part in no other
 * edge, and is deleted when its edge is moved or deleted.
 */
tags_status tags_put_leaf(tags_group *group, tags_id source, tags_label label, uint32_t magic,
                          tags_bytes bytes, tags_id *leaf);

typedef struct tags_edge {
    tags_label label;
    bool found;
    bool veiled; /* the edge was stored with a veiled label */
    tags_id dest;
    uint32_t magic;   /* the destination's */
    tags_bytes bytes; /* the destination's; empty for an s-node */
    uint64_t rank;    /* set by a listing, which is in this order; below 2^62 */
} tags_edge;

/*
 * Looks up the label of each of `edges` and fills in the rest. An edge that is missing is no
 * error. The lookups overlap their cache misses, so many in one call cost far less than one each.
 */
tags_status tags_follow(tags_group *group, tags_id source, tags_edge *edges, size_t count);

/*
 * The same, with a source for each edge. It gives each label as it is stored, and takes a source
 * that may not be read, or whose key is gone, for one without edges. `magic` and `bytes` are filled
 * in only for a leaf of up to 4,096 bytes. Otherwise `bytes.data` is NULL.
 */
tags_status tags_follow_each(tags_group *group, const tags_id *sources, tags_edge *edges,
                             size_t count);

/*
 * The rank that an edge with this label has, or would have. It is a keyed hash, which lasts as long
 * as the store and its copies do, so it can refer to an edge without holding the label's bytes.
 */
uint64_t tags_rank(const tags_group *group, tags_label label);

/*
 * As tags_follow, but looks up the `rank` of each of `edges` and fills in the label too. If edges
 * share a rank it finds one of them; a listing from tags_cursor_at has them all. `magic` and
 * `bytes` are filled in only for a leaf of up to 4,096 bytes. Otherwise `bytes.data` is NULL.
 */
tags_status tags_follow_ranks(tags_group *group, tags_id source, tags_edge *edges, size_t count);

typedef struct tags_change {
    tags_label label;
    bool remove; /* tags_delete_edge if the edge is there; otherwise tags_put_leaf */
    bool found;  /* set by the call: whether the edge was there before */
    uint32_t magic;
    tags_bytes bytes;
} tags_change;

/* Makes the changes in order, overlapping their cache misses. Any failure spoils the group. */
tags_status tags_apply(tags_group *group, tags_id source, tags_change *changes, size_t count);

/* The same, with a source for each change. */
tags_status tags_apply_each(tags_group *group, const tags_id *sources, tags_change *changes,
                            size_t count);

/* ---- Listing ---- */

/*
 * A position in a listing; zeroed, it is the start. It holds no resources and may be carried to
 * a later group or handle. What exists for the whole of a listing is returned exactly once,
 * whatever else changes between the calls.
 */
typedef struct tags_cursor {
    uint64_t position[3];
    bool done;
} tags_cursor;

/* The position in a listing of edges just before the first whose rank is at least `rank`. */
static inline tags_cursor tags_cursor_at(uint64_t rank)
{
    tags_cursor cursor = {{rank << 2, 0, 0}, rank >> 62 != 0};
    return cursor;
}

/*
 * Returns the next `capacity` edges of a source, in no useful order, or fewer at the end. Without
 * `with_bytes`, `magic` and `bytes` stay empty and large destinations are not read.
 */
tags_status tags_list_edges(tags_group *group, tags_id source, tags_cursor *cursor, bool with_bytes,
                            tags_edge *edges, size_t capacity, size_t *count);

/* The same for the nodes of an s-node, leaves included. */
tags_status tags_list_nodes(tags_group *group, tags_id snode, tags_cursor *cursor, tags_id *nodes,
                            size_t capacity, size_t *count);

/* ---- Sessions ---- */

typedef struct tags_session tags_session;

/*
 * Opens a revocable view of what can be reached from `root`. Groups in a session take and return
 * translated IDs, which mean nothing elsewhere. `access` is TAGS_READ, TAGS_WRITE or both, and
 * narrows each s-node's mode. The session ends after `idle_ms` without a call, unless that is 0.
 */
tags_status tags_open_session(tags_store *store, tags_id root, unsigned access, uint64_t idle_ms,
                              tags_session **session);

/* Ends the session and frees the handle. Its open groups can then only be aborted. */
void tags_close_session(tags_session *session);

tags_status tags_session_begin(tags_session *session, tags_group **group);
tags_status tags_session_begin_read(tags_session *session, tags_group **group);

/*
 * For a trusted layer that serves many sessions in one group of its own: whether the session has
 * not ended, has `snode` for its root, and is allowed all of `access` to it.
 */
tags_status tags_session_permits(tags_session *session, tags_group *group, tags_id snode,
                                 unsigned access);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
