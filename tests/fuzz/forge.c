#include "forge.h"

#include "base/bits.h"
#include "base/format.h"

#include <xxhash.h>

#define MOST_OF_A_SHAPE 3 /* or buckets and small leaves would crowd out all else */
#define SHAPES 65536
#define WORD_BYTES sizeof(uint64_t)

struct edit {
    uint16_t target;
    uint8_t word;
    uint8_t how;
    uint16_t other; /* a second target, to point at or to copy from */
    uint8_t shift;
    uint8_t amount;
};

static uint64_t word_at(const uint8_t *bytes, uint64_t offset)
{
    uint64_t word;
    memcpy(&word, bytes + offset, sizeof word);
    return word;
}

/* ---- Checksums, as docs/format.md gives them ---- */

static uint64_t line_seal(const struct forge *forge, const uint8_t *bytes, uint64_t offset)
{
    return XXH3_64bits_withSeed(bytes + offset, LINE_WORDS * WORD_BYTES,
                                forge->seed + offset / LINE_BYTES);
}

static uint32_t node_seal(const struct forge *forge, const uint8_t *bytes, uint64_t offset,
                          uint64_t snode)
{
    const struct node_head *head = (const void *)(bytes + offset);
    const struct node_wide *wide = (const void *)(head + 1);
    uint64_t size = head->shape >> SHAPE_SIZE_SHIFT;
    uint64_t end = sizeof *head + (uint8_t)(head->shape >> SHAPE_LABEL_SHIFT);
    if ((head->shape & SHAPE_WIDE) != 0) {
        size = wide->size;
        end = round_up(sizeof *head + sizeof *wide + wide->label_size, WORD_BYTES);
    }
    end += size > PAGE_BYTES ? divide_up(size, PIECE_BYTES) * WORD_BYTES : size;
    end = min_u64(end, forge->original.size - offset);
    uint64_t address = snode << GRANULE_BITS | offset / GRANULE_BYTES;
    return (uint32_t)XXH3_64bits_withSeed(&head->generation, end - sizeof head->checksum,
                                          forge->seed + address);
}

/* The record at `offset`, if its size keeps it inside the file. */
static struct record *record_at(struct image image, uint64_t offset)
{
    if (offset % WORD_BYTES != 0 || offset > image.size - sizeof(struct record) - 2 * WORD_BYTES) {
        return NULL;
    }
    struct record *record = (void *)(image.bytes + offset);
    return record->words > 0 && record->words <= (image.size - offset) / WORD_BYTES ? record : NULL;
}

static uint64_t after_record(const struct record *record, uint64_t offset)
{
    return record->kind == RECORD_JUMP ? word_at((const void *)record, sizeof *record)
                                       : offset + record->words * WORD_BYTES;
}

static void seal_header_and_journal(struct image image)
{
    struct header *header = (void *)image.bytes;
    uint64_t chain = header->checkpoint.chain;
    uint64_t offset = header->checkpoint.offset;
    struct record *record;
    for (unsigned count = 0; count < 16 && (record = record_at(image, offset)) != NULL; count++) {
        record->checksum =
            XXH3_64bits_withSeed(&record->words, (record->words - 1) * WORD_BYTES, chain++);
        offset = after_record(record, offset);
    }
    header->checksum = XXH3_64bits(header, offsetof(struct header, checksum));
    memcpy(image.bytes + PAGE_BYTES, header, sizeof *header);
}

/* ---- Finding the structures ---- */

static void add(struct forge *forge, struct target target)
{
    REQUIRE(forge->count < FORGE_MAX_TARGETS);
    forge->targets[forge->count++] = target;
}

static uint64_t shape_of_line(const uint8_t *line)
{
    uint64_t shape = 0;
    for (uint64_t i = 0; i < LINE_WORDS; i++) {
        uint64_t word = word_at(line, i * WORD_BYTES);
        shape = shape * 4 + (word == 0 ? 0 : word < bit(8) ? 1 : word < bit(24) ? 2 : 3);
    }
    return shape;
}

static void find_lines_and_nodes(struct forge *forge)
{
    static unsigned seen[2][SHAPES];
    const uint8_t *bytes = forge->original.bytes;
    memset(seen, 0, sizeof seen);
    for (uint64_t at = ROOTS_OFFSET; at + LINE_BYTES <= forge->original.size; at += GRANULE_BYTES) {
        if (at % LINE_BYTES == 0 &&
            word_at(bytes, at + LINE_WORDS * WORD_BYTES) == line_seal(forge, bytes, at) &&
            (at < POOL_OFFSET || seen[0][shape_of_line(bytes + at)]++ < 2 * MOST_OF_A_SHAPE)) {
            add(forge, (struct target){TARGET_LINE, at, LINE_WORDS, 0});
        }
        const struct node_head *head = (const void *)(bytes + at);
        for (uint64_t snode = 1; snode <= SPECIMEN_SNODES && head->shape != 0; snode++) {
            if (head->checksum == node_seal(forge, bytes, at, snode) &&
                seen[1][(head->shape + snode * 8191) % (SHAPES - 1)]++ < MOST_OF_A_SHAPE) {
                add(forge, (struct target){TARGET_NODE, at, 4, snode});
            }
        }
    }
}

void forge_init(struct forge *forge, struct image original)
{
    const struct header *header = (const void *)original.bytes;
    *forge = (struct forge){.original = original, .seed = header->seed};
    for (unsigned weight = 0; weight < 4; weight++) {
        add(forge, (struct target){TARGET_HEADER, offsetof(struct header, version), 2, 0});
        add(forge, (struct target){TARGET_HEADER, offsetof(struct header, checkpoint), 10, 0});
        uint64_t at = header->checkpoint.offset;
        for (struct record *record; (record = record_at(original, at)) != NULL;) {
            uint64_t words = weight % 2 == 0 ? record->words : min_u64(record->words, 6);
            add(forge, (struct target){TARGET_RECORD, at + WORD_BYTES, words - 1, 0});
            at = after_record(record, at);
        }
    }
    find_lines_and_nodes(forge);
}

/* ---- Changing them ---- */

static uint64_t changed_word(const struct forge *forge, const struct edit *edit, uint64_t word)
{
    static const unsigned tag_bits[] = {0, 2, 6, 8}; /* that go below a line's number */
    const struct target *other = &forge->targets[edit->other % forge->count];
    unsigned shift = edit->shift % 64;
    unsigned tag = tag_bits[edit->shift % COUNT(tag_bits)];
    switch (edit->how % 10) {
    case 0:
        return word ^ bit(shift);
    case 1:
        return word + (uint64_t)(int8_t)edit->amount;
    case 2:
        return word + ((uint64_t)(int8_t)edit->amount << (shift & 56));
    case 3:
        return edit->amount % 16;
    case 4:
        return (uint64_t)edit->amount << shift;
    case 5:
        return UINT64_MAX >> shift;
    case 6:
        return other->offset / LINE_BYTES << tag | (word & (bit(tag) - 1));
    case 7:
        return other->offset / GRANULE_BYTES | (word & ~GRANULE_MASK);
    case 8:
        return other->offset;
    default:
        return word_at(forge->original.bytes, other->offset + shift % other->words * WORD_BYTES);
    }
}

static void apply(const struct forge *forge, const struct edit *edit, uint8_t *copy)
{
    const struct target *target = &forge->targets[edit->target % forge->count];
    uint64_t offset = target->offset + edit->word % target->words * WORD_BYTES;
    uint64_t word = changed_word(forge, edit, word_at(copy, offset));
    memcpy(copy + offset, &word, sizeof word);
    if (target->kind == TARGET_LINE) {
        uint64_t seal = line_seal(forge, copy, target->offset);
        memcpy(copy + target->offset + LINE_WORDS * WORD_BYTES, &seal, sizeof seal);
    } else if (target->kind == TARGET_NODE) {
        uint32_t seal = node_seal(forge, copy, target->offset, target->snode);
        memcpy(copy + target->offset, &seal, sizeof seal);
    }
}

size_t forge_apply(const struct forge *forge, const uint8_t *edits, size_t size, uint8_t *copy)
{
    struct image image = {copy, forge->original.size};
    uint64_t kept = image.size;
    struct edit edit;
    memcpy(copy, forge->original.bytes, image.size);
    for (; size >= sizeof edit; edits += sizeof edit, size -= sizeof edit) {
        memcpy(&edit, edits, sizeof edit);
        uint64_t anywhere = (edit.other * LINE_BYTES + edit.shift) % image.size;
        if (edit.how == UINT8_MAX) {
            kept = anywhere;
        } else if (edit.how == UINT8_MAX - 1) {
            copy[anywhere] ^= edit.amount;
        } else {
            apply(forge, &edit, copy);
        }
    }
    seal_header_and_journal(image);
    return kept;
}
