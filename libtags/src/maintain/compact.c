/*
 * Compaction is a series of ordinary groups, each of which leaves the graph as it found it. So a
 * crash at any point is safe, what is left behind is erased as usual, and others may read and write
 * in between. A pass does this:
 *
 *   1. Merge the sparse segments of edge tables.
 *   2. Empty each class's last slabs into the holes of its first. This needs no free space.
 *   3. Move what lies past the size that the store should have into the pages freed below it.
 *   4. Do the same for lines, and end the heap at the last chunk that is still in use.
 *
 * Only leaves and links move. One table entry points at each; a plain node's address is its ID.
 */
#include "base/bits.h"
#include "edges/shrink.h"
#include "graph/edge.h"
#include "graph/registry.h"
#include "heap/chunks.h"
#include "heap/plan.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* A group ends when it has edited this many lines, or done as much other work. */
#define LARGEST_BUDGET (UINT64_C(1) << 17)
#define SMALLEST_BUDGET 256
#define BYTES_PER_EDIT 512
#define VISITS_PER_EDIT 4
#define MAX_PASSES 4

/* A place in the walk over every edge table. */
struct position {
    enum root_line registry;
    uint64_t number;
    uint64_t hash;
};

struct compaction {
    tags_store *store;
    tags_group *group;
    struct heap *heap;
    struct plan plan;
    struct shift shift;
    struct position at;
    uint64_t budget;
    uint64_t visits; /* in this group */
    uint64_t moved_bytes;
    bool trimming;
    uint64_t *offsets; /* of the nodes that one step looks at */
};

/* Does some of the work on one table, from at.hash on. Returns the table. */
typedef uint64_t table_step(struct compaction *job, const struct place *source, uint64_t table);

/* ---- Walking the tables ---- */

static bool has_budget(const struct compaction *job)
{
    const struct pager *pager = job->heap->view.pager;
    uint64_t spent = pager->undo.head - pager->group_start + job->visits / VISITS_PER_EDIT +
                     job->moved_bytes / BYTES_PER_EDIT;
    return spent < job->budget && job->heap->view.status == TAGS_OK;
}

static bool is_done(const struct position *at)
{
    return at->registry > ROOT_NODES;
}

static void visit(struct compaction *job, uint64_t line, table_step *step)
{
    struct view *view = &job->heap->view;
    struct position *at = &job->at;
    struct vertex vertex = vertex_read(view, line);
    bool is_snode = at->registry == ROOT_SNODES;
    struct place snode;
    struct place source;
    if (vertex.table == 0 ||
        !place_of_snode(job->group, is_snode ? (uint32_t)at->number : snode_in(vertex.address),
                        &snode)) {
        at->hash = TABLE_HASH_END;
        return;
    }
    place_of_member(job->group, &snode, is_snode ? 0 : (uint32_t)at->number, &source);
    uint64_t table = step(job, &source, vertex.table);
    if (table != vertex.table) {
        vertex_edit(view, line)->table = table;
    }
}

static void walk(struct compaction *job, table_step *step)
{
    struct position *at = &job->at;
    do {
        uint64_t line = registry_line(&job->heap->view, at->registry, at->number);
        if (line == 0) {
            *at = (struct position){at->registry + 1, 1, 0};
        } else {
            visit(job, line, step);
            job->visits++;
        }
        if (at->hash == TABLE_HASH_END) {
            *at = (struct position){at->registry, at->number + 1, 0};
        }
    } while (!is_done(at) && has_budget(job));
}

/* ---- What each kind of group does ---- */

static uint64_t shrink_step(struct compaction *job, const struct place *source, uint64_t table)
{
    job->visits += min_u64(vertex_read(&job->heap->view, source->line).edges, RUN_LINES);
    return table_shrink(&job->heap->view, table, &job->at.hash);
}

static void shrink_tables(struct compaction *job)
{
    walk(job, shrink_step);
}

/* An edge type finds its name by offset, and the name's leaf holds the type. */
static void follow_name(struct view *view, const struct node *name)
{
    tags_type type = 0;
    memcpy(&type, name->data, min_u64(name->size, sizeof type));
    struct edge_type *stored = pager_edit(view, registry_line(view, ROOT_TYPES, (uint32_t)type));
    stored->name_offset = offset_in(name->address);
}

static void move_node(struct compaction *job, const struct place *source, uint64_t table,
                      uint64_t offset)
{
    struct view *view = &job->heap->view;
    struct node old;
    uint32_t slab_owner =
        slab_owner_for(source->snode, vertex_read(view, source->snode_line).nodes);
    if (!node_load(view, address_of(source->snode, offset), &old) ||
        !plan_moves(job->heap, &job->plan, offset, old.total_size, slab_owner) ||
        !node_open(view, source->key, vertex_number(source->id), &old) ||
        (old.data = node_data(view, &old, 0, old.size)) == NULL) {
        return;
    }
    struct lookup lookup = {.label = old.label};
    lookup_aim(job->group, table, &lookup);
    do {
        lookup_advance(job->group, &lookup);
    } while (lookup.candidate != 0 && lookup.candidate != offset);
    if (lookup.candidate == 0) {
        view_damaged(view, "edge table of the node", offset);
        return;
    }
    struct node made = old;
    made.address = 0;
    edge_set(job->group, source, &lookup, &old, &made);
    if (source->snode == TYPES_SNODE) {
        follow_name(view, &made);
    }
    job->moved_bytes += old.total_size;
}

static int by_offset(const void *a, const void *b)
{
    return compare_u64(*(const uint64_t *)a, *(const uint64_t *)b);
}

/* Takes the nodes in the order in which they lie, so that a file's blocks stay in theirs. */
static uint64_t move_step(struct compaction *job, const struct place *source, uint64_t table)
{
    struct view *view = &job->heap->view;
    uint64_t start = job->at.hash;
    size_t count = 0;
    if (check_key(job->group, source) == TAGS_ERASED) { /* its labels cannot be hashed */
        job->at.hash = TABLE_HASH_END;
    }
    while (count < job->budget / 8 && job->at.hash < TABLE_HASH_END && view->status == TAGS_OK) {
        count += table_list(view, table, &job->at.hash, job->offsets + count);
    }
    qsort(job->offsets, count, sizeof *job->offsets, by_offset);
    for (size_t i = 0; i < count; i++) {
        if (job->moved_bytes > LARGEST_BUDGET * BYTES_PER_EDIT) {
            job->at.hash = start; /* the next group passes over those that have moved */
            break;
        }
        if (i + 8 < count) {
            nodes_prefetch(view, &job->offsets[i + 8], 1);
        }
        move_node(job, source, table, job->offsets[i]);
        tags_release(job->group);
    }
    job->visits += count;
    return table;
}

static void move_nodes(struct compaction *job)
{
    plan_rewind(job->heap);
    walk(job, move_step);
}

static uint64_t shift_step(struct compaction *job, const struct place *source, uint64_t table)
{
    (void)source;
    return table_shift(&job->shift, table, &job->at.hash);
}

static void shift_tables(struct compaction *job)
{
    struct view *view = &job->heap->view;
    shift_start(&job->shift, view, job->plan.end);
    uint64_t budget = job->budget;
    /* Starting and finishing cost as much as the pool has free runs; do more than that between. */
    job->budget += 4 * (job->shift.count + view->pager->undo.head - view->pager->group_start);
    walk(job, shift_step);
    job->budget = budget;
    shift_finish(&job->shift);
}

static void shift_maps(struct compaction *job)
{
    shift_start(&job->shift, &job->heap->view, job->plan.end);
    shift_heap_map(&job->shift);
    for (enum root_line registry = ROOT_SNODES; registry <= ROOT_TYPES; registry++) {
        shift_array_at(&job->shift, registry, WORD_OF(struct registry_root, array));
    }
    shift_array_at(&job->shift, ROOT_KEYS, WORD_OF(struct keys_root, by_snode));
    shift_array_at(&job->shift, ROOT_KEYS, WORD_OF(struct keys_root, queue));
    shift_finish(&job->shift);
    slabs_forget(&job->heap->slabs); /* these two remember lines that may have moved */
    *job->group->recent = (struct recent){0};
}

static void plan_slabs(struct compaction *job)
{
    plan_full_slabs(&job->heap->view, &job->plan);
}

static void plan_file(struct compaction *job)
{
    plan_short_file(&job->heap->view, &job->plan);
}

static void free_spare_space(struct compaction *job)
{
    struct view *view = &job->heap->view;
    if (view_fail(view, journal_shed(&group_writer(job->group)->journal)) == TAGS_OK) {
        shift_return_chunks(view);
        buddy_scrub(view, false);
    }
}

/* The file itself is cut when it is closed, since a reader may yet look at its free space. */
static void punch_holes(struct compaction *job)
{
    struct buddy *buddy = &job->heap->buddy;
    struct device *device = buddy->view->pager->device;
    uint64_t end = chunks_count(buddy->view) * CHUNK_BYTES;
    buddy->released = (struct range){FIXED_CHUNKS, end / CHUNK_BYTES};
    while (buddy_give_back(buddy)) {
    }
    if (buddy->view->status == TAGS_OK && end < device_size(device)) {
        device_punch(device, end, device_size(device) - end);
    }
    buddy->cramped = false;
}

static void trim(struct compaction *job)
{
    job->trimming = buddy_trim(&job->heap->view);
}

/* ---- Running them ---- */

typedef void group_work(struct compaction *job);

static tags_status run_once(struct compaction *job, group_work *work)
{
    tags_yield(job->store);
    TRY(tags_begin(job->store, &job->group));
    job->visits = 0;
    job->moved_bytes = 0;
    work(job);
    tags_status status = job->heap->view.status;
    if (status != TAGS_OK) {
        tags_abort(job->group); /* tags_commit would replace the message */
        return status;
    }
    return tags_commit(job->group);
}

/* On a full disk a group's record must fit the journal's home, so it tries smaller groups. */
static tags_status run_over_tables(struct compaction *job, group_work *work)
{
    job->budget = LARGEST_BUDGET;
    for (job->at = (struct position){ROOT_SNODES, 1, 0}; !is_done(&job->at);) {
        struct position start = job->at;
        tags_status status = run_once(job, work);
        if (status == TAGS_FULL && job->budget > SMALLEST_BUDGET) {
            job->budget /= 8;
            job->at = start;
            status = tags_sync(job->store);
        }
        TRY(status);
    }
    return TAGS_OK;
}

static tags_status reclaim(struct compaction *job)
{
    TRY(tags_sync(job->store));
    TRY(run_once(job, free_spare_space));
    return tags_sync(job->store);
}

static tags_status run_pass(struct compaction *job)
{
    TRY(tags_sync(job->store));
    TRY(run_over_tables(job, shrink_tables));
    TRY(run_once(job, plan_slabs));
    TRY(run_over_tables(job, move_nodes));
    TRY(reclaim(job));
    TRY(run_once(job, plan_file));
    TRY(run_over_tables(job, move_nodes));
    TRY(reclaim(job));
    TRY(run_over_tables(job, shift_tables));
    TRY(run_once(job, shift_maps));
    TRY(reclaim(job));
    do {
        TRY(run_once(job, trim));
    } while (job->trimming);
    return run_once(job, punch_holes);
}

static uint64_t heap_end(tags_store *store)
{
    return flusher_appended(&store->engine.flusher).mark.heap_end;
}

/* A pass leaves gaps where its own journal was. That of the next is smaller, as the store is. */
static tags_status run_passes(struct compaction *job)
{
    for (unsigned pass = 0; pass < MAX_PASSES; pass++) {
        TRY(run_pass(job));
        if (heap_end(job->store) <= job->plan.end + job->plan.end / 16) {
            break;
        }
    }
    return tags_sync(job->store);
}

tags_status tags_compact(tags_store *store)
{
    struct compaction job = {.store = store, .heap = &store->engine.writer.heap};
    job.offsets = malloc((LARGEST_BUDGET / 8 + TABLE_BUCKET_MAX) * sizeof *job.offsets);
    if (job.offsets == NULL) {
        return fail_system(ENOMEM, store->engine.device.path, "compact");
    }
    tags_status status = run_passes(&job);
    free(job.offsets);
    return status;
}
