/*
 * Many edges in one call. A lookup is a chain of cache misses, so a window of them goes through
 * each link of the chain together.
 */
#include "base/bits.h"
#include "base/inline.h"
#include "base/prefetch.h"
#include "graph/edge.h"
#include "graph/registry.h"
#include "heap/chunks.h"

#define WINDOW BURST

static void prefetch_buckets(tags_group *group, const struct lookup *lookups, size_t width)
{
    if (width == 1) {
        table_prefetch(group->view, &lookups[0].probe);
        return;
    }
    struct burst burst;
    burst.count = 0;
    for (size_t i = 0; i < width; i++) {
        const struct probe *probe = &lookups[i].probe;
        burst_add(&burst, pager_locate(group->view, probe->segment.line + probe->home));
    }
    burst_fire(&burst);
}

/* Brings started lookups to their first candidates, and lists those. */
static size_t advance_all(tags_group *group, struct lookup *lookups, size_t width,
                          uint64_t *candidates)
{
    size_t count = 0;
    for (size_t i = 0; i < width; i++) {
        lookup_advance(group, &lookups[i]);
        candidates[count] = lookups[i].candidate;
        count += lookups[i].candidate != 0;
    }
    return count;
}

/* The same, and starts to fetch them. */
static size_t advance_together(tags_group *group, struct lookup *lookups, size_t width,
                               uint64_t *candidates)
{
    size_t count = advance_all(group, lookups, width, candidates);
    if (width > 1) {
        nodes_prefetch(group->view, candidates, count);
    }
    return count;
}

static void describe_missing(tags_edge *edge)
{
    edge->found = false;
    edge->veiled = false;
    edge->dest = (tags_id){0};
    edge->magic = 0;
    edge->bytes = (tags_bytes){0};
}

static ALWAYS_INLINE tags_status follow(tags_group *group, tags_id source, tags_edge *edges,
                                        size_t count)
{
    struct place place;
    TRY(group_enter(group, false));
    TRY(resolve_vertex(group, source, TAGS_READ, &place));
    uint64_t table = vertex_table(group->view, place.line);
    edges_prefetch(group->view, &place);
    struct lookup lookups[WINDOW];
    uint64_t candidates[WINDOW];
    for (size_t first = 0; first < count; first += WINDOW) {
        size_t width = min_u64(count - first, WINDOW);
        for (size_t i = 0; i < width; i++) {
            TRY(lookup_start(group, table, &edges[first + i].label, &lookups[i]));
        }
        prefetch_buckets(group, lookups, width);
        advance_together(group, lookups, width, candidates);
        for (size_t i = 0; i < width; i++) {
            struct node holder;
            tags_edge *edge = &edges[first + i];
            if (lookup_finish(group, &place, &lookups[i], &holder)) {
                edge_describe(group, &holder, true, edge);
            } else {
                describe_missing(edge);
            }
        }
    }
    return group->view->status;
}

/* A lone lookup has nothing to hide its instructions behind, so it gets a copy without calls. */
__attribute__((flatten)) static tags_status follow_one(tags_group *group, tags_id source,
                                                       tags_edge *edge)
{
    return follow(group, source, edge, 1);
}

tags_status tags_follow(tags_group *group, tags_id source, tags_edge *edges, size_t count)
{
    return count == 1 ? follow_one(group, source, edges) : follow(group, source, edges, count);
}

/* Gives the label, and the bytes if loading the holder has checked them already. */
static void describe_briefly(tags_group *group, const struct node *holder, tags_edge *edge)
{
    edge->label = public_label(group, &holder->label);
    edge_describe(group, holder, holder->role == ROLE_LEAF && holder->size <= PAGE_BYTES, edge);
}

/* Starts to fetch the s-nodes of a window's sources, and gives their lines or zeroes. */
static void locate_sources(tags_group *group, const tags_id *sources, size_t width, uint64_t *lines)
{
    if (width <= 1 || group->session != NULL) {
        memset(lines, 0, width * sizeof *lines);
        return;
    }
    struct registry_root root = registry_read(group->view, ROOT_SNODES);
    struct burst burst;
    burst.count = 0;
    for (size_t i = 0; i < width; i++) {
        uint32_t number = snode_in(sources[i].address);
        bool repeats = i > 0 && number == snode_in(sources[i - 1].address);
        lines[i] = repeats ? 0 : registry_line_in(group->view, &root, number);
        burst_add(&burst, pager_locate(group->view, lines[i]));
    }
    burst_fire(&burst);
}

/* `line` is what locate_sources gave. */
static tags_status open_source(tags_group *group, tags_id source, uint64_t line, unsigned access,
                               struct place *place, uint64_t *table)
{
    if (line != 0) {
        recall_snode(group, snode_in(source.address), line);
    }
    *table = 0;
    TRY(resolve_vertex(group, source, access, place));
    *table = vertex_table(group->view, place->line);
    return TAGS_OK;
}

typedef void finisher(tags_group *group, const struct place *source, struct lookup *lookup,
                      tags_edge *edge);

/* For nodes of any mix of sizes. There is a place for each lookup, or with `step` 0 one for all. */
static ALWAYS_INLINE void finish_all(tags_group *group, const struct place *places, size_t step,
                                     struct lookup *lookups, tags_edge *edges, size_t width,
                                     finisher *finish)
{
    uint64_t candidates[WINDOW];
    prefetch_buckets(group, lookups, width);
    size_t found = advance_all(group, lookups, width, candidates);
    nodes_prefetch_heads(group->view, candidates, found);
    for (size_t i = 0, loaded = 0; i < width; i++) {
        if (lookups[i].candidate != 0) {
            nodes_prefetch_bodies(group->view, candidates, found, loaded++);
        }
        finish(group, &places[i * step], &lookups[i], &edges[i]);
    }
}

static void finish_by_label(tags_group *group, const struct place *source, struct lookup *lookup,
                            tags_edge *edge)
{
    struct node holder;
    if (lookup_finish(group, source, lookup, &holder)) {
        describe_briefly(group, &holder, edge);
    } else {
        describe_missing(edge);
    }
}

tags_status tags_follow_each(tags_group *group, const tags_id *sources, tags_edge *edges,
                             size_t count)
{
    TRY(group_enter(group, false));
    struct place places[WINDOW];
    struct lookup lookups[WINDOW];
    uint64_t lines[WINDOW];
    for (size_t first = 0; first < count; first += WINDOW) {
        size_t width = min_u64(count - first, WINDOW);
        locate_sources(group, sources + first, width, lines);
        for (size_t i = 0; i < width; i++) {
            uint64_t table = 0;
            tags_status status =
                open_source(group, sources[first + i], lines[i], TAGS_READ, &places[i], &table);
            TRY(status == TAGS_DENIED || status == TAGS_ERASED ? TAGS_OK : status);
            TRY(lookup_start(group, table, &edges[first + i].label, &lookups[i]));
        }
        finish_all(group, places, 1, lookups, edges + first, width, finish_by_label);
    }
    return group->view->status;
}

uint64_t tags_rank(const tags_group *group, tags_label label)
{
    uint64_t number = 0;
    struct stored_label stored = stored_label_of(&label, &number);
    return label_hash(group, &stored) >> RANK_SHIFT;
}

static void finish_by_rank(tags_group *group, const struct place *source, struct lookup *lookup,
                           tags_edge *edge)
{
    struct node holder;
    while (lookup->candidate != 0 && load_holder(group, source, lookup->candidate, &holder)) {
        if (label_hash(group, &holder.label) >> RANK_SHIFT == edge->rank) {
            describe_briefly(group, &holder, edge);
            return;
        }
        lookup_advance(group, lookup);
    }
    *edge = (tags_edge){.rank = edge->rank};
}

tags_status tags_follow_ranks(tags_group *group, tags_id source, tags_edge *edges, size_t count)
{
    struct place place;
    uint64_t table = 0;
    TRY(group_enter(group, false));
    TRY(open_source(group, source, 0, TAGS_READ, &place, &table));
    struct lookup lookups[WINDOW];
    for (size_t first = 0; first < count; first += WINDOW) {
        size_t width = min_u64(count - first, WINDOW);
        for (size_t i = 0; i < width; i++) {
            uint64_t hash = edges[first + i].rank << RANK_SHIFT >> (64 - TABLE_HASH_BITS);
            table_probe(group->view, table, hash, &lookups[i].probe);
        }
        finish_all(group, &place, 0, lookups, edges + first, width, finish_by_rank);
    }
    return group->view->status;
}

/* Starts to fetch the lines that freeing these nodes will edit. */
static void prefetch_maps(struct view *view, const uint64_t *offsets, size_t count)
{
    struct burst burst;
    burst.count = 0;
    for (size_t i = 0; i < count; i++) {
        burst_add(&burst, pager_locate(view, chunk_line(view, offsets[i] / CHUNK_BYTES)));
    }
    burst_fire(&burst);
    for (size_t i = 0; i < count; i++) {
        burst_add(&burst, pager_locate(view, slab_line_of(view, offsets[i])));
    }
    burst_fire(&burst);
}

/* The sources of a batch: one for each change, or else one for all. */
struct sources {
    const tags_id *each;
    struct place only;
};

struct window {
    tags_change *changes;
    size_t width;
    const struct place *sources[WINDOW];
    struct place places[WINDOW];
    struct lookup lookups[WINDOW];
};

static tags_status start_window(tags_group *group, const struct sources *sources,
                                tags_change *changes, size_t first, size_t end,
                                struct window *window)
{
    const tags_id *each = sources->each;
    uint64_t table = each == NULL ? vertex_table(group->view, sources->only.line) : 0;
    window->changes = changes + first;
    window->width = min_u64(end - first, WINDOW);
    uint64_t lines[WINDOW];
    if (each != NULL) {
        locate_sources(group, each + first, window->width, lines);
    }
    for (size_t i = 0; i < window->width; i++) {
        const tags_change *change = &window->changes[i];
        window->sources[i] = &sources->only;
        if (each != NULL) {
            TRY(open_source(group, each[first + i], lines[i], TAGS_WRITE, &window->places[i],
                            &table));
            window->sources[i] = &window->places[i];
        }
        TRY(change->remove ? TAGS_OK : check_bytes(change->bytes));
        TRY(lookup_start(group, table, &change->label, &window->lookups[i]));
    }
    prefetch_buckets(group, window->lookups, window->width);
    return TAGS_OK;
}

/* After the table of the window's change `at` has changed shape. */
static void aim_again(tags_group *group, struct window *window, size_t at)
{
    uint64_t line = window->sources[at]->line;
    uint64_t table = vertex_table(group->view, line);
    for (size_t i = at + 1; i < window->width; i++) {
        if (window->sources[i]->line == line) {
            lookup_aim(group, table, &window->lookups[i]);
            lookup_advance(group, &window->lookups[i]);
        }
    }
}

/* Returns whether any table changed shape. */
static bool finish_window(tags_group *group, struct window *window)
{
    /* What a lookup has read stays true until a change before it touches its segment. */
    uint64_t touched[4] = {0};
    bool reshaped = false;
    for (size_t i = 0; i < window->width && group->view->status == TAGS_OK; i++) {
        const struct place *source = window->sources[i];
        struct lookup *lookup = &window->lookups[i];
        tags_change *change = &window->changes[i];
        uint64_t mark = lookup->probe.segment.line / RUN_LINES % 256;
        if ((touched[mark / 64] & bit(mark % 64)) != 0) {
            table_rewind(&lookup->probe);
            lookup_advance(group, lookup);
        }
        touched[mark / 64] |= bit(mark % 64);
        struct node old;
        struct node made = leaf_of(change->magic, change->bytes);
        change->found = lookup_finish_blind(group, source, lookup, &old);
        if ((change->found || !change->remove) &&
            edge_set(group, source, lookup, change->found ? &old : NULL,
                     change->remove ? NULL : &made)) {
            aim_again(group, window, i);
            reshaped = true;
        }
    }
    return reshaped;
}

/* Each window's buckets are on their way while the window before it is applied. */
static tags_status apply(tags_group *group, const struct sources *sources, tags_change *changes,
                         size_t count)
{
    struct window windows[2];
    uint64_t candidates[WINDOW];
    TRY(start_window(group, sources, changes, 0, count, &windows[0]));
    bool reshaped = false;
    for (size_t first = 0; first < count && group->view->status == TAGS_OK; first += WINDOW) {
        struct window *window = &windows[first / WINDOW % 2];
        size_t next = first + window->width;
        if (reshaped) {
            TRY(start_window(group, sources, changes, first, next, window));
        }
        size_t found = advance_together(group, window->lookups, window->width, candidates);
        TRY(start_window(group, sources, changes, next, count, &windows[(first / WINDOW + 1) % 2]));
        for (size_t i = 0; i < window->width; i++) {
            if (window->lookups[i].candidate == 0) {
                table_prefetch_room(group->view, &window->lookups[i].probe);
            }
        }
        prefetch_maps(group->view, candidates, found);
        reshaped = finish_window(group, window);
    }
    return TAGS_OK;
}

tags_status tags_apply(tags_group *group, tags_id source, tags_change *changes, size_t count)
{
    struct sources sources = {0};
    TRY(group_enter(group, true));
    tags_status status = resolve_vertex(group, source, TAGS_WRITE, &sources.only);
    if (status == TAGS_ERASED) {
        return status;
    }
    return view_fail(group->view,
                     status != TAGS_OK ? status : apply(group, &sources, changes, count));
}

/* An erased source must be found before anything has changed. */
static bool has_erased_source(tags_group *group, const tags_id *sources, size_t count)
{
    const struct keyring *ring = group->store->ring;
    if (ring == NULL || (ring->owner == NULL && !group->store->began_stale)) {
        return false;
    }
    struct place place;
    size_t at = 0;
    while (at < count && resolve(group, sources[at], TAGS_WRITE, &place) != TAGS_ERASED) {
        at++;
    }
    return at < count;
}

tags_status tags_apply_each(tags_group *group, const tags_id *sources, tags_change *changes,
                            size_t count)
{
    TRY(group_enter(group, true));
    if (has_erased_source(group, sources, count)) {
        return TAGS_ERASED;
    }
    return view_fail(group->view, apply(group, &(struct sources){.each = sources}, changes, count));
}
