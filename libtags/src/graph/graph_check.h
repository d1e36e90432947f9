/* The validator of the graph: its s-nodes, nodes, edges and edge types. */
#ifndef TAGS_GRAPH_CHECK_H
#define TAGS_GRAPH_CHECK_H

#include "base/bits.h"
#include "base/prefetch.h"
#include "graph/vertex.h"
#include "heap/census.h"

/* Claims every node and table. `group` is the reading group whose version the audit has. */
void graph_check(const tags_group *group, struct census *census);

/* node_load, but it reports damage and leaves the view sound. */
bool node_audit(struct audit *audit, uint64_t address, struct node *node);

/* The same for node_open. */
bool node_audit_seal(struct audit *audit, uint64_t key, uint32_t source, struct node *node);

/* Gives the key of an s-node that is to be had, or else 0. Reports unless it has been erased. */
uint64_t key_audit(struct audit *audit, uint32_t snode, uint64_t line);

/* For a loop over nodes that has come to `at`: keeps a burst of them on its way. */
static inline void nodes_prefetch_ahead(const struct view *view, const uint64_t *offsets, size_t at,
                                        size_t count)
{
    size_t first = at == 0 ? 0 : at + BURST;
    if (at % BURST == 0 && first < count) {
        nodes_prefetch(view, offsets + first, min_u64(at + 2 * (size_t)BURST, count) - first);
    }
}

#endif
