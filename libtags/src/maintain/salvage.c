/* tags_salvage: replays what it can of the journal, surveys the wreck, and copies each s-node. */
#include "maintain/salvage.h"

#include "base/bits.h"
#include "crypto/wrap.h"
#include "graph/encryption.h"
#include "graph/store.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define MOST_SEARCHES 3 /* for one key. Each reads the keyring, and fails if its node is forged */

void salvage_lose(struct salvage *salvage, const char *format, ...)
{
    char loss[512];
    if (!copy_is_well(&salvage->copy)) {
        return; /* the cause is the copy's failure */
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(loss, sizeof loss, format, arguments);
    va_end(arguments);
    salvage->losses++;
    if (salvage->report != NULL) {
        salvage->report(salvage->context, loss);
    }
}

/* ---- S-nodes ---- */

static void make_lost_snode(struct salvage *salvage, uint32_t number)
{
    struct vertex vertex = {.generation = group_next_generation(salvage->copy.group),
                            .mode = TAGS_DEFAULT_MODE};
    copy_snode(&salvage->copy, number, &vertex);
    salvage_lose(
        salvage,
        "s-node %u: lost its mode, now the default, and its count of edges, so some may be missing",
        number);
}

bool salvage_snode(struct salvage *salvage, uint32_t number)
{
    struct vertex vertex;
    copy_read(&salvage->copy, ROOT_SNODES, number, &vertex);
    if (vertex.generation != 0) {
        return true;
    }
    if (wreck_read(&salvage->wreck, ROOT_SNODES, number, &vertex) != LINE_LOST) {
        return false;
    }
    make_lost_snode(salvage, number);
    return true;
}

static void take_snodes(struct salvage *salvage)
{
    for (uint32_t number = 1; number <= wreck_root(&salvage->wreck, ROOT_SNODES)->highest;
         number++) {
        struct vertex vertex;
        if (wreck_read(&salvage->wreck, ROOT_SNODES, number, &vertex) == LINE_USED) {
            vertex.mode &= KNOWN_MODES;
            copy_snode(&salvage->copy, number, &vertex);
        } else if (number <= ROOT_SNODE) {
            make_lost_snode(salvage, number);
        }
    }
}

/* So that a walk from the root finds an s-node that has lost an edge to it. */
static void attach_snodes(struct salvage *salvage)
{
    uint64_t count = ROOT_SNODE;
    for (uint32_t number = ROOT_SNODE + 1; number < copy_unused_number(&salvage->copy, ROOT_SNODES);
         number++) {
        struct vertex old;
        struct vertex now;
        bool lost = wreck_read(&salvage->wreck, ROOT_SNODES, number, &old) == LINE_LOST;
        copy_read(&salvage->copy, ROOT_SNODES, number, &now);
        count += now.generation != 0;
        if (now.generation != 0 && now.incoming < (lost ? 1 : old.incoming)) {
            salvage_lose(salvage,
                         "s-node %u: lost an edge to it, and is under " TAGS_LOST_AND_FOUND,
                         number);
            salvage_attach(salvage, ROOT_SNODE, snode_id(number, now.generation));
        }
    }
    uint64_t stored = wreck_root(&salvage->wreck, ROOT_SNODES)->count;
    if (salvage->wreck.root_lost[0]) {
        salvage_lose(salvage,
                     "lost the count of s-nodes, so any past number %" PRIu64 " are missing",
                     wreck_root(&salvage->wreck, ROOT_SNODES)->highest);
    } else if (count < stored) {
        salvage_lose(salvage, "lost %" PRIu64 " s-nodes", stored - count);
    }
}

/* ---- Keys ---- */

/* Returns whether the share's nodes may be readable. An s-node whose key is lost gets a new one. */
static bool take_key(struct salvage *salvage)
{
    struct view *view = &salvage->wreck.audit.view;
    struct share *share = &salvage->share;
    if (view->workspace == NULL) {
        return true;
    }
    uint64_t key = keys_of(view, share->snode);
    if (!audit_sound(&salvage->wreck.audit) || key == 0) {
        return true; /* its first node will tell */
    }
    tags_status status = workspace_has(view->workspace, key);
    if (status == TAGS_OK || status == TAGS_ERASED) {
        share->key = key;
        copy_key(&salvage->copy, share->snode, key);
    } else if (status == TAGS_LOCKED || status == TAGS_DAMAGED) {
        salvage_lose(salvage, "s-node %u: lost all that it held: its key is %s", share->snode,
                     status == TAGS_LOCKED ? "not in this keyring" : "damaged");
    } else {
        view_fail(salvage->copy.view, status);
    }
    return status == TAGS_OK;
}

static bool try_key(struct salvage *salvage, uint64_t key, uint64_t source, struct node *node)
{
    struct audit *audit = &salvage->wreck.audit;
    workspace_rewind(audit->view.workspace, 0);
    node_open(&audit->view, key, source, node);
    audit->out_of_memory |= audit->view.status == TAGS_NO_MEMORY;
    return audit_sound(audit);
}

static void search_for_key(struct salvage *salvage, const struct node *sample)
{
    struct keyring *ring = salvage->wreck.audit.view.workspace->ring;
    uint64_t key = 0;
    for (uint64_t slot = 0; keyring_next(ring, slot, &key) == TAGS_OK && key != 0;
         slot = slot_of_key(key) + 1) {
        struct node node = *sample;
        if (try_key(salvage, key, ANY_SOURCE, &node)) {
            salvage->share.key = key;
            copy_key(&salvage->copy, salvage->share.snode, key);
            return;
        }
    }
}

/* ---- Nodes ---- */

bool salvage_load(struct salvage *salvage, uint64_t address, uint64_t source, struct node *node)
{
    struct share *share = &salvage->share;
    if (!wreck_load(&salvage->wreck, address, node)) {
        return false;
    }
    if (salvage->wreck.audit.view.workspace != NULL && share->key == 0 &&
        share->searches++ < MOST_SEARCHES) {
        search_for_key(salvage, node);
    }
    return try_key(salvage, share->key, source, node);
}

bool salvage_check_data(struct salvage *salvage, const struct node *node)
{
    node_verify(&salvage->wreck.audit.view, node, 0, node->size);
    salvage->wreck.audit.out_of_memory |= salvage->wreck.audit.view.status == TAGS_NO_MEMORY;
    return audit_sound(&salvage->wreck.audit);
}

uint32_t salvage_number(struct salvage *salvage)
{
    return (uint32_t)max_u64(copy_unused_number(&salvage->copy, ROOT_NODES),
                             wreck_root(&salvage->wreck, ROOT_NODES)->highest + 1);
}

/* A stray has no serial, and a new number. */
static bool take_node(struct salvage *salvage, uint64_t address, uint32_t number, uint64_t serial)
{
    struct node node;
    if (!salvage_load(salvage, address, serial == 0 ? ANY_SOURCE : number, &node) ||
        node.role != ROLE_PLAIN || !salvage_check_data(salvage, &node)) {
        salvage_lose(salvage, "byte %" PRIu64 ": lost a node of s-node %u: it is damaged or gone",
                     offset_in(address), snode_in(address));
        return false;
    }
    copy_node(&salvage->copy, snode_in(address), number, serial, &node);
    salvage->nodes++;
    return true;
}

static void take_nodes(struct salvage *salvage)
{
    const struct share *share = &salvage->share;
    for (size_t i = 0; i < share->member_count; i++) {
        struct vertex vertex;
        wreck_read(&salvage->wreck, ROOT_NODES, share->members[i].number, &vertex);
        take_node(salvage, vertex.address, share->members[i].number, vertex.serial);
    }
    for (size_t i = 0; i < share->stray_count; i++) {
        struct stray *stray = &share->strays[i];
        uint32_t number = stray->role == ROLE_PLAIN ? salvage_number(salvage) : 0;
        stray->number = number != 0 && take_node(salvage, stray->address, number, 0) ? number : 0;
    }
    for (size_t i = 0; i < share->wound_count; i++) {
        if (share->wounds[i].lost && share->wounds[i].number != 0) {
            salvage_lose(salvage,
                         "s-node %u: nodes have lost their places in its list, and their counts of "
                         "edges, so some may be missing",
                         share->snode);
            return;
        }
    }
}

/* ---- The whole ---- */

/* Moves the share on to the next s-node. `taken` counts what earlier ones had of each list. */
static void next_share(struct salvage *salvage, size_t taken[3])
{
    const struct wreck *wreck = &salvage->wreck;
    const struct wound *wounds = wreck->wounds.items;
    const struct member *members = wreck->members.items;
    struct stray *strays = wreck->strays.items;
    struct share *share = &salvage->share;
    *share = (struct share){.snode = share->snode + 1};
    for (; taken[0] < wreck->wounds.count && wounds[taken[0]].snode <= share->snode; taken[0]++) {
        share->wound_count += wounds[taken[0]].snode == share->snode;
        share->wounds = &wounds[taken[0] + 1 - share->wound_count];
    }
    for (; taken[1] < wreck->members.count && members[taken[1]].snode <= share->snode; taken[1]++) {
        share->member_count += members[taken[1]].snode == share->snode;
        share->members = &members[taken[1] + 1 - share->member_count];
    }
    for (; taken[2] < wreck->strays.count && snode_in(strays[taken[2]].address) <= share->snode;
         taken[2]++) {
        share->stray_count += snode_in(strays[taken[2]].address) == share->snode;
        share->strays = &strays[taken[2] + 1 - share->stray_count];
    }
}

static void take_shares(struct salvage *salvage)
{
    const struct wreck *wreck = &salvage->wreck;
    const struct share *share = &salvage->share;
    size_t taken[3] = {0};
    while ((share->snode < wreck_root(wreck, ROOT_SNODES)->highest ||
            taken[1] < wreck->members.count) &&
           copy_is_well(&salvage->copy)) {
        struct vertex vertex;
        next_share(salvage, taken);
        bool used = wreck_read(&salvage->wreck, ROOT_SNODES, share->snode, &vertex) == LINE_USED;
        if (!(used || share->member_count + share->stray_count > 0) ||
            !salvage_snode(salvage, share->snode)) {
            continue;
        }
        if (!take_key(salvage) || (vertex.mode & TAGS_DOOMED) != 0) {
            salvage->nodes += share->member_count; /* not copied, but no further loss */
        } else {
            if (share->snode != TYPES_SNODE) {
                take_nodes(salvage);
            }
            salvage_edges(salvage);
        }
    }
    uint64_t stored = wreck_root(wreck, ROOT_NODES)->count;
    if (salvage->nodes < stored) {
        salvage_lose(salvage, "lost %" PRIu64 " of %" PRIu64 " nodes that are not leaves",
                     stored - salvage->nodes, stored);
    }
}

static tags_status take_all(struct salvage *salvage)
{
    struct wreck *wreck = &salvage->wreck;
    const struct rescue *journal = &wreck->journal;
    if (journal->lacks_records || journal->lacks_a_line) {
        salvage_lose(salvage, "byte %" PRIu64 ": lost part of the journal, and what it changed%s",
                     journal->first_damage,
                     journal->may_hold_deleted ? "; what it deleted may be back" : "");
    }
    wreck_survey(wreck,
                 pager_word(salvage->copy.view, ROOT_SNODES, WORD_OF(struct registry_root, array)));
    if (!wreck->audit.out_of_memory && wreck_census(wreck, &salvage->census)) {
        take_snodes(salvage);
        take_shares(salvage);
        attach_snodes(salvage);
    }
    if (wreck->audit.view.workspace != NULL) {
        struct view queue = wreck->audit.view; /* which a damaged journal may have left half new */
        queue.status = journal->lacks_records || journal->lacks_a_line ? TAGS_DAMAGED : TAGS_OK;
        keys_copy_queue(&queue, &salvage->copy.store->engine.writer.heap);
    }
    return wreck->audit.out_of_memory
               ? fail_system(ENOMEM, wreck->audit.view.pager->device->path, "salvage")
               : TAGS_OK;
}

/* The keyring is written only if an s-node needs a new key, so it may be read-only. */
static tags_status unlock_wreck(tags_store *source, const tags_options *options)
{
    tags_status status = encryption_unlock(source, options, true);
    if (status == TAGS_DENIED) {
        keyring_close(source->ring);
        status = encryption_unlock(source, options, false);
    }
    return status;
}

static tags_status open_wreck(tags_store *source, const char *path, const tags_options *options,
                              unsigned flags, struct wreck *wreck)
{
    struct engine *engine = &source->engine;
    tags_options reading = *options;
    reading.read_only = true;
    TRY(engine_open(engine, path, &reading));
    TRY(unlock_wreck(source, options));
    TRY(rescue_journal(&engine->header, &wreck->journal));
    if (wreck->journal.may_hold_deleted && (flags & TAGS_RISK_DELETED) == 0) {
        return fail(TAGS_PENDING,
                    "%s: the journal is lost at byte %" PRIu64
                    ", and records that it deleted may not have been erased, so a copy could bring "
                    "them back",
                    path, wreck->journal.first_damage);
    }
    wreck->audit.view = (struct view){
        .pager = &engine->pager, .version = STAMP_FIRST, .workspace = source->workspace};
    return pager_init(&engine->pager, &engine->device, engine->header.now.seed);
}

tags_status tags_salvage(const char *path, const tags_options *options, const char *copy,
                         unsigned flags, tags_reporter *report, void *context, uint64_t *losses)
{
    *losses = 0;
    TRY(store_check_options(&options));
    if ((flags & ~(unsigned)(TAGS_REPLACE | TAGS_RISK_DELETED)) != 0) {
        return fail_plainly(TAGS_INVALID, "the flags have unknown bits");
    }
    tags_store *source = store_allocate(options);
    if (source == NULL) {
        return fail_system(ENOMEM, path, "salvage");
    }
    struct salvage salvage = {.report = report, .context = context};
    tags_status status = open_wreck(source, path, options, flags, &salvage.wreck);
    if (status == TAGS_OK) {
        status = copy_start(&salvage.copy, source, source->workspace, copy, flags);
        status = copy_finish(&salvage.copy, status != TAGS_OK ? status : take_all(&salvage));
    }
    census_destroy(&salvage.census);
    wreck_destroy(&salvage.wreck);
    store_destroy(source);
    *losses = salvage.losses;
    return status;
}
