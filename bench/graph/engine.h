/* What suite graph asks of a store. An engine that meets an error calls fail. */
#ifndef BENCH_GRAPH_ENGINE_H
#define BENCH_GRAPH_ENGINE_H

#include <string.h>

#include <tags/tags.h>

#include "graph/wordnet.h"
#include "harness/random.h"

enum {
    MAX_NEIGHBOURS = 1024
};

/* A node is named by a tags_id, whose `address` is the row ID in SQLite. */
struct graph_engine {
    const char *name;
    void (*create)(const char *path);

    /* Stores the graph in one durable transaction, and fills in the ID of each synset. */
    void (*load)(const struct wordnet *net, tags_id *ids);

    /* Begins the transaction in which all the reading is done. */
    void (*begin_read)(void);

    /* These two return the digest of a node's text. */
    uint64_t (*follow)(tags_id source, uint16_t relation, uint16_t ordinal);
    uint64_t (*read)(tags_id node);

    /* Returns how many destinations it stored, of at most MAX_NEIGHBOURS. */
    size_t (*list)(tags_id source, tags_id *neighbours);

    void (*close)(void);
};

/* Covers the size and both ends, which tells texts apart at little cost to the timing. */
static inline uint64_t digest(const void *text, size_t size)
{
    uint64_t head = 0;
    uint64_t tail = 0;
    if (size >= sizeof head) {
        memcpy(&head, text, sizeof head);
        memcpy(&tail, (const char *)text + size - sizeof tail, sizeof tail);
    }
    return scramble(head + size) ^ tail;
}

extern const struct graph_engine tags_engine;
extern const struct graph_engine sqlite_engine;

#endif
