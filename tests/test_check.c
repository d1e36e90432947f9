/* tags_check finds each kind of fault, whether or not a checksum gives it away, and says where. */
#include "layout.h"
#include "sample.h"

#include <fcntl.h>
#include <unistd.h>

#define BIG_SNODE 3 /* the sample's first, whose table has a directory */
#define SMALL_SNODE 4

static file_image image;
static file_image sound;

static tags_status check_file(void)
{
    tags_options options = options_for(READ_ONLY);
    tags_store *opened = NULL;
    findings[0] = '\0';
    tags_status status = tags_open(STORE_PATH, &options, &opened);
    status = status != TAGS_OK ? status : tags_check(opened, note_finding, NULL);
    OK(tags_close(opened));
    return status;
}

static void take_sample(void)
{
    uint64_t seed = first_seed();
    sample_build(seed, 3000);
    sample_churn(&seed, 300);
    close_store();
    free(image.data);
    free(sound.data);
    image = read_file(STORE_PATH);
    sound = read_file(STORE_PATH);
    OK(check_file());
}

/* The image must give a finding with this text. It is then made sound again. */
static void expect(const char *text)
{
    write_file(STORE_PATH, image.data, image.size);
    tags_status status = check_file();
    if (status != TAGS_DAMAGED || strstr(findings, text) == NULL) {
        fail_msg("status %d, and no '%s' in:\n%s", status, text, findings);
    }
    assert_file_holds(STORE_PATH, image.data, image.size);
    memcpy(image.data, sound.data, image.size);
}

static void expect_at(size_t offset, const char *text)
{
    char finding[200];
    snprintf(finding, sizeof finding, "byte %zu: %s", offset, text);
    expect(finding);
}

static void reseal(void)
{
    for (uint64_t line = ROOT_HEAP; line < image.size / LINE_BYTES; line++) {
        if (memcmp(line_in(image, line), line_in(sound, line), LINE_BYTES) != 0 &&
            is_sealed(sound, line)) {
            ((struct line *)line_in(image, line))->seal = seal_of(image, line);
        }
    }
}

#define FORGE(change, text) ((void)(change), reseal(), expect(text))

static void *entry(enum root_line registry, uint64_t number)
{
    return line_in(image, registered(image, registry, number));
}

static struct vertex *snode(uint64_t number)
{
    return entry(ROOT_SNODES, number);
}

static struct vertex *node(uint64_t number)
{
    return entry(ROOT_NODES, number);
}

static uint64_t *word(uint64_t line, uint64_t index)
{
    return (uint64_t *)line_in(image, line + index / LINE_WORDS) + index % LINE_WORDS;
}

/* The number of the first chunk that has a bit in one of its words. */
static uint64_t chunk_with(size_t index)
{
    uint64_t number = 0;
    while (*word(chunk_in(image, number), index) == 0) {
        number++;
    }
    return number;
}

#define CHUNK(member)                                                                              \
    ((struct chunk *)line_in(image, chunk_in(image, chunk_with(WORD_OF(struct chunk, member)))))

static size_t slab_offset;

/* A slab whose first slot is live, and which has a free one. */
static struct slab *slab_with_room(void)
{
    for (uint64_t page = 0; page < image.size / PAGE_BYTES; page++) {
        const struct chunk *chunk = line_in(image, chunk_in(image, page / CHUNK_PAGES));
        struct slab *slab = line_in(image, chunk->slab_lines + page % CHUNK_PAGES);
        slab_offset = page * PAGE_BYTES;
        if ((chunk->slabs >> page % CHUNK_PAGES & 1) != 0 && slab->live[0] % 2 == 1 &&
            slab->live[0] != UINT64_MAX && slab->size_class < 10) {
            return slab;
        }
    }
    fail_msg("no slab has room");
    return NULL;
}

TEST(test_flipped_bit_in_anything_live_is_found_where_it_is)
{
    take_sample();
    for (size_t copy = 0; copy < HEADER_COPIES; copy++) {
        image.data[copy * PAGE_BYTES + offsetof(struct header, secret)] ^= 1;
        expect_at(copy * PAGE_BYTES, "this copy of the header fails its checksum");
        image.data[copy * PAGE_BYTES + offsetof(struct header, serial)] ^= 1;
        expect_at(copy * PAGE_BYTES, "this copy of the header fails its checksum; the next writer");
    }
    for (uint64_t line = ROOT_HEAP; line < ROOT_END; line++) {
        *word(line, 6) ^= 1;
        expect_at(line * LINE_BYTES, "");
    }
    size_t at = offset_in(image, sample_mark(1));
    image.data[at] ^= 1;
    expect_at(at - sizeof(struct node_head) - sizeof(struct node_wide), "a node fails");
    at = offset_in(image, sample_mark(7));
    image.data[at + PIECE_BYTES + 5] ^= 1;
    expect_at(at + PIECE_BYTES, "a piece of a large node fails");
    image.data[(at + 80 * KIB) | (PAGE_BYTES - 1)] ^= 1;
    expect("padding");
}

TEST(test_check_goes_on_after_a_finding)
{
    take_sample();
    image.data[offset_in(image, sample_mark(1))] ^= 1;
    image.data[offset_in(image, sample_mark(2))] ^= 1;
    *word(snode(SMALL_SNODE)->table >> 6, 0) ^= 1;
    *word(chunk_in(image, 1), 0) ^= 1;
    expect("a node fails");
    size_t count = 0;
    for (const char *at = findings; (at = strchr(at, '\n')) != NULL; at++) {
        count++;
    }
    assert_int_equal(count, 4); /* and without echoes of them */
}

TEST(test_bytes_in_free_space_are_found)
{
    take_sample();
    const struct slab *slab = slab_with_room();
    size_t at =
        slab_offset + (size_t)__builtin_ctzll(~slab->live[0]) * (slab->size_class + 2) * 16 + 9;
    image.data[at] = 1;
    expect_at(at, "free space is not zero");
    uint64_t number = chunk_with(WORD_OF(struct chunk, free));
    at = number * CHUNK_BYTES +
         (size_t)__builtin_ctzll(CHUNK(free)->free & ~CHUNK(free)->stained) * PAGE_BYTES + 77;
    image.data[at] = 1;
    write_file(STORE_PATH, image.data, image.size);
    left_damaged = true;
    reopen(DURABLE);
    EXPECT(TAGS_DAMAGED, tags_check(store, NULL, NULL));
    assert_non_null(strstr(tags_message(), "free space is not zero"));
    close_store();
    expect_at(at, "free space is not zero");
}

TEST(test_faults_in_the_heap_are_found_behind_valid_checksums)
{
    take_sample();
    struct heap_root *heap = line_in(image, ROOT_HEAP);
    struct heap_usage *usage = line_in(image, ROOT_USAGE);
    struct pool_root *pool = line_in(image, ROOT_POOL);
    struct chunk *with_free = CHUNK(free);
    struct chunk *with_extents = CHUNK(extents);
    struct slab *slab = slab_with_room();
    uint64_t *hints = word(array_in(*word(ROOT_SUMMARY, 0), 0), 0);
    FORGE(heap->chunks += 100, "does not fit the file");
    FORGE(usage->live_bytes += 16, "count of live bytes");
    FORGE(usage->dead_bytes += 16, "count of dead bytes");
    FORGE(pool->spare_pages += 4, "count of spare pages");
    FORGE(pool->total_pages += 64, "count of the pool's pages");
    FORGE((pool->next_line += RUN_LINES, pool->spare_pages -= RUN_PAGES), "leaked lines");
    FORGE(*word(ROOT_POOL_LISTS, 0) = registered(image, ROOT_SNODES, 1), "owned twice");
    FORGE(*word(ROOT_POOL_LISTS, 0) = HOME_OFFSET / LINE_BYTES, "cannot be here");
    FORGE(with_free->free &= with_free->free - 1, "leaked pages");
    FORGE(with_extents->free |= with_extents->extents, "both used and free");
    FORGE(with_extents->extents = 0, "whether a node starts");
    FORGE(with_extents->stained |= with_extents->extents, "contradicts itself");
    FORGE(CHUNK(slabs)->dying = CHUNK(slabs)->slabs, "dead slots");
    FORGE(slab->live[0] |= slab->live[0] + 1, "a leaked slot");
    FORGE(slab->dead[0] |= 1, "impossible");
    FORGE(slab->size_class = SLAB_CLASSES, "impossible");
    FORGE(memset(hints, 0, LINE_WORDS * sizeof *hints), "hides this");
    FORGE(*word(array_in(heap->chunk_array, PAGE_LINES - 1), 0) = 1, "not zero past its end");
    FORGE(*word(ROOT_SEGMENTS, 0) = UINT64_C(1) << 32 | slab_offset / PAGE_BYTES, "owned twice");
    slab->live[0]--;
    reseal();
    expect_at(slab_offset, "a node is owned twice, or its slot is not live");
}

/* The first bucket from `start` on that has an entry and room for another. */
static struct bucket *bucket_from(uint64_t start)
{
    struct bucket *bucket = NULL;
    uint64_t directory = array_in(snode(BIG_SNODE)->table >> 6, 0);
    for (uint64_t i = start; i < RUN_LINES; i++) {
        bucket = line_in(image, (*word(directory, 0) >> 6) + i);
        if (bucket->slots[0] != 0 && bucket->slots[5] == 0) {
            return bucket;
        }
    }
    fail_msg("no such bucket");
    return bucket;
}

TEST(test_faults_in_edge_tables_are_found_behind_valid_checksums)
{
    take_sample();
    struct bucket *bucket = bucket_from(0);
    struct bucket *far = bucket_from(RUN_LINES / 2);
    uint64_t *directory = word(array_in(snode(BIG_SNODE)->table >> 6, 0), 0);
    FORGE(bucket->tags[0] ^= 0x80, "lacks the label");
    FORGE(bucket->slots[0] ^= UINT64_C(1) << 63, "no lookup would find it");
    FORGE(bucket->slots[0] = 0, "count of a source's edges");
    FORGE((bucket->slots[5] = bucket->slots[0], bucket->tags[5] = bucket->tags[0]), "one label");
    FORGE((far->slots[5] = bucket->slots[0], far->tags[5] = bucket->tags[0]), "no lookup would");
    FORGE(directory[0] += 9, "disagrees with a segment's depth");
    FORGE(directory[(1U << (snode(BIG_SNODE)->table % 64 - RUN_ORDER)) / 2] = directory[0],
          "owned twice");
    FORGE(snode(BIG_SNODE)->table |= 30, "too short");
}

TEST(test_faults_in_the_graph_are_found_behind_valid_checksums)
{
    take_sample();
    struct registry_root *nodes = line_in(image, ROOT_NODES);
    struct edge_type *edge_type = entry(ROOT_TYPES, 1);
    FORGE(snode(SMALL_SNODE)->incoming++, "count of edges to an s-node is off by 1");
    FORGE(snode(SMALL_SNODE)->nodes--, "count of an s-node's nodes is off by -1");
    FORGE(snode(SMALL_SNODE)->bytes++, "count of an s-node's bytes");
    FORGE(snode(SMALL_SNODE)->mode = 0x80, "impossible mode");
    FORGE(snode(SMALL_SNODE)->generation ^= 1, "an edge leads to nothing");
    FORGE(memset(snode(SMALL_SNODE), 0, sizeof(struct vertex)), "a node has no s-node");
    FORGE(memset(snode(ROOT_SNODE), 0, sizeof(struct vertex)), "s-node 2 is missing");
    FORGE(node(1)->incoming--, "count of edges to a node");
    FORGE(node(1)->generation ^= 1, "another's node");
    FORGE(node(1)->next = 1, "ring of nodes");
    FORGE(node(1)->next = 2, "ring of nodes");
    FORGE(node(1)->serial = 99, "ring of nodes");
    FORGE(nodes->count++, "count of a registry's lines");
    FORGE(nodes->first_free = 1, "free list");
    FORGE(nodes->highest++, "free list");
    FORGE(edge_type->edges++, "count of a type's edges");
    FORGE(edge_type->name_offset += 32, "a name has no edge type");
    FORGE(memset(edge_type, 0, sizeof *edge_type), "an edge has no type");
}

TEST(test_edge_into_another_snode_is_found)
{
    take_sample();
    tags_id dests[2];
    for (uint32_t i = 0; i < 2; i++) {
        dests[i] =
            (tags_id){node(i + 1)->address, (uint64_t)(i + 1) << 32 | node(i + 1)->generation};
    }
    const size_t before = sizeof(struct node_head) + 1; /* a label of one byte */
    size_t link = offset_in(image, (tags_bytes){&dests[0], sizeof *dests}) - before;
    uint64_t address = (dests[0].address & ~GRANULE_MASK) | link / GRANULE_BYTES;
    memcpy(image.data + link + before, &dests[1], sizeof *dests);
    uint64_t sum = XXH3_64bits_withSeed(image.data + link + sizeof(uint32_t),
                                        before + sizeof *dests - sizeof(uint32_t),
                                        header_in(image)->seed + address);
    memcpy(image.data + link, &sum, sizeof(uint32_t));
    expect_at(link, "an edge leads to a node of another s-node");
}

TEST(test_damage_to_the_journal_of_an_open_store_is_found)
{
    commit_leaf(numbered(1), text("value"));
    OK(tags_check(store, print_finding, NULL));
    int fd = open(STORE_PATH, O_RDWR);
    uint64_t words[2] = {0};
    assert_int_equal(pread(fd, words, sizeof *words, HOME_OFFSET), sizeof *words);
    assert_int_equal(pwrite(fd, words + 1, sizeof *words, HOME_OFFSET), sizeof *words);
    EXPECT(TAGS_DAMAGED, tags_check(store, NULL, NULL));
    assert_non_null(strstr(tags_message(), "byte 262144: a journal record"));
    assert_int_equal(pwrite(fd, words, sizeof *words, HOME_OFFSET), sizeof *words);
    close(fd);
}

static void leave_a_group_open(void)
{
    commit_leaf(numbered(1), text("kept"));
    put(begin(), root, numbered(2), noise(1, 100000));
    OK(tags_check(store, print_finding, NULL));
}

TEST(test_open_or_lost_group_is_no_damage)
{
    run_and_die(DURABLE, leave_a_group_open);
    OK(check_file());
    reopen(DURABLE);
    OK(tags_check(store, print_finding, NULL));
}

int main(int argc, char **argv)
{
    const struct CMUnitTest cases[] = {
        CASE(test_flipped_bit_in_anything_live_is_found_where_it_is),
        CASE(test_check_goes_on_after_a_finding),
        CASE(test_bytes_in_free_space_are_found),
        CASE(test_faults_in_the_heap_are_found_behind_valid_checksums),
        CASE(test_faults_in_edge_tables_are_found_behind_valid_checksums),
        CASE(test_faults_in_the_graph_are_found_behind_valid_checksums),
        CASE(test_edge_into_another_snode_is_found),
        CASE(test_damage_to_the_journal_of_an_open_store_is_found),
        CASE(test_open_or_lost_group_is_no_damage),
    };
    return RUN_CASES(cases, argc, argv);
}
