/* tags_backup. It reads through the validators' walks, so it never copies past damage unawares. */
#include "edges/table_check.h"
#include "graph/graph_check.h"
#include "graph/registry_check.h"
#include "maintain/copy.h"

#include <errno.h>

struct backup {
    struct copy copy;
    struct audit audit;
    struct census census;
    struct roll snodes;
    struct roll nodes;
    struct roll types;
    bool left_some_out;
    uint64_t key; /* of the s-node that is being copied */
};

static bool goes_on(const struct backup *backup)
{
    return backup->audit.findings == 0 && !backup->audit.blind && copy_is_well(&backup->copy);
}

/* Wipes the plaintext of the node before it. */
static bool load(struct backup *backup, uint64_t address, uint32_t source, struct node *node)
{
    struct audit *audit = &backup->audit;
    workspace_rewind(audit->view.workspace, 0);
    return goes_on(backup) && node_audit(audit, address, node) &&
           census_claim_node(&backup->census, offset_in(address),
                             heap_footprint(node->total_size)) &&
           node_audit_seal(audit, backup->key, source, node);
}

static void take_type(void *context, uint32_t number, uint64_t line, const void *words)
{
    struct backup *backup = context;
    const struct edge_type *type = words;
    struct node name;
    backup->key = key_audit(&backup->audit, TYPES_SNODE, line);
    if (load(backup, address_of(TYPES_SNODE, type->name_offset), 0, &name) &&
        !copy_type(&backup->copy, type->generation << 32 | number,
                   (tags_bytes){name.label.bytes, name.label.size})) {
        audit_report(&backup->audit, line * LINE_BYTES, "two edge types have one name");
    }
}

static void take_snode(void *context, uint32_t number, uint64_t line, const void *words)
{
    struct backup *backup = context;
    if (((const struct vertex *)words)->generation == 0) {
        audit_report(&backup->audit, line * LINE_BYTES, "an s-node has no generation");
    }
    copy_snode(&backup->copy, number, words);
    if (backup->audit.view.workspace != NULL) {
        copy_key(&backup->copy, number, keys_of(&backup->audit.view, number));
    }
}

static void take_edge(struct backup *backup, const struct node *holder)
{
    struct copy *copy = &backup->copy;
    tags_id dest;
    bool taken = holder->role == ROLE_LEAF ? copy_edge(copy, holder)
                                           : holder->role == ROLE_LINK &&
                                                 copy_find_dest(copy, link_dest(holder), &dest) &&
                                                 copy_link(copy, &holder->label, dest);
    if (!taken || !copy_has_type(copy, holder->label.type)) {
        audit_report(&backup->audit, offset_in(holder->address),
                     "an edge breaks the graph's rules");
    }
}

static void take_entries(void *context, const uint64_t *hashes, const uint64_t *offsets,
                         size_t count)
{
    (void)hashes;
    struct backup *backup = context;
    const struct place *from = &backup->copy.from;
    for (size_t i = 0; i < count; i++) {
        struct node holder;
        nodes_prefetch_ahead(&backup->audit.view, offsets, i, count);
        if (!load(backup, address_of(from->snode, offsets[i]), vertex_number(from->id), &holder)) {
            return;
        }
        take_edge(backup, &holder);
    }
}

static void take_edges(struct backup *backup, uint32_t snode, uint32_t number, uint64_t line,
                       const struct vertex *source)
{
    struct table_visitor visitor = {.entries = take_entries, .context = backup};
    if (goes_on(backup) && (source->table != 0 || source->edges != 0)) {
        copy_edges_begin(&backup->copy, snode, number,
                         min_u64(source->edges, table_room(&backup->census, source->table)));
        table_check(&backup->census, source->table, &visitor);
        audit_count(&backup->audit, line, "a source's edges", source->edges,
                    copy_edges_end(&backup->copy));
    }
}

/* An s-node's nodes and edges are copied together, so that they lie together. */
static void take_contents(void *context, uint32_t snode, uint64_t line, const void *words)
{
    struct backup *backup = context;
    const struct vertex *owner = words;
    struct vertex member = {0};
    backup->key = key_audit(&backup->audit, snode, line);
    bool erased = backup->audit.view.workspace != NULL && backup->key == 0;
    bool left_out = (owner->mode & TAGS_DOOMED) != 0 || erased;
    backup->left_some_out |= left_out;
    if (snode == TYPES_SNODE || left_out) {
        return;
    }
    for (uint32_t number = owner->next; number != 0 && goes_on(backup); number = member.next) {
        uint64_t serial = member.serial;
        struct node node;
        roll_read(&backup->nodes, number, &member);
        if (snode_in(member.address) != snode || member.serial <= serial) {
            audit_report(&backup->audit, line * LINE_BYTES, "an s-node's ring of nodes is damaged");
        } else if (load(backup, member.address, number, &node)) {
            copy_node(&backup->copy, snode, number, member.serial, &node);
        }
    }
    take_edges(backup, snode, 0, line, owner);
    for (uint32_t number = owner->next; number != 0 && goes_on(backup); number = member.next) {
        roll_read(&backup->nodes, number, &member);
        take_edges(backup, snode, number, line, &member);
    }
}

static tags_status take_all(struct backup *backup)
{
    struct audit *audit = &backup->audit;
    const char *path = audit->view.pager->device->path;
    struct heap_root heap;
    if (audit_read(audit, ROOT_HEAP, "the heap's root", &heap) &&
        census_init(&backup->census, audit, heap.chunks)) {
        roll_open(&backup->snodes, &backup->census, ROOT_SNODES);
        roll_open(&backup->nodes, &backup->census, ROOT_NODES);
        roll_open(&backup->types, &backup->census, ROOT_TYPES);
        roll_call(&backup->snodes, take_snode, backup);
        roll_call(&backup->types, take_type, backup);
        roll_call(&backup->snodes, take_contents, backup);
        if (audit->view.workspace != NULL) {
            keys_copy_queue(&audit->view, &backup->copy.store->engine.writer.heap);
            audit_sound(audit);
        }
    }
    TRY(backup->copy.view->status);
    struct heap_usage usage;
    audit_read(audit, ROOT_USAGE, "the heap's counts", &usage);
    if (!backup->left_some_out) {
        audit_count(audit, ROOT_USAGE, "live bytes", usage.live_bytes, backup->census.node_bytes);
    }
    if (audit->findings > 0) {
        return fail(TAGS_DAMAGED, "%s: damaged at %s; " DAMAGE_ADVICE, path, audit->first);
    }
    return audit->blind ? fail_system(ENOMEM, path, "back up") : TAGS_OK;
}

/* `encryption` is NULL for a copy that is as its source is. */
static tags_status back_up(tags_store *store, const char *path, unsigned flags,
                           const tags_options *encryption)
{
    tags_group *group = NULL;
    if ((flags & ~(unsigned)TAGS_REPLACE) != 0) {
        return fail_plainly(TAGS_INVALID, "a backup takes no flag but TAGS_REPLACE");
    }
    TRY(tags_begin_read(store, &group));
    struct workspace *reader = group->view->workspace;
    struct backup backup = {.audit.view = {.pager = &store->engine.pager,
                                           .version = group->view->version,
                                           .workspace = reader}};
    tags_status status = copy_start(&backup.copy, store, reader, path, flags);
    if (status == TAGS_OK && encryption != NULL) {
        status = copy_encrypt(&backup.copy, encryption);
    }
    status = status != TAGS_OK ? status : take_all(&backup);
    census_destroy(&backup.census);
    tags_abort(group); /* before the sync, so that erasures need not wait for that */
    return copy_finish(&backup.copy, status);
}

tags_status tags_backup(tags_store *store, const char *path, unsigned flags)
{
    return back_up(store, path, flags, NULL);
}

tags_status tags_backup_encrypted(tags_store *store, const char *path, unsigned flags,
                                  tags_bytes passphrase, const char *keyring)
{
    if (store->ring != NULL) {
        return fail(TAGS_INVALID, "%s: encrypted already, and so is any backup of it",
                    store->engine.device.path);
    }
    if (passphrase.data == NULL) {
        return fail_plainly(TAGS_INVALID, "an encrypted backup needs a passphrase");
    }
    tags_options options = {
        .passphrase = passphrase, .keyring = keyring, .passphrase_cost = store->passphrase_cost};
    return back_up(store, path, flags, &options);
}
