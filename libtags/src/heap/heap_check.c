#include "heap/heap_check.h"

#include "device/holes.h"
#include "heap/array.h"
#include "heap/chunks.h"
#include "heap/heap.h"

#include <inttypes.h>

#define CHUNK_MAP "the chunk map"
#define SUMMARY "the summary of the chunk map"
#define POOL "the pool of lines"

/* ---- The pool ---- */

static uint64_t claim_free_runs(struct census *census, unsigned order)
{
    uint64_t words[LINE_WORDS];
    uint64_t runs = 0;
    audit_read(census->audit, ROOT_POOL_LISTS + order / LINE_WORDS, POOL, words);
    for (uint64_t line = words[order % LINE_WORDS];
         line != 0 && census_claim_lines(census, line, order, POOL); line = words[0]) {
        audit_read(census->audit, line, POOL, words);
        runs++;
    }
    return runs;
}

/* Returns the number of pages that the pool says it has. */
static uint64_t check_pool(struct census *census)
{
    struct pool_root pool;
    audit_read(census->audit, ROOT_POOL, POOL, &pool);
    for (unsigned order = 0; order < RUN_ORDER; order++) {
        claim_free_runs(census, order);
    }
    uint64_t runs = claim_free_runs(census, RUN_ORDER);
    for (uint64_t line = pool.next_line;
         line < pool.end_line && census_claim_lines(census, line, RUN_ORDER, POOL);
         line += RUN_LINES) {
        runs++;
    }
    audit_count(census->audit, ROOT_POOL, "spare pages", pool.spare_pages, runs * RUN_PAGES);
    return pool.total_pages;
}

/* A chunk that holds any lines is wholly the pool's, so each of its lines must have an owner. */
static void check_pool_pages(struct census *census, uint64_t total_pages)
{
    uint64_t pages = 0;
    for (uint64_t number = 0; number < census->chunks && !census->audit->blind; number++) {
        const uint64_t *lines = census->claims[number].lines;
        for (uint64_t page = number == 0 ? RUN_PAGES : 0; lines != NULL && page < CHUNK_PAGES;
             page++, pages++) {
            if (lines[page] != UINT64_MAX) {
                uint64_t line = (number * CHUNK_PAGES + page) * PAGE_LINES;
                audit_report(census->audit, (line + lowest_bit(~lines[page])) * LINE_BYTES,
                             "leaked lines: %u in this page", count_bits(~lines[page]));
            }
        }
    }
    audit_count(census->audit, ROOT_POOL, "the pool's pages", total_pages, pages);
}

/* ---- The summary ---- */

static void check_unions(struct audit *audit, uint64_t line, const uint64_t *words, uint64_t below,
                         uint64_t first, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        uint64_t lower[LINE_WORDS];
        pager_read(&audit->view, array_line(&audit->view, below, first + i), lower);
        if (audit_sound(audit) && words[i] != union_of(lower)) {
            audit_report(audit, line * LINE_BYTES, SUMMARY " differs from the level below");
        }
    }
}

/* Levels that a heap has shrunk out of are empty. */
static void check_summary(struct census *census)
{
    struct audit *audit = census->audit;
    uint64_t count = census->chunks;
    uint64_t below = 0;
    for (unsigned level = 0; level < SUMMARY_LEVELS; level++) {
        uint64_t words[LINE_WORDS];
        uint64_t lines = level < levels_for(census->chunks) ? divide_up(count, LINE_WORDS) : 0;
        if (!audit_read(audit, ROOT_SUMMARY + level / LINE_WORDS, SUMMARY, words)) {
            return;
        }
        uint64_t array = words[level % LINE_WORDS];
        if (!array_check(census, array, lines, SUMMARY)) {
            return;
        }
        for (uint64_t index = 0; index < lines; index++) {
            uint64_t line = array_line(&audit->view, array, index);
            uint64_t used = min_u64(count - index * LINE_WORDS, LINE_WORDS);
            if (audit_read(audit, line, SUMMARY, words) && level > 0) {
                check_unions(audit, line, words, below, index * LINE_WORDS, used);
            }
            if (!is_zero((const uint8_t *)(words + used), (LINE_WORDS - used) * sizeof *words)) {
                audit_report(audit, line * LINE_BYTES, SUMMARY " is not zero past its end");
            }
        }
        below = array;
        count = lines;
    }
}

/* ---- Chunks and slabs ---- */

/* What the maps say of one chunk. */
struct account {
    uint64_t offset;
    struct chunk chunk;
    uint64_t hints;
    uint64_t slab_pages;
    struct slot_sums live;
    uint64_t dead_bytes;
    bool partial; /* a slab's map is unusable */
};

static bool is_possible(const struct slab *slab, uint64_t offset)
{
    struct slab empty = {.size_class = slab->size_class};
    uint64_t wrong = 0;
    for (unsigned word = 0; word < SLAB_WORDS; word++) {
        wrong |= slab->live[word] & slab->dead[word];
        wrong |= (slab->live[word] | slab->dead[word]) & ~slab_free_slots(&empty, word);
    }
    return wrong == 0 && slab->size_class < SLAB_CLASSES && offset % slab_tail(slab, 0).end == 0;
}

static void check_slab(struct audit *audit, struct account *account, unsigned page)
{
    uint64_t offset = account->offset + page * PAGE_BYTES;
    uint64_t line = account->chunk.slab_lines + page;
    struct slab slab;
    if (!audit_read(audit, line, "a slab's map", &slab) ||
        !(is_possible(&slab, offset) ||
          audit_broken(audit, line * LINE_BYTES, "a slab's map", "is impossible"))) {
        account->partial = true;
        return;
    }
    uint64_t pages = low_bits(slab_tail(&slab, 0).end / PAGE_BYTES) << page;
    if ((account->slab_pages & pages) != 0) {
        audit_report(audit, offset, "a slab overlaps another");
    }
    account->slab_pages |= pages;
    uint64_t slot_bytes = slab_slot_bytes(slab.size_class);
    for (unsigned word = 0; word < SLAB_WORDS; word++) {
        for (uint64_t live = slab.live[word]; live != 0;) {
            slot_sums_add(&account->live, offset + (word * 64 + take_bit(&live)) * slot_bytes,
                          slot_bytes);
        }
        account->dead_bytes += count_bits(slab.dead[word]) * slot_bytes;
    }
    if (((slab.dead[0] | slab.dead[1]) != 0) != ((account->chunk.dying & bit(page)) != 0)) {
        audit_report(audit, offset, CHUNK_MAP " is wrong about this slab's dead slots");
    }
    if ((slab_free_slots(&slab, 0) | slab_free_slots(&slab, 1)) != 0 &&
        (account->hints & (HINT_CLASS(slab.size_class) | HINT_SPARSE)) == 0) {
        audit_report(audit, offset, SUMMARY " hides this slab's free slots");
    }
}

static void report_pages(struct audit *audit, const struct account *account, uint64_t pages,
                         const char *what)
{
    while (pages != 0) {
        unsigned first = 0;
        unsigned length = take_run(&pages, &first);
        audit_report(audit, account->offset + first * PAGE_BYTES, "%s: %" PRIu64 " bytes", what,
                     length * PAGE_BYTES);
    }
}

static void compare_pages(struct audit *audit, const struct account *account,
                          const struct claims *claims)
{
    const struct chunk *chunk = &account->chunk;
    bool whole = claims->lines != NULL || account->offset < FIXED_CHUNKS * CHUNK_BYTES;
    const uint64_t owners[] = {chunk->free, chunk->dead, account->slab_pages, claims->pages,
                               whole ? UINT64_MAX : 0};
    uint64_t owned = 0;
    uint64_t twice = 0;
    for (size_t i = 0; i < sizeof owners / sizeof *owners; i++) {
        twice |= owned & owners[i];
        owned |= owners[i];
    }
    report_pages(audit, account, twice, "pages that are owned twice, or both used and free");
    report_pages(audit, account, audit->blind ? 0 : ~owned, "leaked pages");
    report_pages(audit, account,
                 (claims->extents ^ chunk->extents) & (audit->blind ? claims->extents : UINT64_MAX),
                 CHUNK_MAP " is wrong about whether a node starts in these pages");
}

static void compare_slots(struct audit *audit, const struct account *account,
                          const struct slot_sums *claimed)
{
    const struct slot_sums *live = &account->live;
    if (account->partial || (claimed->count == live->count && claimed->hashes == live->hashes) ||
        (audit->blind && claimed->count <= live->count)) {
        return;
    }
    uint64_t leaked = live->offsets - claimed->offsets;
    uint64_t extra = claimed->offsets - live->offsets;
    if (live->count == claimed->count + 1 && leaked - account->offset < CHUNK_BYTES) {
        audit_report(audit, leaked, "a leaked slot: it is live, and nothing names it");
    } else if (claimed->count == live->count + 1 && extra - account->offset < CHUNK_BYTES) {
        audit_report(audit, extra, "a node is owned twice, or its slot is not live");
    } else {
        audit_report(audit, account->offset,
                     "this chunk's %" PRIu64 " live slots are not those of its %" PRIu64 " nodes",
                     live->count, claimed->count);
    }
}

/* Returns the chunk's dead bytes. */
static uint64_t check_chunk(struct census *census, uint64_t number)
{
    struct audit *audit = census->audit;
    struct view *view = &audit->view;
    struct account account = {.offset = number * CHUNK_BYTES};
    const struct chunk *chunk = &account.chunk;
    account.hints = array_word(view, pager_word(view, ROOT_SUMMARY, 0), number);
    account.hints = audit_sound(audit) ? account.hints : UINT64_MAX;
    uint64_t line = chunk_line(view, number);
    if (!audit_read(audit, line, CHUNK_MAP, &account.chunk)) {
        return 0;
    }
    if ((chunk->stained & ~(chunk->free | chunk->dead)) != 0 ||
        (chunk->dying & ~chunk->slabs) != 0 || (chunk->slabs == 0) != (chunk->slab_lines == 0)) {
        audit_report(audit, line * LINE_BYTES, CHUNK_MAP " contradicts itself");
    }
    uint64_t needed = buddy_hints(chunk->free) | (chunk->stained != 0 ? HINT_STAINED : 0) |
                      ((chunk->dead | chunk->dying) != 0 ? HINT_DEAD : 0);
    if ((needed & ~account.hints) != 0) {
        audit_report(audit, account.offset, SUMMARY " hides this chunk's free or dead space");
    }
    for (uint64_t slabs = chunk->slab_lines == 0 ? 0 : chunk->slabs; slabs != 0;) {
        check_slab(audit, &account, take_bit(&slabs));
    }
    compare_pages(audit, &account, &census->claims[number]);
    compare_slots(audit, &account, &census->claims[number].slots);
    return account.dead_bytes + count_bits(chunk->dead) * PAGE_BYTES;
}

void heap_check(struct census *census)
{
    struct audit *audit = census->audit;
    struct heap_root root;
    audit_read(audit, ROOT_HEAP, "the heap's root", &root);
    uint64_t pool_pages = check_pool(census);
    check_summary(census);
    if (!array_check(census, root.chunk_array, census->chunks, CHUNK_MAP)) {
        return;
    }
    for (uint64_t number = 0; number < census->chunks; number++) {
        uint64_t slab_lines = chunk_read(&audit->view, number).slab_lines;
        if (audit_sound(audit) && slab_lines != 0) {
            census_claim_lines(census, slab_lines, PAGE_ORDER, "a slab's map");
        }
    }
    uint64_t dead_bytes = 0;
    for (uint64_t number = 0; number < census->chunks; number++) {
        dead_bytes += check_chunk(census, number);
    }
    check_pool_pages(census, pool_pages);
    struct heap_usage usage;
    if (audit_read(audit, ROOT_USAGE, "the heap's counts", &usage)) {
        audit_count(audit, ROOT_USAGE, "live bytes", usage.live_bytes, census->node_bytes);
        audit_count(audit, ROOT_USAGE, "dead bytes", usage.dead_bytes, dead_bytes);
    }
}

/* ---- Erasure ---- */

void heap_check_erased(struct audit *audit, uint64_t number)
{
    struct view *view = &audit->view;
    const struct device *device = view->pager->device;
    struct cells cells[CELLS_PER_CHUNK];
    size_t count = heap_list_free(view, number, cells);
    uint64_t stained = number < chunks_count(view) ? chunk_read(view, number).stained : 0;
    if (!audit_sound(audit)) {
        return;
    }
    uint64_t size = device_size(device);
    for (size_t i = 0; i < count; i++) {
        bool pages = !cells[i].in_slab && cells[i].cell_bytes == PAGE_BYTES;
        cells[i].mask[0] &= pages ? ~stained : UINT64_MAX;
        for (struct range run; cells_take_run(&cells[i], &run);) {
            run.end = min_u64(run.end, size);
            run.start = pages ? device_skip_hole(device, run.start) : run.start;
            if (run.start < run.end && !is_zero(device->map + run.start, run.end - run.start)) {
                while (device->map[run.start] == 0 && run.start + 1 < run.end) {
                    run.start++;
                }
                audit_report(audit, run.start, "free space is not zero");
            }
        }
    }
}
