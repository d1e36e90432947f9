/*
 * Changes a store as someone would who knew its format. Random damage stops at the first checksum;
 * here each changed header, record, line and node is sealed again, so that what is tested is the
 * code behind the checksums.
 */
#ifndef TESTS_FORGE_H
#define TESTS_FORGE_H

#include "specimen.h"

#define FORGE_MAX_TARGETS 2048

enum target_kind {
    TARGET_HEADER,
    TARGET_RECORD,
    TARGET_LINE,
    TARGET_NODE,
};

struct target {
    enum target_kind kind;
    uint64_t offset;
    uint64_t words; /* that may be changed */
    uint64_t snode; /* of a node */
};

struct forge {
    struct image original;
    uint64_t seed;
    struct target targets[FORGE_MAX_TARGETS];
    size_t count;
};

/* Finds the structures of a sound store. */
void forge_init(struct forge *forge, struct image original);

/* Reads `edits` as a list of changes, and makes them in a copy. Returns the copy's size. */
size_t forge_apply(const struct forge *forge, const uint8_t *edits, size_t size, uint8_t *copy);

#endif
