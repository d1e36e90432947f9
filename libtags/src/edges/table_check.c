#include "edges/table_check.h"

#include "edges/segment.h"
#include "heap/heap_check.h"

#define TABLE "an edge table"
#define DIRECTORY "an edge table's directory"
#define SEGMENT_ENTRIES (RUN_LINES * BUCKET_SLOTS)
#define NO_ENTRY UINT16_MAX

/* One segment's entries, chained by a few bits of their hashes to bring twins together. */
struct contents {
    size_t count;
    uint64_t hashes[SEGMENT_ENTRIES];
    uint64_t offsets[SEGMENT_ENTRIES];
    uint16_t earlier[SEGMENT_ENTRIES];
    uint16_t latest[RUN_LINES * 32];
};

static void find_twins(struct contents *contents, unsigned order,
                       const struct table_visitor *visitor)
{
    uint64_t chains = bit(order) * 32;
    memset(contents->latest, 0xff, chains * sizeof *contents->latest);
    for (size_t i = 0; i < contents->count; i++) {
        uint16_t *latest = &contents->latest[contents->hashes[i] & (chains - 1)];
        for (uint16_t other = *latest; other != NO_ENTRY; other = contents->earlier[other]) {
            if (contents->hashes[other] == contents->hashes[i]) {
                visitor->twins(visitor->context, contents->offsets[other], contents->offsets[i]);
            }
        }
        contents->earlier[i] = *latest;
        *latest = (uint16_t)i;
    }
}

static bool leads_to(const struct segment *segment, const struct bucket *buckets, uint64_t hash,
                     unsigned at)
{
    unsigned home = home_of(segment, hash);
    if (at == home) {
        return true;
    }
    uint64_t hops = (buckets[home].filter & filter_of(hash)) != 0 ? buckets[home].hops : 0;
    while (hops != 0) {
        if (hop_from(segment, home, take_bit(&hops) + 1) == at) {
            return true;
        }
    }
    return false;
}

static void check_segment(struct census *census, const struct segment *segment, uint64_t prefix,
                          const struct table_visitor *visitor)
{
    struct audit *audit = census->audit;
    struct bucket buckets[RUN_LINES];
    struct contents contents;
    if (!census_claim_lines(census, segment->line, segment->order, TABLE)) {
        return;
    }
    for (unsigned at = 0; at < bit(segment->order); at++) {
        if (!audit_read(audit, segment->line + at, TABLE, &buckets[at])) {
            buckets[at].hops = UINT8_MAX; /* so as not to blame the entries that it led to */
            buckets[at].filter = UINT8_MAX;
        } else if (buckets[at].hops >> reach_of(segment) != 0) {
            audit_report(audit, (segment->line + at) * LINE_BYTES, "a bucket leads out of reach");
        }
    }
    contents.count = 0;
    for (unsigned at = 0; at < bit(segment->order); at++) {
        for (uint64_t slots = ~empty_slots(&buckets[at]) & low_bits(BUCKET_SLOTS); slots != 0;) {
            struct entry entry = entry_at(&buckets[at], take_bit(&slots));
            if (prefix_of(entry.hash, segment->depth) != prefix ||
                !leads_to(segment, buckets, entry.hash, at)) {
                audit_report(audit, (segment->line + at) * LINE_BYTES,
                             TABLE " has an entry where no lookup would find it");
            }
            contents.hashes[contents.count] = entry.hash;
            contents.offsets[contents.count++] = entry.offset;
        }
    }
    if (visitor->twins != NULL) {
        find_twins(&contents, segment->order, visitor);
    }
    visitor->entries(visitor->context, contents.hashes, contents.offsets, contents.count);
}

/* A segment of depth d is named by all the words whose index starts with its d bits. */
static void check_directory(struct census *census, uint64_t array, unsigned depth,
                            const struct table_visitor *visitor)
{
    struct audit *audit = census->audit;
    if (!array_check(census, array, divide_up(bit(depth), LINE_WORDS), DIRECTORY)) {
        return;
    }
    uint64_t words[LINE_WORDS] = {0};
    uint64_t line = 0;
    uint64_t current = 0;
    uint64_t current_end = 0;
    bool sound = true;
    for (uint64_t index = 0; index < bit(depth); index++) {
        if (index % LINE_WORDS == 0) {
            line = array_line(&audit->view, array, index / LINE_WORDS);
            sound = audit_read(audit, line, DIRECTORY, words);
        }
        uint64_t word = words[index % LINE_WORDS];
        if (!sound || (index < current_end && word == current)) {
            continue;
        }
        struct segment segment = {word >> LOG_BITS, RUN_ORDER, log_of(word)};
        if (index < current_end || segment.depth > depth ||
            (index % bit(depth - segment.depth) != 0 && !audit->blind)) {
            audit_broken(audit, line * LINE_BYTES, DIRECTORY, "disagrees with a segment's depth");
            continue;
        }
        current = word;
        current_end = (index | low_bits(depth - segment.depth)) + 1;
        check_segment(census, &segment, index >> (depth - segment.depth), visitor);
    }
}

void table_check(struct census *census, uint64_t table, const struct table_visitor *visitor)
{
    unsigned log = log_of(table);
    if (log > RUN_ORDER) {
        check_directory(census, table >> LOG_BITS, log - RUN_ORDER, visitor);
    } else if (table != 0) {
        check_segment(census, &(struct segment){table >> LOG_BITS, log, 0}, 0, visitor);
    }
}

uint64_t table_room(const struct census *census, uint64_t table)
{
    return BUCKET_SLOTS * min_u64(bit(log_of(table)), census->chunks * CHUNK_BYTES / LINE_BYTES);
}
