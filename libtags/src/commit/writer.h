/* The one open writing group: its turn, its savepoints, its nodes and its commit. */
#ifndef TAGS_WRITER_H
#define TAGS_WRITER_H

#include "commit/journal.h"

struct savepoint {
    uint64_t stamp;
    uint64_t span_count;
};

struct writer {
    pthread_mutex_t turn; /* held from a group's beginning to its end; guards all the rest */
    struct flusher *flusher;
    struct heap heap;
    struct leases leases;
    struct spans spans;
    struct journal journal;
    uint8_t *stage;
    uint64_t aborts;     /* lets the layer above notice that what it remembers may be undone */
    uint64_t burst;      /* writes that will share the next sync */
    uint64_t burst_sync; /* the count of syncs when the burst began */
};

/* Space for a node. Build it at `bytes`, then call writer_finish_node. */
struct draft {
    uint8_t *bytes;
    uint64_t offset;
    uint64_t size;
    uint64_t footprint;
    bool by_call; /* to be written by system call */
};

/* `writer` must be zeroed. */
tags_status writer_init(struct writer *writer, struct checkpointer *checkpointer);
void writer_destroy(struct writer *writer);

/* The caller holds `turn` for all of these. */
struct savepoint writer_begin(struct writer *writer);
struct savepoint writer_nest(struct writer *writer);

/* Makes `outer` the innermost group again, keeping what the inner ones did. */
void writer_unnest(struct writer *writer, struct savepoint outer);

/* Undoes all that was done since the savepoint, zeroes its nodes, and clears any failure. */
void writer_rollback(struct writer *writer, struct savepoint savepoint);

/* End the outermost group. *ticket names the sync that makes it durable. */
tags_status writer_commit(struct writer *writer, uint64_t *ticket);
void writer_abort(struct writer *writer);

/* Returns false, with the view spoiled, if there is no space. */
bool writer_start_node(struct writer *writer, uint64_t size, uint32_t slab_owner,
                       struct draft *draft);
void writer_finish_node(struct writer *writer, const struct draft *draft);

#endif
