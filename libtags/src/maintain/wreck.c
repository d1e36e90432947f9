#include "maintain/wreck.h"

#include "base/bits.h"
#include "edges/table_check.h"
#include "heap/array.h"
#include "heap/chunks.h"

#include <stdlib.h>

#define SMALLEST_SLOT 32

static void append(struct wreck *wreck, struct list *list, const void *item, size_t size)
{
    if ((list->count & (list->count - 1)) == 0) {
        void *items = realloc(list->items, max_u64(2 * list->count, 1) * size);
        if (items == NULL) {
            wreck->audit.out_of_memory = true;
            return;
        }
        list->items = items;
    }
    memcpy((char *)list->items + list->count++ * size, item, size);
}

static void sort(struct list *list, size_t size, int (*compare)(const void *, const void *))
{
    if (list->count > 0) {
        qsort(list->items, list->count, size, compare);
    }
}

static uint64_t size_of_file(const struct wreck *wreck)
{
    return device_size(wreck->audit.view.pager->device);
}

void wreck_destroy(struct wreck *wreck)
{
    free(wreck->named);
    free(wreck->wounds.items);
    free(wreck->members.items);
    free(wreck->strays.items);
}

/* ---- Reading ---- */

enum line_state wreck_read(struct wreck *wreck, enum root_line registry, uint64_t number, void *out)
{
    const struct registry_root *root = wreck_root(wreck, registry);
    struct view *view = &wreck->audit.view;
    uint64_t words[LINE_WORDS] = {0};
    bool sound = number == 0 || !wreck->root_lost[registry - ROOT_SNODES];
    if (number != 0 && number <= root->highest) {
        pager_read(view, array_line(view, root->array, number - 1), words);
        sound = audit_sound(&wreck->audit);
    }
    memcpy(out, words, sizeof words);
    if (!sound || (uint32_t)words[WORD_OF(struct vertex, generation)] == 0) {
        memset(out, 0, sizeof words);
        return sound ? LINE_FREE : LINE_LOST;
    }
    return LINE_USED;
}

bool wreck_census(struct wreck *wreck, struct census *census)
{
    return census_init(census, &wreck->audit,
                       max_u64(divide_up(size_of_file(wreck), CHUNK_BYTES), FIXED_CHUNKS));
}

/* Without the secure bit, a large node is freed without being zeroed unless it has a name. */
static bool outlives_erasure(struct wreck *wreck, const struct node *node)
{
    struct vertex owner;
    wreck_read(wreck, ROOT_SNODES, snode_in(node->address), &owner);
    return node->total_size > PAGE_BYTES && !node->label.named && (owner.mode & TAGS_SECURE) == 0;
}

bool wreck_load(struct wreck *wreck, uint64_t address, struct node *node)
{
    const struct rescue *journal = &wreck->journal;
    node_load(&wreck->audit.view, address, node);
    if (!audit_sound(&wreck->audit)) {
        return false;
    }
    bool live = heap_is_live(&wreck->audit.view, offset_in(address));
    bool known = audit_sound(&wreck->audit);
    return (known ? live : !journal->lacks_a_line) &&
           !(journal->lacks_records && outlives_erasure(wreck, node));
}

/* ---- What is named ---- */

static uint64_t *word_for(const struct wreck *wreck, uint64_t offset)
{
    return &wreck->named[min_u64(offset, size_of_file(wreck)) / SMALLEST_SLOT / 64];
}

static void note_named(void *context, const uint64_t *hashes, const uint64_t *offsets, size_t count)
{
    (void)hashes;
    const struct wreck *wreck = context;
    for (size_t i = 0; i < count; i++) {
        if (offsets[i] < size_of_file(wreck)) {
            *word_for(wreck, offsets[i]) |= bit(offsets[i] / SMALLEST_SLOT % 64);
        }
    }
}

static void add_wound(struct wreck *wreck, struct wound wound)
{
    append(wreck, &wreck->wounds, &wound, sizeof wound);
}

/* A vertex that is lost cannot say whose it was, but its neighbours in the ring can. */
static void survey_vertex(struct wreck *wreck, struct census *census, uint32_t snode,
                          uint32_t number, const struct vertex *vertex)
{
    uint64_t findings = wreck->audit.findings;
    table_check(census, vertex->table,
                &(struct table_visitor){.entries = note_named, .context = wreck});
    if (wreck->audit.findings != findings) {
        add_wound(wreck, (struct wound){snode, number, false});
    }
    const uint32_t neighbours[] = {vertex->next, vertex->previous};
    for (size_t i = 0; i < 2; i++) {
        struct vertex neighbour;
        if (wreck_read(wreck, ROOT_NODES, neighbours[i], &neighbour) == LINE_LOST) {
            add_wound(wreck, (struct wound){snode, neighbours[i], true});
        }
    }
}

static void survey_vertices(struct wreck *wreck, struct census *census)
{
    struct vertex vertex;
    for (uint64_t number = 1; number <= wreck_root(wreck, ROOT_SNODES)->highest; number++) {
        enum line_state state = wreck_read(wreck, ROOT_SNODES, number, &vertex);
        if (state == LINE_USED) {
            survey_vertex(wreck, census, (uint32_t)number, 0, &vertex);
        } else if (state == LINE_LOST) {
            add_wound(wreck, (struct wound){(uint32_t)number, 0, true});
        }
    }
    wreck->has_lost_vertices = wreck->root_lost[ROOT_NODES - ROOT_SNODES];
    for (uint64_t number = 1; number <= wreck_root(wreck, ROOT_NODES)->highest; number++) {
        enum line_state state = wreck_read(wreck, ROOT_NODES, number, &vertex);
        wreck->has_lost_vertices |= state == LINE_LOST;
        if (state == LINE_USED) {
            struct member member = {snode_in(vertex.address), (uint32_t)number, vertex.serial};
            append(wreck, &wreck->members, &member, sizeof member);
            note_named(wreck, NULL, &(uint64_t){offset_in(vertex.address)}, 1);
            survey_vertex(wreck, census, member.snode, member.number, &vertex);
        }
    }
}

/* ---- What is live, and not named ---- */

/*
 * Only its checksum tells a node's s-node, so this tries each that has a wound, from the last that
 * fitted. A head that is not even of the slot's size gets one try: each is a chance of a false
 * match.
 */
static void try_stray(struct wreck *wreck, uint64_t offset, uint64_t slot_bytes, size_t *last)
{
    const struct wound *wounds = wreck->wounds.items;
    if (offset >= size_of_file(wreck) ||
        (*word_for(wreck, offset) & bit(offset / SMALLEST_SLOT % 64)) != 0) {
        return;
    }
    for (size_t i = 0; i < wreck->wounds.count; i++) {
        size_t at = (*last + i) % wreck->wounds.count;
        struct node node = {0};
        if (i > 0 && at > 0 && wounds[at].snode == wounds[at - 1].snode) {
            continue;
        }
        bool loaded = wreck_load(wreck, address_of(wounds[at].snode, offset), &node);
        uint64_t footprint = heap_footprint(node.total_size);
        if (node.role == 0 ||
            (slot_bytes != 0 ? footprint != slot_bytes : footprint <= PAGE_BYTES)) {
            return;
        }
        if (loaded) {
            append(wreck, &wreck->strays, &(struct stray){node.address, node.role, 0},
                   sizeof(struct stray));
            *last = at;
            return;
        }
    }
}

static void find_strays(struct wreck *wreck)
{
    struct view *view = &wreck->audit.view;
    size_t last = 0;
    for (uint64_t start = 0; start < size_of_file(wreck); start += CHUNK_BYTES) {
        struct chunk chunk = chunk_read(view, start / CHUNK_BYTES);
        if (!audit_sound(&wreck->audit)) {
            continue;
        }
        while (chunk.extents != 0) {
            try_stray(wreck, start + take_bit(&chunk.extents) * PAGE_BYTES, 0, &last);
        }
        while (chunk.slabs != 0) {
            unsigned page = take_bit(&chunk.slabs);
            struct slab slab;
            audit_read(&wreck->audit, chunk.slab_lines + page, "a slab's map", &slab);
            struct cells live = {start + page * PAGE_BYTES,
                                 slab_slot_bytes(slab.size_class),
                                 {slab.live[0], slab.live[1]},
                                 true,
                                 false};
            for (struct range run; cells_take_run(&live, &run);) {
                for (; run.start < run.end; run.start += live.cell_bytes) {
                    try_stray(wreck, run.start, live.cell_bytes, &last);
                }
            }
        }
    }
}

/* ---- The survey ---- */

static int by_source(const void *a, const void *b)
{
    const struct wound *left = a;
    const struct wound *right = b;
    return compare_u64((uint64_t)left->snode << 32 | left->number,
                       (uint64_t)right->snode << 32 | right->number);
}

static int by_serial(const void *a, const void *b)
{
    const struct member *left = a;
    const struct member *right = b;
    return left->snode != right->snode ? compare_u64(left->snode, right->snode)
                                       : compare_u64(left->serial, right->serial);
}

static int by_address(const void *a, const void *b)
{
    return compare_u64(((const struct stray *)a)->address, ((const struct stray *)b)->address);
}

/* A word of a page of lines, or 0 if its line is damaged. */
static uint64_t word_of_page(struct wreck *wreck, uint64_t page, uint64_t index)
{
    uint64_t word = pager_word(&wreck->audit.view, page, index);
    return audit_sound(&wreck->audit) ? word : 0;
}

/* The page whose first child is `child`. None if there are two: compaction left one of them. */
static uint64_t find_parent(struct wreck *wreck, uint64_t child)
{
    uint64_t parent = 0;
    for (uint64_t offset = POOL_OFFSET; offset < size_of_file(wreck); offset += PAGE_BYTES) {
        if (word_of_page(wreck, offset / LINE_BYTES, 0) == child) {
            if (parent != 0) {
                return 0;
            }
            parent = offset / LINE_BYTES;
        }
    }
    return parent;
}

/* An array grows upwards from its first page, and the s-nodes' is in one place in every store. */
static struct registry_root root_above(struct wreck *wreck, uint64_t first_page)
{
    struct registry_root root = {.array = first_page, .highest = PAGE_LINES};
    for (uint64_t top; height_of(root.array) < MAX_HEIGHT &&
                       (top = find_parent(wreck, root.array >> HEIGHT_BITS)) != 0;) {
        root.array = top << HEIGHT_BITS | (height_of(root.array) + 1);
    }
    uint64_t page = root.array >> HEIGHT_BITS;
    for (unsigned height = height_of(root.array); height > 0; height--) {
        uint64_t last = FAN_OUT - 1;
        while (last > 0 && word_of_page(wreck, page, last) == 0) {
            last--;
        }
        root.highest += last * capacity_of(height - 1);
        page = word_of_page(wreck, page, last);
    }
    return root;
}

static void read_roots(struct wreck *wreck, uint64_t first_snodes)
{
    const uint64_t limits[REGISTRIES] = {TAGS_MAX_SNODES + 1, TAGS_MAX_NODES, TAGS_MAX_EDGE_TYPES};
    for (unsigned i = 0; i < REGISTRIES; i++) {
        struct registry_root *root = &wreck->roots[i];
        wreck->root_lost[i] = !audit_read(&wreck->audit, ROOT_SNODES + i, "a registry", root);
        if (i == 0 && wreck->root_lost[i]) {
            *root = root_above(wreck, first_snodes);
        }
        root->highest =
            min_u64(root->highest, min_u64(limits[i], size_of_file(wreck) / LINE_BYTES));
    }
}

void wreck_survey(struct wreck *wreck, uint64_t first_snodes)
{
    struct census census = {0};
    read_roots(wreck, first_snodes);
    wreck->named = audit_allocate(&wreck->audit, size_of_file(wreck) / SMALLEST_SLOT / 64 + 1,
                                  sizeof *wreck->named);
    if (wreck->named != NULL && wreck_census(wreck, &census)) {
        survey_vertices(wreck, &census);
    }
    census_destroy(&census);
    sort(&wreck->wounds, sizeof(struct wound), by_source);
    sort(&wreck->members, sizeof(struct member), by_serial);
    if (wreck->wounds.count > 0 && !wreck->journal.lacks_a_line) {
        find_strays(wreck);
    }
    sort(&wreck->strays, sizeof(struct stray), by_address);
}
