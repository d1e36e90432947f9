/*
 * The file system's own invariants. A walk from the root and from the orphans checks each file
 * once, and counts the names that lead to it. It takes up to 32 bytes of memory for each file.
 */
#include "model/blocks.h"
#include "model/census.h"
#include "model/directory.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct checker {
    struct txn *txn;
    tags_reporter *report;
    void *context;
    bool complained;
    bool met_erased; /* it may have been a directory, so counts of names and files prove nothing */
    struct census census;
};

/* One file, and what its edges add up to. */
struct survey {
    struct checker *checker;
    struct inode inode;
    uint64_t edges[EDGE_KINDS];
    uint64_t subdirectories;
    uint64_t block_bytes;
    uint64_t map_bits; /* at level 0 */
    bool has_erased_entry;
};

__attribute__((format(printf, 3, 4))) static void complain(struct checker *checker, uint32_t number,
                                                           const char *format, ...)
{
    char text[640];
    int used = snprintf(text, sizeof text, "inode %" PRIu32 ": ", number);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, sizeof text - (size_t)used, format, arguments);
    va_end(arguments);
    checker->report(checker->context, text);
    checker->complained = true;
}

static void require(const struct survey *survey, bool holds, const char *problem)
{
    if (!holds) {
        complain(survey->checker, fs_number(inode_id(&survey->inode)), "%s", problem);
    }
}

static void require_equal(struct checker *checker, uint32_t number, const char *what,
                          uint64_t recorded, uint64_t found)
{
    if (recorded != found) {
        complain(checker, number, "its %s is %" PRIu64 ", but should be %" PRIu64, what, recorded,
                 found);
    }
}

static int survey_entry(struct survey *survey, const tags_edge *edge)
{
    struct txn *txn = survey->checker->txn;
    struct inode child;
    fs_id id = tags_pack_snode(edge->dest);
    require(survey, directory_allows_name(edge->label.name), "it has an entry with a bad name");
    int error = inode_load(txn, id, &child);
    survey->has_erased_entry |= error == ENOENT;
    if (error == 0 && inode_is_directory(&child)) {
        fs_id parent = 0;
        survey->subdirectories++;
        if (directory_parent(txn, id, &parent) != 0 || parent != inode_id(&survey->inode)) {
            complain(survey->checker, fs_number(id), "its parent is not the directory it is in");
        }
    }
    return census_meet(&survey->checker->census, id, true);
}

static int require_marked(struct survey *survey, unsigned level, uint64_t position)
{
    uint64_t word = 0;
    TRY(blockmap_word(survey->checker->txn, &survey->inode, level, position / MAP_WORD_BITS,
                      &word));
    require(survey, (word >> position % MAP_WORD_BITS & 1) != 0, "its block map lacks a bit");
    return 0;
}

static int survey_block(struct survey *survey, uint64_t block)
{
    uint64_t size = 0;
    TRY(blocks_size_of(survey->checker->txn, &survey->inode, block, &size));
    survey->block_bytes += size;
    require(survey, size > 0 && size <= FS_BLOCK_BYTES, "it has a block of an impossible size");
    require(survey,
            inode_cuts(&survey->inode, block) ||
                (block < BLOCK_LIMIT &&
                 block * FS_BLOCK_BYTES + size <= inode_tail_start(&survey->inode)),
            "it has a block past its end");
    return require_marked(survey, 0, block);
}

static int survey_map_word(struct survey *survey, unsigned level, uint64_t index)
{
    struct txn *txn = survey->checker->txn;
    uint64_t word = 0;
    TRY(blockmap_word(txn, &survey->inode, level, index, &word));
    TRY(word != 0 && level + 1 < MAP_LEVELS ? require_marked(survey, level + 1, index) : 0);
    survey->map_bits += level == 0 ? (unsigned)__builtin_popcountll(word) : 0;
    for (; level > 0 && word != 0; word &= word - 1) {
        uint64_t below = 0;
        TRY(blockmap_word(txn, &survey->inode, level - 1,
                          index * MAP_WORD_BITS + (unsigned)__builtin_ctzll(word), &below));
        require(survey, below != 0, "its block map has a bit too many");
    }
    return 0;
}

static int survey_edge(void *context, const tags_edge *edge)
{
    struct survey *survey = context;
    enum edge_kind kind = EDGE_INODE;
    while (kind < EDGE_KINDS && survey->checker->txn->fs->types[kind] != edge->label.type) {
        kind++;
    }
    if (kind == EDGE_KINDS) {
        require(survey, false, "it has an edge of a foreign type");
        return 0;
    }
    uint64_t number = edge->label.number;
    survey->edges[kind]++;
    return kind == EDGE_ENTRY   ? survey_entry(survey, edge)
           : kind == EDGE_BLOCK ? survey_block(survey, number)
           : kind == EDGE_MAP   ? survey_map_word(survey, number % MAP_LEVELS, number / MAP_LEVELS)
                                : 0;
}

static int check_xattrs(struct survey *survey)
{
    struct fs *fs = survey->checker->txn->fs;
    fs_id id = inode_id(&survey->inode);
    char names[FS_MAX_XATTR_NAMES];
    size_t size = 0;
    uint64_t count = 0;
    if (survey->edges[EDGE_XATTR_NAMES] != 0) {
        TRY(fs_list_xattrs(fs, id, true, names, sizeof names, &size));
    }
    for (size_t at = 0; at < size; at += strlen(names + at) + 1, count++) {
        size_t value_size = 0;
        require(survey, fs_get_xattr(fs, id, names + at, NULL, 0, &value_size) == 0,
                "it lists an attribute that it lacks");
    }
    require_equal(survey->checker, fs_number(id), "number of listed attributes", count,
                  survey->edges[EDGE_XATTR]);
    return 0;
}

static void check_totals(const struct survey *survey)
{
    struct checker *checker = survey->checker;
    const struct stored_inode *record = &survey->inode.record;
    fs_id id = inode_id(&survey->inode);
    uint32_t number = fs_number(id);
    bool directory = S_ISDIR(record->mode);
    bool named = record->links != 0;
    require_equal(checker, number, "count of stored bytes", record->block_bytes,
                  survey->block_bytes);
    require_equal(checker, number, "count of mapped blocks", survey->map_bits,
                  survey->edges[EDGE_BLOCK]);
    require(survey, S_ISREG(record->mode) || survey->edges[EDGE_BLOCK] == 0,
            "it has blocks, but is not a regular file");
    require(survey, (directory && named) || survey->edges[EDGE_ENTRY] == 0,
            "it has entries, but is not a live directory");
    require(survey,
            survey->edges[EDGE_PARENT] == (directory && named && id != checker->txn->fs->root),
            "it has a parent that it should not, or lacks one");
    if (!S_ISREG(record->mode)) {
        require_equal(checker, number, "size", record->size,
                      S_ISLNK(record->mode) ? survey->inode.tail.size : survey->edges[EDGE_ENTRY]);
    }
    if (directory && named && !survey->has_erased_entry) {
        require_equal(checker, number, "link count", record->links, 2 + survey->subdirectories);
    }
}

static int check_file(struct checker *checker, fs_id id)
{
    struct txn *txn = checker->txn;
    struct survey survey = {.checker = checker};
    tags_edge orphan = {.label = orphan_label(txn, id)};
    TRY(inode_load(txn, id, &survey.inode));
    for (unsigned level = 0; level < MAP_LEVELS; level++) {
        TRY(survey_map_word(&survey, level, 0));
    }
    TRY(txn_each_edge(txn, survey.inode.snode, (tags_cursor){0}, survey_edge, &survey));
    check_totals(&survey);
    TRY_TAGS(tags_follow(txn->group, txn->fs->anchor, &orphan, 1));
    require(&survey, orphan.found == inode_belongs_in_orphans(&survey.inode),
            orphan.found ? "it is among the orphans, but has a name and no cut"
                         : "it is missing from the orphans");
    return check_xattrs(&survey);
}

static int meet_from_anchor(void *context, const tags_edge *edge)
{
    struct checker *checker = context;
    const tags_type *types = checker->txn->fs->types;
    return edge->label.type == types[EDGE_TOP] || edge->label.type == types[EDGE_ORPHAN]
               ? census_meet(&checker->census, tags_pack_snode(edge->dest),
                             edge->label.type == types[EDGE_TOP])
               : 0;
}

static void check_names(struct checker *checker)
{
    for (uint32_t number = 0; number < checker->census.capacity; number++) {
        const struct tally *tally = &checker->census.tallies[number];
        struct inode inode;
        if (tally->id != 0 && inode_load(checker->txn, tally->id, &inode) == 0) {
            uint32_t links = inode.record.links;
            tags_release(checker->txn->group);
            require_equal(checker, number, "count of names",
                          inode_is_directory(&inode) ? links != 0 : links, tally->names);
        }
    }
}

static int check_in(struct checker *checker)
{
    struct fs *fs = checker->txn->fs;
    TRY(txn_each_edge(checker->txn, fs->anchor, (tags_cursor){0}, meet_from_anchor, checker));
    for (fs_id id; (id = census_take(&checker->census)) != 0;) {
        int error = check_file(checker, id);
        TRY(error == ENOMEM ? error : 0);
        checker->met_erased |= error == ENOENT;
        if (error != 0 && error != ENOENT) {
            complain(checker, fs_number(id), "%s", fs_message());
        }
    }
    if (checker->met_erased) {
        return 0;
    }
    check_names(checker);
    tags_stats stats;
    TRY_TAGS(tags_get_stats(fs->store, &stats));
    require_equal(checker, fs_number(fs->root), "number of reachable files", checker->census.files,
                  stats.snodes - 1); /* one is the store's root */
    return 0;
}

tags_status fs_check(tags_store *store, tags_reporter *report, void *context)
{
    struct txn txn = txn_for(NULL, TXN_READ);
    struct checker checker = {.txn = &txn, .report = report, .context = context};
    tags_stats stats;
    if (tags_get_stats(store, &stats) == TAGS_OK && stats.edge_types == 0) {
        return TAGS_OK; /* its first mount ended before it made the file system */
    }
    txn.error = fs_attach(store, (struct fs_options){.read_only = true}, &txn.fs);
    while (txn.fs != NULL && txn_next(&txn)) {
        txn.error = check_in(&checker);
    }
    fs_detach(txn.fs);
    census_free(&checker.census);
    if (txn.error == ENOMEM) {
        return TAGS_NO_MEMORY;
    }
    if (txn.error != 0) {
        report(context, fs_message());
    }
    return txn.error != 0 || checker.complained
               ? tags_fail(TAGS_DAMAGED, "the file system is damaged")
               : TAGS_OK;
}
