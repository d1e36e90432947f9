/*
 * A graph whose every node says what it is, and its model, for tests of copies. Each s-node hangs
 * from the root, and has plain nodes that it links to. S-nodes and plain nodes have leaves.
 */
#ifndef TESTS_SAMPLE_H
#define TESTS_SAMPLE_H

#include "support.h"

#define SAMPLE_SNODES 4 /* the last is not secure */
#define SAMPLE_PLAIN 5  /* for each */
#define SAMPLE_FACTS 4000

/* A plain node or a leaf. Its number is its place here, and the label of the edge to it. */
struct fact {
    uint32_t snode;
    uint32_t source;  /* the fact that it hangs from, or 0 for its s-node */
    uint32_t version; /* 0 if it is not there */
};

struct sample {
    tags_id snodes[SAMPLE_SNODES];
    struct fact facts[SAMPLE_FACTS];
    uint32_t count; /* of numbers in use, with 0 */
    uint32_t changes;
};

/* Shared with child processes, so that it outlives a writer that is killed. */
extern struct sample *sample;

/* Builds a sample of numbers up to `count`; most leaves are the first s-node's own. */
void sample_build(uint64_t seed, uint32_t count);

/* Commits one group that deletes or rewrites some leaves. */
void sample_churn(uint64_t *seed, unsigned changes);

struct tally {
    uint32_t wanted;
    uint32_t found;
    uint32_t in_place; /* reached from the root by the edges that led to it */
};

/* Fails unless the store passes tags_check, and holds only current facts, under no wrong source. */
struct tally sample_compare(const char *path);

/* The first bytes of a fact's present value, to find it in a file. */
tags_bytes sample_mark(uint32_t number);

#endif
